"""The ops that find, join, split, check and show what handles and parameters stand for."""

import refold.extend as ir
from refold.dialects.transform.declaration import (
    FLAG,
    FUNCTIONAL,
    IN_PLACE,
    POSITIVE,
    YES,
    choice,
    optional,
    step,
)

MatchedInterface = choice("MatchedInterface", "LinalgOp TilingInterface LoopLikeInterface")
Comparison = choice("Comparison", "eq ne lt le gt ge")

step(
    "structured.match",
    "The ops in `target`, itself included, that meet all conditions. Inner ones come first.",
    "target -> matched",
    "(`ops` `{` $ops^ `}`)? (`interface` `{` $interface^ `}`)? (`attributes` $op_attrs^)?"
    " (`filter_result_type` `=` $filter_result_type^)? (`filter_operand_types` `=` $filter_operand_types^)?"
    " `in` $target" + FUNCTIONAL,
    ops=optional(tuple[str, ...]),
    interface=optional(MatchedInterface),
    op_attrs=optional(ir.DictionaryAttr),
    filter_result_type=optional(ir.Type),
    filter_operand_types=optional(tuple[ir.Type, ...]),
)
step("select", "The targets of one name.", "target -> result", "$op_name `in` $target" + FUNCTIONAL, op_name=(str,))
step("cast", "The same ops.", "input -> output", "$input attr-dict `:` type($input) `to` type($output)")
step(
    "get_parent_op",
    "For each target, the nearest op around it that meets the conditions.",
    "target -> parent",
    isolated_from_above=FLAG,
    allow_empty_results=FLAG,
    op_name=optional(str),
    deduplicate=FLAG,
    nth_parent=(POSITIVE, 1),
)
step("get_defining_op", "The op of each result.", "target:value -> result")
step(
    "get_consumers_of_result",
    "The users of a result.",
    "target -> consumers",
    "$target `[` $result_number `]`" + FUNCTIONAL,
    result_number=(int,),
)
step(
    "get_producer_of_operand",
    "The op that defines an operand of each target.",
    "target -> producer",
    "$target `[` $operand_number `]`" + FUNCTIONAL,
    operand_number=(int,),
)
for _noun in "operand", "result":
    step(
        f"get_{_noun}",
        f"Some {_noun}s of each target. Negative positions count from the end.",
        "target -> result:value",
        "$target `[` custom<Positions>($raw_position_list, $is_inverted, $is_all) `]`" + FUNCTIONAL,
        raw_position_list=(tuple[int, ...],),
        is_inverted=FLAG,
        is_all=FLAG,
    )
step(
    "get_type",
    "The type of each value, or of its elements.",
    "value:value -> type_param:param",
    "(`elemental` $elemental^)? $value" + FUNCTIONAL,
    elemental=FLAG,
)
step(
    "merge_handles",
    "The items of all handles.",
    "handles*:any -> result:any",
    "(`deduplicate` $deduplicate^)? $handles attr-dict `:` type($result)",
    traits=[ir.SameType],
    deduplicate=FLAG,
)
step(
    "split_handle",
    "A handle for each item.",
    "handle:any -> parts*:any",
    "$handle" + FUNCTIONAL,
    pass_through_empty_handle=YES,
    fail_on_payload_too_small=YES,
    overflow_result=optional(int),
)
step(
    "replicate",
    "Each handle's items, repeated once for each op of `pattern`.",
    "pattern handles*:any -> replicated*:any",
    "`num` `(` $pattern `)` $handles attr-dict `:` type($pattern) `,` type($handles)",
    traits=[ir.TypeFrom("replicated", "handles", list)],
)
step("num_associations", "The number of items.", "handle:any -> num:param", "$handle" + FUNCTIONAL)
step("param.constant", "One attribute.", "-> param:param", "$value attr-dict `->` type($param)", value=(ir.Attribute,))
step(
    "match.operation_empty",
    "Fails unless the handle has no ops.",
    "operand_handle",
    "$operand_handle attr-dict `:` type($operand_handle)",
)
step(
    "match.operation_name",
    "Fails unless the op has one of these names.",
    "operand_handle",
    "$operand_handle $op_names attr-dict `:` type($operand_handle)",
    op_names=(tuple[str, ...],),
)
step(
    "match.param.cmpi",
    "Fails unless each integer compares so with its reference.",
    "param:param reference:param",
    "$predicate $param `,` $reference attr-dict `:` type($param)",
    traits=[ir.TypesMatch("param", "reference")],
    predicate=(Comparison,),
)
step(
    "annotate",
    "Gives each target an attribute.",
    "target param?:param",
    "$target $name attr-dict (`=` $param^)? `:` type($target) (`,` type($param)^)?",
    name=(str,),
)
step("verify", "Checks that the targets are valid.", "target", IN_PLACE)
step(
    "print",
    "Writes the targets, or the whole payload, to standard output.",
    "target?",
    "$target attr-dict (`:` type($target)^)?",
    name=optional(str),
    assume_verified=FLAG,
    use_local_scope=FLAG,
    skip_regions=FLAG,
)
step(
    "debug.emit_remark_at",
    "Emits a remark at each op or value.",
    "at:any",
    "$at `,` $message attr-dict `:` type($at)",
    message=(str,),
)
step(
    "debug.emit_param_as_remark",
    "Emits a remark with the parameter's attributes.",
    "param:param anchor?",
    "$param (`,` $message^)? (`at` $anchor^)? attr-dict `:` type($param) (`,` type($anchor)^)?",
    message=optional(str),
)
