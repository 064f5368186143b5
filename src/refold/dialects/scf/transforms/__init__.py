"""Transformations of `scf` loops. One that does not apply raises a `DiagnosticError`, and changes nothing."""

from refold.dialects.scf.transforms.coalescing import coalesce, coalescible_nest
from refold.dialects.scf.transforms.forms import for_to_while, forall_to_for, forall_to_parallel
from refold.dialects.scf.transforms.peeling import can_peel, peel, peel_first
from refold.dialects.scf.transforms.unrolling import Unrolled, promote_single_iteration, unroll, unroll_fully

__all__ = [
    "Unrolled",
    "can_peel",
    "coalesce",
    "coalescible_nest",
    "for_to_while",
    "forall_to_for",
    "forall_to_parallel",
    "peel",
    "peel_first",
    "promote_single_iteration",
    "unroll",
    "unroll_fully",
]
