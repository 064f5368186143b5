"""Turning `bufferization.dealloc` into comparisons of addresses, and `bufferization.clone` into a copy."""

from collections.abc import Sequence
from functools import reduce
from itertools import count

import refold.extend as ir
from refold.dialects import arith, func, memref, scf
from refold.dialects.bufferization import copies
from refold.dialects.bufferization.ops import Clone, Dealloc

_EQUAL, _DIFFERENT = arith.CmpIPredicate.eq, arith.CmpIPredicate.ne


def _list_of(element: ir.Type, length: int = ir.DYNAMIC) -> ir.MemRefType:
    return ir.MemRefType((length,), element)


def _define_helper(b: ir.Builder, name: str) -> None:
    """The general case is a function, so that code grows with the number of buffers and not with that of their pairs.

    From the addresses to free, the retained ones and the conditions, it tells which to free and which retained ones
    are owned. Of equal addresses, the first decides.
    """
    with func.define(b, name, [_list_of(ir.index)] * 2 + [_list_of(ir.i1)] * 3) as arguments:
        addresses, retained, conditions, frees, owned = arguments
        zero, one = (b.value(arith.Constant.of(number)) for number in (0, 1))
        true, false = (b.value(arith.Constant.of(bit, ir.i1)) for bit in (1, 0))
        address_count, retained_count = (b.value(memref.Dim(each, zero)) for each in (addresses, retained))
        with scf.loop(b, zero, retained_count, one) as clearing:
            b.insert(memref.Store(false, owned, [clearing.index]))
        with scf.loop(b, zero, address_count, one) as each:
            address, condition = (b.value(memref.Load(list_, [each.index])) for list_ in (addresses, conditions))
            with scf.loop(b, zero, retained_count, one, [true]) as unretained:
                at = [unretained.index]
                other = b.value(memref.Load(retained, at))
                with scf.branch(b, arith.CmpI(_EQUAL, other, address)).then():
                    b.insert(memref.Store(arith.OrI(memref.Load(owned, at), condition), owned, at))
                unretained.yield_(arith.AndI(unretained.carried[0], arith.CmpI(_DIFFERENT, other, address)))
            with scf.loop(b, zero, each.index, one, unretained.results) as first:
                is_other = arith.CmpI(_DIFFERENT, memref.Load(addresses, [first.index]), address)
                first.yield_(arith.AndI(first.carried[0], is_other))
            b.insert(memref.Store(arith.AndI(first.results[0], condition), frees, [each.index]))
        b.insert(func.Return())


def _free_if(b: ir.Builder, condition: ir.ValueLike, buffer: ir.Value) -> None:
    with scf.branch(b, condition).then():
        b.insert(memref.Dealloc(buffer))


def _free_one(op: Dealloc, b: ir.Builder) -> Sequence[ir.Value]:
    ((buffer, condition),) = op.candidates
    if not op.retained:
        _free_if(b, condition, buffer)
        return []
    address = b.value(memref.ExtractAlignedPointerAsIndex(buffer))
    differs = [b.value(arith.CmpI(_DIFFERENT, address, memref.ExtractAlignedPointerAsIndex(r))) for r in op.retained]
    _free_if(b, arith.AndI(reduce(lambda x, y: b.value(arith.AndI(x, y)), differs), condition), buffer)
    true = b.value(arith.Constant.of(1, ir.i1))
    return [b.value(arith.AndI(arith.XOrI(each, true), condition)) for each in differs]


def _free_many(op: Dealloc, b: ir.Builder, helper: str, owners_come_first: bool) -> Sequence[ir.Value]:
    def new_list(element: ir.Type, like: Sequence[ir.Value]) -> ir.Value:
        return b.value(memref.Alloc.of(_list_of(element, len(like))))

    def unsized(*lists: ir.ShapedValue) -> list[ir.Value]:
        return [b.value(memref.Cast(each, _list_of(each.type.element_type))) for each in lists]

    addresses, conditions = new_list(ir.index, op.memrefs), new_list(ir.i1, op.memrefs)
    retained = new_list(ir.index, op.retained)
    contents: list[tuple[ir.Value, Sequence[ir.ValueLike]]] = [
        (addresses, [memref.ExtractAlignedPointerAsIndex(buffer) for buffer in op.memrefs]),
        (conditions, op.conditions),
        (retained, [memref.ExtractAlignedPointerAsIndex(buffer) for buffer in op.retained]),
    ]
    for list_, values in contents:
        for index, value in enumerate(values):
            b.insert(memref.Store(value, list_, [arith.Constant.of(index)]))
    for index, condition in enumerate(() if owners_come_first else op.conditions[:-1]):
        if not ir.constant(condition):  # the address of what is not owned must not hide that of a later owner
            with scf.branch(b, arith.XOrI(condition, arith.Constant.of(1, ir.i1))).then():
                b.insert(memref.Store(arith.Constant.of(0), addresses, [arith.Constant.of(index)]))
    inputs = unsized(addresses, conditions, retained)
    frees, owned = new_list(ir.i1, op.memrefs), new_list(ir.i1, op.retained)
    b.insert(func.Call(helper, [inputs[0], inputs[2], inputs[1], *unsized(frees, owned)], []))
    for index, buffer in enumerate(op.memrefs):
        _free_if(b, memref.Load(frees, [arith.Constant.of(index)]), buffer)
    results = [b.value(memref.Load(owned, [arith.Constant.of(index)])) for index in range(len(op.retained))]
    for list_ in addresses, retained, conditions, frees, owned:
        b.insert(memref.Dealloc(list_))
    return results


