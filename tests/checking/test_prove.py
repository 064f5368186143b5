"""`refold prove` and `refold.prove`: right rules are proved, wrong ones refuted, and nothing else counts as proved."""

import itertools
import random
from pathlib import Path

import pytest
import z3
from conftest import refold_command

import refold as ir
from refold import Bits, FloatLit, Lit, Rewrite, Value, lit, rewrite
from refold.checking.prove.claims import Claim
from refold.checking.prove.proofs import judge
from refold.checking.prove.relaxations import relaxed
from refold.checking.prove.samples import edge_bits, is_same_scalar
from refold.checking.prove.smt import Encoding
from refold.dialects import arith, math
from refold.dialects.arith import FastMath, Overflow, RoundingMode
from refold.dialects.arith.expand import expand_signed_floor
from refold.dialects.arith.rules import float_casts, floats, products, selects
from refold.semantics.program import Program
from refold.semantics.terms import term_for

PLUGIN = Path(__file__).parents[1] / "plugins" / "planted_faults.py"
planted = ir.load_plugin(str(PLUGIN))
clamped = ir.load_plugin(str(PLUGIN.with_name("clamped.py")))


@pytest.mark.parametrize(
    ("rule", "type_"),
    [
        (products.divide_by_factor, ir.i64),
        (expand_signed_floor, ir.i64),
        (floats.float_times_zero, ir.f32),
        (floats.cancel_signs, ir.f32),
        (selects.select_poison, ir.i1),
    ],
)
def test_hard_rules_are_proved(rule, type_):
    assert judge(rule, [type_]).status == "proved"


@ir.rule
def divide_whatever_wraps(x: Value, y: Value) -> Rewrite:
    return rewrite(arith.DivSI(arith.MulI(x, y, Overflow.nuw), y), to=x)


@ir.rule
def round_whatever_the_mode(x: Value, wide: ir.Type, result: ir.Type) -> Rewrite:
    return rewrite(arith.TruncF(arith.SIToFP(x, wide), result), to=arith.SIToFP(x, result))


@ir.rule
def round_when_optional(x: Value, result: ir.Type, mode: RoundingMode) -> Rewrite:
    target = arith.TruncF(x, result, RoundingMode.upward)
    return rewrite(arith.TruncF(x, result, mode), to=target, when=mode in (None, RoundingMode.upward))


@ir.rule
def wrong_for_two_flags(x: Value, flags: FastMath) -> Rewrite:
    return rewrite(arith.NegF(x, fastmath=flags), to=x, when=flags == FastMath.nnan | FastMath.ninf)


@ir.rule
def divide_needlessly(x: Value, y: Value) -> Rewrite:
    return rewrite(arith.AndI(y, arith.XOrI(x, x)), to=arith.RemUI(arith.XOrI(x, x), y))


@pytest.mark.parametrize(
    ("rule", "types", "words"),
    [
        (planted.successor_is_greater, [ir.i8], "for x: i8: x=127 gives 0 before and 1 after"),
        (planted.add_float_zero, [ir.f16], "x=-0.000000e+00, c=0.000000e+00 gives 0.000000e+00 before and -0.0"),
        (planted.select_to_and, [ir.i1], "condition=0, x=poison, c=0 gives 0 before and poison after"),
        (planted.keep_no_wrap, [ir.i64], "before and poison after"),
        (planted.zero_without_nsz, [ir.f32], "0.000000e+00 after"),
        (divide_whatever_wraps, [ir.i8], "gives"),
        (divide_needlessly, [ir.i8], "y=0"),
        (round_whatever_the_mode, [ir.i32, ir.f16, ir.f32], "roundingmode=downward"),
        (round_when_optional, [ir.f16, ir.f32], "mode=None"),
        (wrong_for_two_flags, [ir.f16], "flags=nnan|ninf"),
    ],
)
def test_wrong_rules_are_refuted_with_values(rule, types, words):
    verdict = judge(rule, types)
    assert verdict.status == "refuted"
    assert words in verdict.detail


@ir.rule
def sine_is_odd(x: Value) -> Rewrite:
    return rewrite(math.Sin(arith.NegF(x)), to=arith.NegF(math.Sin(x)))


@ir.rule
def allow_anything(x: Value, y: Value) -> Rewrite:
    return rewrite(arith.AddF(x, y), to=arith.AddF(x, y, fastmath=FastMath.reassoc))


@ir.rule
def float_identity(x: Value, c: FloatLit) -> Rewrite:
    return rewrite(arith.DivF(x, c), to=x, when=c.eq(1))


