"""The elements of an op's assembly format. Each reads and writes its own part."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, final

from refold.ir.builtin.attributes import unit
from refold.ir.core.base import Attribute, Type
from refold.ir.core.operation import Operation, Region
from refold.ir.definitions.definition import OpDefinition
from refold.ir.definitions.fields import (
    GROUPED,
    OPTIONAL,
    SINGLE,
    VARIADIC,
    Field,
    OperandField,
    PropertyField,
    RegionField,
    SuccessorField,
)
from refold.ir.definitions.properties import Codec

if TYPE_CHECKING:
    from refold.text.read.parser import Parser
    from refold.text.write.printer import Printer


@final
class Parsed:
    """What has been read of one op. `items` and `types` have an entry for each field, None until it is read."""

    def __init__(self, op: Operation) -> None:
        self.op = op
        self.items: list[Any] = op.definition.blank.copy()
        self.types: list[Any] = op.definition.blank.copy()


class Element:
    """`space` is what the printer puts first."""

    def __init__(self, space: str = "") -> None:
        self.space = space

    def is_next(self, p: Parser) -> bool:
        """Whether the next token starts this, as the first element of an optional group."""
        return False

    def is_present(self, op: Operation) -> bool:
        """Whether the op has this, as the anchor of an optional group."""
        return False

    def parse(self, p: Parser, parsed: Parsed) -> None:
        raise NotImplementedError

    def print(self, p: Printer, op: Operation) -> None:
        raise NotImplementedError


class Variable(Element):
    """An element that stands for data of the op, and so can be an argument of a directive."""

    def get(self, op: Operation) -> Any:
        raise NotImplementedError

    def put(self, parsed: Parsed, value: Any) -> None:
        raise NotImplementedError

    def recall(self, parsed: Parsed) -> Any:
        """What was read earlier, for `ref`."""
        raise NotImplementedError


@final
class Literal(Element):
    def __init__(self, token: str, printed: str) -> None:
        super().__init__()
        self.token = token.strip()
        self.printed = printed

    def is_next(self, p: Parser) -> bool:
        return p.token == self.token

    def parse(self, p: Parser, parsed: Parsed) -> None:
        if self.token:
            p.expect(self.token)

    def print(self, p: Printer, op: Operation) -> None:
        if self.printed == "\n":
            p.newline()
        else:
            p.write(self.printed)


class FieldVariable(Variable):
    def __init__(self, field: Field, space: str) -> None:
        super().__init__(space)
        self.field = field

    def get(self, op: Operation) -> Any:
        return self.field.read(op)

    def put(self, parsed: Parsed, value: Any) -> None:
        parsed.items[self.field.number] = value

    def recall(self, parsed: Parsed) -> Any:
        return parsed.items[self.field.number]


@final
class OperandVariable(FieldVariable):
    def is_next(self, p: Parser) -> bool:
        return p.at("(") if self.field.arity == GROUPED else p.at_optional_operand()

    def is_present(self, op: Operation) -> bool:
        return self.field.span(op, len(op.uses))[1] > 0

    def parse(self, p: Parser, parsed: Parsed) -> None:
        arity = self.field.arity
        if arity == SINGLE or (arity == OPTIONAL and p.at_optional_operand()):
            self.put(parsed, p.operand())
        elif arity == VARIADIC:
            self.put(parsed, p.operands() if p.at_optional_operand() else [])
        elif arity == GROUPED and p.at("("):
            self.put(parsed, _operand_groups(p))

    def print(self, p: Printer, op: Operation) -> None:
        p.write(self.space)
        if self.field.arity == SINGLE:
            p.operand(self.field.single(op))
        elif self.field.arity == GROUPED:
            for index, group in enumerate(self.get(op)):
                p.emit(", (" if index else "(", group, ")")
        else:
            p.operands(self.field.values(op))


def _operand_groups(p: Parser) -> Any:
    return p.separated(lambda: p.operands("("))


@final
class PropertyVariable(Variable):
    """A unit property has no text: reading it sets it."""

    def __init__(self, field: PropertyField, space: str, is_qualified: bool, is_unit: bool) -> None:
        super().__init__(space)
        self.field = field
        self.is_qualified = is_qualified or (type(field.codec) is Codec and not field.codec.is_dialect_attribute)
        self.takes_any = type(field.codec) is Codec and field.codec.storage is Attribute
        self.is_unit = is_unit
        self.is_optional = False

    def get(self, op: Operation) -> Any:
        return self.field.read(op)

    def put(self, parsed: Parsed, value: Any) -> None:
        if value is not None:
            self.field.write(parsed.op, value)

    def recall(self, parsed: Parsed) -> Any:
        return self.field.read(parsed.op)

    def is_next(self, p: Parser) -> bool:
        return p.at_attribute() if self.is_qualified else self.field.codec.is_next(p)

    def is_present(self, op: Operation) -> bool:
        return self.field.is_stated(op)

    def parse(self, p: Parser, parsed: Parsed) -> None:
        if self.is_optional and not self.is_next(p):
            return
        start = p.start
        stored = unit if self.is_unit else p.attribute() if self.is_qualified else self.field.codec.parse(p)
        if not self.takes_any and not self.field.codec.fits(stored):
            raise p.error(f"invalid kind of attribute specified: expected {self.field.codec.description}", start)
        parsed.op.set_property(self.field.position, stored)

    def print(self, p: Printer, op: Operation) -> None:
        stored = op.properties[self.field.position] or self.field.default_attribute
        if stored is None or self.is_unit:
            return
        p.write(self.space)
        if self.is_qualified:
            p.attribute(stored)
        else:
            self.field.codec.print(p, stored)


@final
class RegionVariable(FieldVariable):
    def _regions(self, op: Operation) -> list[Region]:
        assert isinstance(self.field, RegionField)
        return self.field.regions(op)

    def is_next(self, p: Parser) -> bool:
        return p.at("{")

    def is_present(self, op: Operation) -> bool:
        return any(not region.is_empty for region in self._regions(op))

    def parse(self, p: Parser, parsed: Parsed) -> None:
        if self.field.arity == SINGLE:
            self.put(parsed, p.region())
        elif p.at("{"):
            self.put(parsed, p.separated(p.region))

    def print(self, p: Printer, op: Operation) -> None:
        p.write(self.space)
        for index, region in enumerate(self._regions(op)):
            p.write(", " if index else "")
            last = None if region.first is None else region.first.last
            is_implied = op.definition.implicit_terminator is not None and last is not None
            p.region(region, True, not is_implied or last is None or bool(last.uses or last.all_attributes()))


@final
class SuccessorVariable(FieldVariable):
    def is_next(self, p: Parser) -> bool:
        return p.at_successor()

    def is_present(self, op: Operation) -> bool:
        assert isinstance(self.field, SuccessorField)
        return bool(self.field.blocks(op))

    def parse(self, p: Parser, parsed: Parsed) -> None:
        if self.field.arity == SINGLE:
            self.put(parsed, p.successor())
        elif p.at_successor():
            self.put(parsed, p.separated(p.successor))

    def print(self, p: Printer, op: Operation) -> None:
        p.emit(self.space, self.get(op))


def _spread(fields: list[Any], items: list[Any], slots: list[Any], noun: str) -> None:
    """Share out a flat list among fields, those of variable length getting equal parts."""
    singles = len([field for field in fields if field.arity == SINGLE])
    variadics = len(fields) - singles
    size = (len(items) - singles) // variadics if variadics else 0
    if size < 0 or singles + variadics * size != len(items):
        raise ValueError(f"expected {singles}{' or more' if variadics else ''} {noun}, but got {len(items)}")
    start = 0
    for field in fields:
        slots[field.number] = items[start] if field.arity == SINGLE else items[start : start + size]
        start += 1 if field.arity == SINGLE else size


@final
class AllOperands(Variable):
    def __init__(self, fields: list[OperandField], space: str) -> None:
        super().__init__(space)
        self.fields = fields

    def get(self, op: Operation) -> Any:
        return op.operands

    def put(self, parsed: Parsed, value: Any) -> None:
        _spread(self.fields, value, parsed.items, "operands")

    def is_next(self, p: Parser) -> bool:
        return p.at_optional_operand()

    def is_present(self, op: Operation) -> bool:
        return bool(op.uses)

    def parse(self, p: Parser, parsed: Parsed) -> None:
        self.put(parsed, p.operands())

    def print(self, p: Printer, op: Operation) -> None:
        p.emit(self.space, op.operands)


@final
class Types(Variable):
    """`type(...)` of one field, or of all operands or results. `stripped` is a class whose name syntax omits."""

    def __init__(self, fields: list[Any], is_whole: bool, space: str, stripped: Any) -> None:
        super().__init__(space)
        self.fields: list[Field] = fields
        self.arity = VARIADIC if is_whole else self.fields[0].arity
        self.is_whole = is_whole
        self.stripped = stripped if self.arity <= OPTIONAL else None

    def flat(self, op: Operation) -> list[Type]:
        return [value.type for field in self.fields for value in field.values(op)]

    def get(self, op: Operation) -> Any:
        if self.arity == GROUPED:
            return [[value.type for value in group] for group in self.fields[0].read(op)]
        types = self.flat(op)
        return types if self.arity == VARIADIC else types[0] if types else None

    def put(self, parsed: Parsed, value: Any) -> None:
        if self.is_whole:
            _spread(self.fields, value, parsed.types, "types")
        elif self.arity == GROUPED:
            parsed.types[self.fields[0].number] = [type_ for group in value for type_ in group]
        else:
            parsed.types[self.fields[0].number] = value

    def put_flat(self, parsed: Parsed, types: list[Type]) -> None:
        if self.is_whole or self.arity == SINGLE:
            _spread(self.fields, types, parsed.types, "types")
        else:
            parsed.types[self.fields[0].number] = types

    def recall(self, parsed: Parsed) -> Any:
        return parsed.types[self.fields[0].number]

    def is_next(self, p: Parser) -> bool:
        return p.at_type() or (self.stripped is not None and p.at("<"))

    def is_present(self, op: Operation) -> bool:
        return bool(self.flat(op))

    def parse(self, p: Parser, parsed: Parsed) -> None:
        if self.arity == SINGLE or (self.arity == OPTIONAL and self.is_next(p)):
            parsed.types[self.fields[0].number] = p.type() if self.stripped is None else p.stripped(self.stripped)
        elif self.arity == VARIADIC:
            self.put(parsed, p.types() if p.at_type() else [])
        elif self.arity == GROUPED and p.at("("):
            self.put(parsed, _type_groups(p))

    def print(self, p: Printer, op: Operation) -> None:
        p.write(self.space)
        if self.arity == SINGLE and self.stripped is None:
            p.type(self.fields[0].single(op).type)
        elif self.arity == GROUPED:
            for index, group in enumerate(self.get(op)):
                p.emit(", (" if index else "(", group, ")")
        elif self.stripped is None:
            p.types(self.flat(op))
        elif self.is_present(op):
            p.stripped(self.flat(op)[0])


def _type_groups(p: Parser) -> Any:
    return p.separated(lambda: p.delimited("(", p.type))


@final
class FunctionalType(Element):
    def __init__(self, inputs: Types, results: Types, space: str) -> None:
        super().__init__(space)
        self.inputs = inputs
        self.results = results

    def is_next(self, p: Parser) -> bool:
        return p.at("(")

    def is_present(self, op: Operation) -> bool:
        return self.inputs.is_present(op) or self.results.is_present(op)

    def parse(self, p: Parser, parsed: Parsed) -> None:
        signature = p.function_type()
        self.inputs.put_flat(parsed, list(signature.inputs))
        self.results.put_flat(parsed, list(signature.results))

    def print(self, p: Printer, op: Operation) -> None:
        p.write(self.space)
        p.function_type(self.inputs.flat(op), self.results.flat(op))


@final
class AttrDict(Element):
    """`shown` has the names of the properties that other elements print."""

    def __init__(self, definition: OpDefinition, keyword: bool, shown: set[str]) -> None:
        super().__init__()
        self.definition = definition
        self.keyword = keyword
        self.shown = shown

    def parse(self, p: Parser, parsed: Parsed) -> None:
        if p.token == ("attributes" if self.keyword else "{"):
            parsed.op.set_attributes(p.attr_dict(self.keyword))

    def print(self, p: Printer, op: Operation) -> None:
        if op.has_attributes() or len(self.shown) < len(op.properties):
            p.attr_dict(op, self.shown, self.keyword)


@final
class PropDict(Element):
    def __init__(self, shown: set[str]) -> None:
        super().__init__()
        self.shown = shown

    def parse(self, p: Parser, parsed: Parsed) -> None:
        if p.accept("<"):
            entries: dict[str, Attribute] = p.attr_dict()
            parsed.op.set_attributes(entries)
            p.expect(">")

    def print(self, p: Printer, op: Operation) -> None:
        defaults = [field.name for field in op.definition.property_fields if not field.is_stated(op)]
        p.properties(op, [*self.shown, *defaults])


@final
class Custom(Element):
    """`custom<Name>(...)`: a class with the static methods `parse(p, *refs)` and `print(p, *arguments)`.

    `parse` gets what the `ref` arguments hold, and returns the others: a tuple, or the one by itself.
    As the first element of an optional group, it also needs `is_next(p)`.
    """

    def __init__(self, directive: Any, arguments: list[Variable], references: list[Variable], space: str) -> None:
        super().__init__(space)
        self.directive = directive
        self.arguments = arguments
        self.references = references
        self.outputs = [argument for argument in arguments if argument not in references]

    def is_next(self, p: Parser) -> bool:
        return bool(self.directive.is_next(p))

    def is_present(self, op: Operation) -> bool:
        return any(output.is_present(op) for output in self.outputs)

    def parse(self, p: Parser, parsed: Parsed) -> None:
        result = self.directive.parse(p, *[reference.recall(parsed) for reference in self.references])
        for index, output in enumerate(self.outputs):
            output.put(parsed, result if len(self.outputs) == 1 else result[index])

    def print(self, p: Printer, op: Operation) -> None:
        p.write(self.space)
        self.directive.print(p, *[argument.get(op) for argument in self.arguments])


@final
class Group(Element):
    """`( ... )?` or `( ... ):( ... )?`. An anchor in the second branch means that its presence picks that branch."""

    def __init__(self, first: list[Element], second: list[Element], anchors: list[Element], inverted: bool) -> None:
        super().__init__()
        self.first = first
        self.second = second
        self.anchors = anchors
        self.inverted = inverted
        self.guard = next(element for element in first if not isinstance(element, Literal) or element.token)

    def is_next(self, p: Parser) -> bool:
        return self.guard.is_next(p)

    def is_present(self, op: Operation) -> bool:
        for anchor in self.anchors:  # noqa: SIM110 (a hot loop)
            if anchor.is_present(op):
                return True
        return False

    def parse(self, p: Parser, parsed: Parsed) -> None:
        for element in self.first if self.guard.is_next(p) else self.second:
            element.parse(p, parsed)

    def print(self, p: Printer, op: Operation) -> None:
        for element in self.first if self.is_present(op) != self.inverted else self.second:
            element.print(p, op)


@final
class Clauses(Element):
    """`oilist`: optional clauses, each led by a keyword, in any order."""

    def __init__(self, clauses: list[Group]) -> None:
        super().__init__()
        self.clauses = clauses

    def parse(self, p: Parser, parsed: Parsed) -> None:
        seen: list[Group] = []
        while clause := next((clause for clause in self.clauses if clause.is_next(p)), None):
            if clause in seen:
                raise p.error(f"`{p.token}` clause can appear at most once")
            seen.append(clause)
            clause.parse(p, parsed)

    def print(self, p: Printer, op: Operation) -> None:
        for clause in self.clauses:
            clause.print(p, op)
