"""What the Python form of a TableGen dialect uses beside `refold.extend`, and `extends` for what only C++ has."""

from __future__ import annotations

import copy
from collections.abc import Callable, Sequence
from typing import Any, Self, TypeVar

import refold.extend as ir
from refold.ir.declare.declaration import _add_sizes_property, graft
from refold.ir.definitions.fields import UNSET, Field
from refold.ir.definitions.properties import DenseArrayCodec, WrappedCodec
from refold.ir.support import registry

__all__ = [
    "Blocks",
    "DenseArrayCodec",
    "KeptAsText",
    "NamedResults",
    "NeedsCpp",
    "OperandSegments",
    "OptionalCodec",
    "QuotedEnumCodec",
    "Requires",
    "ResultSegments",
    "SameRank",
    "UnitPropCodec",
    "WrappedCodec",
    "checked",
    "element_type_of",
    "extends",
    "integer",
    "is_float",
    "is_integer",
    "is_integral",
    "is_named",
    "items",
    "satisfies",
    "with_size",
]

Extension = TypeVar("Extension", bound=type[ir.Op])


def extends(*names: str) -> Callable[[Extension], Extension]:
    """Decorates an abstract op, whose methods, traits, `syntax` and `custom` directives the named ops then have too."""

    def extend(extension: Extension) -> Extension:
        for name in names:
            definition = ir.find_definition(name)
            if definition is None:
                raise ValueError(f"there is no op '{name}' to extend; load its dialect first")
            _extend(definition, extension)
        return extension

    return extend


def _extend(definition: ir.OpDefinition, extension: Any) -> None:
    slots = [name for name in dir(definition) if name.endswith("_hook")]
    slots += ["syntax", "custom_directives", "format", "folding", "signature_checks"]
    for slot in slots:
        value = getattr(definition, slot)
        before = list(value) if isinstance(value, list) else value
        registry.record_change(lambda slot=slot, before=before: setattr(definition, slot, before))  # type: ignore[misc]
    graft(extension, definition.cls)
    declared = extension._declared
    definition.custom_directives = definition.custom_directives | {cls.__name__: cls for cls in declared.custom}
    definition.syntax = declared.syntax or definition.syntax
    definition.format = definition.folding = None
    for gap in [trait for trait in definition.traits if isinstance(trait, NeedsCpp)]:
        if definition.parse_hook == gap.refuse and (declared.syntax or gap.is_filled(definition)):
            definition.parse_hook, definition.syntax = None, definition.syntax or gap.syntax


class NeedsCpp(ir.Trait):
    """The op has only its generic form, for a `reason`.

    It takes on `syntax` once `extends` has given it the `directives`, and `infer_types` if it `infers`.
    """

    def __init__(self, reason: str, syntax: str = "", directives: Sequence[str] = (), infers: bool = False) -> None:
        super().__init__("NeedsCpp")
        self.reason, self.syntax, self.directives, self.infers = reason, syntax, directives, infers

    def configure(self, definition: ir.OpDefinition) -> None:
        definition.parse_hook = self.refuse

    def refuse(self, p: ir.Parser) -> ir.Operation:
        raise ValueError(f"cannot be read in its custom form, which needs {self.reason}; use the generic form")

    def is_filled(self, definition: ir.OpDefinition) -> bool:
        has_directives = all(name in definition.custom_directives for name in self.directives)
        return bool(self.syntax) and has_directives and (not self.infers or definition.infer_hook is not None)


def satisfies(holds: Callable[[Any], object]) -> Callable[[Any], bool]:
    """`holds`, which is false of whatever lacks the parts that it looks at."""

    def check(subject: Any) -> bool:
        try:
            return bool(holds(subject))
        except (AttributeError, IndexError):
            return False

    return check


class Requires(ir.Trait):
    """A condition on the op's types and properties. `description` completes "failed to verify that ..."."""

    def __init__(self, description: str, holds: Callable[[Any], object]) -> None:
        super().__init__(f"Requires({description})")
        self.description, self.holds = description, satisfies(holds)
        self.verify_signature = self._verify

    def _verify(self, op: ir.Operation) -> None:
        if not self.holds(op):
            raise op.error(f"failed to verify that {self.description}")


SameRank = Requires(
    "all operands and results have the same rank",
    lambda op: len({t.rank for t in (*op.operand_types, *op.result_types) if getattr(t, "has_rank", False)}) < 2,
)
"""The ranked operands and results have one rank."""


class Blocks(ir.Trait):
    """Each region of a field has at least `least` blocks, and at most `most`."""

    def __init__(self, field: str, description: str, least: int = 0, most: int | None = None) -> None:
        super().__init__(f"Blocks({field})")
        self.field, self.description, self.least, self.most = field, description, least, most
        self.verify = self._verify

    def _verify(self, op: ir.Operation) -> None:
        held = getattr(op, self.field)
        for region in [held] if isinstance(held, ir.Region) else held:
            count = len(region.blocks)
            if count < self.least or (self.most is not None and count > self.most):
                raise op.error(f"region '{self.field}' failed to verify constraint: {self.description}")


class NamedResults(ir.Trait):
    """In text, the results of each field have these names."""

    def __init__(self, *names: str) -> None:
        super().__init__("NamedResults")
        self.names = names

    def configure(self, definition: ir.OpDefinition) -> None:
        definition.result_names_hook = self._names

    def _names(self, op: ir.Operation) -> list[str]:
        fields: Sequence[Field] = op.definition.result_fields
        counts = [field.span(op, len(op.results))[1] for field in fields]
        return ["" if i else name for name, count in zip(self.names, counts, strict=True) for i in range(count)]


