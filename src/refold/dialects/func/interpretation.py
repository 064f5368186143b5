"""Running the func dialect. Calls and returns need no handlers."""

import refold as ir
from refold.dialects import func
from refold.semantics.handlers import interprets
from refold.semantics.interpreter import Frame


@interprets(func.Constant)
def constant(op: func.Constant, frame: Frame) -> ir.Operation:
    function: ir.Operation = frame.symbol(op, op.value)
    return function
