"""Running elementwise ops by the `semantics` of their scalar ops, and other ops by their expansions."""

from collections.abc import Sequence

import refold.extend as ir
from refold.dialects import stablehlo as hlo
from refold.dialects.common.expansions import expansion_of
from refold.dialects.stablehlo.base import Checked, tensor_of
from refold.dialects.stablehlo.formulas import Expandable, expand
from refold.dialects.stablehlo.ops.elementwise import Pointwise
from refold.dialects.stablehlo.scalars import compute, is_pointwise, signless
from refold.extend import Array, Bulk, Frame, Lanes, RuntimeValue, interprets


def _scalar_region(op: ir.Expr, frame: Frame) -> ir.Region:
    known: dict[object, ir.Region] = frame.interpreter.state.setdefault(_scalar_region, {})
    if op not in known:
        block = ir.Block([signless(ir.element_type(type_)) for type_ in op.operand_types])
        builder = ir.Builder(block, op.location)
        builder.insert(hlo.Return([compute(op, builder, block.arguments)]))
        known[op] = ir.Region(block)
    return known[op]


def _in_lanes(op: ir.Expr, lanes: Lanes, operands: Sequence[Bulk]) -> Bulk:
    [result], element = lanes.run(_scalar_region(op, lanes.frame), operands), ir.element_type(op.type)
    is_integer = isinstance(element, ir.IntegerType)  # then it may have lost its sign
    return Bulk.of_bits(result.bits(), element, result.poison) if is_integer else result


def converted(frame: Frame, bulk: Bulk, element: ir.Type) -> Bulk:
    """As `stablehlo.convert` does."""
    if bulk.type is element:
        return bulk
    return _in_lanes(hlo.Convert(ir.Value(tensor_of((), bulk.type)), tensor_of((), element)), Lanes(frame), [bulk])


@ir.implements(ir.InterpretedInBulk, Pointwise, hlo.BitcastConvert, when=is_pointwise)
def pointwise_in_bulk(op: ir.Expr, lanes: Lanes) -> Bulk:
    return _in_lanes(op, lanes, lanes.all(op.operands))


@interprets(Checked, when=lambda op: is_pointwise(op) or Expandable.model_of(op) is not None)
def pointwise_or_expanded(op: ir.Expr, frame: Frame) -> RuntimeValue:
    arrays = [frame.array(operand) for operand in op.operands]
    if not is_pointwise(op):
        return frame.run(expansion_of(op, frame, expand), arrays)
    shapes = {array.shape for array in arrays} - {()}
    if len(shapes) > 1:
        raise ir.UndefinedBehaviorError(f"the operands differ in their sizes: {sorted(map(list, shapes))}")
    if not shapes:
        return Array((), frame.run(_scalar_region(op, frame), [array.elements[0] for array in arrays]))
    return pointwise_in_bulk(op, Lanes(frame)).array()
