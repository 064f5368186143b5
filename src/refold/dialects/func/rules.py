import refold.extend as ir
from refold.dialects.func.ops import Call, CallIndirect, Constant


@ir.canonical_pattern
def call_known_function(op: CallIndirect, rw: ir.Rewriter) -> None:
    if isinstance(function := op.callee.defining_op, Constant):
        rw.replace(op, Call(function.value, op.arguments, op.result_types))
