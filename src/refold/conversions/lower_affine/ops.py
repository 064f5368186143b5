"""What each affine op becomes."""

from collections.abc import Callable, Sequence
from functools import reduce, singledispatch
from math import inf, nan
from typing import NamedTuple

import refold.extend as ir
from refold.conversions.lower_affine.expressions import (
    expand_delinearize,
    expand_linearize,
    expand_map,
    has_non_positive_divisor,
    index,
)
from refold.dialects import affine, arith, memref, scf, vector
from refold.dialects.memref.dma import Element, Transfer

_Values = Sequence[ir.Value]
_Combine = Callable[[ir.Value, ir.Value], ir.Expr]


class _Reduction(NamedTuple):
    combine: _Combine
    identity: float


# Integer extrema are missing, as `affine.parallel` takes them on signed and unsigned types only.
_REDUCTIONS = {
    arith.AtomicRMWKind.addf: _Reduction(arith.AddF, 0.0),
    arith.AtomicRMWKind.mulf: _Reduction(arith.MulF, 1.0),
    arith.AtomicRMWKind.maximumf: _Reduction(arith.MaximumF, -inf),
    arith.AtomicRMWKind.minimumf: _Reduction(arith.MinimumF, inf),
    arith.AtomicRMWKind.maxnumf: _Reduction(arith.MaxNumF, nan),
    arith.AtomicRMWKind.minnumf: _Reduction(arith.MinNumF, nan),
    arith.AtomicRMWKind.addi: _Reduction(arith.AddI, 0),
    arith.AtomicRMWKind.muli: _Reduction(arith.MulI, 1),
    arith.AtomicRMWKind.andi: _Reduction(arith.AndI, -1),
    arith.AtomicRMWKind.ori: _Reduction(arith.OrI, 0),
    arith.AtomicRMWKind.xori: _Reduction(arith.XOrI, 0),
}


def obstacle(op: ir.Operation) -> str | None:
    """Why an affine op has to stay as it is."""
    stated = [a.constraint_map if isinstance(a, ir.IntegerSet) else a for a in op.all_attributes().values()]
    if any(isinstance(map_, ir.AffineMap) and has_non_positive_divisor(map_) for map_ in stated):
        return "division or modulo by a non-positive value is not supported"
    if isinstance(op, affine.Parallel):
        for kind, type_ in zip(op.reductions, op.result_types, strict=True):
            if kind not in _REDUCTIONS or (isinstance(type_, ir.IntegerType) and not type_.is_signless):
                return f"arith has no '{kind.name}' of '{type_}' to reduce with"
    return None


@singledispatch
def lower(op: ir.Operation, rw: ir.Rewriter) -> _Values:
    """Insert what takes the place of `op`, with its regions, and give the values that stand for its results."""
    raise op.error("has no lowering")


def _extremum(rw: ir.Rewriter, applied: affine.AppliedMap, pick: _Combine) -> ir.Value:
    return reduce(lambda lhs, rhs: rw.value(pick(lhs, rhs)), expand_map(rw, applied))


# Indices


@lower.register
def _apply(op: affine.Apply, rw: ir.Rewriter) -> _Values:
    return expand_map(rw, op.applied_map)


@lower.register
def _min(op: affine.Min, rw: ir.Rewriter) -> _Values:
    return [_extremum(rw, op.applied_map, arith.MinSI)]


@lower.register
def _max(op: affine.Max, rw: ir.Rewriter) -> _Values:
    return [_extremum(rw, op.applied_map, arith.MaxSI)]


@lower.register
def _delinearize(op: affine.DelinearizeIndex, rw: ir.Rewriter) -> _Values:
    return expand_delinearize(op, rw)


@lower.register
def _linearize(op: affine.LinearizeIndex, rw: ir.Rewriter) -> _Values:
    return [expand_linearize(op, rw)]


# Memory


@lower.register
def _load(op: affine.Load, rw: ir.Rewriter) -> _Values:
    return rw.insert(memref.Load(op.memref, expand_map(rw, op.applied_map))).results


