"""Ops whose tensor results are updated copies of operands."""

from abc import abstractmethod
from collections.abc import Sequence

from refold.ir.core.values import Use
from refold.ir.declare.interface import Interface
from refold.ir.declare.op import Op


class DestinationStyle(Op, Interface):
    """An op whose tensor results are updated copies of operands, and which accepts tensors of more precise types."""

    @property
    @abstractmethod
    def destinations(self) -> Sequence[Use]:
        """For each result, the operand that gives it its type, its sizes and the elements that the op leaves alone.

        On memrefs the op has no results, and these are what it writes.
        """