def lower_deallocations(root: ir.Operation, rw: ir.Rewriter, *, owners_come_first: bool = False) -> None:
    """`owners_come_first` promises that if any of an op's views of a buffer has a true condition, the first has."""
    helpers: dict[ir.Operation, str] = {}
    for op in root.walk():
        if not isinstance(op, Dealloc):
            continue
        table, rw.location = ir.nearest_symbol_table(op), op.location
        if len(op.memrefs) > 1:
            if table is None or not root.contains(table):
                raise op.error("frees several buffers, which needs a helper function: run the pass on the module")
            helpers[table] = helpers.get(table) or _add_helper(table, rw)
        rw.position_before(op)
        if table is not None and len(op.memrefs) > 1:
            rw.replace(op, _free_many(op, rw, helpers[table], owners_come_first))
        else:
            rw.replace(op, _free_one(op, rw) if op.memrefs else [arith.Constant.of(0, ir.i1) for _ in op.results])


def _add_helper(table: ir.Operation, rw: ir.Rewriter) -> str:
    block = table.regions[0].entry
    taken = set(map(ir.symbol_name, block.ops))
    names = (f"dealloc_helper_{number}" for number in count())
    name = next(name for name in names if name not in taken) if "dealloc_helper" in taken else "dealloc_helper"
    rw.position_at_end(block)
    _define_helper(rw, name)
    rw.update(block.terminator, sym_visibility="private")
    return name


def lower_clone(op: Clone, rw: ir.Rewriter) -> None:
    """Replace `op` with an allocation and a copy."""
    rw.position_before(op)
    rw.location, type_ = op.location, op.output.type
    if isinstance(type_, ir.MemRefType):
        copy = copies.allocate_as(rw, type_, copies.dynamic_sizes(rw, op.input, type_), None)
    else:
        rank = rw.value(memref.Rank(op.input))
        shape = rw.value(memref.Alloca.of(_list_of(ir.index), [rank]))
        with scf.loop(rw, 0, rank, 1, [arith.Constant.of(1)]) as dims:
            size = rw.value(memref.Dim(op.input, dims.index))
            rw.insert(memref.Store(size, shape, [dims.index]))
            dims.yield_(arith.MulI(dims.carried[0], size))
        flat = ir.MemRefType((ir.DYNAMIC,), type_.element_type, None, type_.memory_space)
        copy = rw.value(memref.Reshape(memref.Alloc.of(flat, dims.results), shape, type_))
    rw.insert(memref.Copy(op.input, copy))
    rw.replace(op, copy)


def expand_realloc(op: memref.Realloc, rw: ir.Rewriter, *, frees: bool = True) -> None:
    """Replace `op` with a copy to a new buffer if that is larger, and else with a view of the old one."""
    rw.position_before(op)
    rw.location, type_ = op.location, op.result.type
    (old,) = ir.merge_indices(op.source.type.shape, copies.dynamic_sizes(rw, op.source))
    (new,) = ir.merge_indices(type_.shape, op.operands[1:])
    sizes = [arith.Constant.of(size) if isinstance(size, int) else size for size in (old, new)]
    grows = scf.branch(rw, arith.CmpI(arith.CmpIPredicate.ult, *sizes), [type_])
    with grows.then():
        larger = rw.insert(memref.Alloc(op.operands[1:], [], type_, op.alignment)).memref
        rw.insert(memref.Copy(op.source, memref.SubView.of(larger, ir.Window([0], [old], [1]))))
        if frees:
            rw.insert(memref.Dealloc(op.source))
        grows.yield_(larger)
    with grows.otherwise():
        grows.yield_(memref.ReinterpretCast(op.source, *ir.Window([0], [new], [1]).fields(), type_))
    rw.replace(op, grows.results)
