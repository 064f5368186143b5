"""Running the ub dialect. Poison is a constant, and needs no handler."""

from refold.dialects import ub
from refold.extend import Frame, UndefinedBehaviorError, interprets


@interprets(ub.Unreachable)
def unreachable(op: ub.Unreachable, frame: Frame) -> None:
    raise UndefinedBehaviorError("it was reached")
