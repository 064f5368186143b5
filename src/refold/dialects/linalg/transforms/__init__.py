"""Transformations of linalg ops: functions of an op and a rewriter, and the passes that call them.

One that would change the meaning raises a `DiagnosticError` that says why, before it changes anything.
"""

from refold.dialects.linalg.transforms.fusion import fuse_elementwise
from refold.dialects.linalg.transforms.generalization import generalize
from refold.dialects.linalg.transforms.img2col import Img2Col, img2col
from refold.dialects.linalg.transforms.interchange import interchange
from refold.dialects.linalg.transforms.packing import Packed, lower_pack, lower_unpack, pack, packed, permute_packed
from refold.dialects.linalg.transforms.padding import Padded, pad
from refold.dialects.linalg.transforms.promotion import promote
from refold.dialects.linalg.transforms.reduction_tiling import TiledReduction, tile_reduction
from refold.dialects.linalg.transforms.specialization import specialize
from refold.dialects.linalg.transforms.tile_fusion import fuse_into, fuse_producers, fuse_slice
from refold.dialects.linalg.transforms.tiling import Tiled, tile, tile_among_threads, tile_in_parallel
from refold.dialects.linalg.transforms.unit_dims import drop_unit_dims
from refold.dialects.linalg.transforms.vectorization import vectorize_all
from refold.dialects.linalg.transforms.vectorization_in_parts import vectorization_fault, vectorize

__all__ = [
    "Img2Col",
    "Packed",
    "Padded",
    "Tiled",
    "TiledReduction",
    "drop_unit_dims",
    "fuse_elementwise",
    "fuse_into",
    "fuse_producers",
    "fuse_slice",
    "generalize",
    "img2col",
    "interchange",
    "lower_pack",
    "lower_unpack",
    "pack",
    "packed",
    "pad",
    "permute_packed",
    "promote",
    "specialize",
    "tile",
    "tile_among_threads",
    "tile_in_parallel",
    "tile_reduction",
    "vectorization_fault",
    "vectorize",
    "vectorize_all",
]
