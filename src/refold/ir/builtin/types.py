"""Builtin scalar, function and tuple types."""

from enum import Enum
from typing import ClassVar, Final

from refold.ir.builtin.floats import FORMATS, FloatFormat
from refold.ir.core.base import Type

MAX_INTEGER_WIDTH: Final = (1 << 24) - 1


class Signedness(Enum):
    SIGNLESS = "i"
    SIGNED = "si"
    UNSIGNED = "ui"


class IntegerType(Type):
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
    pass


class ComplexType(Type):
    element_type: Type

    def verify(self) -> None:
        if not isinstance(self.element_type, IntegerType | FloatType):
            raise ValueError("invalid element type for complex")


class TupleType(Type):
    types: tuple[Type, ...]

    def alias_name(self) -> str | None:
        return "tuple" if len(self.types) > 16 else None


class FunctionType(Type):
    inputs: tuple[Type, ...]
    results: tuple[Type, ...]


class OpaqueType(Type):
    """A type of an unknown dialect, kept as text."""

    dialect: str
    body: str


i1: Final = IntegerType(1)
i8: Final = IntegerType(8)
i16: Final = IntegerType(16)
i32: Final = IntegerType(32)
i64: Final = IntegerType(64)
index: Final = IndexType()
bf16: Final = FloatType("bf16")
f16: Final = FloatType("f16")
f32: Final = FloatType("f32")
f64: Final = FloatType("f64")
none: Final = NoneType()


def is_signless_integer(type_: Type) -> bool:
    return isinstance(type_, IntegerType) and type_.is_signless
