"""Conversions of the ops that only pass values along, so that they follow a change of types.

Include them in a conversion: `to_arith.include(structural.functions, structural.branches, structural.regions)`.
"""

from collections.abc import Sequence

import refold.extend as ir
from refold.dialects import func, scf

functions = ir.Conversion()
"""The signatures of `func.func`, and calls, returns and references to functions."""
branches = ir.Conversion()
"""The arguments of blocks, and the branches that lead to them."""
regions = ir.Conversion()
"""The values that `scf` ops carry and yield. Bounds, conditions and selectors keep their types."""

_Dictionaries = tuple[ir.DictionaryAttr, ...] | None


def _for_each_part(dictionaries: _Dictionaries, types: Sequence[ir.Type], new: ir.Converted) -> _Dictionaries:
    """The attributes of an argument or a result go to all that it becomes."""
    if dictionaries is None:
        return None
    return tuple(entry for entry, type_ in zip(dictionaries, types, strict=False) for _ in new.types.convert(type_))


def unreached_blocks(op: ir.Operation) -> list[ir.Block]:
    """The blocks whose arguments no branch supplies: entry blocks, and unreachable ones."""
    return [block for region in op.regions for block in region.blocks if not block.has_predecessors()]


def _rebuilt(op: ir.Operation, operands: Sequence[ir.Value], new: ir.Converted) -> ir.Operation:
    """An op like `op`, with its regions, on other operands and with converted results."""
    moved = [region.take_blocks() for region in op.regions]
    copy = op.definition.create(operands, new.types.convert_all(op.result_types), moved)
    return copy.set_attributes(op.all_attributes())


@functions.legal_when
def has_legal_signature(op: func.Func, types: ir.TypeConverter) -> bool:
    arguments = [type_ for block in unreached_blocks(op) for type_ in block.argument_types]
    return types.are_legal([op.function_type, *arguments])


@functions.op
def convert_function(op: func.Func, new: ir.Converted) -> None:
    old = op.function_type
    for block in unreached_blocks(op):
        new.convert_arguments(block)
    new.rewriter.update(
        op,
        function_type=new.types.convert_signature(old),
        arg_attrs=_for_each_part(op.arg_attrs, old.inputs, new),
        res_attrs=_for_each_part(op.res_attrs, old.results, new),
    )


@functions.legal_when
def has_legal_values(op: func.Call | func.CallIndirect | func.Return | func.Constant, types: ir.TypeConverter) -> bool:
    return types.are_legal(op.operand_types + op.result_types)


@functions.op
def convert_values(op: func.Return | func.Constant, new: ir.Converted) -> ir.Operation:
    return _rebuilt(op, new.all(op.operands), new)


@functions.op
def convert_call(op: func.Call | func.CallIndirect, new: ir.Converted) -> ir.Operation:
    call = _rebuilt(op, new.all(op.operands), new)
    assert isinstance(call, func.Call | func.CallIndirect)
    call.arg_attrs = _for_each_part(op.arg_attrs, [argument.type for argument in op.arguments], new)
    call.res_attrs = _for_each_part(op.res_attrs, op.result_types, new)
    return call


@branches.legal_when
def leads_to_legal_blocks(op: ir.Branch, types: ir.TypeConverter) -> bool:
    return all(types.are_legal(block.argument_types) for block in op.successors)


@branches.op
def convert_successors(op: ir.Branch, new: ir.Converted) -> None:
    for block in op.successors:
        new.convert_arguments(block)


_Structured = scf.For | scf.While | scf.If | scf.IndexSwitch | scf.ExecuteRegion | scf.Yield | scf.Condition
_CONTROL_OPERANDS: dict[type[ir.Operation], int] = {scf.For: 3, scf.If: 1, scf.IndexSwitch: 1, scf.Condition: 1}


def _control_counts(op: ir.Operation) -> tuple[int, int]:
    """How many leading operands, and how many leading block arguments, steer `op`."""
    return _CONTROL_OPERANDS.get(type(op), 0), int(isinstance(op, scf.For))


@regions.legal_when
def carries_legal_values(op: _Structured, types: ir.TypeConverter) -> bool:
    operands, arguments = _control_counts(op)
    received = [type_ for block in unreached_blocks(op) for type_ in block.argument_types[arguments:]]
    return types.are_legal([*op.operand_types[operands:], *op.result_types, *received])


@regions.op
def convert_carried_values(op: _Structured, new: ir.Converted) -> ir.Operation:
    operands, arguments = _control_counts(op)
    for block in unreached_blocks(op):
        new.convert_arguments(block, arguments)
    return _rebuilt(op, op.operands[:operands] + new.all(op.operands[operands:]), new)
