"""Comparing what two runs computed."""

from refold.execution.faults import UndefinedBehaviorError
from refold.execution.memory import MemRef
from refold.execution.runtime_values import POISON, Aggregate, Array, RuntimeValue
from refold.ir.builtin.shaped import element_type
from refold.ir.builtin.types import FloatType, none
from refold.ir.core.base import Type
from refold.ir.core.operation import Operation
from refold.ir.queries.symbols import symbol_name


def snapshot(value: RuntimeValue) -> RuntimeValue:
    """What can be seen of a value now: for a memref its contents, or poison if they may not be read."""
    if isinstance(value, MemRef):
        try:
            return value.contents()
        except UndefinedBehaviorError:
            return POISON
    return value


def member_type(aggregate: Type, index: int) -> Type:
    """An aggregate type has either `fields` or one `element_type`."""
    fields = getattr(aggregate, "fields", None)
    found: Type = fields[index] if fields is not None else getattr(aggregate, "element_type", none)
    return found


def refines(after: RuntimeValue, before: RuntimeValue, type_: Type) -> bool:
    """Whether `after` may stand for `before`: anything may for poison, and any NaN for a NaN."""
    after, before = snapshot(after), snapshot(before)
    if before is POISON:
        return True
    if isinstance(before, Array):
        if after is POISON:
            return all(element is POISON for element in before.elements)
        return after.shape == before.shape and (
            after.elements == before.elements
            or all(refines(*pair, element_type(type_)) for pair in zip(after.elements, before.elements, strict=True))
        )
    if isinstance(before, Aggregate):
        members = [POISON] * len(before.members) if after is POISON else after.members
        return all(refines(members[n], member, member_type(type_, n)) for n, member in enumerate(before.members))
    if after is POISON:
        return False
    if isinstance(before, Operation):
        return symbol_name(after) == symbol_name(before)
    return after == before or (isinstance(type_, FloatType) and all(map(type_.format.is_nan, (after, before))))
