"""What an op tells the passes that move and fold it."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence

from refold.ir.core.base import Attribute
from refold.ir.core.values import Value
from refold.ir.declare.interface import Interface
from refold.ir.declare.op import Op


class ConditionallySpeculatable(Op, Interface):
    """An op without the trait `Speculatable` that some operands make safe to run where it would not have run."""

    @abstractmethod
    def is_speculatable(self) -> bool:
        """Whether it ends, and without undefined behaviour, provided that the ops in its regions do."""
        raise NotImplementedError


class PartlyConstant(Op, Interface):
    """An op of which some results can be constants while the others stay, which `fold` cannot say."""

    @abstractmethod
    def constant_results(self) -> Sequence[tuple[Value, Attribute]]:
        raise NotImplementedError
