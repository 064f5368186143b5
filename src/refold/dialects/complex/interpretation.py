"""Running the complex dialect. What computes runs its expansion, and so gives the bits that compiled code gives."""

import numpy as np

import refold.extend as ir
from refold.dialects.common.expansions import expansion_of
from refold.dialects.complex import ops
from refold.dialects.complex.expansion import expand
from refold.extend import POISON, Aggregate, Bulk, Frame, InterpretedInBulk, Lanes, RuntimeValue, interprets


@interprets(ops.Create)
def create(op: ops.Create, frame: Frame) -> RuntimeValue:
    parts = frame.all(op.operands)
    return POISON if POISON in parts else Aggregate(parts)


@interprets(ops.Re, ops.Im)
def part(op: ops.Re | ops.Im, frame: Frame) -> RuntimeValue:
    return POISON if frame[op.input] is POISON else frame[op.input].members[isinstance(op, ops.Im)]


@interprets(ops.Computation, ops.Bitcast)
def computation(op: ir.Expr, frame: Frame) -> list[RuntimeValue]:
    return frame.run(expansion_of(op, frame, expand), frame.all(op.operands))


def _is_in_numpy(op: ir.Operation) -> bool:
    return not any(ir.bulk_dtype(type_).hasobject for type_ in (*op.operand_types, *op.result_types))


@ir.implements(InterpretedInBulk, ops.Create, when=_is_in_numpy)
def create_in_bulk(op: ops.Create, lanes: Lanes) -> Bulk:
    real, imaginary = lanes.all(op.operands)
    values = np.empty(np.broadcast_shapes(real.shape, imaginary.shape), ir.bulk_dtype(op.type))
    values.real, values.imag = real.values, imaginary.values
    return Bulk(values, op.type, ir.any_of(real.poison, imaginary.poison))


@ir.implements(InterpretedInBulk, ops.Re, ops.Im, when=_is_in_numpy)
def part_in_bulk(op: ops.Re | ops.Im, lanes: Lanes) -> Bulk:
    number = lanes[op.input]
    return Bulk(number.values.imag if isinstance(op, ops.Im) else number.values.real, op.type, number.poison)


@ir.implements(InterpretedInBulk, ops.Computation, ops.Bitcast)
def computation_in_bulk(op: ir.Expr, lanes: Lanes) -> list[Bulk]:
    return lanes.run(expansion_of(op, lanes.frame, expand), lanes.all(op.operands))
