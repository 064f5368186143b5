"""The types that values have in a rule before it meets real IR."""

from typing import Final

from refold.ir.builtin.types import IntegerType


class PlaceholderType(IntegerType):
    """Stands for any type. It is an integer type so that a rule's body can ask for its width."""

    number: int = 0


UNTYPED: Final = PlaceholderType(64)
"""The type of a literal until an op that uses it implies one."""
