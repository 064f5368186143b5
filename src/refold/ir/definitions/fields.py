"""Reading and writing an op's declared fields."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from enum import Enum
from typing import Any, Final, final

from refold.ir.builtin.dense import DenseArrayAttr
from refold.ir.builtin.types import i32
from refold.ir.core.base import Attribute, Type
from refold.ir.core.operation import Block, Operation, Region
from refold.ir.core.values import Value, ValueSource
from refold.ir.definitions.constraints import Constraint
from refold.ir.definitions.properties import Codec
from refold.ir.support.read_only import FieldList

SINGLE: Final = 0
OPTIONAL: Final = 1
VARIADIC: Final = 2
GROUPED: Final = 3  # a list of lists

REQUIRED: Final = object()
UNSET: Final = object()  # for a field that the constructor does not take


def as_value(source: object) -> Value:
    """The value that a value, an op with one result, or a rule's literal stands for."""
    if isinstance(source, Value):
        return source
    if isinstance(source, Operation) and len(source.results) == 1:
        return source.results[0]
    if isinstance(source, ValueSource):
        return source.as_value()
    raise TypeError(f"expected a value or an op with one result, not {source!r}")


def sizes_attribute(sizes: Sequence[int]) -> Attribute:
    """Segment sizes, as an op stores them."""
    return DenseArrayAttr(i32, tuple(sizes))


def sizes_in(op: Operation, index: int) -> tuple[int, ...]:
    """The segment sizes in property number `index`."""
    sizes = op.properties[index]
    return sizes.values if isinstance(sizes, DenseArrayAttr) else ()


class Field:
    """`number` counts all fields of the op; `position` counts those of this kind."""

    def __init__(self, name: str, arity: int) -> None:
        self.name = name
        self.accessor = name  # the op's attribute; it ends in `_` where every op has one of this name
        self.arity = arity
        self.number = 0
        self.position = 0
        self.default: object = REQUIRED
        self.in_constructor = True
        self.keyword_only = False
        self.constraint: Constraint | None = None
        self.fixed_type: Type | None = None
        self.approved: set[object] = set()  # recent types or attributes that the verifier found fit
        # Where the field's items lie among the op's operands, results, regions or successors:
        self.singles_before = 0
        self.variadics_before = 0
        self.singles = 0
        self.variadics = 0
        self.sizes_property = -1

    def read(self, op: Operation) -> Any:
        raise NotImplementedError

    def write(self, op: Operation, value: Any) -> None:
        raise AttributeError(f"'{self.name}' of {op.name} cannot be assigned")

    @final
    def span(self, op: Operation, total: int) -> tuple[int, int]:
        """The start and the number of this field's items among `total`."""
        if self.sizes_property >= 0:
            sizes = sizes_in(op, self.sizes_property)
            start = 0
            for position in range(self.position):
                start += sizes[position]
            return start, sizes[self.position]
        if self.variadics == 0:
            return self.position, 1
        size = (total - self.singles) // self.variadics
        return self.singles_before + self.variadics_before * size, 1 if self.arity == SINGLE else size

    @final
    def require_type(self, type_: Type) -> None:
        """Guards code that derives one type from another before the op has been verified."""
        if self.constraint is not None and not self.constraint.holds(type_):
            raise ValueError(f"'{self.name}' must be {self.constraint.description}, but got '{type_}'")

    def values(self, op: Operation) -> list[Value]:
        """The operands or results of this field, as a flat list."""
        return []

    def single(self, op: Operation) -> Value:
        """The one operand or result of this field."""
        raise NotImplementedError


