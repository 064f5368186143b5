"""The patterns that each op in the region of a `transform.apply_patterns` names."""

from collections.abc import Callable, Sequence

import refold.extend as ir
from refold.dialects import affine, linalg, memref, scf, tensor
from refold.dialects.linalg.transforms import operands, unit_dims
from refold.dialects.tensor.slice_motion import slice_before_reshape, slice_of_slice
from refold.dialects.transform.running import ScheduleError
from refold.dialects.vector.transforms import outer_products, plain_transfers, raising

_PREFIX = "transform.apply_patterns."


_CANONICAL: dict[str, tuple[type, ...]] = {
    "canonicalization": (ir.Operation,),
    "scf.for_loop_canonicalization": (affine.Min, affine.Max, tensor.Dim, memref.Dim),
    "linalg.tiling_canonicalization": (
        *(affine.Apply, affine.For, affine.Min, affine.Max, memref.SubView, memref.View, scf.For, scf.Parallel),
        *(tensor.Cast, tensor.Empty, tensor.ExtractSlice, tensor.InsertSlice, tensor.Pad, linalg.Structured),
    ),
}
_SETS: dict[str, Sequence[ir.Pattern]] = {
    "linalg.erase_unnecessary_inputs": [operands.drop_needless_operands],
    "tensor.fold_tensor_subset_ops_into_vector_transfers": plain_transfers.WITHOUT_SLICES,
    "tensor.bubble_up_extract_slice": [slice_before_reshape],
    "tensor.merge_consecutive_insert_extract_slice": [slice_of_slice],
    "tensor.fold_tensor_subset_ops": [*plain_transfers.WITHOUT_SLICES, slice_of_slice],
    "vector.lower_masked_transfers": [plain_transfers.mask_as_operand],
    "vector.transfer_permutation_patterns": plain_transfers.WITHOUT_PERMUTATIONS,
    "vector.lower_contraction outerproduct": [outer_products.contraction_as_outer_products],
    "vector.reduction_to_contract": raising.PATTERNS,
    "tensor.fold_tensor_empty": [unit_dims.part_of_empty],
}


def patterns_of(names: Sequence[ir.Operation]) -> Callable[[ir.OpDefinition], list[ir.Pattern]]:
    """The patterns for each kind of op."""
    patterns: list[ir.Pattern] = []
    kinds: list[type] = []
    for op in names:
        name = op.name.removeprefix(_PREFIX)
        if (strategy := getattr(op, "lowering_strategy", None)) is not None:
            name += f" {strategy.name}"
        if getattr(op, "fold_single_use_only", False):
            name += " fold_single_use_only"
        if name not in _SETS and name not in _CANONICAL:
            raise ScheduleError(op.location, f"the patterns '{name}' are not available")
        patterns += _SETS.get(name, ())
        kinds += _CANONICAL.get(name, ())
    return ir.with_canonical_patterns(patterns, *kinds)
