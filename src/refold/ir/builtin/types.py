"""Builtin scalar, function and tuple types."""

from enum import Enum
from typing import ClassVar, Final

from refold.ir.builtin.floats import FORMATS, FloatFormat
from refold.ir.core.base import Type

MAX_INTEGER_WIDTH: Final = (1 << 24) - 1


class Signedness(Enum):
    """Whether an integer type is signed, unsigned, or leaves that to its ops."""

    SIGNLESS = "i"
    SIGNED = "si"
    UNSIGNED = "ui"


class IntegerType(Type):
    """`i32`, or with a signedness, `si32` and `ui32`."""

    width: int
    signedness: Signedness = Signedness.SIGNLESS

    def verify(self) -> None:
        if not 0 <= self.width <= MAX_INTEGER_WIDTH:
            raise ValueError(f"integer bitwidth is limited to {MAX_INTEGER_WIDTH} bits")

    @property
    def is_signless(self) -> bool:
        return self.signedness is Signedness.SIGNLESS

    @property
    def is_signed(self) -> bool:
        return self.signedness is Signedness.SIGNED

    @property
    def is_unsigned(self) -> bool:
        return self.signedness is Signedness.UNSIGNED


class IndexType(Type):
    """The target's size type. Constants of it are kept in 64 bits."""

    width: ClassVar[int] = 64


class FloatType(Type):
    """A float format, by the name that it has in text, such as `f32` or `f8E4M3FN`."""

    name: str

    def verify(self) -> None:
        if self.name not in FORMATS:
            raise ValueError(f"unknown float format '{self.name}'")

    @property
    def format(self) -> FloatFormat:
        return FORMATS[self.name]

    @property
    def width(self) -> int:
        return self.format.width


class NoneType(Type):
    """`none`."""


class ComplexType(Type):
    """`complex<f32>`."""

    element_type: Type

    def verify(self) -> None:
        if not isinstance(self.element_type, IntegerType | FloatType):
            raise ValueError("invalid element type for complex")


class TupleType(Type):
    """`tuple<i32, f32>`."""

    types: tuple[Type, ...]

    def alias_name(self) -> str | None:
        return "tuple" if len(self.types) > 16 else None


class FunctionType(Type):
    """`(i32, f32) -> i1`."""

    inputs: tuple[Type, ...]
    results: tuple[Type, ...]


class OpaqueType(Type):
    """A type of an unknown dialect, kept as text."""

    dialect: str
    body: str


i1: Final = IntegerType(1)
"""The type of truth values."""
i8: Final = IntegerType(8)
"""The signless integers of 8 bits."""
i16: Final = IntegerType(16)
"""The signless integers of 16 bits."""
i32: Final = IntegerType(32)
"""The signless integers of 32 bits."""
i64: Final = IntegerType(64)
"""The signless integers of 64 bits."""
index: Final = IndexType()
"""The integers as wide as the target's addresses."""
bf16: Final = FloatType("bf16")
"""The upper half of an `f32`."""
f16: Final = FloatType("f16")
"""IEEE 754's half precision."""
f32: Final = FloatType("f32")
"""IEEE 754's single precision."""
f64: Final = FloatType("f64")
"""IEEE 754's double precision."""
none: Final = NoneType()


def is_signless_integer(type_: Type) -> bool:
    """Whether the type is `iN` for some N."""
    return isinstance(type_, IntegerType) and type_.is_signless
