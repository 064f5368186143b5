"""The ops that apply passes and patterns, and those that name sets of patterns."""

import refold.extend as ir
from refold.dialects.transform.declaration import FLAG, FUNCTIONAL, IN_PLACE, NO, Property, Step, choice, step

_TO_TARGET = "`to` " + IN_PLACE

ContractionStrategy = choice("ContractionStrategy", "dot llvmintr outerproduct parallelarith")
ReductionStrategy = choice("ReductionStrategy", "innerparallel innerreduction")
TransposeStrategy = choice("TransposeStrategy", "eltwise llvmintr shuffle_1d shuffle_16x16")
SplitStrategy = choice("SplitStrategy", "none vector-transfer linalg-copy force-in-bounds")

step("apply_cse", "Merges equal ops in each target.", "target", _TO_TARGET)
step("apply_dce", "Erases the unused ops without effects in each target.", "target", _TO_TARGET)
step("apply_licm", "Moves what is invariant out of each loop.", "target", _TO_TARGET)
step(
    "apply_registered_pass",
    "Runs a pass or a pipeline on each target.",
    "!target -> result",
    "$pass_name (`with` `options` `=` $options^)? `to` $target" + FUNCTIONAL,
    pass_name=(str,),
    options=(ir.DictionaryAttr, ir.DictionaryAttr.of({})),
)
step(
    "apply_patterns",
    "Applies greedily, in each target, the sets of patterns that its region names.",
    "target",
    "`to` $target $patterns attr-dict `:` type($target)",
    traits=[ir.NoTerminator, ir.SingleBlock],
    regions={"patterns": ir.Region},
    apply_cse=FLAG,
    max_iterations=(int, -1),
    max_num_rewrites=(int, -1),
)


class PatternSet(Step):
    """Names patterns, in the region of a `transform.apply_patterns`."""


def _patterns(name: str, **options: Property) -> None:
    clauses = " | ".join(f"`{option}` `=` ${option}" for option in options if option != "fold_single_use_only")
    syntax = f"oilist({clauses}) attr-dict" if clauses else "attr-dict"
    step(f"apply_patterns.{name}", "A set of patterns.", "", syntax, base=PatternSet, **options)  # type: ignore[arg-type]


_PLAIN_SETS = {
    "": "canonicalization",
    "scf.": "for_loop_canonicalization",
    "linalg.": """erase_unnecessary_inputs decompose_pack_unpack decompose_pad fold_unit_extent_dims_via_reshapes
        fold_unit_extent_dims_via_slices tiling_canonicalization fold_add_into_dest pad_vectorization""",
    "tensor.": """decompose_concat drop_redundant_insert_slice_rank_expansion fold_tensor_subset_ops
        fold_tensor_subset_ops_into_vector_transfers merge_consecutive_insert_extract_slice bubble_up_extract_slice
        reassociative_reshape_folding fold_into_pack_and_unpack""",
    "vector.": """cast_away_vector_leading_one_dim rank_reducing_subview_patterns drop_unit_dims_with_shape_cast
        transfer_permutation_patterns lower_bitcast lower_broadcast lower_create_mask lower_masks lower_masked_transfers
        materialize_masks lower_outerproduct lower_gather lower_scan lower_shape_cast lower_interleave
        fold_arith_extension elementwise_to_vector reduction_to_contract sink_ops sink_mem_ops""",
}
for _prefix, _names in _PLAIN_SETS.items():
    for _name in _names.split():
        _patterns(_prefix + _name)
_patterns("tensor.fold_tensor_empty", fold_single_use_only=NO)
_patterns("vector.lower_contraction", lowering_strategy=(ContractionStrategy, ContractionStrategy.outerproduct))
_patterns("vector.lower_multi_reduction", lowering_strategy=(ReductionStrategy, ReductionStrategy.innerparallel))
_patterns(
    "vector.lower_transpose",
    lowering_strategy=(TransposeStrategy, TransposeStrategy.eltwise),
    avx2_lowering_strategy=NO,
)
_patterns("vector.lower_transfer", max_transfer_rank=(int, 1))
_patterns("vector.transfer_to_scf", max_transfer_rank=(int, 1), full_unroll=NO)
_patterns("vector.split_transfer_full_partial", split_transfer_strategy=(SplitStrategy, SplitStrategy.linalg_copy))
