"""The range of each integer in a program."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache, reduce

from refold.analysis.dataflow.forward import ForwardAnalysis
from refold.interfaces.loops import Loop
from refold.interfaces.ranges import HasRanges, IntRange
from refold.ir.builtin.attributes import IntegerAttr
from refold.ir.builtin.dense import DenseElementsAttr
from refold.ir.builtin.shaped import element_type
from refold.ir.builtin.types import IndexType, IntegerType
from refold.ir.core.base import Attribute, Type
from refold.ir.core.operation import Operation
from refold.ir.core.values import Value
from refold.ir.queries.constants import value_of_constant
from refold.semantics.meaning import MAX_FOLDED_WIDTH, bit_width

_MOST_ELEMENTS = 4096


@lru_cache(maxsize=256)
def _integer_width(type_: Type) -> int:
    is_integer = isinstance(element_type(type_), IntegerType | IndexType)
    return bit_width(type_) if is_integer and bit_width(type_) <= MAX_FOLDED_WIDTH else 0


class RangeAnalysis(ForwardAnalysis[IntRange]):
    """Finds an `IntRange` for each integer inside an op, from constants, loop bounds and `HasRanges`."""

    unknown = IntRange.full(0)

    def range_of(self, value: Value) -> IntRange:
        """Bounds that hold wherever `value` is computed."""
        return self._sized(self.fact(value), value)

    def _sized(self, fact: IntRange, value: Value) -> IntRange:
        return fact if fact.width else IntRange.full(_integer_width(value.type))

    def join(self, first: IntRange, second: IntRange) -> IntRange:
        return first.union(second) if first.width == second.width else self.unknown

    def widen(self, previous: IntRange, joined: IntRange) -> IntRange:
        return self.unknown

    def constant(self, fact: IntRange) -> Attribute | None:
        return _attribute_of(fact) if fact.width else None

    def transfer(self, op: Operation, operands: Sequence[IntRange]) -> Sequence[IntRange] | None:
        if not (width := _integer_width(op.results[0].type)):
            return None
        if op.definition.is_constant:
            return _range_of_constant(value_of_constant(op), width)
        model = HasRanges.model_of(op)
        return None if model is None else model.result_ranges(list(map(self._sized, operands, op.operands)))

    def produced(self, op: Operation, value: Value) -> IntRange:
        """A counter is below its upper bound, and not below its lower one unless a step can wrap."""
        bounds = op.loop_bounds() if isinstance(op, Loop) and value in op.induction_variables else None
        if not bounds or not (width := _integer_width(value.type)):
            return self.unknown
        lower, upper, step = (
            IntRange.of(width, bound, bound) if isinstance(bound, int) else self.range_of(bound)
            for bound in bounds[value.index]
        )
        if getattr(op, "unsigned_cmp", False):
            low, high, limit = lower.umin, upper.umax - 1, IntRange.full(width).umax
        else:
            low, high, limit = lower.smin, upper.smax - 1, IntRange.full(width).smax
        if lower.constant is not None and step.constant is not None and step.umin:
            high -= (high - low) % step.umin
        may_wrap = high + step.umax > limit and not isinstance(value.type, IndexType)
        return self.unknown if high < low or may_wrap else IntRange.of(width, low, high)


@lru_cache(maxsize=4096)
def _attribute_of(known: IntRange) -> Attribute | None:
    return None if known.constant is None else IntegerAttr(known.constant, IntegerType(known.width))


def _range_of_constant(attribute: Attribute | None, width: int) -> list[IntRange] | None:
    if isinstance(attribute, IntegerAttr):
        return [IntRange.of(width, attribute.value, attribute.value)]
    if isinstance(attribute, DenseElementsAttr) and 0 < attribute.type.element_count <= _MOST_ELEMENTS:
        return [reduce(IntRange.union, (IntRange.of(width, number, number) for number in set(attribute.integers())))]
    return None
