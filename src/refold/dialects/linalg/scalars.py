"""The scalar functions and conversions of which the bodies of named ops are made."""

from collections.abc import Sequence

import refold.extend as ir
from refold.dialects import arith

_MATH = "exp", "log", "ceil", "floor", "round", "sqrt", "rsqrt", "tanh", "erf", "powf"

# For each function, its op on floats, on integers, on booleans and on complex numbers.
FUNCTIONS: dict[str, tuple[str, ...]] = {
    "add": ("arith.addf", "arith.addi", "arith.ori", "complex.add"),
    "sub": ("arith.subf", "arith.subi", "", "complex.sub"),
    "mul": ("arith.mulf", "arith.muli", "arith.andi", "complex.mul"),
    "div": ("arith.divf", "arith.divsi", "", "complex.div"),
    "div_unsigned": ("", "arith.divui", "", ""),
    "max_signed": ("arith.maximumf", "arith.maxsi", "arith.maxsi", ""),
    "min_signed": ("arith.minimumf", "arith.minsi", "arith.minsi", ""),
    "max_unsigned": ("", "arith.maxui", "", ""),
    "min_unsigned": ("", "arith.minui", "", ""),
    "abs": ("math.absf", "", "", ""),
    "negf": ("arith.negf", "", "", ""),
    **{name: (f"math.{name}", "", "", "") for name in _MATH},
}


def op_name_for(function: str, type_: ir.Type) -> str:
    """The op that computes one of `FUNCTIONS` on a type; empty if there is none."""
    on_floats, on_integers, on_booleans, on_complex = FUNCTIONS[function]
    if isinstance(type_, ir.IntegerType):
        return on_booleans if type_.width == 1 else on_integers
    return on_floats if isinstance(type_, ir.FloatType) else on_complex if isinstance(type_, ir.ComplexType) else ""


def _emit(builder: ir.Builder, name: str, operands: Sequence[ir.Value], type_: ir.Type) -> ir.Value:
    """Ops go by name here, so that a dialect loads only for a body that needs it."""
    definition = ir.find_definition(name)
    assert definition is not None
    return builder.value(definition.create(operands, [type_]).results[0])


def apply(builder: ir.Builder, function: str, *arguments: ir.Value) -> ir.Value:
    """The result of a function that ops can name. Raises ValueError if it is not defined on these types."""
    type_ = arguments[-1].type
    if function == "select":
        return _emit(builder, "arith.select", arguments, type_)
    if function == "square" and isinstance(type_, ir.FloatType):
        return apply(builder, "mul", *arguments, *arguments)
    if function == "reciprocal" and isinstance(type_, ir.FloatType):
        return apply(builder, "div", builder.value(arith.Constant.of(1, type_)), *arguments)
    name = op_name_for(function, type_) if function in FUNCTIONS else ""
    if not name or arguments[0].type is not type_:
        raise ValueError(f"'{function}' is not defined on ({', '.join(str(value.type) for value in arguments)})")
    return _emit(builder, name, arguments, type_)


def conversion_name(source: ir.Type, target: ir.Type, is_unsigned: bool) -> str:
    """The op that converts between two different types that are not complex; empty if there is none."""
    sign = "ui" if is_unsigned else "si"
    match source, target:
        case ir.IndexType(), ir.IntegerType():
            return "arith.index_cast"
        case ir.FloatType(), ir.IntegerType():
            return f"arith.fpto{sign}"
        case ir.IntegerType(), ir.FloatType():
            return f"arith.{sign}tofp"
        case ir.IntegerType(width=old), ir.IntegerType(width=new) if old != new:
            return f"arith.ext{sign}" if old < new else "arith.trunci"
        case ir.FloatType(width=old), ir.FloatType(width=new) if old != new:
            return "arith.extf" if old < new else "arith.truncf"
    return ""


def convert(builder: ir.Builder, value: ir.Value, target: ir.Type, is_unsigned: bool = False) -> ir.Value:
    """The scalar `value` in the type `target`. Raises ValueError if it has no such conversion."""
    source = value.type
    if source is target:
        return value
    if isinstance(target, ir.ComplexType):
        part = target.element_type
        if isinstance(source, ir.ComplexType):
            parts = [_emit(builder, name, [value], source.element_type) for name in ("complex.re", "complex.im")]
            parts = [convert(builder, each, part) for each in parts]
        else:
            parts = [convert(builder, value, part, is_unsigned), builder.value(arith.Constant.of(0, part))]
        return _emit(builder, "complex.create", parts, target)
    if not (name := conversion_name(source, target, is_unsigned)):
        raise ValueError(f"cannot convert '{source}' to '{target}'")
    return _emit(builder, name, [value], target)
