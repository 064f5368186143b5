"""The ops that stand for calls of kernels, from tensors to buffers to the llvm dialect."""

from collections.abc import Iterable

import refold.extend as ir
from refold.dialects import arith, llvm, memref
from refold.targets import pool
from refold.targets.schedule.code import stored_type

dialect = ir.Dialect("refold_kernel")

PREFIX = "refold.kernel."
"""How the name of each kernel starts."""


class Launch(ir.Op, name=dialect / "launch", traits=[ir.Pure]):
    """Gives the new tensors that a kernel computes. `sizes` are their dynamic sizes, in order."""

    inputs: ir.Operands
    sizes: ir.Operands[ir.Index]
    tensors: ir.Results[ir.RankedTensorType]
    kernel: str
    is_parallel: bool = False


class Run(ir.Op, name=dialect / "run"):
    """Runs a kernel on contiguous buffers."""

    inputs: ir.Operands
    outputs: ir.Operands[ir.MemRefType]
    kernel: str
    is_parallel: bool = False

    def effects(self) -> Iterable[ir.Effect]:
        yield from (ir.Effect("read", value) for value in self.inputs if isinstance(value.type, ir.MemRefType))
        yield from (ir.Effect("write", value) for value in self.outputs)


@ir.implements(ir.Bufferizable, Launch)
class _OnBuffers(ir.Bufferizable):
    op: Launch

    def bufferize(self, buffers: ir.BufferBuilder) -> None:
        op, sizes = self.op, iter(self.op.sizes)
        for use in op.uses:
            if isinstance(type_ := use.value.type, ir.ShapedType):
                buffers.convert_operand(use, buffers.plain_type(type_))
        types = [result.type for result in op.tensors]
        outputs = [
            buffers.allocate(buffers.plain_type(type_), [next(sizes) for size in type_.shape if size == ir.DYNAMIC])
            for type_ in types
        ]
        buffers.rewriter.insert(Run(op.inputs, outputs, op.kernel, is_parallel=op.is_parallel))
        buffers.replace(op, outputs)


def is_kernel(op: ir.Operation) -> bool:
    return isinstance(op, llvm.Func) and op.sym_name.startswith(PREFIX)


def _entry(value: ir.Value) -> ir.ValueLike:
    """What the table of a kernel has for an operand."""
    if isinstance(value.type, ir.MemRefType):
        return llvm.IntToPtr(arith.IndexCast(memref.ExtractAlignedPointerAsIndex(value), ir.i64), llvm.ptr)
    cast = arith.ExtUI if value.type is ir.i1 else arith.IndexCast
    return value if stored_type(value.type) is value.type else cast(value, stored_type(value.type))


def lower_runs(function: ir.Operation, calls: pool.Calls) -> None:
    """Each fills the function's one table, and hands it to the pool with its kernel."""
    runs = [op for op in function.walk() if isinstance(op, Run)]
    if not runs:
        return
    rw = ir.Rewriter()
    rw.position_at_start(function.regions[0].entry)
    rw.location = function.location
    before, after = max(len(run.outputs) for run in runs), max(len(run.inputs) for run in runs)
    room = llvm.Alloca(llvm.Constant.of(before + after, ir.i64), ir.i64)
    table = rw.value(llvm.GEP.of(room.res, ir.i64, [before]))
    for run in runs:
        rw.position_before(run)
        rw.location = run.location
        for number, value in enumerate([*reversed(run.outputs), *run.inputs], -len(run.outputs)):
            rw.insert(llvm.Store(_entry(value), llvm.GEP.of(table, ir.i64, [number])))
        rw.insert(calls.launch(run.kernel, table, run.is_parallel))
        rw.erase(run)
