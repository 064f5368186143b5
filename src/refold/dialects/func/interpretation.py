"""Running the func dialect. Calls and returns need no handlers."""

import refold.extend as ir
from refold.dialects import func
from refold.extend import Frame, interprets


@interprets(func.Constant)
def constant(op: func.Constant, frame: Frame) -> ir.Operation:
    function: ir.Operation = frame.symbol(op, op.value)
    return function
