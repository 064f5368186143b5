"""The deallocation pipeline, and its parts as passes."""

import refold.extend as ir
from refold.dialects import memref
from refold.dialects.bufferization.deallocation.lowering import expand_realloc, lower_clone, lower_deallocations
from refold.dialects.bufferization.deallocation.ownership import insert_deallocations
from refold.dialects.bufferization.deallocation.simplification import simplify_deallocations
from refold.dialects.bufferization.ops import Clone
from refold.dialects.bufferization.steps import run_step


class ExpandRealloc(ir.Pass, name="expand-realloc"):
    """Replace `memref.realloc` with an allocation and a copy, for when the buffer grows."""

    emit_deallocs: bool = True

    def run(self, op: ir.Operation) -> None:
        for inner in op.walk():
            if isinstance(inner, memref.Realloc):
                run_step(expand_realloc, inner, frees=self.emit_deallocs)


class OwnershipBasedBufferDeallocation(ir.Pass, name="ownership-based-buffer-deallocation"):
    """Free every buffer at the end of the block that owns it, with `bufferization.dealloc`."""

    private_function_dynamic_ownership: bool = False

    def run(self, op: ir.Operation) -> None:
        run_step(insert_deallocations, op, dynamic_ownership=self.private_function_dynamic_ownership)


class BufferDeallocationSimplification(ir.Pass, name="buffer-deallocation-simplification"):
    """Simplify `bufferization.dealloc` by what is known about aliasing."""

    def run(self, op: ir.Operation) -> None:
        simplify_deallocations(op)


class LowerDeallocations(ir.Pass, name="bufferization-lower-deallocations"):
    """Lower `bufferization.dealloc` to `memref.dealloc`."""

    def run(self, op: ir.Operation) -> None:
        run_step(lower_deallocations, op)


class ConvertBufferizationToMemRef(ir.Pass, name="convert-bufferization-to-memref"):
    """Lower `bufferization.clone` and `bufferization.dealloc` to the memref dialect."""

    def run(self, op: ir.Operation) -> None:
        for inner in op.walk():
            if isinstance(inner, Clone):
                run_step(lower_clone, inner)
        run_step(lower_deallocations, op)


class BufferDeallocationPipeline(ir.Pass, name="buffer-deallocation-pipeline"):
    """Free every buffer that a function allocates and does not return."""

    private_function_dynamic_ownership: bool = False

    def run(self, op: ir.Operation) -> None:
        ExpandRealloc(emit_deallocs=False).run(op)
        ir.Canonicalize().run(op)
        run_step(insert_deallocations, op, dynamic_ownership=self.private_function_dynamic_ownership)
        ir.Canonicalize().run(op)
        simplify_deallocations(op)
        run_step(lower_deallocations, op, owners_come_first=True)
        ir.CSE().run(op)
        ir.Canonicalize().run(op)
