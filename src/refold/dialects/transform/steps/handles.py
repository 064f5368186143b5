"""Finding ops, and working on handles and parameters. Only `annotate` changes the payload."""

import operator
import sys
from collections.abc import Sequence

import refold.extend as ir
from refold.dialects import linalg
from refold.dialects.transform.base import ParamType
from refold.dialects.transform.declaration import Step
from refold.dialects.transform.running import Item, Lists, Schedule, require, runs


def _implements(op: ir.Operation, interface: str) -> bool:
    if interface == "TilingInterface":
        return ir.Tiling.model_of(op) is not None
    return isinstance(op, linalg.Structured if interface == "LinalgOp" else ir.Loop)


def _is_match(op: ir.Operation, step: Step) -> bool:
    wanted = step.op_attrs.mapping if step.op_attrs else {}
    return (
        (step.ops is None or op.name in step.ops)
        and (step.interface is None or _implements(op, step.interface.name))
        and all(op.attribute(name) is value for name, value in wanted.items())
        and (step.filter_result_type is None or op.result_types == (step.filter_result_type,))
        and _has_operand_types(op, step.filter_operand_types)
    )


def _has_operand_types(op: ir.Operation, types: Sequence[ir.Type] | None) -> bool:
    """One type stands for all operands."""
    return types is None or op.operand_types == (tuple(types) * len(op.uses) if len(types) == 1 else types)


@runs("structured.match")
def _match(step: Step, schedule: Schedule) -> Lists:
    root = schedule.one(step.target, ir.Operation, step)
    return [[op for op in root.walk_post_order() if _is_match(op, step)]]


@runs("select")
def _select(step: Step, schedule: Schedule) -> Lists:
    return [[op for op in schedule.ops(step.target) if op.name == step.op_name]]


@runs("cast")
def _cast(step: Step, schedule: Schedule) -> Lists:
    for op in (ops := schedule.ops(step.input)):
        if not step.output.type.holds(op):
            raise step.error(f"cannot make '{op.name}' a '{step.output.type}'")
    return [ops]


@runs("get_parent_op")
def _get_parent_op(step: Step, schedule: Schedule) -> Lists:
    parents = []
    for op in schedule.ops(step.target):
        around, outer = [], op.parent_op
        while outer is not None:
            if (outer.definition.is_isolated or not step.isolated_from_above) and step.op_name in (None, outer.name):
                around.append(outer)
            outer = outer.parent_op
        if len(around) < step.nth_parent:
            if step.allow_empty_results:
                return [[]]
            raise step.error("finds no parent that meets its conditions").note(op.location, "of this op")
        parents.append(around[step.nth_parent - 1])
    return [list(dict.fromkeys(parents)) if step.deduplicate else parents]


def _definers(step: Step, values: Sequence[ir.Value]) -> Lists:
    ops = [value.defining_op for value in values if value.defining_op is not None]
    if len(ops) != len(values):
        raise step.error("finds the argument of a block, which no op defines")
    return [ops]


def _at(step: Step, values: Sequence[ir.Value], position: int) -> ir.Value:
    if not -len(values) <= position < len(values):
        raise step.error(f"asks for position {position} among {len(values)}")
    return values[position]


@runs("get_defining_op")
def _get_defining_op(step: Step, schedule: Schedule) -> Lists:
    return _definers(step, [require(item, ir.Value, step) for item in schedule.items(step.target)])


@runs("get_producer_of_operand")
def _get_producer_of_operand(step: Step, schedule: Schedule) -> Lists:
    return _definers(step, [_at(step, op.operands, step.operand_number) for op in schedule.ops(step.target)])


@runs("get_consumers_of_result")
def _get_consumers_of_result(step: Step, schedule: Schedule) -> Lists:
    results = [_at(step, op.results, step.result_number) for op in schedule.ops(step.target)]
    return [[user for result in results for user in result.users]]


def _chosen(step: Step, values: Sequence[ir.Value]) -> Sequence[ir.Value]:
    listed = [_at(step, values, position) for position in step.raw_position_list]
    left_out = [position % len(values) for position in step.raw_position_list]
    return ir.without_positions(values, left_out) if step.is_all or step.is_inverted else listed


@runs("get_operand")
def _get_operand(step: Step, schedule: Schedule) -> Lists:
    return [[value for op in schedule.ops(step.target) for value in _chosen(step, op.operands)]]