class _Segments(ir.Trait):
    def __init__(self, kind: str) -> None:
        super().__init__(f"{kind.title()}Segments")
        self.kind = kind

    def configure(self, definition: ir.OpDefinition) -> None:
        position = _add_sizes_property(definition, f"{self.kind}SegmentSizes")
        for field in getattr(definition, f"{self.kind}_fields"):
            field.sizes_property = position
        definition.blank.append(None)
        definition.default_arguments.append(UNSET)
        definition.default_properties += (None,)


OperandSegments: ir.Trait = _Segments("operand")
"""The op has `operandSegmentSizes`, although at most one of its operands is of variable length."""
ResultSegments: ir.Trait = _Segments("result")
"""Likewise for `resultSegmentSizes`."""


def checked(codec: ir.Codec, description: str, holds: Callable[[Any], object]) -> ir.Codec:
    """`codec`, for only the attributes of which `holds` is true."""
    narrowed, check = copy.copy(codec), satisfies(holds)
    narrowed.description, narrowed.where = description, lambda value: check(codec.encode(value))
    return narrowed


class OptionalCodec(ir.ArrayCodec):
    """An `OptionalProp`: a tuple of one element or none, written as that element or as `none`."""

    def fits(self, attribute: Any) -> bool:
        return super().fits(attribute) and len(attribute.elements) < 2

    def is_next(self, p: Any) -> bool:
        return self.element.is_next(p)

    def parse(self, p: Any) -> ir.Attribute:
        return ir.ArrayAttr(() if p.accept("none") else (self.element.parse(p),))

    def print(self, p: Any, attribute: Any) -> None:
        if attribute.elements:
            self.element.print(p, attribute.elements[0])
        else:
            p.write("none")


class UnitPropCodec(ir.UnitCodec):
    """A `UnitProp`: a bool that is stored as a unit attribute, or as `false`."""

    def fits(self, attribute: Any) -> bool:
        return attribute in (ir.unit, ir.true, ir.false)

    def encode(self, value: Any) -> ir.Attribute:
        return ir.unit if value else ir.false

    def decode(self, attribute: Any) -> Any:
        return attribute is not ir.false


class QuotedEnumCodec(ir.EnumCodec):
    """Flags that stand between quotes unless there is exactly one."""

    def is_next(self, p: Any) -> bool:
        return bool(p.at_string()) or super().is_next(p)

    def parse(self, p: Any) -> ir.Attribute:
        if not p.at_string():
            return super().parse(p)
        start = p.start
        names = {name.strip() for name in p.string().split(self.syntax.separator.strip())} - {""}
        if not names <= self.syntax.members.keys():
            raise p.error(f"expected {self.description}", start)
        flags = self.syntax.cls(0)
        for name in names:
            flags = self.syntax.cls(flags.value | self.syntax.members[name].value)
        return self.encode(flags)

    def print(self, p: Any, attribute: Any) -> None:
        member = self.decode(attribute)
        if member.value.bit_count() == 1:
            super().print(p, attribute)
        else:
            p.string(self.syntax.separator.join(self.syntax._names_of(member)))


def integer(width: int, signed: bool) -> ir.ParameterSyntax:
    """A parameter that has one of C++'s integer types."""
    lowest = -(1 << width - 1) if signed else 0

    def parse(p: ir.AttributeParser) -> int:
        start, value = p.start, p.integer()
        if not lowest <= value < lowest + (1 << width):
            raise p.error("integer value too large", start)
        return value

    return ir.ParameterSyntax(parse, lambda p, value: p.emit(value), lambda p: p.at_integer())


class KeptAsText:
    """For a type or an attribute whose syntax is in C++: its one parameter is the text from `<` to `>`, unread."""

    @classmethod
    def parse(cls, p: Any) -> Self:
        start = end = p.start
        depth = 0
        while depth or (start == end and p.at("<")):
            if not p.token:
                raise p.error("unbalanced '<'", start)
            end, token = p.start + 1, p.advance()
            depth += (token == "<") - (token == ">" and not p.at("="))
        make: Callable[[str], Self] = cls
        return make(bytes(map(p.char, range(start, end))).decode(errors="surrogateescape"))

    def print(self: Any, p: Any) -> None:
        p.write(self.text)


def is_named(item: object, name: str) -> bool:
    """Whether a type or an attribute is the one with this name, be its dialect registered or not."""
    if isinstance(item, ir.OpaqueType | ir.OpaqueAttr):
        return f"{item.dialect}.{item.body.partition('<')[0]}" == name
    return str(getattr(item, "qualified_name", None)) == name


def is_integer(type_: object, width: int | None = None, signedness: ir.Signedness | None = None) -> bool:
    """Whether this is an integer type, of that width and signedness if they are given."""
    return isinstance(type_, ir.IntegerType) and width in (None, type_.width) and signedness in (None, type_.signedness)


def is_integral(type_: object) -> bool:
    """Whether this is an integer type or `index`."""
    return isinstance(type_, ir.IntegerType | ir.IndexType)


def is_float(type_: object, name: str | None = None) -> bool:
    """Whether this is a float type, of that name if one is given."""
    return isinstance(type_, ir.FloatType) and name in (None, type_.name)


def element_type_of(item: Any) -> ir.Type:
    """The element type of a type, a value or a typed attribute; for a scalar, its type."""
    return ir.element_type(item if isinstance(item, ir.Type) else item.type)


def items(sequence: Any) -> Any:
    """The elements of an array attribute of either kind, or of a tuple."""
    if isinstance(sequence, ir.DenseArrayAttr):
        return sequence.values
    return sequence.elements if isinstance(sequence, ir.ArrayAttr) else sequence


def with_size(shaped: Any, dimension: int, size: int) -> Any:
    """A shaped type with another size in one dimension."""
    return shaped.replace(shape=(*shaped.shape[:dimension], size, *shaped.shape[dimension + 1 :]))
