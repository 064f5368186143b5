"""Lowering the vector ops that combine elements. Each function takes the mask around its op, if there is one."""

from collections.abc import Callable, Sequence
from math import inf, nan, prod
from typing import NamedTuple

import refold.extend as ir
from refold.conversions.to_llvm.elementwise import declines_floats, flags_of, from_lanes
from refold.conversions.to_llvm.emitter import Emitter, width_of
from refold.conversions.to_llvm.vector.rows import (
    MOST_ELEMENTS,
    Position,
    Rows,
    declines_unrolling,
    from_elements,
    from_rows,
    positions,
    row_like,
    splat,
)
from refold.dialects import llvm, vector
from refold.dialects.vector.reductions import CombiningKind


class _Combiner(NamedTuple):
    """An llvm op of two operands, the intrinsic that reduces by it, and its neutral element for a width."""

    binary: str
    reduction: str
    neutral: Callable[[int], float]


_ON_INTEGERS = {
    CombiningKind.add: _Combiner("add", "add", lambda _: 0),
    CombiningKind.mul: _Combiner("mul", "mul", lambda _: 1),
    CombiningKind.and_: _Combiner("and", "and", lambda _: -1),
    CombiningKind.or_: _Combiner("or", "or", lambda _: 0),
    CombiningKind.xor: _Combiner("xor", "xor", lambda _: 0),
    CombiningKind.minui: _Combiner("intr.umin", "umin", lambda _: -1),
    CombiningKind.maxui: _Combiner("intr.umax", "umax", lambda _: 0),
    CombiningKind.minsi: _Combiner("intr.smin", "smin", lambda width: (1 << width - 1) - 1),
    CombiningKind.maxsi: _Combiner("intr.smax", "smax", lambda width: -(1 << width - 1)),
}
_ON_FLOATS = {
    CombiningKind.add: _Combiner("fadd", "fadd", lambda _: -0.0),
    CombiningKind.mul: _Combiner("fmul", "fmul", lambda _: 1),
    CombiningKind.minnumf: _Combiner("intr.minnum", "fmin", lambda _: nan),
    CombiningKind.maxnumf: _Combiner("intr.maxnum", "fmax", lambda _: nan),
    CombiningKind.minimumf: _Combiner("intr.minimum", "fminimum", lambda _: inf),
    CombiningKind.maximumf: _Combiner("intr.maximum", "fmaximum", lambda _: -inf),
}


def _combiners(type_: ir.Type) -> dict[CombiningKind, _Combiner]:
    return _ON_FLOATS if isinstance(ir.element_type(type_), ir.FloatType) else _ON_INTEGERS


def _declines_kind(emit: Emitter, kind: CombiningKind, type_: ir.Type) -> bool:
    is_number = isinstance(ir.element_type(type_), ir.IntegerType | ir.IndexType | ir.FloatType)
    if not is_number or kind not in _combiners(type_):
        emit.decline(f"'{ir.element_type(type_)}' cannot be combined by '{kind.name}'")
        return True
    return declines_floats(emit)


def _combine(emit: Emitter, kind: CombiningKind, lhs: ir.Value, rhs: ir.Value) -> ir.Value:
    return emit.value(_combiners(lhs.type)[kind].binary, [lhs, rhs])


def lower_reduction(op: vector.Reduction, emit: Emitter, mask: ir.Value | None) -> list[ir.Value] | None:
    if _declines_kind(emit, op.kind, op.vector.type):
        return None
    row, type_ = emit[op.vector], emit.type(op.type)
    combiner, start = _combiners(type_)[op.kind], None if op.acc is None else emit[op.acc]
    neutral = combiner.neutral(width_of(type_))
    if mask is not None:
        row = emit(llvm.Select(emit[mask], row, emit.constant(neutral, row.type)))
    name = f"intr.vector.reduce.{combiner.reduction}"
    flags = flags_of(op) if isinstance(type_, ir.FloatType) else {}
    if combiner.reduction in ("fadd", "fmul"):
        return [emit.value(name, [start or emit.constant(neutral, type_), row], type_, **flags)]
    result = emit.value(name, [row], type_, **flags)
    return [result if start is None else _combine(emit, op.kind, start, result)]


class _Lines:
    """The values of an operand along the lanes of the result, at each point of the other loops."""

    def __init__(self, emit: Emitter, value: ir.Value, loops: Sequence[int], lanes: tuple[int, ir.Type] | None) -> None:
        """`loops` index the operand. `lanes` has the loop along the result's rows and their type, if it has any."""
        self.emit, self.rows, self.loops, self.lanes = emit, Rows.of(emit, value), list(loops), lanes
        self._known: dict[Position, ir.Value] = {}

    def at(self, point: Position) -> ir.Value:
        own = tuple(point[loop] for loop in self.loops)
        if own not in self._known:
            self._known[own] = self._line(own)
        return self._known[own]

    def _line(self, own: Position) -> ir.Value:
        if self.lanes is None:
            return self.rows.element(own)
        loop, row_type = self.lanes
        if loop not in self.loops:
            return splat(self.emit, self.rows.element(own), row_type)
        if (dim := self.loops.index(loop)) == len(own) - 1:
            return self.rows.row(own[:-1])
        elements = [self.rows.element((*own[:dim], n, *own[dim + 1 :])) for n in range(self.rows.shape[dim])]
        return from_lanes(self.emit, row_like(row_type, elements[0].type), elements)


