"""What running the arith dialect needs besides `semantics`."""

from collections.abc import Callable
from functools import cache

import refold.extend as ir
from refold.dialects import arith
from refold.dialects.arith.atomic_kinds import AtomicRMWKind
from refold.dialects.common.execution import chosen
from refold.extend import POISON, Frame, RuntimeValue, UnsupportedError, evaluate_semantics, interprets

_COMBINING_OPS: dict[str, Callable[[ir.Value, ir.Value], ir.Operation]] = {
    "addf": arith.AddF,
    "addi": arith.AddI,
    "andi": arith.AndI,
    "maximumf": arith.MaximumF,
    "maxnumf": arith.MaxNumF,
    "maxs": arith.MaxSI,
    "maxu": arith.MaxUI,
    "minimumf": arith.MinimumF,
    "minnumf": arith.MinNumF,
    "mins": arith.MinSI,
    "minu": arith.MinUI,
    "mulf": arith.MulF,
    "muli": arith.MulI,
    "ori": arith.OrI,
    "xori": arith.XOrI,
}


@interprets(arith.Select, when=lambda op: not isinstance(op.type, ir.IntegerType | ir.IndexType | ir.FloatType))
def select(op: arith.Select, frame: Frame) -> RuntimeValue:
    operands = frame.all(op.operands)
    if any(getattr(operand, "bulk", None) is not None for operand in operands) and POISON not in operands[1:]:
        shapes = {operand.shape for operand in operands if isinstance(operand, ir.Array)}
        if len(shapes) == 1 and isinstance(operands[0], ir.Array):
            return _chosen_in_bulk(*map(frame.bulk, op.operands)).array()
    return chosen(*operands)


def _chosen_in_bulk(condition: "ir.Bulk", if_true: "ir.Bulk", if_false: "ir.Bulk") -> "ir.Bulk":
    import numpy

    result = ir.Bulk.combined(lambda *sides: numpy.where(condition.values, *sides), if_true, if_false)
    return ir.Bulk(result.values, result.type, ir.any_of(result.poison, condition.poison))


@ir.implements(ir.InterpretedInBulk, arith.Select, when=lambda op: isinstance(op.type, ir.ComplexType))
def select_in_bulk(op: arith.Select, lanes: "ir.Lanes") -> "ir.Bulk":
    return _chosen_in_bulk(*lanes.all(op.operands))


@cache
def stand_in(op_class: Callable[..., ir.Operation], type_: ir.Type, operand_count: int = 2) -> ir.Operation:
    """An op for `evaluate`, by which other ops borrow its semantics."""
    return op_class(*[ir.Value(type_)] * operand_count)


def combine(kind: AtomicRMWKind, type_: ir.Type, old: RuntimeValue, new: RuntimeValue) -> RuntimeValue:
    if kind is AtomicRMWKind.assign:
        return new
    if kind.name.endswith("f") != isinstance(ir.element_type(type_), ir.FloatType):
        raise UnsupportedError(f"'{kind.name}' on values of type '{type_}'")
    return evaluate_semantics(stand_in(_COMBINING_OPS[kind.name], type_), old, new)


def identity_of(kind: AtomicRMWKind, type_: ir.Type) -> RuntimeValue:
    """The result of a reduction over nothing."""
    if isinstance(type_, ir.FloatType):
        floats, nan = type_.format, type_.format.nan(False)
        by_name = {"addf": floats.zero(False), "mulf": floats.one(False), "maxnumf": nan, "minnumf": nan}
        return {**by_name, "maximumf": floats.inf(True), "minimumf": floats.inf(False)}.get(kind.name, POISON)
    if not isinstance(type_, ir.IntegerType | ir.IndexType) or kind is AtomicRMWKind.assign:
        return POISON
    ones = (1 << type_.width) - 1
    return {"muli": 1, "andi": ones, "minu": ones, "mins": ones >> 1, "maxs": ones ^ ones >> 1}.get(kind.name, 0)
