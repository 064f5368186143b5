"""Memory: allocating it, reading and writing it, and views of it."""

from typing import TYPE_CHECKING

from refold.dialects.memref.access import Copy, Load, Prefetch, Store
from refold.dialects.memref.allocation import (
    Alloc,
    Alloca,
    AllocaScope,
    AllocaScopeReturn,
    Allocation,
    Dealloc,
    GetGlobal,
    Global,
    Realloc,
)
from refold.dialects.memref.base import dialect
from refold.dialects.memref.casts import Cast, MemorySpaceCast, fold_casts

if TYPE_CHECKING:
    from refold.dialects.memref.atomics import AtomicRMW, AtomicYield, GenericAtomicRMW
    from refold.dialects.memref.dma import DmaStart, DmaWait
    from refold.dialects.memref.queries import Dim, ExtractAlignedPointerAsIndex, ExtractStridedMetadata, Rank
    from refold.dialects.memref.views import (
        AssumeAlignment,
        CollapseShape,
        DistinctObjects,
        ExpandShape,
        ReinterpretCast,
        Reshape,
        SubView,
        Transpose,
        View,
    )
else:
    __getattr__ = dialect.defer(
        __name__, ["atomics", "dma", "views", "queries"], rules=["rules.queries", "rules.views"]
    )

__all__ = [
    "Alloc",
    "Alloca",
    "AllocaScope",
    "AllocaScopeReturn",
    "Allocation",
    "AssumeAlignment",
    "AtomicRMW",
    "AtomicYield",
    "Cast",
    "CollapseShape",
    "Copy",
    "Dealloc",
    "Dim",
    "DistinctObjects",
    "DmaStart",
    "DmaWait",
    "ExpandShape",
    "ExtractAlignedPointerAsIndex",
    "ExtractStridedMetadata",
    "GenericAtomicRMW",
    "GetGlobal",
    "Global",
    "Load",
    "MemorySpaceCast",
    "Prefetch",
    "Rank",
    "Realloc",
    "ReinterpretCast",
    "Reshape",
    "Store",
    "SubView",
    "Transpose",
    "View",
    "dialect",
    "fold_casts",
]
