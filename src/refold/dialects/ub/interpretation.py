"""Running the ub dialect. Poison is a constant, and needs no handler."""

from refold.dialects import ub
from refold.semantics.faults import UndefinedBehaviorError
from refold.semantics.handlers import interprets
from refold.semantics.interpreter import Frame


@interprets(ub.Unreachable)
def unreachable(op: ub.Unreachable, frame: Frame) -> None:
    raise UndefinedBehaviorError("it was reached")
