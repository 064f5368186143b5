"""Lowering the built-in dialects all the way to the llvm dialect."""

import refold as ir
from refold.conversions import to_llvm
from refold.dialects import llvm
from refold.ir.stack import on_deep_stack

# Each pass, and the dialects that need it. The second and the third make affine ops.
_STEPS = (
    ("lower-affine", {"affine"}),
    ("convert-vector-to-scf", {"vector"}),
    ("expand-strided-metadata", {"memref"}),
    ("lower-affine", {"affine"}),
    ("convert-scf-to-cf", {"scf"}),
    ("convert-to-llvm", {"arith", "cf", "func", "index", "math", "memref", "ub", "vector"}),
    ("reconcile-unrealized-casts", {"builtin"}),
)


def lowered(module: ir.Operation) -> ir.Operation:
    """A lowered copy of `module`. Raises `DiagnosticError` at each op that has no lowering, and says why."""

    def work() -> ir.Operation:
        ir.verify(module)
        copy = ir.clone(module)
        for step, dialects in _STEPS:
            if any(op.definition.prefix in dialects for op in copy.walk()[1:]):
                ir.Pipeline(step).run(copy, strict_semantics=True)
        if any(op.definition.dialect is not llvm.dialect for op in copy.walk()[1:]):
            complete = ir.Conversion(full=True)
            complete.include(to_llvm.conversion)
            complete.run(copy)  # for its report of what is left
        return copy

    return on_deep_stack(work)
