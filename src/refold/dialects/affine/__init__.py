"""Loops, conditions and memory accesses whose bounds and subscripts are affine maps."""

from refold.dialects.affine.applied_map import AppliedMap
from refold.dialects.affine.arithmetic import Apply, Max, Min
from refold.dialects.affine.base import dialect
from refold.dialects.affine.building import loop
from refold.dialects.affine.composition import compose, composed_apply
from refold.dialects.affine.control import If, Yield
from refold.dialects.affine.dma import DmaStart, DmaWait
from refold.dialects.affine.indexing import DelinearizeIndex, LinearizeIndex
from refold.dialects.affine.loop import For
from refold.dialects.affine.memory import Load, Prefetch, Store, VectorLoad, VectorStore
from refold.dialects.affine.parallel import Parallel
from refold.dialects.affine.scopes import is_valid_dim, is_valid_symbol

__all__ = [
    "AppliedMap",
    "Apply",
    "DelinearizeIndex",
    "DmaStart",
    "DmaWait",
    "For",
    "If",
    "LinearizeIndex",
    "Load",
    "Max",
    "Min",
    "Parallel",
    "Prefetch",
    "Store",
    "VectorLoad",
    "VectorStore",
    "Yield",
    "compose",
    "composed_apply",
    "dialect",
    "is_valid_dim",
    "is_valid_symbol",
    "loop",
]
