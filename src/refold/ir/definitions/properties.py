"""Codecs: how a property's Python value is stored as an attribute, and how it reads in an op's syntax.

A field's annotation picks its codec; `Annotated[T, codec]` names one outright.
"""

from __future__ import annotations

import enum
from collections.abc import Callable
from typing import Annotated, Any

from refold.ir.builtin.attributes import (
    ArrayAttr,
    FloatAttr,
    IntegerAttr,
    StringAttr,
    SymbolRefAttr,
    TypeAttr,
    UnitAttr,
    unit,
)
from refold.ir.builtin.dense import DenseArrayAttr
from refold.ir.builtin.types import FloatType, IntegerType, i1, i32, i64, index
from refold.ir.core.base import Attribute, Type
from refold.ir.definitions.enums import enum_syntax


def _require(value: Any, cls: type, wanted: str) -> Any:
    if not isinstance(value, cls):
        raise TypeError(f"expected {wanted}, not {value!r}")
    return value


class Codec:
    """An attribute of `storage`, a class or a union of classes, kept as it is. `where` narrows what is valid."""

    holds_enum = False

    def __init__(self, storage: Any, description: str = "", where: Callable[[Any], bool] | None = None) -> None:
        self.storage = storage
        self.description = description or getattr(storage, "__name__", "attribute of the declared kind")
        self.where = where
        self.is_dialect_attribute = getattr(storage, "qualified_name", None) is not None

    def fits(self, attribute: Any) -> bool:
        """Whether `decode` can read the attribute."""
        return isinstance(attribute, self.storage)

    def accepts(self, attribute: Attribute) -> bool:
        return self.fits(attribute) and (self.where is None or self.where(self.decode(attribute)))

    def encode(self, value: Any) -> Attribute | None:
        attribute: Attribute = _require(value, Attribute, "an attribute")
        return attribute

    def decode(self, attribute: Any) -> Any:
        return attribute

    def is_next(self, p: Any) -> bool:
        """Whether the next token can start this property, which decides an optional group."""
        return bool(p.at_attribute() or (self.is_dialect_attribute and p.at("<")))

    def parse(self, p: Any) -> Attribute:
        parsed: Attribute = p.stripped(self.storage) if self.is_dialect_attribute else p.attribute()
        return parsed

    def print(self, p: Any, attribute: Any) -> None:
        if self.is_dialect_attribute:
            p.stripped(attribute)
        else:
            p.attribute(attribute)


class UnitCodec(Codec):
    """A bool that is true when a unit attribute is present."""

    def __init__(self) -> None:
        super().__init__(UnitAttr, "unit attribute")

    def encode(self, value: Any) -> Attribute | None:
        return unit if value else None

    def decode(self, attribute: Any) -> Any:
        return True


class IntegerCodec(Codec):
    """An int, or a bool for `i1`, stored in an integer attribute of a type that syntax omits."""

    def __init__(self, type_: Type, description: str, where: Callable[[Any], bool] | None = None) -> None:
        super().__init__(IntegerAttr, description, where)
        self.type = type_

    def fits(self, attribute: Any) -> bool:
        return isinstance(attribute, IntegerAttr) and attribute.type is self.type

    def encode(self, value: Any) -> Attribute:
        return IntegerAttr.of(value, self.type)

    def decode(self, attribute: Any) -> Any:
        return bool(attribute.value) if self.type is i1 else attribute.value

    def is_next(self, p: Any) -> bool:
        return bool(p.at_integer() or p.at("true") or p.at("false"))

    def parse(self, p: Any) -> Attribute:
        parsed: Attribute = p.attribute(self.type)
        return parsed

    def print(self, p: Any, attribute: Any) -> None:
        p.attribute_without_type(attribute)


