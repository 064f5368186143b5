"""What the llvm dialect's scalar ops mean. Most are never folded, so their text does not show it."""

import itertools
import math
import operator
from collections.abc import Callable

import pytest

import refold as ir
from refold.semantics.meaning import program_of

POISON, UNDEFINED = "poison", "undefined"


def meaning(op: str, operand_type: str) -> Callable[..., int | str]:
    text = f"llvm.func @f(%a: {operand_type}, %b: {operand_type}, %c: {operand_type}) {{ {op} llvm.return }}"
    program = program_of(ir.parse(text).walk()[2])

    def run(*bits: int) -> int | str:
        outcome = program.run(list(bits))
        return UNDEFINED if outcome.is_undefined else POISON if outcome.poison[0] else outcome.bits[0]

    return run


def signed(bits: int) -> int:
    return bits - 16 if bits > 7 else bits


def clamp(value: int, low: int, high: int) -> int:
    return max(low, min(value, high))


def signed_division(a: int, b: int, result: Callable[[int, int], float]) -> int | str:
    return UNDEFINED if b == 0 or (a, b) == (8, 15) else int(result(signed(a), signed(b)))


def call(name: str) -> str:
    return f"llvm.intr.{name}(%a, %b) : (i4, i4) -> i4"


BINARY: dict[str, Callable[[int, int], int | str]] = {
    "llvm.add %a, %b : i4": operator.add,
    "llvm.add %a, %b overflow<nuw> : i4": lambda a, b: a + b if a + b < 16 else POISON,
    "llvm.sub %a, %b overflow<nsw> : i4": lambda a, b: a - b if -8 <= signed(a) - signed(b) < 8 else POISON,
    "llvm.sub %a, %b overflow<nuw> : i4": lambda a, b: a - b if a >= b else POISON,
    "llvm.mul %a, %b overflow<nsw> : i4": lambda a, b: a * b if -8 <= signed(a) * signed(b) < 8 else POISON,
    "llvm.shl %a, %b overflow<nuw> : i4": lambda a, b: a << b if b < 4 and a << b < 16 else POISON,
    "llvm.lshr exact %a, %b : i4": lambda a, b: a >> b if b < 4 and a % (1 << b) == 0 else POISON,
    "llvm.ashr %a, %b : i4": lambda a, b: signed(a) >> b if b < 4 else POISON,
    "llvm.udiv exact %a, %b : i4": lambda a, b: UNDEFINED if b == 0 else POISON if a % b else a // b,
    "llvm.urem %a, %b : i4": lambda a, b: a % b if b else UNDEFINED,
    "llvm.sdiv %a, %b : i4": lambda a, b: signed_division(a, b, operator.truediv),
    "llvm.srem %a, %b : i4": lambda a, b: signed_division(a, b, math.fmod),
    "llvm.and %a, %b : i4": operator.and_,
    "llvm.xor %a, %b : i4": operator.xor,
    "llvm.or disjoint %a, %b : i4": lambda a, b: POISON if a & b else a | b,
    'llvm.icmp "sle" %a, %b : i4': lambda a, b: signed(a) <= signed(b),
    'llvm.icmp "ne" %a, %b : i4': operator.ne,
    call("smin"): lambda a, b: min(a, b, key=signed),
    call("umax"): max,
    call("uadd.sat"): lambda a, b: clamp(a + b, 0, 15),
    call("usub.sat"): lambda a, b: clamp(a - b, 0, 15),
    call("sadd.sat"): lambda a, b: clamp(signed(a) + signed(b), -8, 7),
    call("ssub.sat"): lambda a, b: clamp(signed(a) - signed(b), -8, 7),
    call("ushl.sat"): lambda a, b: clamp(a << b, 0, 15) if b < 4 else POISON,
    call("sshl.sat"): lambda a, b: clamp(signed(a) << b, -8, 7) if b < 4 else POISON,
    call("scmp"): lambda a, b: clamp(signed(a) - signed(b), -1, 1),
}


@pytest.mark.parametrize("op", BINARY)
def test_every_pair_of_four_bit_integers(op: str) -> None:
    run = meaning(op, "i4")
    for a, b in itertools.product(range(16), repeat=2):
        expected = BINARY[op](a, b)
        assert run(a, b) == (expected if isinstance(expected, str) else expected % 16), (a, b)


