"""--llvm-type-consistency: makes loads, stores and GEPs agree with the types of what they point into."""

import refold.extend as ir
from refold.dialects.llvm.aggregates import ExtractElement
from refold.dialects.llvm.arithmetic import LShr
from refold.dialects.llvm.casts import Bitcast, Trunc
from refold.dialects.llvm.constants import Constant
from refold.dialects.llvm.data_layout import DataLayout
from refold.dialects.llvm.enums import GEPFlags
from refold.dialects.llvm.memory import GEP, Load, Store
from refold.dialects.llvm.places import Member, Place, members_at, place_of, pointee_type
from refold.dialects.llvm.types import is_aggregate, is_float, is_integer, is_pointer, is_vector


class TypeConsistency(ir.Pass, name="llvm-type-consistency"):
    """Make memory accesses agree with the structs and arrays that they touch."""

    max_vector_split_size: int = 512

    def run(self, op: ir.Operation) -> None:
        @ir.pattern
        def split_store(store: Store, rw: ir.Rewriter) -> None:
            _split_store(store, rw, self.max_vector_split_size)

        ir.apply_greedily(op, [type_offset, access_first_member, split_store], region_simplify="disabled")


@ir.pattern
def type_offset(gep: GEP, rw: ir.Rewriter) -> None:
    """A GEP by bytes, or by another type than that of its base, becomes one to the member where it lands."""
    if gep.elem_type is not ir.i8 and pointee_type(gep.base) in (None, gep.elem_type):
        return rw.decline("it agrees with its base")
    layout = DataLayout.of(gep)
    place = place_of(layout, gep.res, 1)
    if place is None or place.base is gep.res or (place.base is gep.base and place.type is gep.elem_type):
        return rw.decline("no better type is known")
    if (member := place.member(layout)) is None:
        return rw.decline("no member starts there")
    typed = place.address_of(member, gep.no_wrap_flags if place.base is gep.base else GEPFlags.none)
    return rw.replace(gep, typed.set_attributes(gep.attributes))


@ir.pattern
def access_first_member(access: Load | Store, rw: ir.Rewriter) -> None:
    """An access goes to the member at its address that has its type, or that has the same bits and lends its type."""
    layout, pointee = DataLayout.of(access), pointee_type(access.addr)
    accessed = access.type if isinstance(access, Load) else access.value.type
    if pointee is None or pointee is accessed or not layout.is_sized(pointee):
        return rw.decline("it agrees with its address, or nothing is known of that")
    for member in members_at(layout, pointee, 0):
        if member.type is accessed or (access.is_plain and _can_bitcast(layout, accessed, member.type)):
            break
    else:
        return rw.decline("no member fits")
    if member.path:
        source = access.addr.defining_op
        assert source is not None
        with rw.keep_position():
            rw.position_after(source)
            rw.update(access, addr=rw.insert(GEP.of(access.addr, pointee, [0, *member.path]).at(access.location)))
    if member.type is not accessed:
        _change_type(access, accessed, member.type, layout, rw)
    return None


def _change_type(access: Load | Store, old: ir.Type, new: ir.Type, layout: DataLayout, rw: ir.Rewriter) -> None:
    alignment = _alignment(layout, access, old, 0, new)
    if isinstance(access, Store):
        rw.update(access, value=Bitcast(access.value, new).at(access.location), alignment=alignment)
        return
    load = Load(access.addr, new).set_attributes(access.all_attributes())
    load.alignment = alignment
    rw.replace(access, Bitcast(load, old))


def _bits_written(layout: DataLayout, type_: ir.Type) -> int:
    """The width of a scalar or a vector, without the padding that the layout gives the latter; else 0."""
    if is_aggregate(type_) or not layout.is_sized(type_):
        return 0
    if isinstance(type_, ir.VectorType):
        return type_.element_count * layout.bit_size(type_.element_type)
    return layout.bit_size(type_)


