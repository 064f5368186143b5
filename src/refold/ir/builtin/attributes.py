"""Builtin scalar and container attributes."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, Final

from refold.ir.builtin.floats import from_host, to_host
from refold.ir.builtin.types import FloatType, IndexType, IntegerType, f64, i1, i64
from refold.ir.core.base import Attribute, Type
from refold.ir.core.locations import Location
from refold.ir.support.misuse import warn_of_misuse
from refold.ir.support.read_only import AttributeDict

_INTEGRAL: Final = (IntegerType, IndexType)


def _fits(value: int, type_: IntegerType | IndexType) -> bool:
    if value < 0:
        return (~value).bit_length() < type_.width and not (isinstance(type_, IntegerType) and type_.is_unsigned)
    spare = type_.width - value.bit_length()
    return spare > 0 or not value or (spare == 0 and not (isinstance(type_, IntegerType) and type_.is_signed))


def _wrapped(value: int, type_: IntegerType | IndexType) -> int:
    width = type_.width
    is_unsigned = type_ is i1 or (isinstance(type_, IntegerType) and type_.is_unsigned)
    if value.bit_length() < width and not is_unsigned:  # masking would make it as large as its type
        return value
    value &= (1 << width) - 1
    return value - (1 << width) if width and value >> (width - 1) and not is_unsigned else value


class UnitAttr(Attribute):
    """An attribute that says something by being present."""


class IntegerAttr(Attribute):
    """An integer. `value` is signed, except for unsigned types and `i1`. One too large wraps, with a warning."""

    value: int
    type: Type = i64

    @classmethod
    def of(cls, value: int, type_: Type = i64) -> "IntegerAttr":
        """Raises ValueError unless `value` fits. A signless type takes both signed and unsigned numbers."""
        if isinstance(type_, _INTEGRAL) and not _fits(value, type_):
            raise ValueError(f"{value} is not a value of type '{type_}'")
        return cls(value, type_)

    @classmethod
    def wrapping(cls, value: int, type_: Type = i64) -> "IntegerAttr":
        """The low bits of any `value`, as arithmetic that overflows leaves them."""
        return cls(_wrapped(value, type_) if isinstance(type_, _INTEGRAL) else value, type_)

    @classmethod
    def normalize(cls, value: int, type_: Type) -> tuple[Any, ...]:
        if not isinstance(type_, _INTEGRAL):
            raise ValueError(f"an integer attribute needs an integer or index type, not '{type_}'")
        if value.bit_length() >= type_.width or value < 0:
            if not _fits(value, type_):
                warn_of_misuse(f"a number wraps to fit '{type_}'; IntegerAttr.wrapping says that this is meant")
            value = _wrapped(value, type_)
        return int(value), type_

    @property
    def width(self) -> int:
        assert isinstance(self.type, _INTEGRAL)
        return self.type.width

    @cached_property
    def unsigned(self) -> int:
        return self.value & ((1 << self.width) - 1)

    @property
    def signed(self) -> int:
        return self.value - (1 << self.width) if self.value > 0 and self.value >> (self.width - 1) else self.value


class FloatAttr(Attribute):
    """A float as the bit pattern of its format."""

    bits: int
    type: FloatType

    def verify(self) -> None:
        if not isinstance(self.bits, int) or self.bits >> self.type.width:
            raise ValueError(f"{self.bits} is not a bit pattern of '{self.type}'; FloatAttr.of takes a number")

    @classmethod
    def of(cls, value: float, type_: FloatType = f64) -> "FloatAttr":
        """The float of `type_` that is nearest to `value`."""
        return cls(from_host(type_.format, value), type_)

    @property
    def value(self) -> float:
        """The nearest Python float."""
        return to_host(self.type.format, self.bits)


class StringAttr(Attribute):
    """A string of bytes. Those that are not UTF-8 stand in `value` as Python's surrogate escapes."""

    value: str
    type: Type | None = None

    @classmethod
    def of_bytes(cls, data: bytes) -> "StringAttr":
        return cls(data.decode("utf-8", "surrogateescape"))

    @property
    def data(self) -> bytes:
        return self.value.encode("utf-8", "surrogateescape")


class TypeAttr(Attribute):
    """A type where an attribute is expected."""

    value: Type


class ArrayAttr(Attribute):
    """A list of attributes: `[1, "a"]`."""

    elements: tuple[Attribute, ...]


class DictionaryAttr(Attribute):
    """Named attributes, sorted by name."""

    entries: tuple[tuple[str, Attribute], ...] = ()

    @classmethod
    def of(cls, entries: Mapping[str, Attribute]) -> "DictionaryAttr":
        return cls(tuple(entries.items()))

    @classmethod
    def normalize(cls, entries: Iterable[tuple[str, Attribute]]) -> tuple[Any, ...]:
        return (tuple(sorted(dict(entries).items())),)

    @cached_property
    def mapping(self) -> Mapping[str, Attribute]:
        return AttributeDict(self.entries)

    def get(self, name: str) -> Attribute | None:
        return self.mapping.get(name)


class SymbolRefAttr(Attribute):
    """`@root::@nested::...`."""

    root: str
    nested: tuple[str, ...] = ()


class LocationAttr(Attribute):
    """A location where an attribute is expected."""

    location: Location


class DistinctAttr(Attribute):
    """An attribute that equals only itself. `identity` tells it from others that refer to the same attribute."""

    referenced: Attribute
    identity: object

    @classmethod
    def fresh(cls, referenced: Attribute) -> "DistinctAttr":
        return cls(referenced, object())

    def alias_name(self) -> str | None:
        return None if self.referenced is unit else "distinct"


class OpaqueAttr(Attribute):
    """An attribute of an unknown dialect, kept as text."""

    dialect: str
    body: str
    type: Type | None = None


unit: Final = UnitAttr()
"""The one `UnitAttr`."""
true: Final = IntegerAttr(1, i1)
"""The attribute `true`."""
false: Final = IntegerAttr(0, i1)
"""The attribute `false`."""
