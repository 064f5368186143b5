"""What the elementwise ops do to one element, in ops of arith, math and complex. Integers are signless here."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import refold.extend as ir
from refold.dialects import arith, math
from refold.dialects import complex as complex_
from refold.dialects import stablehlo as hlo
from refold.dialects.stablehlo.base import kind_of, part_type, tensor_of, width_of
from refold.dialects.stablehlo.formulas import Expandable, expand
from refold.dialects.stablehlo.ops.elementwise import Literal, Pointwise

Recipe = Callable[..., ir.ValueLike]


def signless(element: ir.Type) -> ir.Type:
    return ir.IntegerType(element.width) if isinstance(element, ir.IntegerType) else element


def number(value: float, type_: ir.Type) -> ir.Expr:
    """A constant of a signless type. An integer wraps."""
    if isinstance(type_, ir.ComplexType):
        return complex_.Constant.of(value, type_)
    is_float = isinstance(type_, ir.FloatType)
    return arith.Constant.of(value, type_) if is_float else arith.Constant(ir.IntegerAttr.wrapping(int(value), type_))


def scalar_constant(value: ir.Attribute | None) -> ir.Expr | None:
    """The one element of a splat."""
    if not isinstance(value, ir.DenseElementsAttr) or not value.is_splat:
        return None
    element, type_ = value.element(0), signless(value.type.element_type)
    if isinstance(element, ir.ArrayAttr):
        return complex_.Constant(element, type_)
    return number(element.value, type_) if isinstance(element, ir.IntegerAttr) else arith.Constant(element)


def _is(predicate: str, x: ir.ValueLike, value: float) -> ir.Expr:
    type_ = ir.as_value(x).type
    if isinstance(type_, ir.FloatType):
        return arith.CmpF(arith.CmpFPredicate[predicate], x, number(value, type_))
    return arith.CmpI(arith.CmpIPredicate[predicate], x, number(value, type_))


def _choose(condition: ir.ValueLike, value: float, otherwise: ir.ValueLike) -> ir.Expr:
    return arith.Select(condition, number(value, ir.as_value(otherwise).type), otherwise)


def _division(kind: Recipe, x: ir.Value, y: ir.Value) -> ir.Expr:
    """Never traps. The least integer over -1 wraps, as it does over 1."""
    is_zero = would_trap = _is("eq", y, 0)
    if kind in (arith.DivSI, arith.RemSI):
        would_trap = arith.OrI(is_zero, arith.AndI(_is("eq", x, 1 << width_of(x.type) - 1), _is("eq", y, -1)))
    by_zero = x if kind in (arith.RemSI, arith.RemUI) else number(-1, x.type)
    return arith.Select(is_zero, by_zero, kind(x, _choose(would_trap, 1, y)))


def _shift(kind: Recipe, x: ir.Value, amount: ir.Value) -> ir.ValueLike:
    most = width_of(x.type) - 1
    shifted = kind(x, arith.MinUI(amount, number(most, x.type)))
    return shifted if kind is arith.ShRSI else _choose(_is("ugt", amount, most), 0, shifted)


def _integer_power(is_signed: bool, x: ir.Value, y: ir.Value) -> ir.Expr:
    """The exponent's top bit either changes nothing, or makes the power 0."""
    power = math.IPowI(x, arith.AndI(y, number((1 << width_of(y.type) - 1) - 1, y.type)))
    vanishes = _is("ne", math.AbsI(x), 1) if is_signed else _is("eq", arith.AndI(x, number(1, x.type)), 0)
    return _choose(arith.AndI(_is("slt", y, 0), vanishes), 0, power)


