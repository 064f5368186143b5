"""The pass that promotes memory slots to SSA values."""

from collections.abc import Sequence

from refold.interfaces.memory_slots import SlotAllocator
from refold.ir.core.operation import Operation
from refold.ir.editing.rewriter import Rewriter
from refold.passes.base import Pass
from refold.passes.memory_slots import AllocatorQueue
from refold.passes.promotion import Promoter


class Mem2Reg(Pass, name="mem2reg"):
    """Promote memory that is only read and written to SSA values."""

    _keeps_validity = _is_self_contained = True

    region_simplify: bool = True  # mlir-opt takes this option too, and it has no effect there either

    def run(self, op: Operation) -> None:
        promoter = Promoter()

        def promote_slot(allocator: SlotAllocator, rw: Rewriter) -> Sequence[Operation]:
            promoter.promote(allocator, rw)
            return ()

        AllocatorQueue(op).run(promote_slot)
