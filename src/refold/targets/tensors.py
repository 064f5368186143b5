"""From tensors to buffers, for `jit`."""

from collections.abc import Callable

import refold.extend as ir
from refold.ir.queries.symbols import symbol_visibility

LEVEL = 60
"""As `LoweredByPasses.level`. What is above it gives tensors, and what is below takes buffers."""

Run = Callable[[str], None]
Schedule = Callable[[ir.Operation], object]
"""Changes a module in place, while its ops are on tensors."""

_MANUAL = "bufferization.manual_deallocation"
_TO_STRUCTURED = (
    "expand-realloc,tensor-expand-gather-scatter,linalg-decompose-composite-ops,convert-elementwise-to-linalg,"
    "canonicalize"
)
_FUSION = "linalg-fuse-elementwise-ops,cse"
_BUFFERIZATION = (
    "one-shot-bufferize{bufferize-function-boundaries allow-return-allocs-from-loops"
    " function-boundary-type-conversion=identity-layout-map},canonicalize,cse"
)
_DEALLOCATION = "buffer-deallocation-pipeline,convert-bufferization-to-memref"


def has_tensors(op: ir.Operation) -> bool:
    types = (*op.signature.inputs, *op.signature.results) if isinstance(op, ir.Function) else op.result_types
    return any(isinstance(type_, ir.TensorType) for type_ in types)


def may_overwrite_tensors(function: ir.Function) -> bool:
    """A private function works in place, as its callers expect. Python then passes it copies."""
    return symbol_visibility(function) != "public"


def _mark(function: ir.Function, side: str, kind: type[ir.Type], name: str, value: ir.Attribute) -> None:
    """Give an attribute to each argument or result of that kind, as `side` is "arg_attrs" or "res_attrs"."""
    types = function.signature.inputs if side == "arg_attrs" else function.signature.results
    if any(isinstance(type_, kind) for type_ in types):
        stated = getattr(function, side, None) or [ir.DictionaryAttr()] * len(types)
        pairs = zip(types, stated, strict=True)
        marked = [
            ir.DictionaryAttr.of({**old.mapping, name: value}) if isinstance(t, kind) else old for t, old in pairs
        ]
        function.set_attribute(side, ir.ArrayAttr(tuple(marked)))


def _mark_ownership(module: ir.Operation) -> None:
    """The tensors that come from outside are not the program's to change, and its own memrefs are its own to free."""
    for op in module.walk():
        if op.name in ("memref.alloc", "memref.dealloc"):
            op.set_attribute(_MANUAL, ir.unit)
        elif isinstance(op, ir.Function):
            _mark(op, "res_attrs", ir.BaseMemRefType, _MANUAL, ir.unit)
            if not may_overwrite_tensors(op):
                _mark(op, "arg_attrs", ir.TensorType, "bufferization.writable", ir.false)


def _require_bufferizable(module: ir.Operation) -> None:
    for op in module.walk():
        has_tensor = any(isinstance(type_, ir.TensorType) for type_ in (*op.operand_types, *op.result_types))
        if has_tensor and ir.Bufferizable.model_of(op) is None:
            raise op.error("cannot be compiled: no pass has lowered it, and it does not implement Bufferizable")


def _bufferize(module: ir.Operation, run: Run) -> None:
    _require_bufferizable(module)
    run(_BUFFERIZATION)
    run(_DEALLOCATION)


def lower_tensors(module: ir.Operation, run: Run, schedule: Schedule | None = None) -> None:
    """Each tensor becomes a contiguous buffer, which is freed at the end of its block unless it is returned.

    What the schedule leaves of the structured ops becomes plain loops, in written order.
    """
    run(_TO_STRUCTURED)
    _mark_ownership(module)
    if schedule is None:
        run(_FUSION)
        _bufferize(module, run)
        return
    from refold.targets.schedule.lowering import kernels_set_aside  # it takes long to import

    schedule(module)
    with kernels_set_aside(module):
        ir.verify(module)
        _bufferize(module, run)