@pytest.mark.parametrize(
    ("op", "operands", "expected"),
    [
        ("llvm.intr.bswap(%a) : (i16) -> i16", [0x1234], 0x3412),
        ("llvm.intr.bitreverse(%a) : (i16) -> i16", [0x0003], 0xC000),
        ("llvm.intr.fshl(%a, %b, %c) : (i16, i16, i16) -> i16", [0x1234, 0x5678, 20], 0x2345),
        ("llvm.intr.fshr(%a, %b, %c) : (i16, i16, i16) -> i16", [0x1234, 0x5678, 4], 0x4567),
        ("llvm.intr.fshr(%a, %b, %c) : (i16, i16, i16) -> i16", [0x1234, 0x5678, 16], 0x5678),
        ('"llvm.intr.ctlz"(%a) <{is_zero_poison = true}> : (i16) -> i16', [0], POISON),
        ('"llvm.intr.cttz"(%a) <{is_zero_poison = false}> : (i16) -> i16', [0], 16),
        ('"llvm.intr.abs"(%a) <{is_int_min_poison = false}> : (i16) -> i16', [0xFFFE], 2),
        ("llvm.trunc %a overflow<nsw> : i16 to i8", [0x0080], POISON),
        ("llvm.zext nneg %a : i16 to i32", [0x8000], POISON),
        ("llvm.sext %a : i16 to i32", [0x8000], 0xFFFF8000),
        ("llvm.sitofp %a : i16 to f32", [0xFFFF], 0xBF800000),
    ],
)
def test_sixteen_bit_integers(op: str, operands: list[int], expected: int | str) -> None:
    assert meaning(op, "i16")(*operands) == expected


def bits(value: float) -> int:
    return ir.FloatAttr.of(value).bits


@pytest.mark.parametrize(
    ("op", "operands", "expected"),
    [
        ("llvm.frem %a, %b : f64", [-7.0, 2.0], bits(-1.0)),
        ("llvm.fsub %a, %b : f64", [1.0, 2.5], bits(-1.5)),
        ("llvm.intr.round(%a) : (f64) -> f64", [2.5], bits(3.0)),
        ("llvm.intr.rint(%a) : (f64) -> f64", [2.5], bits(2.0)),
        ("llvm.intr.fma(%a, %b, %c) : (f64, f64, f64) -> f64", [2.0, 3.0, 1.0], bits(7.0)),
        ("llvm.intr.pow(%a, %b) : (f64, f64) -> f64", [2.0, 3.0], bits(8.0)),
        ("llvm.intr.atan2(%a, %b) : (f64, f64) -> f64", [0.0, 3.0], bits(0.0)),
        ("llvm.fptoui %a : f64 to i8", [256.0], POISON),
        ("llvm.fptosi %a : f64 to i8", [-1.9], 0xFF),
    ],
)
def test_floats(op: str, operands: list[float], expected: int | str) -> None:
    assert meaning(op, "f64")(*map(bits, operands)) == expected


@pytest.mark.parametrize(
    "name",
    [
        "fabs",
        "sqrt",
        "exp",
        "exp2",
        "log",
        "log2",
        "log10",
        "sin",
        "cos",
        "tan",
        "asin",
        "acos",
        "atan",
        "sinh",
        "cosh",
        "tanh",
    ],
)
def test_functions_of_one_float(name: str) -> None:
    result = meaning(f"llvm.intr.{name}(%a) : (f64) -> f64", "f64")(bits(0.5))
    assert ir.FloatAttr(result, ir.f64).value == pytest.approx(getattr(math, name)(0.5))


@pytest.mark.parametrize("relation", ["eq", "gt", "ge", "lt", "le", "ne"])
def test_float_comparisons(relation: str) -> None:
    for kind, (a, b) in itertools.product("ou", itertools.product([1.0, 2.0, math.nan], repeat=2)):
        expected = kind == "u" if math.isnan(a + b) else getattr(operator, relation)(a, b)
        assert meaning(f'llvm.fcmp "{kind}{relation}" %a, %b : f64', "f64")(bits(a), bits(b)) == expected


@pytest.mark.parametrize(("predicate", "expected"), [("ord", [1, 0]), ("uno", [0, 1]), ("_true", [1, 1])])
def test_comparisons_that_ignore_the_order(predicate: str, expected: list[int]) -> None:
    run = meaning(f'llvm.fcmp "{predicate}" %a, %b : f64', "f64")
    assert [run(bits(1.0), bits(other)) for other in (2.0, math.nan)] == expected
