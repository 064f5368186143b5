"""Padding the operands of a structured op, so that its loops have static or round sizes."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import refold.extend as ir
from refold.dialects import arith, bufferization, complex, tensor
from refold.dialects.affine.index_arithmetic import evaluate
from refold.dialects.common.index_bounds import size_bound
from refold.dialects.linalg.accumulation import accumulation, padding_fault
from refold.dialects.linalg.base import element_of, shape_of
from refold.dialects.linalg.sizes import index_value, result_sizes, sizes_of
from refold.dialects.linalg.structured import Structured
from refold.dialects.linalg.table import Copy
from refold.dialects.linalg.tiling.parts import copy_on, part_of
from refold.dialects.linalg.tiling.structured import moves_with_tile
from refold.dialects.linalg.transforms.tiling import start_before
from refold.dialects.tensor.windows import cast_to, padded
from refold.extend import MixedIndex

COPIES_BACK = "bufferization.materialize_in_destination", "linalg.copy", "none"


class Padded(NamedTuple):
    """The op on padded operands, the ops that pad, and those that copy the results to the old outputs."""

    op: Structured
    pads: Sequence[tensor.Pad]
    copies: Sequence[ir.Operation]


def zero_of(type_: ir.Type) -> ir.Attribute | None:
    if isinstance(type_, ir.ComplexType):
        return ir.ArrayAttr((zero_of(type_.element_type) or ir.unit,) * 2)
    if isinstance(type_, ir.FloatType):
        return ir.FloatAttr.of(0, type_)
    return ir.IntegerAttr.of(0, type_) if isinstance(type_, ir.IntegerType | ir.IndexType) else None


def constant_of(value: ir.Attribute, type_: ir.Type) -> ir.ValueLike:
    made = ir.materialize(complex.dialect if isinstance(type_, ir.ComplexType) else arith.dialect, value, type_)
    assert made is not None
    return made.results[0]


def harmless_padding(op: Structured, loops: Collection[int], verb: str) -> dict[int, ir.Attribute]:
    """For each operand, a value with which more iterations of `loops` change nothing: zero, or a neutral element."""
    zeros = {n: zero for n, type_ in enumerate(op.operand_types) if (zero := zero_of(element_of(type_))) is not None}
    if loops and len(zeros) != len(op.uses):
        raise op.error(f"cannot be {verb}: its elements are not numbers")
    found = filter(None, (accumulation(op, output) for output in range(len(op.outputs))))
    neutrals = zeros | {each.term.index: each.neutral for each in found if each.term in op.body.arguments}
    fault = padding_fault(op, loops, zeros)
    if fault and padding_fault(op, loops, neutrals):
        raise op.error(f"cannot be {verb}: {fault}")
    return neutrals if fault else zeros


def _static_sizes(op: Structured, multiples: Mapping[int, int], allow_dynamic: bool) -> list[int]:
    """The size of each loop after padding."""
    sizes = list(op.static_loop_sizes)
    for loop, multiple in multiples.items():
        places = zip(op.operands, op.indexing_maps, strict=True)
        bounds = [size_bound(value, m.dim_positions.index(loop)) for value, m in places if loop in m.dim_positions]
        bound = min((bound for bound in bounds if bound is not None), default=None)
        if bound is None and not allow_dynamic:
            raise op.error(f"cannot be padded: loop {loop} has no constant bound")
        if sizes[loop] != ir.DYNAMIC or not allow_dynamic:
            sizes[loop] = -(-(bound or 0) // multiple) * multiple
    return sizes


def _padded_shape(op: Structured, use: ir.Use, loops: Collection[int], sizes: Sequence[int]) -> dict[int, int]:
    """The new size of each dimension that depends on `loops`."""
    shape = {}
    for dim, expr in enumerate(op.indexing_maps[use.index].results):
        if not any(expr.uses(ir.AffineDim(loop)) for loop in loops):
            continue
        if isinstance(expr, ir.AffineDim):
            shape[dim] = sizes[expr.position]
            continue
        last = expr.evaluate([None if size == ir.DYNAMIC else size - 1 for size in sizes])
        bound = size_bound(use.value, dim)
        if last is None or bound is None or not moves_with_tile(expr) or use.index >= len(op.inputs):
            raise op.error(f"cannot be padded: no static size suits dimension {dim} of operand #{use.index}")
        shape[dim] = max(last + 1, bound)
    return shape


def pad(
    op: Structured,
    multiples: Mapping[int, int],
    rw: ir.Rewriter,
    values: Sequence[ir.Attribute] = (),
    *,
    nofold: Collection[int] = (),
    copy_back: str = COPIES_BACK[0],
    allow_dynamic: bool = False,
) -> Padded:
    """Give each loop in `multiples` the least static size that bounds it and is a multiple of its entry.

    `values` pad the operands; by default they are chosen to change nothing. The operands numbered in `nofold` are
    copied even if they need no padding. With `allow_dynamic`, a dynamic size is rounded up at run time instead.
    """
    if op.is_on_buffers:
        raise op.error("cannot be padded: it works on buffers")
    if any(not 0 <= loop < op.loop_count or multiple < 1 for loop, multiple in multiples.items()):
        raise op.error(f"cannot be padded: it has {op.loop_count} loops, and multiples must be positive")
    if copy_back not in COPIES_BACK:
        raise op.error(f"cannot be padded: results are copied back by one of {', '.join(COPIES_BACK)}")
    sizes, old = _static_sizes(op, multiples, allow_dynamic), op.static_loop_sizes
    grown = [loop for loop in multiples if old[loop] == ir.DYNAMIC or old[loop] != sizes[loop]]
    shapes = [_padded_shape(op, use, multiples, sizes) for use in op.uses]
    padding = harmless_padding(op, () if values else grown, "padded") | dict(enumerate(values))
    if fault := padding_fault(op, grown, padding):
        raise op.error(f"cannot be padded: {fault}")

    start_before(op, rw)
    operands, pads = list(op.operands), []
    for number, (value, changed) in enumerate(zip(op.operands, shapes, strict=True)):
        shape = shape_of(value.type)
        is_ready = all(shape[dim] == size != ir.DYNAMIC for dim, size in changed.items())
        if not shape or (is_ready and number not in nofold):
            continue
        filler = rw.value(constant_of(padding[number], element_of(value.type)))
        high: list[MixedIndex] = [0] * len(shape)
        for dim, (size, loop) in enumerate(
            zip(sizes_of(rw, value), op.indexing_maps[number].dim_positions, strict=True)
        ):
            if dim in changed:
                high[dim] = _amount(rw, size, changed[dim], 1 if loop is None else multiples[loop])
            elif shape[dim] == ir.DYNAMIC:
                high[dim] = index_value(rw, 0)
        new_shape = [changed.get(dim, size) for dim, size in enumerate(shape)]
        pads.append(padded(rw, value, [0] * len(shape), high, filler, new_shape))
        pads[-1].nofold = number in nofold
        operands[number] = pads[-1].result
    wanted = [result_sizes(rw, result) for result in op.results]
    copy = copy_on(rw, op, operands)
    results = [
        cast_to(rw, part_of(rw, new, ir.Tile([0] * len(extents), extents)), output.type)
        for new, extents, output in zip(copy.results, wanted, op.outputs, strict=True)
    ]
    copies: list[ir.Operation] = []
    for result, output in zip(results, op.outputs, strict=True) if copy_back != "none" else ():
        if copy_back == "linalg.copy":
            copies.append(rw.insert(Copy.build([result], [output], op.location)))
        else:
            copies.append(rw.insert(bufferization.MaterializeInDestination(result, output, output.type)))
    rw.replace(op, [each.results[0] for each in copies] or results)
    return Padded(copy, pads, copies)


def _amount(rw: ir.Rewriter, size: MixedIndex, wanted: int, multiple: int) -> MixedIndex:
    return evaluate(rw, lambda n: n.ceildiv(multiple) * multiple - n if wanted == ir.DYNAMIC else wanted - n, size)
