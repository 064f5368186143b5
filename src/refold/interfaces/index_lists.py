"""Lists of indices that mix integers and values.

An op stores one as operands, and a tuple of integers that has `DYNAMIC` in the place of each operand.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, ClassVar, TypeAlias

from refold.ir.builtin.attributes import IntegerAttr
from refold.ir.builtin.shaped import DYNAMIC
from refold.ir.core.operation import Operation
from refold.ir.core.values import Value
from refold.ir.queries.constants import constant_attribute
from refold.text.read.parser import Parser, Reference
from refold.text.write.printer import Printer

MixedIndex: TypeAlias = int | Value
"""An offset, a size or a stride: an integer, or a value of type `index`."""


def merge_indices(static: Iterable[int], dynamic: Iterable[Value]) -> list[MixedIndex]:
    """The mixed list that an op's integers and operands stand for."""
    values = iter(dynamic)
    return [next(values) if entry == DYNAMIC else entry for entry in static]


def split_indices(mixed: Sequence[MixedIndex]) -> tuple[list[Value], tuple[int, ...]]:
    """The operands and the integers that store a mixed list."""
    return [entry for entry in mixed if isinstance(entry, Value)], static_part(mixed)


def static_part(mixed: Iterable[MixedIndex]) -> tuple[int, ...]:
    """The integers, with `DYNAMIC` for every value."""
    return tuple(entry if isinstance(entry, int) else DYNAMIC for entry in mixed)


def constant_index(entry: MixedIndex) -> int | None:
    """The integer itself, or that of a constant."""
    if isinstance(entry, int):
        return entry
    attribute = constant_attribute(entry)
    return attribute.value if isinstance(attribute, IntegerAttr) else None


def same_index(first: MixedIndex, second: MixedIndex) -> bool:
    """Whether both are the same value, or equal constants."""
    return first is second or ((known := constant_index(first)) is not None and known == constant_index(second))


def is_valid_size(size: int) -> bool:
    """Whether a size or an offset may be stated as this integer."""
    return size >= 0


def is_valid_stride(stride: int) -> bool:
    """Whether a stride may be stated as this integer."""
    return stride != 0


def fold_constants(mixed: Iterable[MixedIndex], where: Callable[[int], bool] | None = None) -> list[MixedIndex]:
    """The list with integers for the constants, or for those of which `where` holds. Compare it to see a change.

    A constant that equals `DYNAMIC` stays an operand, as it cannot be stored.
    """

    def folded(entry: MixedIndex) -> MixedIndex:
        known = constant_index(entry)
        return entry if known is None or known == DYNAMIC or (where and not where(known)) else known

    return [folded(entry) for entry in mixed]


def verify_index_list(op: Operation, noun: str, length: int, static: Sequence[int], dynamic: Sequence[Any]) -> None:
    """Raise unless there are `length` entries, and an operand for each `DYNAMIC`."""
    if len(static) != length:
        raise op.error(f"expected {length} {noun} values, got {len(static)}")
    if len(dynamic) != (expected := static.count(DYNAMIC)):
        raise op.error(f"expected {expected} dynamic {noun} values")


class DynamicIndexList:
    """`custom<DynamicIndexList>($operands, $integers)`, written `[%a, 4]`. A subclass may choose other brackets."""

    brackets: ClassVar[str] = "[]"

    @classmethod
    def is_next(cls, p: Parser) -> bool:
        return p.at(cls.brackets[0])

    @classmethod
    def parse(cls, p: Parser) -> tuple[list[Reference], tuple[int, ...]]:
        operands: list[Reference] = []

        def entry() -> int:
            if p.at_operand():
                operands.append(p.operand())
                return DYNAMIC
            if not p.at_integer():
                raise p.expected("SSA value or integer")
            return p.int64()

        return operands, tuple(p.delimited(cls.brackets[0], entry))

    @classmethod
    def print(cls, p: Printer, dynamic: Sequence[Value], static: Sequence[int] | None) -> None:
        p.emit(cls.brackets[0], merge_indices(static or (), dynamic), cls.brackets[1])


class ParenthesizedIndexList(DynamicIndexList):
    """The same, written `(%a, 4)`."""

    brackets = "()"
