"""Lowering control flow and calls. A tensor of rank 0 goes through a loop or a branch as a scalar."""

from collections.abc import Callable, Sequence

import refold.extend as ir
from refold.conversions.stablehlo_to_linalg.emitter import Emitter, Values, lowers
from refold.dialects import cf, func, scf
from refold.dialects import stablehlo as hlo
from refold.dialects.stablehlo.calls import assertion_message, callee_of, is_annotation
from refold.dialects.stablehlo.scalars import signless


def _carried(type_: ir.Type) -> ir.Type:
    return signless(type_.element_type) if isinstance(type_, ir.RankedTensorType) and not type_.shape else type_


def _unboxed(emit: Emitter, values: Values, types: Sequence[ir.Type]) -> list[ir.Value]:
    pairs = zip(values, types, strict=True)
    return [emit.cast(value, type_) if _carried(type_) is type_ else emit.read(value) for value, type_ in pairs]


def _boxed(emit: Emitter, values: Values, types: Sequence[ir.Type]) -> list[ir.Value]:
    pairs = zip(values, types, strict=True)
    return [
        emit.cast(v, type_) if _carried(type_) is type_ else emit.boxed(v, ir.element_type(type_)) for v, type_ in pairs
    ]


def _move_body(
    emit: Emitter, source: ir.Region, target: ir.Region, types: Sequence[ir.Type], end: Callable[[Values], ir.Operation]
) -> None:
    """`target` takes the carried forms of `types`, and `end` makes its terminator from what `source` returns."""
    rw, terminator = emit.rw, source.entry.terminator
    with rw.keep_position():
        block = rw.create_block(target, list(map(_carried, types)))
        rw.inline_block(source.entry, block, _boxed(emit, block.arguments, source.entry.argument_types))
        rw.position_before(terminator)
        rw.insert(end(terminator.operands))
        rw.erase(terminator)


@lowers(hlo.While)
def while_(op: hlo.While, emit: Emitter) -> Values:
    types = op.result_types
    inits = _unboxed(emit, op.inits, types)
    loop = emit.rw.insert(scf.While(inits, list(map(_carried, types)), ir.Region(), ir.Region()))
    _move_body(
        emit, op.cond, loop.before, types, lambda holds: scf.Condition(emit.read(holds[0]), loop.before.arguments)
    )
    _move_body(emit, op.body, loop.after, types, lambda values: scf.Yield(_unboxed(emit, values, types)))
    return _boxed(emit, loop.results, types)


@lowers(hlo.If, hlo.Case)
def choice(op: hlo.If | hlo.Case, emit: Emitter) -> Values:
    types, sources = op.result_types, list(op.regions)
    carried, targets = list(map(_carried, types)), [ir.Region() for _ in sources]
    branch: ir.Operation
    if isinstance(op, hlo.If):
        branch = scf.If(emit.read(op.pred), carried, *targets)
    else:
        cases = tuple(range(len(targets) - 1))
        branch = scf.IndexSwitch(emit.read_index(op.index).value, carried, cases, targets[-1], targets[:-1])
    emit.rw.insert(branch)
    for source, target in zip(sources, targets, strict=True):
        _move_body(emit, source, target, (), lambda values: scf.Yield(_unboxed(emit, values, types)))
    return _boxed(emit, branch.results, types)


@lowers(hlo.OptimizationBarrier)
def barrier(op: hlo.OptimizationBarrier, emit: Emitter) -> Values:
    return op.inputs


@lowers(hlo.GetTupleElement)
def member(op: hlo.GetTupleElement, emit: Emitter) -> ir.Value:
    if not isinstance(known := op.fold(), ir.Value):
        raise ir.UnsupportedError("a tuple cannot pass through a function or a region; pass its members")
    return known


@lowers(hlo.CustomCall, hlo.Composite)
def call(op: hlo.CustomCall | hlo.Composite, emit: Emitter) -> Values:
    if isinstance(op, hlo.CustomCall) and is_annotation(op):
        return op.inputs
    if isinstance(op, hlo.CustomCall) and (message := assertion_message(op)) is not None:
        return emit.rw.insert(cf.Assert(emit.read(op.inputs[0]), message)).results
    name = ir.symbol_name(callee_of(op, emit.symbols)) or ""
    return emit.rw.insert(func.Call(name, op.inputs, op.result_types)).results
