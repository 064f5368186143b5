"""Linear algebra on tensors and memrefs, as nests of loops whose structure is stated rather than written out."""

from refold.dialects.linalg.base import ElementwiseKind, IteratorType, TypeFn, dialect
from refold.dialects.linalg.composites import (
    Softmax,
    Winograd,
    WinogradFilterTransform,
    WinogradInputTransform,
    WinogradOutputTransform,
    WinogradTile,
)
from refold.dialects.linalg.generic import Generic
from refold.dialects.linalg.named import Contract, Contraction, Elementwise, MatrixProduct, Named, Windowed
from refold.dialects.linalg.packing import Pack, Relayout, UnPack
from refold.dialects.linalg.primitives import Broadcast, Map, Reduce, Transpose
from refold.dialects.linalg.sizes import empty_tensor, index_value, loop_sizes, size_of, sizes_of
from refold.dialects.linalg.structured import Body, Index, Structured, Yield
from refold.dialects.linalg.table import NAMED_OPS, Copy, Fill

__all__ = [
    "NAMED_OPS",
    "Body",
    "Broadcast",
    "Contract",
    "Contraction",
    "Copy",
    "Elementwise",
    "ElementwiseKind",
    "Fill",
    "Generic",
    "Index",
    "IteratorType",
    "Map",
    "MatrixProduct",
    "Named",
    "Pack",
    "Reduce",
    "Relayout",
    "Softmax",
    "Structured",
    "Transpose",
    "TypeFn",
    "UnPack",
    "Windowed",
    "Winograd",
    "WinogradFilterTransform",
    "WinogradInputTransform",
    "WinogradOutputTransform",
    "WinogradTile",
    "Yield",
    "dialect",
    "empty_tensor",
    "index_value",
    "loop_sizes",
    "size_of",
    "sizes_of",
]
