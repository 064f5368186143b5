"""Loops, sequential and parallel."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from refold.ir.core.operation import Region
from refold.ir.core.values import Use, Value
from refold.ir.declare.interface import Interface
from refold.ir.declare.op import Op
from refold.ir.declare.traits import Terminator


class Bounds(NamedTuple):
    """A counter goes from `lower` to below `upper`."""

    lower: Value | int
    upper: Value | int
    step: Value | int


class Carried(NamedTuple):
    """`argument` is `initial` in the first iteration, and then the `yielded` of the one before. `result` is the last.

    A parallel loop has no `yielded`, and a loop whose results are something else has no `result`.
    """

    initial: Use
    argument: Value
    yielded: Use | None
    result: Value | None


class Loop(Op, Interface):
    """An op whose regions may run many times."""

    def loop_regions(self) -> Sequence[Region]:
        return self.regions

    @property
    def induction_variables(self) -> Sequence[Value]:
        return ()

    def loop_bounds(self) -> Sequence[Bounds] | None:
        """The range of each induction variable; None unless each bound is one value or one integer."""
        return None

    def carried_values(self) -> Sequence[Carried]:
        """The values that each iteration hands to the next."""
        return ()

    def trip_count(self) -> int | None:
        """How often the body runs, if that is known."""
        return None


class InParallel(Op, Interface, traits=[Terminator]):
    """The terminator of a parallel loop, which holds the ops that combine what the iterations computed."""

    @abstractmethod
    def parent_result(self, destination: Value) -> Value:
        """The result of the loop that `destination`, an argument of its body, becomes."""
        raise NotImplementedError


class ParallelCombining(Op, Interface):
    """An op directly inside an `InParallel`. It writes its iteration's part of the loop's shared outputs."""

    @property
    @abstractmethod
    def updated_destinations(self) -> Sequence[Value]:
        raise NotImplementedError
