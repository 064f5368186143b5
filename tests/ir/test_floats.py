"""Float formats, their text and their arithmetic, against exact fractions, numpy and mlir-opt."""

import math
import operator
import random
import re
import shutil
import subprocess
from fractions import Fraction

import numpy as np
import pytest

from refold.ir.builtin import floats
from refold.ir.builtin.floats import F32, F64, FORMATS, from_host, round_exact, to_host
from refold.semantics import ieee, transcendental
from refold.text.formats.float_literals import float_text, parse_float

MLIR_OPT = shutil.which("mlir-opt-22") or shutil.which("/usr/lib/llvm-22/bin/mlir-opt")
needs_mlir_opt = pytest.mark.skipif(MLIR_OPT is None, reason="mlir-opt 22 is not installed")

F16, F80, F128 = FORMATS["f16"], FORMATS["f80"], FORMATS["f128"]
MODES = [floats.NEAREST_EVEN, floats.DOWNWARD, floats.UPWARD, floats.TOWARD_ZERO, floats.NEAREST_AWAY]
NUMPY_TYPES = {F16: (np.float16, np.uint16), F32: (np.float32, np.uint32), F64: (np.float64, np.uint64)}
ARITHMETIC = {ieee.add: operator.add, ieee.sub: operator.sub, ieee.mul: operator.mul, ieee.div: operator.truediv}


def over_formats(formats):
    return pytest.mark.parametrize("format", list(formats), ids=lambda format: format.name)


def edges(format):
    magnitudes = {0, 1, format.leading_bit, format.one(), format.largest(), format.inf(), format.magnitude_mask}
    magnitudes |= {from_host(format, 0.5), from_host(format, 2.5), format.leading_bit - 1}
    return sorted(magnitudes | {bits | format.sign_bit for bits in magnitudes})


