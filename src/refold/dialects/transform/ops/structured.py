"""The ops that transform structured ops."""

import refold.extend as ir
from refold.dialects.transform.declaration import (
    FLAG,
    FUNCTIONAL,
    INTEGERS,
    MAPPING,
    SCALABLE,
    SIZES,
    YES,
    optional,
    step,
)

_REPLACES = "!target -> transformed"
_REDUCTION_DIMS = "$target (`reduction_dims` `=` $reduction_dims^)? `by`"
_STORED_SIZES = tuple[int, ...], ()

step(
    "structured.tile_using_for",
    "Computes each target tile by tile, in a nest of `scf.for`.",
    "!target dynamic_sizes*:any -> tiled_linalg_op loops*",
    "$target `tile_sizes` custom<ScalableIndexList>($dynamic_sizes, $static_sizes, $scalable_sizes)"
    " (`interchange` `=` $interchange^)?" + FUNCTIONAL,
    named_results=True,
    static_sizes=SIZES,
    interchange=SIZES,
    scalable_sizes=SCALABLE,
)
step(
    "structured.tile_using_forall",
    "Computes the tiles of each target in parallel, in an `scf.forall`.",
    "!target num_threads*:any tile_sizes*:any packed_num_threads?:any packed_tile_sizes?:any -> tiled_op forall_op",
    "$target oilist(`num_threads` custom<PackedOrIndexList>($packed_num_threads, $num_threads, $static_num_threads)"
    " | `tile_sizes` custom<PackedOrIndexList>($packed_tile_sizes, $tile_sizes, $static_tile_sizes))"
    " (`(` `mapping` `=` $mapping^ `)`)?" + FUNCTIONAL,
    named_results=True,
    static_num_threads=optional(tuple[int, ...]),
    static_tile_sizes=optional(tuple[int, ...]),
    mapping=MAPPING,
)
step(
    "structured.tile_reduction_using_for",
    "Accumulates partial results in a loop, and then combines them.",
    "!target -> fill_op* split_op combining_op for_op",
    _REDUCTION_DIMS + " `tile_sizes` `=` $tile_sizes" + FUNCTIONAL,
    named_results=True,
    reduction_dims=INTEGERS,
    tile_sizes=INTEGERS,
)
step(
    "structured.fuse",
    "Tiles each target, and computes in its loops the tiles of the ops that it depends on.",
    "!target tile_sizes*:any tile_interchange*:any -> transformed loops*",
    "$target oilist(`tile_sizes` custom<DynamicIndexList>($tile_sizes, $static_tile_sizes)"
    " | `interchange` custom<DynamicIndexList>($tile_interchange, $static_tile_interchange))" + FUNCTIONAL,
    named_results=True,
    static_tile_sizes=SIZES,
    static_tile_interchange=SIZES,
    apply_cleanup=FLAG,
    use_forall=FLAG,
)
step(
    "structured.fuse_into_containing_op",
    "Computes inside an op the parts of the producers that it uses.",
    "!producer_op containing_op -> fused_op new_containing_op",
    "$producer_op `into` $containing_op" + FUNCTIONAL,
    named_results=True,
)
step("structured.generalize", "Spells out each named op as a `linalg.generic`.", _REPLACES)
step("structured.specialize", "Replaces each `linalg.generic` with the named op that it spells out.", _REPLACES)
step("structured.scalarize", "Tiles the loops of dynamic size by 1.", "!target -> result")
step(
    "structured.interchange",
    "Reorders the loops of each `linalg.generic`.",
    _REPLACES,
    "$target (`iterator_interchange` `=` $iterator_interchange^)?" + FUNCTIONAL,
    iterator_interchange=SIZES,
)
step(
    "structured.pack",
    "Computes on operands that are packed in tiles of these sizes, one for each loop.",
    "!target packed_sizes* -> packed_op",
    "$target `packed_sizes` `=` custom<DynamicIndexList>($packed_sizes, $static_packed_sizes)" + FUNCTIONAL,
    static_packed_sizes=_STORED_SIZES,
)
step(
    "structured.pack_transpose",
    "Permutes the outer and inner dimensions of a packed operand.",
    "!target_pack_or_un_pack_op !target_linalg_op -> packed_op pack_op un_pack_op",
    "$target_pack_or_un_pack_op `with_compute_op` `(` $target_linalg_op `)` (`outer_perm` `=` $outer_perm^)?"
    " (`inner_perm` `=` $inner_perm^)?" + FUNCTIONAL,
    named_results=True,
    outer_perm=SIZES,
    inner_perm=SIZES,
)
step(
    "structured.lower_pack",
    "Replaces a `linalg.pack` with padding, a reshape and a transpose.",
    "!target -> pad_op expand_shape_op transpose_op",
    named_results=True,
    lowerPadLikeWithInsertSlice=YES,
)
step(
    "structured.lower_unpack",
    "Replaces a `linalg.unpack` with a transpose, a reshape and a slice.",
    "!target -> empty_op transpose_op collapse_shape_op extract_slice_op",
    named_results=True,
    lowerUnpadLikeWithExtractSlice=YES,
)
step(
    "structured.pad",
    "Pads the operands, so that some loops have static sizes.",
    "!target pad_to_multiple_of*:any -> padded pad copy",
    "$target (`pad_to_multiple_of` custom<DynamicIndexList>($pad_to_multiple_of, $static_pad_to_multiple_of)^)?"
    " (`use_prescribed_tensor_shapes` $use_prescribed_tensor_shapes^)?" + FUNCTIONAL,
    named_results=True,
    padding_values=(tuple[ir.Attribute, ...], ()),
    padding_dimensions=INTEGERS,
    static_pad_to_multiple_of=SIZES,
    nofold_flags=INTEGERS,
    transpose_paddings=(tuple[ir.I64List, ...], ()),
    copy_back_op=(str, "bufferization.materialize_in_destination"),
    use_prescribed_tensor_shapes=FLAG,
)
step(
    "structured.promote",
    "Copies operands that are subviews into fresh buffers, and the outputs back.",
    _REPLACES,
    operands_to_promote=INTEGERS,
    use_full_tile_buffers=(tuple[ir.BoolProperty, ...], ()),
    use_full_tiles_by_default=FLAG,
    use_original_subview_size=FLAG,
    use_alloca=FLAG,
    memory_space=optional(ir.Attribute),
    mapping=MAPPING,
    alignment=optional(int),
)
step(
    "structured.convert_conv2d_to_img2col",
    "Computes a convolution as a product with a matrix of the image's patches.",
    "!target -> img2col_tensor transformed",
    named_results=True,
)
step(
    "structured.vectorize",
    "Computes each target on vectors, which are masked where they exceed its loops.",
    "!target vector_sizes*:any",
    "$target oilist(`vector_sizes` custom<ScalableIndexList>($vector_sizes, $static_vector_sizes, $scalable_sizes))"
    " attr-dict `:` type($target) (`,` type($vector_sizes)^)?",
    static_vector_sizes=SIZES,
    vectorize_nd_extract=FLAG,
    assume_dynamic_dims_match_vec_sizes=FLAG,
    create_named_contraction=FLAG,
    scalable_sizes=SCALABLE,
)
step(
    "structured.vectorize_children_and_apply_patterns",
    "Vectorizes the structured ops of static sizes in each target, and tidies the result.",
    _REPLACES,
    fold_type_extensions_into_contract=FLAG,
    vectorize_padding=FLAG,
    vectorize_nd_extract=FLAG,
    flatten_1d_depthwise_conv=FLAG,
    disable_multi_reduction_to_contract_patterns=FLAG,
    disable_transfer_permutation_map_lowering_patterns=FLAG,
)
step(
    "structured.hoist_redundant_vector_transfers",
    "Keeps in a vector what a loop reads from and writes to the same place of a buffer.",
    _REPLACES,
    verify_non_zero_trip=FLAG,
)