@ir.rule
def never(x: Value, c: Lit) -> Rewrite:
    return rewrite(arith.AddI(x, c), to=lit(0), when=False)


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        (float_casts.skip_contracted_rounding, "too many combinations of flags"),
        (allow_anything, "it adds flags"),
        (sine_is_odd, "a function that z3 lacks"),
        (never, "it applies to none of"),
        (planted.drop_store, "imperative"),
    ],
)
def test_what_has_no_formula_is_neither_proved_nor_refuted(rule, words):
    verdict = judge(rule, [ir.i8, ir.f16, ir.f32])
    assert verdict.status == "not expressible"
    assert words in verdict.detail


def test_too_little_effort_is_a_time_out():
    assert judge(float_identity, [ir.f16], effort=0.001).status == "timed out"
    assert judge(float_identity, [ir.f16]).status == "proved"


def test_prove_raises_at_the_rule():
    ir.prove(planted.double_to_sum, planted.sum_to_shift, types=[ir.i8, ir.i64])
    with pytest.raises(
        ir.DiagnosticError, match=r"planted_faults\.py:\d+:1: error: rule keep_no_wrap is wrong for x: i8"
    ):
        ir.prove(planted.double_to_sum, planted.keep_no_wrap, types=[ir.i8])
    with pytest.raises(ir.DiagnosticError, match=r"rule never is not proved \(not expressible\)"):
        ir.prove(never)


def test_the_patterns_of_a_conversion_are_proved():
    types = [clamped.UInt(width) for width in (1, 8, 64)]
    ir.prove(clamped.right, types=types)
    with pytest.raises(ir.DiagnosticError, match=r"rule sub is wrong for clamped.sub with .*exact=False: lhs=\d"):
        ir.prove(clamped.wrong, types=types)


def test_the_command_reports_each_rule_and_fails_on_a_refutation():
    names = "keep_no_wrap", "sum_to_shift", "overflowing_average"
    status, out, _ = refold_command("prove", f"--load-plugin={PLUGIN}", "--type=i8", *names)
    assert status == 1
    assert [line.split(": ")[1] for line in out.splitlines()[:3]] == ["refuted", "proved", "refuted"]
    assert out.endswith("3 rules: 1 proved, 2 refuted, 0 timed out, 0 not expressible\n")
    status, _, errors = refold_command("prove", f"--load-plugin={PLUGIN}", "missing")
    assert (status, errors) == (1, "refold: error: there is no declarative rule 'missing'\n")


INTEGER_TERMS = [
    *(getattr(Bits, name) for name in ("udiv", "urem", "sdiv", "srem", "ashr", "ceil_sdiv", "floor_sdiv", "power")),
    lambda x, y: x * y * x - y,
    lambda x, y: (x - y + x).sext(5) - (y - x).zext(5),
    lambda x, y: (x * y).sext(8) * (x ^ y).zext(8),
    lambda x, y: (x * y).sdiv(y) + x.trailing_zeros(),
    lambda x, y: (x.zext(6) * y.zext(6) - x.zext(6)).trunc(4).udiv(y.zext(4)),
]
FLOAT_TERMS = [
    *(lambda x, y, name=name: x.apply(name, y) for name in ("mul", "div", "sub", "copysign", "minimum", "maxnum")),
    lambda x, y: abs(-x * y) + y,
]


def inputs_of(type_):
    return [term_for(type_, "input", detail=number) for number in range(2)]


@pytest.mark.parametrize(
    ("type_", "make"), [*((ir.i8, make) for make in INTEGER_TERMS), *((ir.f16, make) for make in FLOAT_TERMS)]
)
def test_formulas_agree_with_evaluation(type_, make):
    term = make(*inputs_of(type_))
    encoding, program = Encoding(Claim([term], [term], 1)), Program([term])
    formula = encoding.encode([term])[0].bits
    for bits in itertools.product(edge_bits(type_, random.Random(1)), repeat=2):
        pairs = [(encoding.inputs[number].bits, z3.BitVecVal(bits[number], type_.width)) for number in range(2)]
        solved = z3.simplify(z3.substitute(formula, *pairs)).as_long()
        assert is_same_scalar(term.scalar_type, solved, program.run(list(bits)).bits[0]), bits


@pytest.mark.parametrize("make", INTEGER_TERMS)
def test_a_relaxed_formula_keeps_every_solution(make):
    x, y = inputs_of(ir.IntegerType(3))
    term = make(x, y)
    encoding, program = Encoding(Claim([term], [term], 1)), Program([term])
    formula = encoding.encode([term])[0].bits
    for a, b in random.Random(2).sample(list(itertools.product(range(8), repeat=2)), 12):
        unknown, other, value = encoding.inputs[0].bits, encoding.inputs[1].bits, program.run([a, b]).bits[0]
        holds = z3.And(unknown == a, other == b, formula == value, unknown * other == a * b % 8)
        assert z3.Solver().check(relaxed(holds)) == z3.sat, (a, b)
