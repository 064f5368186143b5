"""Ops that pass control and values between blocks and regions."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence

from refold.ir.core.base import Attribute, Type
from refold.ir.core.operation import Block, Operation
from refold.ir.core.values import Value
from refold.ir.declare.interface import Interface
from refold.ir.declare.op import Op
from refold.ir.declare.traits import Terminator
from refold.ir.queries.edges import Edge, edge_sources


class Branch(Op, Interface, traits=[Terminator]):
    """A terminator that passes operands to its successors' arguments."""

    @abstractmethod
    def successor_operands(self, index: int) -> Sequence[Value]:
        raise NotImplementedError

    @abstractmethod
    def set_successor_operands(self, index: int, values: Sequence[Value]) -> None:
        raise NotImplementedError

    def taken_successor(self, operands: Sequence[Attribute | None]) -> Block | None:
        """Where control goes if the operands are these constants, where None is unknown."""
        return None

    def verify(self) -> None:
        for index, successor in enumerate(self.successors):
            passed, arguments = self.successor_operands(index) if self.uses else (), successor.arguments
            if not passed and not arguments:
                continue
            if len(passed) != len(arguments):
                raise self.error(
                    f"branch has {len(passed)} operands for successor #{index}, but target block has {len(arguments)}"
                )
            for value, argument in zip(passed, arguments, strict=True):
                if value.type is not argument.type:
                    raise self.error(f"type mismatch for bb argument #{argument.index} of successor #{index}")


class RegionBranch(Op, Interface):
    """An op that passes control and values into its regions, between them, and back."""

    @abstractmethod
    def edges(self, source: Operation) -> Sequence[Edge]:
        """Where control can go from `source`: this op on entry, or a terminator of one of its regions."""
        raise NotImplementedError

    def edges_given(self, source: Operation, operands: Sequence[Attribute | None]) -> Sequence[Edge]:
        """`edges` when the operands of `source` are these constants, where None is unknown."""
        return self.edges(source)

    def verify_edges(self) -> None:
        """Check the types along every edge. Call it from `verify`, once the regions are known to be well formed."""
        for source in edge_sources(self):
            for edge in self.edges(source):
                passed, taken = source.operand_types[edge.start :], tuple(value.type for value in edge.inputs)
                if taken != (passed[: len(taken)] if source is self else passed):
                    origin = "its operands" if source is self else f"'{source.name}'"
                    end = "its results" if edge.target is None else f"region #{edge.target.number}"
                    error = self.error(
                        f"along control flow edge from {origin} to {end}: "
                        f"source types ({_listed(passed)}) should match input types ({_listed(taken)})"
                    )
                    raise error if source is self else error.note(source.location, "region branch point")


def _listed(types: Sequence[Type]) -> str:
    return ", ".join(map(str, types))