# For each op, the recipe for each kind of element.
_RECIPES: dict[type[ir.Operation], dict[str, Recipe]] = {
    hlo.Abs: {"i": math.AbsI, "f": math.AbsF, "c": complex_.Abs},
    hlo.Add: {"b": arith.OrI, "iu": arith.AddI, "f": arith.AddF, "c": complex_.Add},
    hlo.And: {"biu": arith.AndI},
    hlo.Atan2: {"f": math.Atan2, "c": complex_.Atan2},
    hlo.Cbrt: {"f": math.Cbrt},
    hlo.Ceil: {"f": math.Ceil},
    hlo.Complex: {"f": complex_.Create},
    hlo.Cosine: {"f": math.Cos, "c": complex_.Cos},
    hlo.CountLeadingZeros: {"iu": math.CountLeadingZeros},
    hlo.Divide: {
        "i": partial(_division, arith.DivSI),
        "u": partial(_division, arith.DivUI),
        "f": arith.DivF,
        "c": complex_.Div,
    },
    hlo.Exponential: {"f": math.Exp, "c": complex_.Exp},
    hlo.ExponentialMinusOne: {"f": math.ExpM1, "c": complex_.Expm1},
    hlo.Floor: {"f": math.Floor},
    hlo.Imag: {"f": lambda x: number(0, x.type), "c": complex_.Im},
    hlo.IsFinite: {"f": math.IsFinite},
    hlo.Log: {"f": math.Log, "c": complex_.Log},
    hlo.LogPlusOne: {"f": math.Log1p, "c": complex_.Log1p},
    hlo.Maximum: {"b": arith.OrI, "i": arith.MaxSI, "u": arith.MaxUI, "f": arith.MaximumF},
    hlo.Minimum: {"b": arith.AndI, "i": arith.MinSI, "u": arith.MinUI, "f": arith.MinimumF},
    hlo.Multiply: {"b": arith.AndI, "iu": arith.MulI, "f": arith.MulF, "c": complex_.Mul},
    hlo.Negate: {"iu": lambda x: arith.SubI(number(0, x.type), x), "f": arith.NegF, "c": complex_.Neg},
    hlo.Not: {"biu": lambda x: arith.XOrI(x, number(-1, x.type))},
    hlo.Or: {"biu": arith.OrI},
    hlo.Popcnt: {"iu": math.CtPop},
    hlo.Power: {
        "i": partial(_integer_power, True),
        "u": partial(_integer_power, False),
        "f": math.PowF,
        "c": complex_.Pow,
    },
    hlo.Real: {"f": lambda x: x, "c": complex_.Re},
    hlo.Remainder: {"i": partial(_division, arith.RemSI), "u": partial(_division, arith.RemUI), "f": arith.RemF},
    hlo.RoundNearestAfz: {"f": math.Round},
    hlo.RoundNearestEven: {"f": math.RoundEven},
    hlo.Rsqrt: {"f": math.Rsqrt, "c": complex_.Rsqrt},
    hlo.Select: {"b": arith.Select},
    hlo.ShiftLeft: {"iu": partial(_shift, arith.ShLI)},
    hlo.ShiftRightArithmetic: {"iu": partial(_shift, arith.ShRSI)},
    hlo.ShiftRightLogical: {"iu": partial(_shift, arith.ShRUI)},
    hlo.Sign: {"c": complex_.Sign},
    hlo.Sine: {"f": math.Sin, "c": complex_.Sin},
    hlo.Sqrt: {"f": math.Sqrt, "c": complex_.Sqrt},
    hlo.Subtract: {"iu": arith.SubI, "f": arith.SubF, "c": complex_.Sub},
    hlo.Tan: {"f": math.Tan, "c": complex_.Tan},
    hlo.Tanh: {"f": math.Tanh, "c": complex_.Tanh},
    hlo.Xor: {"biu": arith.XOrI},
}


def recipe_for(kind: type[ir.Operation], element: ir.Type) -> Recipe:
    for kinds, recipe in _RECIPES.get(kind, {}).items():
        if kind_of(element) in kinds:
            return recipe
    raise ir.UnsupportedError(f"it has no meaning for elements of type '{element}'")


def _truncated(x: ir.ValueLike, source: ir.Type, target: ir.Type) -> ir.Expr:
    if width_of(source) < 32:  # the bounds might not fit
        return _truncated(arith.ExtF(x, ir.f32), ir.f32, target)
    is_signed = kind_of(target) == "i"
    limit = 1 << width_of(target) - is_signed
    least, cast = (-limit, arith.FPToSI) if is_signed else (0, arith.FPToUI)
    within = _choose(_is("oge", x, limit), limit - 1, _choose(_is("ole", x, least), least, cast(x, signless(target))))
    return _choose(_is("uno", x, 0), 0, within)


