"""Tensors as values: making, slicing, reshaping and updating them."""

from refold.dialects.tensor.base import dialect
from refold.dialects.tensor.casts import Bitcast, Cast, before_vague_cast, cast_to, is_as_precise, skip_vague_casts
from refold.dialects.tensor.creation import Empty, FromElements, Generate, Splat, Yield
from refold.dialects.tensor.elements import Extract, Gather, Insert, Scatter
from refold.dialects.tensor.padding import Pad
from refold.dialects.tensor.shapes import CollapseShape, Concat, Dim, ExpandShape, Rank, Reshape
from refold.dialects.tensor.slices import ExtractSlice, InsertSlice, ParallelInsertSlice
from refold.extend import DestinationStyle

__all__ = [
    "Bitcast",
    "Cast",
    "CollapseShape",
    "Concat",
    "DestinationStyle",
    "Dim",
    "Empty",
    "ExpandShape",
    "Extract",
    "ExtractSlice",
    "FromElements",
    "Gather",
    "Generate",
    "Insert",
    "InsertSlice",
    "Pad",
    "ParallelInsertSlice",
    "Rank",
    "Reshape",
    "Scatter",
    "Splat",
    "Yield",
    "before_vague_cast",
    "cast_to",
    "dialect",
    "is_as_precise",
    "skip_vague_casts",
]