class FloatCodec(Codec):
    """A float, stored in a float attribute of a type that syntax omits."""

    def __init__(self, type_: FloatType, where: Callable[[Any], bool] | None = None) -> None:
        super().__init__(FloatAttr, f"{type_.width}-bit float attribute", where)
        self.type = type_

    def fits(self, attribute: Any) -> bool:
        return isinstance(attribute, FloatAttr) and attribute.type is self.type

    def encode(self, value: Any) -> Attribute:
        return FloatAttr.of(value, self.type)

    def decode(self, attribute: Any) -> Any:
        return attribute.value

    def parse(self, p: Any) -> Attribute:
        parsed: Attribute = p.attribute(self.type)
        return parsed

    def print(self, p: Any, attribute: Any) -> None:
        p.attribute_without_type(attribute)


class StringCodec(Codec):
    """Stores a str as a string attribute."""

    def __init__(self, description: str = "string attribute", where: Callable[[Any], bool] | None = None) -> None:
        super().__init__(StringAttr, description, where)

    def encode(self, value: Any) -> Attribute:
        return StringAttr(_require(value, str, "a string"), None)

    def decode(self, attribute: Any) -> Any:
        return attribute.value

    def is_next(self, p: Any) -> bool:
        return bool(p.at_string())

    def parse(self, p: Any) -> Attribute:
        return StringAttr(p.string(), None)

    def print(self, p: Any, attribute: Any) -> None:
        p.string(attribute.value)


class SymbolNameCodec(StringCodec):
    """The name that a symbol defines: a string, written `@name`."""

    def is_next(self, p: Any) -> bool:
        return bool(p.at_symbol())

    def parse(self, p: Any) -> Attribute:
        return StringAttr(p.symbol_name(), None)

    def print(self, p: Any, attribute: Any) -> None:
        p.symbol_name(attribute.value)


class FlatSymbolRefCodec(Codec):
    """A reference to a symbol, as its name."""

    def __init__(self) -> None:
        super().__init__(SymbolRefAttr, "flat symbol reference attribute")

    def fits(self, attribute: Any) -> bool:
        return isinstance(attribute, SymbolRefAttr) and not attribute.nested

    def encode(self, value: Any) -> Attribute:
        return SymbolRefAttr(_require(value, str, "the name of a symbol"), ())

    def decode(self, attribute: Any) -> Any:
        return attribute.root

    def is_next(self, p: Any) -> bool:
        return bool(p.at_symbol())


class TypeCodec(Codec):
    def __init__(self, type_class: Any) -> None:
        super().__init__(TypeAttr, f"type attribute of {getattr(type_class, '__name__', 'the declared kind')}")
        self.type_class = type_class

    def fits(self, attribute: Any) -> bool:
        return isinstance(attribute, TypeAttr) and isinstance(attribute.value, self.type_class)

    def encode(self, value: Any) -> Attribute:
        return TypeAttr(_require(value, Type, "a type"))

    def decode(self, attribute: Any) -> Any:
        return attribute.value

    def parse(self, p: Any) -> Attribute:
        return TypeAttr(p.type())


class DenseArrayCodec(Codec):
    """A tuple of ints stored as `array<type: ...>`, and written `[1, 2]`."""

    def __init__(self, type_: IntegerType, where: Callable[[Any], bool] | None = None) -> None:
        super().__init__(DenseArrayAttr, f"i{type_.width} dense array attribute", where)
        self.type = type_

    def fits(self, attribute: Any) -> bool:
        return isinstance(attribute, DenseArrayAttr) and attribute.element_type is self.type

    def encode(self, value: Any) -> Attribute:
        return DenseArrayAttr(self.type, tuple(map(int, value)))

    def decode(self, attribute: Any) -> Any:
        return tuple(map(bool, attribute.values)) if self.type is i1 else attribute.values

    def is_next(self, p: Any) -> bool:
        return bool(p.at("["))

    def parse(self, p: Any) -> Attribute:
        if not p.at("["):
            other: Attribute = p.attribute()
            return other
        return self.encode(p.delimited("[", lambda: p.attribute_of(IntegerAttr, self.type).value))

    def print(self, p: Any, attribute: Any) -> None:
        p.write(f"[{', '.join(map(str, self.decode(attribute))).lower()}]")