def _accumulate(
    op: vector.Contract | vector.MultiReduction,
    emit: Emitter,
    mask: ir.Value | None,
    space: Position,
    kept: list[int],
    operands: Sequence[tuple[ir.Value, Sequence[int]]],
    term: Callable[..., ir.Value],
) -> list[ir.Value] | None:
    """Combine the term at each point of `space` into the accumulator at the dimensions `kept`, a row at a time.

    `term` takes a value of each operand, which comes with its loops. Each element gets its terms in written order.
    """
    lanes = (kept[-1], emit.row_type(op.type)) if kept else None
    points = tuple(1 if loop in kept[-1:] else size for loop, size in enumerate(space))
    if prod(points) > MOST_ELEMENTS:
        return emit.decline(f"it has more than {MOST_ELEMENTS} terms")
    start = _Lines(emit, op.acc, kept, lanes)
    wanted = None if mask is None else _Lines(emit, mask, range(len(space)), lanes)
    sources = [_Lines(emit, value, loops, lanes) for value, loops in operands]
    totals: dict[Position, ir.Value] = {}
    for point in positions(points):
        at = tuple(point[dim] for dim in kept[:-1])
        old = totals.get(at) or start.at(point)
        new = _combine(emit, op.kind, old, term(*(source.at(point) for source in sources)))
        totals[at] = new if wanted is None else emit(llvm.Select(wanted.at(point), new, old))
    return [from_rows(emit, op.type, totals.__getitem__) if kept else from_elements(emit, op.type, totals.__getitem__)]


def lower_multi_reduction(op: vector.MultiReduction, emit: Emitter, mask: ir.Value | None) -> list[ir.Value] | None:
    if _declines_kind(emit, op.kind, op.type) or declines_unrolling(emit, op):
        return None
    shape = op.source.type.shape
    kept = [dim for dim in range(len(shape)) if dim not in op.reduction_dims]
    return _accumulate(op, emit, mask, shape, kept, [(op.source, range(len(shape)))], lambda term: term)


def _promoted(emit: Emitter, value: ir.Value, type_: ir.Type) -> ir.Value:
    wide = ir.with_element_type(value.type, type_)
    if value.type is wide:
        return value
    return emit((llvm.FPExt if isinstance(type_, ir.FloatType) else llvm.SExt)(value, wide))


def lower_contraction(op: vector.Contract, emit: Emitter, mask: ir.Value | None) -> list[ir.Value] | None:
    if _declines_kind(emit, op.kind, op.type) or declines_unrolling(emit, op):
        return None
    element = ir.element_type(emit.row_type(op.type))
    for given in (ir.element_type(emit.row_type(operand.type)) for operand in (op.lhs, op.rhs)):
        if given is not element and (type(given) is not type(element) or width_of(given) >= width_of(element)):
            return emit.decline(f"'{given}' cannot be promoted to '{element}'")
    *read, kept = ([dim for dim in map_.dim_positions if dim is not None] for map_ in op.indexing_maps)
    factors = list(zip((op.lhs, op.rhs), read, strict=True))
    sizes = {dim: size for value, dims in factors for dim, size in zip(dims, value.type.shape, strict=True)}

    def term(lhs: ir.Value, rhs: ir.Value) -> ir.Value:
        return _combine(emit, CombiningKind.mul, _promoted(emit, lhs, element), _promoted(emit, rhs, element))

    space = tuple(sizes.get(dim, 1) for dim in range(len(op.iterator_types)))
    return _accumulate(op, emit, mask, space, kept, factors, term)


def lower_outer_product(op: vector.OuterProduct, emit: Emitter, mask: ir.Value | None) -> list[ir.Value] | None:
    if _declines_kind(emit, op.kind, op.type):
        return None
    lhs, rhs, row_type = Rows.of(emit, op.lhs), emit[op.rhs], emit.row_type(op.type)
    start, wanted = (None if value is None else Rows.of(emit, value) for value in (op.acc, mask))

    def row(at: Position) -> ir.Value:
        factors = (splat(emit, lhs.element(at), row_type), rhs) if at else (lhs.value, splat(emit, rhs, row_type))
        if start is None:
            return _combine(emit, CombiningKind.mul, *factors)
        if _combiners(row_type)[op.kind].binary == "fadd":
            total = emit.value("intr.fmuladd", [*factors, start.row(at)])
        else:
            total = _combine(emit, op.kind, _combine(emit, CombiningKind.mul, *factors), start.row(at))
        return total if wanted is None else emit(llvm.Select(wanted.row(at), total, start.row(at)))

    return [from_rows(emit, op.type, row)]


def lower_scan(op: vector.Scan, emit: Emitter) -> list[ir.Value] | None:
    if _declines_kind(emit, op.kind, op.source.type) or declines_unrolling(emit, op):
        return None
    source, start, dim = Rows.of(emit, op.source), Rows.of(emit, op.initial_value), op.reduction_dim
    scanned: dict[Position, ir.Value] = {}
    latest: dict[Position, ir.Value] = {}
    for at in positions(source.shape):
        line, previous = at[:dim] + at[dim + 1 :], (*at[:dim], at[dim] - 1, *at[dim + 1 :])
        if at[dim] == 0:
            latest[line] = source.element(at) if op.inclusive else start.element(line)
        else:
            latest[line] = _combine(emit, op.kind, latest[line], source.element(at if op.inclusive else previous))
        scanned[at] = latest[line]
    return [from_elements(emit, source.type, scanned.__getitem__), from_elements(emit, start.type, latest.__getitem__)]
