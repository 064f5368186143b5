"""From tensors to buffers, for `jit`."""

from collections.abc import Callable, Iterable

import refold.extend as ir
from refold.ir.queries.symbols import symbol_visibility

LEVEL = 60
"""As `LoweredByPasses.level`. What is above it gives tensors, and what is below takes buffers."""

Run = Callable[[str], None]

_TO_STRUCTURED = "linalg-decompose-composite-ops,convert-elementwise-to-linalg,canonicalize"
_FUSION = "linalg-fuse-elementwise-ops,cse"
_BUFFERIZATION = (
    "one-shot-bufferize{bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map},"
    "canonicalize,cse"
)
_DEALLOCATION = "buffer-deallocation-pipeline,convert-bufferization-to-memref"


def has_tensors(op: ir.Operation) -> bool:
    types = (*op.signature.inputs, *op.signature.results) if isinstance(op, ir.Function) else op.result_types
    return any(isinstance(type_, ir.TensorType) for type_ in types)


def may_overwrite_tensors(function: ir.Function) -> bool:
    """A private function works in place, as its callers expect. Python then passes it copies."""
    return symbol_visibility(function) != "public"


def _protect_arguments(function: ir.Function) -> None:
    inputs, stated = function.signature.inputs, getattr(function, "arg_attrs", None)
    dictionaries = [dict(each.mapping) for each in stated] if stated else [{} for _ in inputs]
    for type_, entries in zip(inputs, dictionaries, strict=True):
        if isinstance(type_, ir.TensorType):
            entries["bufferization.writable"] = ir.false
    function.set_attribute("arg_attrs", ir.ArrayAttr(tuple(map(ir.DictionaryAttr.of, dictionaries))))


def _keep_manual(ops: Iterable[ir.Operation]) -> None:
    """The memrefs that a program allocates itself are its own to free."""
    for op in ops:
        if op.name in ("memref.alloc", "memref.dealloc"):
            op.set_attribute("bufferization.manual_deallocation", ir.unit)


def schedule(module: ir.Operation, run: Run) -> None:
    """Decides how the structured ops on tensors are computed. What it leaves becomes plain loops, in written order."""
    run(_FUSION)


def lower_tensors(module: ir.Operation, run: Run) -> None:
    """Each tensor becomes a contiguous buffer, which is freed after its last use unless it is returned."""
    run(_TO_STRUCTURED)
    _keep_manual(module.walk())
    schedule(module, run)
    for op in module.walk():
        if isinstance(op, ir.Function) and has_tensors(op) and not may_overwrite_tensors(op):
            _protect_arguments(op)
    run(_BUFFERIZATION)
    run(_DEALLOCATION)