class ArrayCodec(Codec):
    """A tuple stored as an array attribute, each element by the codec `element`."""

    def __init__(self, element: Codec, where: Callable[[Any], bool] | None = None) -> None:
        super().__init__(ArrayAttr, f"array of {element.description}", where)
        self.element = element

    def fits(self, attribute: Any) -> bool:
        return isinstance(attribute, ArrayAttr) and all(map(self.element.accepts, attribute.elements))

    def encode(self, value: Any) -> Attribute:
        return ArrayAttr(tuple(self.element.encode(item) or unit for item in value))

    def decode(self, attribute: Any) -> Any:
        return tuple(map(self.element.decode, attribute.elements))

    def is_next(self, p: Any) -> bool:
        return bool(p.at("["))


class EnumCodec(Codec):
    """An enum member stored as an integer, and written as its keyword."""

    holds_enum = True

    def __init__(self, cls: type[enum.Enum]) -> None:
        self.syntax = enum_syntax(cls)
        super().__init__(IntegerAttr, f"one of: {', '.join(self.syntax.members)}")
        self.members = {member.value: member for member in self.syntax.spellings}
        self.all_flags = sum(flag.value for flag in cls) if issubclass(cls, enum.Flag) else 0
        self.is_flag = issubclass(cls, enum.Flag)

    def fits(self, attribute: Any) -> bool:
        if not isinstance(attribute, IntegerAttr) or attribute.type is not self.syntax.storage:
            return False
        if self.is_flag:
            return not attribute.unsigned & ~self.all_flags
        return attribute.unsigned in self.members

    def encode(self, value: Any) -> Attribute:
        return IntegerAttr(self.syntax.cls(value).value, self.syntax.storage)

    def decode(self, attribute: Any) -> Any:
        return self.members.get(attribute.unsigned) or self.syntax.cls(attribute.unsigned)

    def is_next(self, p: Any) -> bool:
        return self.syntax.is_next(p)

    def parse(self, p: Any) -> Attribute:
        return IntegerAttr(self.syntax.parse(p)._value_, self.syntax.storage)

    def print(self, p: Any, attribute: Any) -> None:
        self.syntax.print(p, self.decode(attribute))


class WrappedCodec(Codec):
    """An enum member, stored as the one parameter of a dialect attribute."""

    holds_enum = True

    def encode(self, value: Any) -> Attribute:
        wrapped: Attribute = self.storage(value)
        return wrapped

    def decode(self, attribute: Any) -> Any:
        return attribute.parameters[0]

    def is_next(self, p: Any) -> bool:
        return bool(p.at_parameters(self.storage))


I64_CODEC = IntegerCodec(i64, "64-bit signless integer attribute")
"""Stores an int as an `i64`."""
I32_CODEC = IntegerCodec(i32, "32-bit signless integer attribute")
BOOL_CODEC = IntegerCodec(i1, "bool attribute")
"""Stores a bool as `true` or `false`."""

BoolProperty = Annotated[bool, BOOL_CODEC]
"""A bool that is stored as `true` or `false`, not as a unit attribute."""
I32Property = Annotated[int, I32_CODEC]
"""An int that is stored as an `i32`."""
IndexProperty = Annotated[int, IntegerCodec(index, "index attribute")]
"""An int that is stored as an `index`."""
I32Array = Annotated[tuple[int, ...], DenseArrayCodec(i32)]
"""Integers that are stored as `array<i32: ...>`."""
I64List = Annotated[tuple[int, ...], ArrayCodec(I64_CODEC)]
"""Integers that are stored as `[1, 2]`."""
SymbolName = Annotated[str, SymbolNameCodec()]
"""A str that syntax writes as `@name`, for `sym_name`."""
FlatSymbolRef = Annotated[str, FlatSymbolRefCodec()]
"""A str that is stored as `@name`."""
