"""What a pointer points into, as far as the allocas and GEPs that made it say."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

import refold.extend as ir
from refold.dialects.llvm.data_layout import DataLayout
from refold.dialects.llvm.enums import GEPFlags
from refold.dialects.llvm.memory import DYNAMIC_INDEX, GEP, Alloca
from refold.dialects.llvm.types import ArrayType, StructType, is_aggregate, is_pointer

_LONGEST_CHAIN = 64  # of GEPs. It also ends the search in a cycle, which a graph region can have.


class Member(NamedTuple):
    """A field or an element at any depth, which `path` leads to and which starts `offset` bytes in."""

    path: tuple[int, ...]
    type: ir.Type
    offset: int


def pointee_type(pointer: ir.Value) -> ir.Type | None:
    source = pointer.defining_op
    return source.elem_type if isinstance(source, Alloca) else source.pointee_type if isinstance(source, GEP) else None


def members_at(layout: DataLayout, type_: ir.Type, offset: int) -> Iterator[Member]:
    """`type_` itself, and then each member that holds the byte at `offset`, from the outside in."""
    member = Member((), type_, 0)
    while offset - member.offset < layout.size(member.type):
        yield member
        outer, inside = member.type, offset - member.offset
        if isinstance(outer, StructType):
            index = bisect_right(layout.field_offsets(outer), inside) - 1
            inner = outer.fields[index]
        elif isinstance(outer, ArrayType):
            index, inner = inside // layout.stride(outer.element_type), outer.element_type
        else:
            return
        member = Member((*member.path, index), inner, member.offset + layout.member_offset(outer, index))


class Place(NamedTuple):
    """The address `offset` bytes into element `element` of an array of the aggregate `type` at `base`."""

    base: ir.Value
    type: ir.Type
    element: ir.Value | int
    offset: int

    def after(self, distance: int) -> Place:
        return self._replace(offset=self.offset + distance)

    def member(self, layout: DataLayout) -> Member | None:
        """The outermost member that starts here."""
        members = members_at(layout, self.type, self.offset)
        return next((member for member in members if member.path and member.offset == self.offset), None)

    def scalar(self, layout: DataLayout) -> Member | None:
        """The member without members that holds this byte; None in padding."""
        return next((m for m in members_at(layout, self.type, self.offset) if not is_aggregate(m.type)), None)

    def address_of(self, member: Member, flags: GEPFlags = GEPFlags.none) -> GEP:
        return GEP.of(self.base, self.type, [self.element, *member.path], flags)


def place_of(layout: DataLayout, pointer: ir.Value, size: int) -> Place | None:
    """`pointer` as a place in the outermost aggregate that is known to hold the `size` bytes there."""
    candidates: list[Place] = []
    offset = 0
    for _ in range(_LONGEST_CHAIN):
        if (pointee := pointee_type(pointer)) is not None:
            candidates.append(Place(pointer, pointee, 0, offset))
        gep = pointer.defining_op
        inner = _offset_in_element(layout, gep) if isinstance(gep, GEP) else None
        if not isinstance(gep, GEP) or inner is None:
            break
        element = gep.indices[0]
        candidates.append(Place(gep.base, gep.elem_type, element, inner + offset))
        if not isinstance(element, int):
            break
        pointer, offset = gep.base, element * layout.stride(gep.elem_type) + inner + offset
    else:
        return None
    for place in reversed(candidates):
        is_known = is_aggregate(place.type) and layout.is_sized(place.type)
        if is_known and 0 <= place.offset <= layout.size(place.type) - size:
            return place
    return None


def _offset_in_element(layout: DataLayout, gep: GEP) -> int | None:
    """What the indices after the first add; None if that is not a constant."""
    indices, type_, offset = gep.raw_constant_indices, gep.elem_type, 0
    if not indices or DYNAMIC_INDEX in indices[1:] or not layout.is_sized(type_):
        return None
    if not is_pointer(gep.type) or gep.base.type is not gep.type:
        return None
    for index in indices[1:]:
        offset += layout.member_offset(type_, index)
        assert isinstance(type_, StructType | ArrayType | ir.VectorType)
        type_ = type_.fields[index] if isinstance(type_, StructType) else type_.element_type
    return offset
