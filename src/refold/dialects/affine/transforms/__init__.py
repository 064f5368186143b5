"""Transformations of affine loops. An illegal one raises a `DiagnosticError` that says why, and changes nothing."""

from refold.dialects.affine.transforms.bounds import constant_trip_count, perfect_nest, promote_single_iteration
from refold.dialects.affine.transforms.invariants import hoist_invariants
from refold.dialects.affine.transforms.normalizing import coalesce, normalize
from refold.dialects.affine.transforms.parallelizing import carried_dependence, parallelize
from refold.dialects.affine.transforms.reordering import interchange, tile
from refold.dialects.affine.transforms.scalars import replace_scalars
from refold.dialects.affine.transforms.unrolling import unroll, unroll_and_jam, unroll_fully

__all__ = [
    "carried_dependence",
    "coalesce",
    "constant_trip_count",
    "hoist_invariants",
    "interchange",
    "normalize",
    "parallelize",
    "perfect_nest",
    "promote_single_iteration",
    "replace_scalars",
    "tile",
    "unroll",
    "unroll_and_jam",
    "unroll_fully",
]
