"""Calls of functions, intrinsics and inline assembly.

LLVM declares an intrinsic, and adds the types to its name, when it reads a call of it.
"""

from collections.abc import Sequence
from enum import Enum

import refold.extend as ir
from refold.dialects import llvm
from refold.dialects.llvm.calls import WithBundles
from refold.dialects.llvm.enums import AsmDialect
from refold.ir.definitions.fields import PropertyField
from refold.targets.llvm_ir.attributes import function_attributes, parameter
from refold.targets.llvm_ir.body import Body
from refold.targets.llvm_ir.spelling import aligned, keyword, listed, named, quoted, words

INTRINSIC_PREFIX = "llvm.intr."

_RENAMED = {"vastart": "va_start", "vaend": "va_end", "vacopy": "va_copy"}
# The fields that LLVM takes as arguments, where those are not just the operands. `field:align` is an aligned pointer.
_ARGUMENTS = {
    "abs": "a is_int_min_poison",
    "ctlz cttz": "a is_zero_poison",
    "is.fpclass": "a bit",
    "expect.with.probability": "val expected prob",
    "prefetch": "addr rw hint cache",
    "ubsantrap": "failureKind",
    "memcpy memcpy.inline memmove": "dst src len is_volatile",
    "memset memset.inline": "dst val len is_volatile",
    "invariant.start": "size ptr",
    "invariant.end": "start size ptr",
    "vector.extract": "source pos",
    "vector.insert": "target source pos",
    "masked.load": "data:align mask pass_thru",
    "masked.gather": "ptrs:align mask pass_thru",
    "masked.store masked.scatter": "value ptrs:align mask",
    "matrix.column.major.load": "data stride isVolatile rows columns",
    "matrix.column.major.store": "matrix data stride isVolatile rows columns",
    "matrix.transpose": "matrix rows columns",
    "matrix.multiply": "lhs rhs lhs_rows lhs_columns rhs_columns",
    "assume": "cond",
    "experimental.constrained.fpext": "arg exception_behavior",
    "experimental.constrained.fptrunc experimental.constrained.sitofp experimental.constrained.uitofp": (
        "arg roundingmode exception_behavior"
    ),
}
_FIELDS = {name: fields.split() for names, fields in _ARGUMENTS.items() for name in names.split()}


def _argument(body: Body, op: ir.Operation, value: ir.Value, index: int, extra: str = "") -> str:
    attributes = parameter(body.types, getattr(op, "arg_attrs", None), index)
    return words(body.types(value.type), attributes, extra, body.bare(value))


def _arguments(body: Body, op: ir.Operation, values: Sequence[ir.Value]) -> list[str]:
    return [_argument(body, op, value, index) for index, value in enumerate(values)]


def _call(body: Body, op: ir.Operation, callee: str, arguments: Sequence[str], attributes: str = "") -> str:
    """All after the opcode."""
    result = op.result_types[0] if op.results else llvm.void
    scalar = result
    while isinstance(scalar, llvm.ArrayType | ir.VectorType):
        scalar = scalar.element_type
    bundles = []
    if isinstance(op, WithBundles):
        for tag, values in zip(op.op_bundle_tags or (), op.bundles, strict=True):
            bundles.append(f"{quoted(tag)}({listed(*map(body.typed, values))})")
    return words(
        keyword(getattr(op, "fastmath", None)) if isinstance(scalar, ir.FloatType) else None,
        keyword(getattr(op, "cconv", None)),
        parameter(body.types, getattr(op, "res_attrs", None), 0),
        body.types(getattr(op, "var_callee_type", None) or result),
        f"{callee}({listed(*arguments)})",
        attributes,
        f"[ {listed(*bundles)} ]" if bundles else None,
    )


def function_call(body: Body, op: llvm.Call | llvm.Invoke) -> str:
    callee = body.bare(op.operand(0)) if op.callee is None else named("@", op.callee)
    arguments = _arguments(body, op, op.call_arguments)
    if isinstance(op, llvm.Call):
        return words(keyword(op.tail_call_kind), "call", _call(body, op, callee, arguments, function_attributes(op)))
    normal, unwind = body.edges(op)
    return f"invoke {_call(body, op, callee, arguments)} to {normal} unwind {unwind}"


def named_intrinsic(body: Body, op: llvm.CallIntrinsic) -> str:
    return "call " + _call(body, op, named("@", op.intrin), _arguments(body, op, op.args))


def _field_argument(body: Body, op: ir.Operation, field: str, index: int) -> str:
    name, _, is_aligned = field.partition(":")
    declared, value = op.definition.fields_by_name[name], getattr(op, name)
    if isinstance(value, Enum):
        return f'metadata !"{"round" if name == "roundingmode" else "fpexcept"}.{value.name}"'
    if isinstance(declared, PropertyField):
        attribute = op.properties[declared.position]
        assert isinstance(attribute, ir.IntegerAttr | ir.FloatAttr)
        return body.constants.typed(body.constants.of_attribute(attribute, attribute.type), attribute.type)
    if not (values := declared.values(op)):
        return f"{body.types(op.result_types[0])} poison"
    return _argument(body, op, values[0], index, aligned(getattr(op, "alignment", None)) if is_aligned else "")


def intrinsic(body: Body, op: ir.Operation) -> str:
    name = op.name.removeprefix(INTRINSIC_PREFIX)
    if name in _FIELDS:
        arguments = [_field_argument(body, op, field, index) for index, field in enumerate(_FIELDS[name])]
    else:
        arguments = _arguments(body, op, op.operands)
    if name == "ssa.copy":  # LLVM no longer has it
        return f"select i1 true, {arguments[0]}, {arguments[0]}"
    if name == "coro.end":
        if op.has_uses():
            raise ValueError("its result is used, and LLVM's intrinsic has none")
        return f"call void @llvm.coro.end({listed(*arguments)})"
    strictness = "strictfp" * name.startswith("experimental.constrained.")
    return "call " + _call(body, op, f"@llvm.{_RENAMED.get(name, name)}", arguments, strictness)


def inline_assembly(body: Body, op: llvm.InlineAsm) -> str:
    arguments = []
    for index, value in enumerate(op.inputs):
        entries = op.operand_attrs.elements[index : index + 1] if op.operand_attrs else ()
        pointee = entries[0].get("elementtype") if entries and isinstance(entries[0], ir.DictionaryAttr) else None
        extra = f"elementtype({body.types(pointee.value)})" if isinstance(pointee, ir.TypeAttr) else ""
        arguments.append(_argument(body, op, value, index, extra))
    callee = words(
        "asm",
        "sideeffect" * op.has_side_effects,
        "alignstack" * op.is_align_stack,
        "inteldialect" * (op.asm_dialect is AsmDialect.intel),
        f"{quoted(op.asm_string)}, {quoted(op.constraints)}",
    )
    return words(keyword(op.tail_call_kind), "call", _call(body, op, callee, arguments))