@runs("get_result")
def _get_result(step: Step, schedule: Schedule) -> Lists:
    return [[value for op in schedule.ops(step.target) for value in _chosen(step, op.results)]]


@runs("get_type")
def _get_type(step: Step, schedule: Schedule) -> Lists:
    types = [require(item, ir.Value, step).type for item in schedule.items(step.value)]
    return [[ir.TypeAttr(ir.element_type(type_) if step.elemental else type_) for type_ in types]]


@runs("merge_handles")
def _merge_handles(step: Step, schedule: Schedule) -> Lists:
    items = [item for handle in step.handles for item in schedule.items(handle)]
    return [list(dict.fromkeys(items)) if step.deduplicate else items]


@runs("split_handle")
def _split_handle(step: Step, schedule: Schedule) -> Lists:
    items, count = schedule.items(step.handle), len(step.results)
    is_short = len(items) < count and step.fail_on_payload_too_small and (items or not step.pass_through_empty_handle)
    if is_short or (len(items) > count and step.overflow_result not in range(count)):
        raise step.error(f"has {count} results, but its handle has {len(items)} items")
    parts = [items[number : number + 1] for number in range(count)]
    if items[count:]:
        parts[step.overflow_result] += items[count:]
    return parts


@runs("replicate")
def _replicate(step: Step, schedule: Schedule) -> Lists:
    return [schedule.items(handle) * len(schedule.items(step.pattern)) for handle in step.handles]


@runs("num_associations")
def _num_associations(step: Step, schedule: Schedule) -> Lists:
    type_ = step.num.type.integer_type if isinstance(step.num.type, ParamType) else ir.i64
    return [[ir.IntegerAttr.of(len(schedule.items(step.handle)), type_)]]


@runs("param.constant")
def _constant(step: Step, schedule: Schedule) -> Lists:
    return [[step.value]]


@runs("match.operation_empty")
def _operation_empty(step: Step, schedule: Schedule) -> None:
    if schedule.items(step.operand_handle):
        raise step.error("finds that the handle is not empty")


@runs("match.operation_name")
def _operation_name(step: Step, schedule: Schedule) -> None:
    if (op := schedule.one(step.operand_handle, ir.Operation, step)).name not in step.op_names:
        raise step.error(f"does not match '{op.name}'")


@runs("match.param.cmpi")
def _compare(step: Step, schedule: Schedule) -> None:
    given, wanted = ([require(n, ir.IntegerAttr, step).value for n in schedule.items(each)] for each in step.operands)
    if len(given) != len(wanted) or not all(map(getattr(operator, step.predicate.name), given, wanted)):
        raise step.error(f"finds that {given} {step.predicate.name} {wanted} does not hold")


@runs("annotate")
def _annotate(step: Step, schedule: Schedule) -> None:
    ops = schedule.ops(step.target)
    values: list[Item] = [ir.unit] if step.param is None else schedule.items(step.param)
    if len(values) not in (1, len(ops)):
        raise step.error(f"has {len(ops)} targets, but {len(values)} attributes")
    for op, value in zip(ops, values * len(ops), strict=False):
        with schedule.changing(step, op):
            op.set_attribute(step.name_, require(value, ir.Attribute, step))
            schedule.rewriter.modified(op)


@runs("verify")
def _verify(step: Step, schedule: Schedule) -> None:
    for op in schedule.ops(step.target):
        ir.verify(op)


@runs("print")
def _print(step: Step, schedule: Schedule) -> None:
    title = f"{step.name_} " if step.name_ else ""
    ops = [schedule.root] if step.target is None else schedule.ops(step.target)
    lines = [f"[[[ IR printer: {title}{'top-level ' if step.target is None else ''}]]]", *map(str, ops)]
    sys.stdout.write("".join(line.rstrip("\n") + "\n" for line in lines))


@runs("debug.emit_remark_at")
def _emit_remark_at(step: Step, schedule: Schedule) -> None:
    for item in schedule.items(step.operand(0)):
        ir.emit("remark", require(item, ir.Operation | ir.Value, step).location, step.message)


@runs("debug.emit_param_as_remark")
def _emit_param_as_remark(step: Step, schedule: Schedule) -> None:
    text = (f"{step.message} " if step.message else "") + ", ".join(map(str, schedule.items(step.param)))
    for op in [step] if step.anchor is None else schedule.ops(step.anchor):
        ir.emit("remark", op.location, text)
