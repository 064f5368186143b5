"""Shape inference."""

from abc import abstractmethod
from collections.abc import Sequence

from refold.ir.core.base import Type
from refold.ir.declare.interface import Interface


class InfersShapes(Interface):
    """An op that is valid with results of unknown shape, and can tell their shapes from those of its operands."""

    @abstractmethod
    def infer_shapes(self) -> Sequence[Type]:
        """The type of each result. All shaped operands have ranks. Raise ValueError if they do not fit together."""
