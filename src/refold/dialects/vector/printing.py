"""The op that prints, for tests and debugging."""

import enum

import refold.extend as ir
from refold.dialects.vector.base import dialect


@ir.enumeration(dialect / "punctuation")
class Punctuation(enum.Enum):
    """What is printed after a value."""

    no_punctuation = 0
    newline = 1
    comma = 2
    open = 3
    close = 4


class Print(
    ir.Op,
    name=dialect / "print",
    traits=[ir.Writes()],
    syntax="($source^ `:` type($source))? oilist(`str` $string_literal | `punctuation` $punctuation) attr-dict",
):
    """Writes a vector, a scalar or a string to standard output."""

    source: ir.OptionalOperand[ir.VectorType | ir.IntegerType | ir.IndexType | ir.FloatType] = ir.field(default=None)
    punctuation: Punctuation = Punctuation.newline
    string_literal: str | None = ir.field(default=None, name="stringLiteral")

    def verify_signature(self) -> None:
        if self.string_literal is not None and (self.operands or self.punctuation is not Punctuation.newline):
            raise self.error("failed to verify that `source` or `punctuation` are not set when printing strings")