@lower.register
def _store(op: affine.Store, rw: ir.Rewriter) -> _Values:
    return rw.insert(memref.Store(op.value, op.memref, expand_map(rw, op.applied_map))).results


@lower.register
def _vector_load(op: affine.VectorLoad, rw: ir.Rewriter) -> _Values:
    return rw.insert(vector.Load(op.memref, expand_map(rw, op.applied_map), op.type)).results


@lower.register
def _vector_store(op: affine.VectorStore, rw: ir.Rewriter) -> _Values:
    return rw.insert(vector.Store(op.value, op.memref, expand_map(rw, op.applied_map))).results


@lower.register
def _prefetch(op: affine.Prefetch, rw: ir.Rewriter) -> _Values:
    indices = expand_map(rw, op.applied_map)
    return rw.insert(memref.Prefetch(op.memref, indices, op.is_write, op.locality_hint, op.is_data_cache)).results


@lower.register
def _dma_start(op: affine.DmaStart, rw: ir.Rewriter) -> _Values:
    source, destination, tag = (Element(place.memref, expand_map(rw, place.subscripts)) for place in op.places)
    return rw.insert(memref.DmaStart.of(Transfer(source, destination, op.sizes[0], tag, op.sizes[1:]))).results


@lower.register
def _dma_wait(op: affine.DmaWait, rw: ir.Rewriter) -> _Values:
    (tag,) = op.places
    return rw.insert(memref.DmaWait(tag.memref, expand_map(rw, tag.subscripts), op.sizes[0])).results


# Control


@lower.register
def _yield(op: affine.Yield, rw: ir.Rewriter) -> _Values:
    return rw.insert(scf.Yield(op.values)).results


@lower.register
def _for(op: affine.For, rw: ir.Rewriter) -> _Values:
    low, limit = _extremum(rw, op.lower_bound, arith.MaxSI), _extremum(rw, op.upper_bound, arith.MinSI)
    loop = scf.For(low, limit, index(rw, op.step), op.inits, op.result_types, op.region.take_blocks())
    return rw.insert(loop).results


@lower.register
def _if(op: affine.If, rw: ir.Rewriter) -> _Values:
    zero, constraints = index(rw, 0), op.constraints
    checks: list[ir.Value] = []
    for expr, is_equality in zip(op.condition.constraints, op.condition.is_equality, strict=True):
        (value,) = expand_map(rw, constraints.with_results([expr]))
        check = arith.CmpI(arith.CmpIPredicate.eq if is_equality else arith.CmpIPredicate.sge, value, zero)
        checks.append(rw.value(arith.AndI(checks[-1], check) if checks else check))
    branches = op.then_region.take_blocks(), op.else_region.take_blocks()
    return rw.insert(scf.If(checks[-1], op.result_types, *branches)).results


@lower.register
def _parallel(op: affine.Parallel, rw: ir.Rewriter) -> _Values:
    lows, limits = [], []
    for low, limit in op.bounds:
        lows.append(_extremum(rw, low, arith.MaxSI))
        limits.append(_extremum(rw, limit, arith.MinSI))
    if not op.steps:  # scf has no loop over a box without dimensions, which is a single point
        lows, limits = [index(rw, 0)], [index(rw, 1)]
        op.body.add_argument(ir.index, op.location)
    steps = [index(rw, step) for step in op.steps or (1,)]
    reductions = [_REDUCTIONS[kind] for kind in op.reductions]
    inits = [arith.Constant.of(r.identity, type_) for r, type_ in zip(reductions, op.result_types, strict=True)]
    end = op.body.terminator
    loop = rw.insert(scf.Parallel(lows, limits, steps, inits, op.result_types, op.region.take_blocks()))
    new_end = scf.Reduce.build(end.operands, end.location)
    rw.replace(end, new_end)
    for region, reduction in zip(new_end.regions, reductions, strict=True):
        rw.position_at_end(region.entry)
        rw.insert(scf.ReduceReturn(reduction.combine(*region.arguments)))
    return loop.results