def _can_bitcast(layout: DataLayout, source: ir.Type, target: ir.Type) -> bool:
    for type_ in source, target:
        if not (is_integer(type_) or is_float(type_) or is_vector(type_)) or is_pointer(ir.element_type(type_)):
            return False
    return 0 < _bits_written(layout, source) == _bits_written(layout, target)


def _alignment(layout: DataLayout, access: Load | Store, whole: ir.Type, offset: int, piece: ir.Type) -> int | None:
    """The alignment for the `piece` at `offset` in an access of `whole`. It stays unstated only if that is true."""
    known = access.alignment or layout.alignment(whole)
    known = min(known, offset & -offset) if offset else known
    # Without a layout in the module, the target may align a type to its size where MLIR's defaults ask for less.
    is_implied = not access.alignment and known >= max(layout.alignment(piece), layout.size(piece))
    return None if is_implied else known


def _covered_scalars(layout: DataLayout, start: Place, size: int) -> list[Member]:
    """The scalar members that are exactly the `size` bytes at `start`; none if there is padding or a part of one."""
    members, place = [], start
    while place.offset < start.offset + size:
        member = place.scalar(layout)
        if member is None or member.offset != place.offset:
            return []
        members.append(member)
        place = place.after(_bytes_written(layout, member.type))
    return members if place.offset == start.offset + size else []


def _bytes_written(layout: DataLayout, type_: ir.Type) -> int:
    return -(-_bits_written(layout, type_) // 8)


def _split_store(store: Store, rw: ir.Rewriter, max_vector_bits: int) -> None:
    """A store over several members becomes one for each member, or for each element of a vector."""
    layout, type_ = DataLayout.of(store), store.value.type
    if not store.is_plain or not (is_integer(type_) or is_vector(type_)) or pointee_type(store.addr) is type_:
        return rw.decline("it is not a plain store of an integer or a vector, or it matches its member")
    bits = _bits_written(layout, type_)
    if not bits or layout.bit_size(ir.element_type(type_)) % 8 or (is_vector(type_) and bits > max_vector_bits):
        return rw.decline("the value is too large, or not made of whole bytes")
    place = place_of(layout, store.addr, bits // 8)
    members = [] if place is None else _covered_scalars(layout, place, bits // 8)
    if place is None or len(members) < 2:
        return rw.decline("it does not cover several members and nothing else")
    if isinstance(type_, ir.VectorType):
        step = layout.size(type_.element_type)
        pieces = {n * step: _element_of(store.value, n) for n in range(type_.element_count)}
    else:
        sizes = {member.offset - place.offset: _bytes_written(layout, member.type) for member in members}
        pieces = {offset: _bytes_of(store.value, offset, size, layout) for offset, size in sizes.items()}
    for offset, piece in pieces.items():
        part = Store(piece, _address(layout, place.after(offset))).set_attributes(store.all_attributes())
        part.alignment = _alignment(layout, store, type_, offset, piece.type)
        part.tbaa, part.invariant_group = None, False  # they speak of the whole access
        rw.insert(part.at(store.location))
    return rw.erase(store)


def _element_of(vector: ir.Value, position: int) -> ir.Expr:
    return ExtractElement(vector, Constant.of(position, ir.i32))


def _bytes_of(value: ir.Value, offset: int, size: int, layout: DataLayout) -> ir.Expr:
    """The part of an integer that a store puts `offset` bytes in."""
    low = layout.size(value.type) - offset - size if layout.is_big_endian else offset
    return Trunc(LShr(value, Constant.of(8 * low, value.type)) if low else value, ir.IntegerType(8 * size))


def _address(layout: DataLayout, place: Place) -> ir.ValueLike:
    if place.offset == 0 and place.element == 0 and pointee_type(place.base) is place.type:
        return place.base  # `access_first_member` takes it from here
    member = place.member(layout) or place.scalar(layout)
    assert member is not None
    start, rest = place.address_of(member), place.offset - member.offset
    return GEP.of(start.res, ir.i8, [rest]) if rest else start