def samples(format, count, seed=0):
    """Half arbitrary patterns, half short decimals of everyday size."""
    rng = random.Random(seed)
    patterns = [format.canonical(rng.getrandbits(format.width)) for _ in range(count // 2)]
    for _ in range(count // 2):
        literal = f"{rng.randrange(10 ** rng.randint(1, 10))}.0e{rng.randint(-12, 3)}"
        patterns.append(parse_float(format, literal, format.has_sign and rng.random() < 0.5))
    return patterns


def pairs(format, count):
    corners = [(lhs, rhs) for lhs in edges(format) for rhs in edges(format)]
    return corners + list(zip(samples(format, count, 1), samples(format, count, 2), strict=True))


def exact(format, bits):
    negative, significand, exponent = format.decode(bits)
    return (-1 if negative else 1) * significand * Fraction(2) ** exponent


def to_numpy(format, patterns):
    real, integer = NUMPY_TYPES[format]
    return np.array(patterns, integer).view(real)


def assert_same_as_numpy(format, actual, expected):
    """Compare bit for bit, except that hardware picks its own NaNs."""
    patterns = expected.view(NUMPY_TYPES[format][1]).tolist()
    assert [None if format.is_nan(b) else b for b in actual] == [None if format.is_nan(b) else b for b in patterns]


def mlir_opt(text, *flags):
    return subprocess.run([MLIR_OPT, *flags], input=text, capture_output=True, text=True, check=True, timeout=60).stdout


def reprinted(format, literals):
    text = "".join(f'"test.op"() {{v = {literal} : {format.name}}} : () -> ()\n' for literal in literals)
    return re.findall(r"v = (\S+) :", mlir_opt(text, "--allow-unregistered-dialect"))


def folded(op, format, cases, cast_to=None):
    """The text of the constant that mlir-opt folds each case to, or None."""
    result = (cast_to or format).name
    lines = []
    for index, operands in enumerate(cases):
        lines.append(f"func.func @f{index}() -> {result} {{")
        lines += [f"%{n} = arith.constant 0x{bits:X} : {format.name}" for n, bits in enumerate(operands)]
        names = ", ".join(f"%{n}" for n in range(len(operands)))
        lines.append(f"%r = {op} {names} : {format.name}" + (f" to {result}" if cast_to else ""))
        lines.append(f"return %r : {result} }}")
    functions = mlir_opt("\n".join(lines), "--canonicalize").split("func.func")[1:]
    return [None if op in function else re.search(r"constant (\S+)", function)[1] for function in functions]


@pytest.mark.parametrize("mode", MODES)
@over_formats(format for format in FORMATS.values() if format.width <= 8 and format.has_sign)
def test_rounding_between_every_two_neighbours(format, mode):
    for below in range(format.largest_bits):
        _, significand, exponent = format.decode(below)
        assert round_exact(format, False, significand, exponent, mode) == (below, floats.EXACT)
        for negative in (False, True):
            for quarters in (1, 2, 3):
                grows = {
                    floats.NEAREST_EVEN: quarters + below % 2 > 2,
                    floats.NEAREST_AWAY: quarters >= 2,
                    floats.UPWARD: not negative,
                    floats.DOWNWARD: negative,
                    floats.TOWARD_ZERO: False,
                }[mode]
                expected = ieee.neg(format, below + grows) if negative else below + grows
                actual = round_exact(format, negative, 4 * significand + quarters, exponent - 2, mode)
                assert actual == (expected, floats.INEXACT)


@over_formats(FORMATS.values())
def test_overflow_and_underflow_follow_the_mode(format):
    overflow = floats.OVERFLOW | floats.INEXACT
    assert round_exact(format, False, 1, 10**9) == (format.inf(), overflow)
    assert round_exact(format, False, 1, 10**9, floats.DOWNWARD) == (format.largest(), overflow)
    assert round_exact(format, False, 1, -(10**12)) == (0, floats.INEXACT)
    assert round_exact(format, False, 1, -(10**12), floats.UPWARD) == (int(format.has_zero), floats.INEXACT)


@over_formats(NUMPY_TYPES)
def test_arithmetic_matches_numpy(format):
    cases = pairs(format, 2000)
    lhs, rhs = (to_numpy(format, column) for column in zip(*cases, strict=True))
    with np.errstate(all="ignore"):
        for ours, theirs in {**ARITHMETIC, ieee.rem: np.fmod, ieee.copysign: np.copysign}.items():
            assert_same_as_numpy(format, [ours(format, a, b) for a, b in cases], theirs(lhs, rhs))
        for ours, theirs in {ieee.sqrt: np.sqrt, ieee.neg: np.negative, ieee.abs: np.abs}.items():
            assert_same_as_numpy(format, [ours(format, a) for a, _ in cases], theirs(lhs))
        for mode, theirs in zip(MODES, [np.rint, np.floor, np.ceil, np.trunc], strict=False):
            assert_same_as_numpy(format, [ieee.round_to_integral(format, a, mode) for a, _ in cases], theirs(lhs))
        for target, (real, _) in NUMPY_TYPES.items():
            assert_same_as_numpy(target, [ieee.convert(format, target, a)[0] for a, _ in cases], lhs.astype(real))
            assert_same_as_numpy(target, [from_host(target, to_host(format, a)) for a, _ in cases], lhs.astype(real))
        order = np.select([lhs < rhs, lhs == rhs, lhs > rhs], [ieee.LESS, ieee.EQUAL, ieee.GREATER], ieee.UNORDERED)
    assert [ieee.compare(format, a, b) for a, b in cases] == order.tolist()


@over_formats([F16, F32, F64, F80, F128])
def test_directed_rounding_brackets_the_exact_result(format):
    operations = {**ARITHMETIC, ieee.fma: lambda a, b, c: a * b + c}
    for case in zip(*(samples(format, 100, seed) for seed in range(3)), strict=True):
        if not all(format.is_finite(bits) and not format.is_zero(bits) for bits in case):
            continue
        for ours, theirs in operations.items():
            operands = case if ours is ieee.fma else case[:2]
            low, high = (ours(format, *operands, mode) for mode in (floats.DOWNWARD, floats.UPWARD))
            if format.is_finite(low) and format.is_finite(high):
                value = theirs(*(exact(format, bits) for bits in operands))
                below, above = value - exact(format, low), exact(format, high) - value
                step = Fraction(2) ** min(format.decode(low)[2], format.decode(high)[2])
                assert below == above == 0 or (below > 0 and above > 0 and below + above == step)
                assert abs(exact(format, ours(format, *operands)) - value) == min(below, above)


def test_fma_special_cases():
    one, largest = F32.one(), F32.largest()
    assert ieee.fma(F32, largest, largest, F32.inf(True)) == F32.inf(True)
    assert ieee.fma(F32, F32.inf(), 0, one) == F32.nan()
    assert ieee.fma(F32, F32.zero(True), one, F32.zero(True)) == F32.zero(True)
    assert ieee.fma(F32, one, one, F32.one(True)) == F32.zero()
    assert ieee.fma(F32, one, one, F32.one(True), floats.DOWNWARD) == F32.zero(True)


@pytest.mark.parametrize(
    ("value", "signed", "expected"),
    [
        (127.9, True, 127),
        (128.0, True, None),
        (-128.9, True, -128),
        (-129.0, True, None),
        (255.5, False, 255),
        (256.0, False, None),
        (-0.9, False, 0),
        (-1.0, False, None),
        (math.nan, True, None),
        (math.inf, False, None),
    ],
)
def test_to_integer_at_the_ends_of_a_byte(value, signed, expected):
    assert ieee.to_integer(F32, from_host(F32, value), 8, signed) == expected


def test_from_integer_rounds_once():
    just_past_a_tie = 2**60 + 2**36 + 1
    assert exact(F32, ieee.from_integer(F32, -just_past_a_tie)) == -(2**60 + 2**37)


def test_formats_without_special_values_still_give_results():
    finite, unsigned = FORMATS["f4E2M1FN"], FORMATS["f8E8M0FNU"]
    assert ieee.div(finite, finite.one(), 0) == finite.largest()
    assert ieee.div(finite, 0, 0) == finite.zero()
    assert ieee.convert(F32, finite, F32.nan()) == (finite.zero(), False)
    assert ieee.convert(F32, unsigned, F32.one(True)) == (unsigned.nan(), False)
    with pytest.raises(ValueError, match="no negative values"):
        parse_float(unsigned, "2.0", True)


@over_formats(FORMATS.values())
def test_text_reads_back(format):
    for bits in edges(format) + samples(format, 300):
        text = float_text(format, bits)
        back = int(text, 16) if text.startswith("0x") else parse_float(format, text.lstrip("-"), text[0] == "-")
        assert back == format.canonical(bits), text


@over_formats([F80, F128])
def test_wide_literals_are_rounded_once(format):
    assert float_text(format, parse_float(format, "2.5e+400", False)) == "2.500000e+400"
    assert parse_float(format, "0.1", False) == ieee.div(format, format.one(), ieee.from_integer(format, 10))
    tie = f"{2**format.precision + 1}." + "0" * 20000
    assert exact(format, parse_float(format, tie, False)) == 2**format.precision
    assert exact(format, parse_float(format, tie + "1", False)) == 2**format.precision + 2


@over_formats([F32, F128])
def test_absurd_exponents(format):
    assert parse_float(format, "1.0e" + "9" * 10000, True) == format.inf(True)
    assert parse_float(format, "1.0e-" + "9" * 10000, True) == format.zero(True)
    assert parse_float(format, "0.0e999999999", False) == format.zero()
    assert parse_float(format, "0." + "0" * 9999 + "1e10000", False) == format.one()


@pytest.mark.parametrize("name", sorted(transcendental.FUNCTIONS.keys() - {"erf", "erfc"}))
@over_formats([F16, F32])
def test_libm_functions_are_close_to_numpy(format, name):
    numpy_name = "power" if name == "pow" else re.sub("^a", "arc", name)
    reference = (lambda x: 1 / np.sqrt(x)) if name == "rsqrt" else getattr(np, numpy_name)
    cases = pairs(format, 100) if name in ("pow", "atan2") else [(a,) for a in edges(format) + samples(format, 100)]
    real = NUMPY_TYPES[format][0]
    actual = to_numpy(format, [transcendental.apply(name, format, *case) for case in cases])
    with np.errstate(all="ignore"):
        expected = reference(*np.array([[to_host(format, bits) for bits in case] for case in cases]).T).astype(real)
        limits = np.finfo(real)
        np.testing.assert_allclose(actual, expected, rtol=3 * limits.eps, atol=limits.smallest_subnormal)


@needs_mlir_opt
@over_formats(FORMATS.values())
def test_printing_matches_mlir_opt(format):
    patterns = range(1 << format.width) if format.width <= 8 else edges(format) + samples(format, 600)
    assert [float_text(format, bits) for bits in patterns] == reprinted(format, [f"0x{bits:X}" for bits in patterns])


@needs_mlir_opt
@over_formats(format for format in FORMATS.values() if format.width <= 64)
def test_parsing_matches_mlir_opt(format):
    rng = random.Random(0)
    literals = [f"{rng.randrange(100)}.{rng.randrange(10**9)}e{rng.randint(-48, 40)}" for _ in range(300)]
    literals += ["0.", "1.0e300", "1.0e-400", "16777217.0000000000001"]
    assert [float_text(format, parse_float(format, text, False)) for text in literals] == reprinted(format, literals)


@needs_mlir_opt
@pytest.mark.parametrize("name", ["add", "sub", "mul", "div", "rem", "minimum", "maximum", "minnum", "maxnum"])
@over_formats([FORMATS["f8E4M3FNUZ"], F32])
def test_arithmetic_matches_mlir_opt(format, name):
    # Folds such as x * 1 come first there, and leave a signaling NaN as it is.
    cases = [case for case in pairs(format, 60) if not any(map(format.is_signaling, case))]
    actual = [float_text(format, getattr(ieee, name)(format, *case)) for case in cases]
    assert actual == folded(f"arith.{name}f", format, cases)


@needs_mlir_opt
@pytest.mark.parametrize("name", ["f8E4M3FN", "f8E4M3FNUZ", "bf16", "f64", "f80"])
def test_exact_conversions_are_those_that_mlir_opt_folds(name):
    for source, target in [(F32, FORMATS[name]), (FORMATS[name], F32)]:
        patterns = edges(source) + samples(source, 60)
        results = [ieee.convert(source, target, bits) for bits in patterns]
        actual = [float_text(target, bits) if is_exact else None for bits, is_exact in results]
        op = "arith.extf" if target.width > source.width else "arith.truncf"
        assert actual == folded(op, source, [(bits,) for bits in patterns], target)


@needs_mlir_opt
@pytest.mark.parametrize("name", ["tanh", "expm1", "erf", "erfc", "acosh"])
@over_formats([F32, F64])
def test_libm_functions_match_mlir_opt(format, name):
    cases = [(from_host(format, step / 16),) for step in range(-40, 40)]
    actual = [float_text(format, transcendental.apply(name, format, *case)) for case in cases]
    assert actual == folded(f"math.{name}", format, cases)