@final
class OperandField(Field):
    def __init__(self, name: str, arity: int) -> None:
        super().__init__(name, arity)
        self.group_sizes_property = -1

    def values(self, op: Operation) -> list[Value]:
        start, count = self.span(op, len(op.uses))
        return [op.uses[index].value for index in range(start, start + count)]

    def single(self, op: Operation) -> Value:
        return op.uses[self.span(op, len(op.uses))[0] if self.variadics else self.position].value

    def read(self, op: Operation) -> Any:
        if op.is_erased:
            raise ValueError(f"{op!r} has been erased")
        if not self.variadics:
            return op.uses[self.position].value
        start, count = self.span(op, len(op.uses))
        if self.arity <= OPTIONAL:
            return op.uses[start].value if count else None
        values = self.values(op)
        if self.arity == VARIADIC:
            return FieldList(values)
        groups, start = [], 0
        for size in sizes_in(op, self.group_sizes_property):
            groups.append(FieldList(values[start : start + size]))
            start += size
        return FieldList(groups)

    def flatten(self, given: Any) -> list[Value]:
        """The values in what a user gave for this field."""
        if self.arity == VARIADIC:
            if isinstance(given, (Value, Operation)):
                raise TypeError(f"'{self.name}' takes a list of values, not {given!r}")
            return [as_value(item) for item in given]
        if self.arity == GROUPED:
            return [as_value(item) for group in given for item in group]
        return [] if given is None and self.arity == OPTIONAL else [as_value(given)]

    def write(self, op: Operation, value: Any) -> None:
        if op.is_erased:
            raise ValueError(f"{op!r} has been erased")
        start, count = self.span(op, len(op.uses))
        values = self.flatten(value)
        op.splice_operands(start, count, values)
        if self.arity == GROUPED:
            op.set_property(self.group_sizes_property, sizes_attribute([len(group) for group in value]))
        if self.sizes_property >= 0:
            sizes = list(sizes_in(op, self.sizes_property))
            sizes[self.position] = len(values)
            op.set_property(self.sizes_property, sizes_attribute(sizes))


@final
class ResultField(Field):
    def values(self, op: Operation) -> list[Value]:
        start, count = self.span(op, len(op.results))
        return [op.results[index] for index in range(start, start + count)]

    def single(self, op: Operation) -> Value:
        return op.results[self.span(op, len(op.results))[0] if self.variadics else self.position]

    def read(self, op: Operation) -> Any:
        if self.arity == VARIADIC:
            return FieldList(self.values(op))
        start, count = self.span(op, len(op.results))
        return op.results[start] if count else None


@final
class RegionField(Field):
    def regions(self, op: Operation) -> list[Region]:
        start, count = self.span(op, len(op.regions))
        return list(op.regions[start : start + count])

    def read(self, op: Operation) -> Any:
        return FieldList(self.regions(op)) if self.arity == VARIADIC else op.regions[self.span(op, len(op.regions))[0]]


@final
class SuccessorField(Field):
    def blocks(self, op: Operation) -> list[Block]:
        start, count = self.span(op, len(op.successors))
        return list(op.successors[start : start + count])

    def read(self, op: Operation) -> Any:
        return (
            FieldList(self.blocks(op))
            if self.arity == VARIADIC
            else op.successors[self.span(op, len(op.successors))[0]]
        )

    def write(self, op: Operation, value: Any) -> None:
        start, count = self.span(op, len(op.successors))
        blocks = list(value) if self.arity == VARIADIC else [value]
        op.set_successors([*op.successors[:start], *blocks, *op.successors[start + count :]])


@final
class PropertyField(Field):
    """Kept as an attribute, and read as the Python value that `codec` makes of it.

    `default_attribute` is the default, encoded. Unless `stores_default`, an op has no attribute for the default.
    """

    def __init__(self, name: str, arity: int, text_name: str, codec: Codec) -> None:
        super().__init__(name, arity)
        self.text_name = text_name
        self.codec = codec
        self.decode: Callable[[Any], Any] | None = None if type(codec).decode is Codec.decode else codec.decode
        self.has_related_type = False  # whether a trait ties the attribute's type to another
        self.default_attribute: Attribute | None = None
        self.stores_default = False
        self.is_hidden = False  # segment sizes, which syntax implies
        # The members of enums are few, live for ever, and are slow to convert and to hash.
        self._holds_enum = codec.holds_enum
        self._members: dict[Attribute, object] = {}
        self._encoded_members: dict[int, Attribute | None] = {}

    def read(self, op: Operation) -> Any:
        return self.value_of(op.properties[self.position])

    def value_of(self, stored: Attribute | None) -> Any:
        if stored is None:
            return None if self.default is REQUIRED else self.default
        if self.decode is None:
            return stored
        if not self._holds_enum:
            return self.decode(stored)
        value = self._members.get(stored)
        if value is None:
            value = self._members[stored] = self.decode(stored)
        return value

    def encode(self, value: Any) -> Attribute | None:
        stored = self._encoded_members.get(id(value)) if self._holds_enum else None
        if stored is None and value is not None:
            stored = self.codec.encode(value)
            if self._holds_enum and isinstance(value, Enum):
                self._encoded_members[id(value)] = stored
        return None if stored is self.default_attribute and not self.stores_default else stored

    def write(self, op: Operation, value: Any) -> None:
        op.set_property(self.position, self.encode(value))

    def is_stated(self, op: Operation) -> bool:
        """Whether the op has a value for this other than the default."""
        stored = op.properties[self.position]
        return stored is not None and stored is not self.default_attribute