def converted(x: ir.ValueLike, source: ir.Type, target: ir.Type) -> ir.ValueLike:
    """What `stablehlo.convert` makes of an element."""
    old, new, type_ = kind_of(source), kind_of(target), signless(target)
    if signless(source) is type_:
        return x
    if "q" in (old, new):
        raise ir.UnsupportedError(f"it has no meaning from '{source}' to '{target}'")
    if ir.index in (source, target) and {old, new} & {"f", "c"}:
        return converted(converted(x, source, ir.i64), ir.i64, target)
    if "c" in (old, new):
        part = partial(converted, source=part_type(source), target=part_type(target))
        real = part(complex_.Re(x) if old == "c" else x)
        if new != "c":
            return real
        return complex_.Create(real, part(complex_.Im(x)) if old == "c" else number(0, part_type(target)))
    if new == "b":
        return _is("une" if old == "f" else "ne", x, 0)
    growth = width_of(target) - width_of(source)
    if old == "f" and new == "f":
        return (arith.ExtF if growth > 0 else arith.TruncF)(x if growth else arith.ExtF(x, ir.f32), target)
    if old == "f":
        return _truncated(x, source, target)
    if new == "f":
        return (arith.SIToFP if old == "i" else arith.UIToFP)(x, target)
    if ir.index in (source, target):
        return (arith.IndexCast if old == "i" else arith.IndexCastUI)(x, type_)
    return (arith.TruncI if growth < 0 else arith.ExtSI if old == "i" else arith.ExtUI)(x, type_)


def _compared(direction: str, kind: str, x: ir.Value, y: ir.Value) -> ir.Expr:
    if kind == "f":
        return arith.CmpF(arith.CmpFPredicate["une" if direction == "ne" else f"o{direction}"], x, y)
    sign = "" if direction in ("eq", "ne") else "s" if kind == "i" else "u"
    return arith.CmpI(arith.CmpIPredicate[sign + direction], x, y)


def is_pointwise(op: ir.Operation) -> bool:
    """Whether `compute` takes the op."""
    return isinstance(op, Pointwise) or (
        isinstance(op, hlo.BitcastConvert) and op.input.type.rank == op.result.type.rank
    )


def compute(op: Any, builder: ir.Builder, elements: Sequence[ir.Value]) -> ir.Value:
    """An element of the result, from one of each operand. May raise `UnsupportedError`."""
    source, target = ir.element_type(op.operand_types[0]), ir.element_type(op.type)
    if kind_of(source) == "q":
        raise ir.UnsupportedError(f"it has no meaning for elements of type '{source}'")
    if Expandable.model_of(op) is not None:
        return inline(_expansion_on_scalars(op), builder, elements)[0]
    if isinstance(op, hlo.Convert):
        return builder.value(converted(elements[0], source, target))
    if isinstance(op, hlo.BitcastConvert):
        is_same = signless(source) is signless(target)
        return elements[0] if is_same else builder.value(arith.Bitcast(elements[0], signless(target)))
    if isinstance(op, hlo.Compare):
        return builder.value(_compared(op.comparison_direction.name.lower(), kind_of(source), *elements))
    return builder.value(recipe_for(type(op), source)(*elements))


def _expansion_on_scalars(op: ir.Expr) -> ir.Region:
    def scalar(type_: ir.Type) -> ir.Type:
        return tensor_of((), ir.element_type(type_))

    builder = ir.Builder(block := ir.Block(list(map(scalar, op.operand_types))))
    stand_in = op.definition.create(list(block.arguments), [scalar(op.type)], []).set_attributes(op.all_attributes())
    builder.insert(hlo.Return(expand(stand_in, builder) or ()))
    return ir.Region(block)


def is_inlinable(region: ir.Region) -> bool:
    """Whether `inline` takes the region."""
    return all(
        (is_pointwise(op) or (isinstance(op, Literal) and isinstance(op.value, ir.DenseElementsAttr)))
        and not getattr(op.result_types[0], "shape", ())
        for op in region.ops[:-1]
    )


def inline(
    region: ir.Region,
    builder: ir.Builder,
    arguments: Sequence[ir.Value],
    captured: Callable[[ir.Value], ir.Value] = lambda value: value,
) -> list[ir.Value]:
    """Insert on scalars what a region does to tensors of rank 0. `captured` gives the element of one from outside."""
    scalars: dict[ir.Value, ir.Value] = dict(zip(region.arguments, arguments, strict=True))

    def operands_of(op: ir.Operation) -> list[ir.Value]:
        return [scalars[value] if value in scalars else captured(value) for value in op.operands]

    for op in region.ops[:-1]:
        constant = scalar_constant(op.value) if isinstance(op, Literal) else None
        scalars[op.results[0]] = compute(op, builder, operands_of(op)) if constant is None else builder.value(constant)
    return operands_of(region.entry.terminator)
