"""The complex dialect against NumPy, in the interpreter, after each lowering, and as machine code."""

import numpy as np
import pytest

import refold

FUNCTIONS = {
    **{name: getattr(np, name) for name in ["abs", "angle", "conj", "cos", "exp", "log", "sin", "sqrt", "tan", "tanh"]},
    "neg": np.negative,
    "expm1": lambda z: 2 * np.exp(z / 2) * np.sinh(z / 2),
    "log1p": lambda z: np.where(abs(z) < 1e-2, 2 * np.arctanh(z / (2 + z)), np.log(1 + z)),
    "rsqrt": lambda z: 1 / np.sqrt(z),
    "sign": lambda z: z / abs(z),
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "div": np.divide,
    "pow": np.power,
    "atan2": lambda y, x: -1j * np.log((x + 1j * y) / np.sqrt(x * x + y * y)),
}
BINARY = ["add", "sub", "mul", "div", "pow", "atan2"]


def mapped(name, part):
    """A function that applies the op to each pair of elements."""
    number = f"complex<{part}>"
    result = part if name in ("abs", "angle") else number
    return f"""func.func @{name}_(%a: tensor<?x{number}>, %b: tensor<?x{number}>, %o: tensor<?x{result}>)
        -> tensor<?x{result}> {{
      %r = linalg.map ins(%a, %b : tensor<?x{number}>, tensor<?x{number}>) outs(%o : tensor<?x{result}>)
        (%x: {number}, %y: {number}, %old: {result}) {{
          %z = complex.{name} %x{", %y" * (name in BINARY)} : {number}
          linalg.yield %z : {result}
        }}
      return %r : tensor<?x{result}> }}"""


def apply(name, *numbers, part="f32"):
    arrays = [np.array([number], "c8" if part == "f32" else "c16") for number in (*numbers, *numbers)[:2]]
    start = arrays[0].real if name in ("abs", "angle") else arrays[0]
    return refold.interpret(mapped(name, part), f"{name}_", *arrays, start)[0][0]


@pytest.mark.parametrize(("part", "dtype", "tolerance"), [("f32", "c8", 2e-5), ("f64", "c16", 1e-12)])
def test_functions_agree_with_numpy(part, dtype, tolerance):
    chance = np.random.default_rng(1)
    a, b = ((chance.normal(size=(60, 2)) @ [1, 1j] * 10 ** chance.uniform(-5, 0.7, 60)).astype(dtype) for _ in "ab")
    text = "\n".join(mapped(name, part) for name in FUNCTIONS)
    module, lowered, compiled = refold.parse(text), refold.parse(text), refold.jit(text, opt_level=0)
    refold.Pipeline("convert-complex-to-standard").run(lowered)
    assert {op.name for op in lowered.walk() if "complex" in op.name} == {"complex.create", "complex.re", "complex.im"}
    for name, function in FUNCTIONS.items():
        want = function(*[each.astype("c16") for each in (a, b)][: 1 + (name in BINARY)])
        arguments = a, b, a.real if name in ("abs", "angle") else a
        [got] = refold.interpret(module, f"{name}_", *arguments)
        np.testing.assert_allclose(got, want, tolerance, tolerance * (name == "atan2"), err_msg=name)
        np.testing.assert_array_equal(refold.interpret(lowered, f"{name}_", *arguments)[0], got, name)
        np.testing.assert_array_equal(compiled[f"{name}_"](*arguments), got, name)


@pytest.mark.parametrize(
    ("name", "operands", "want"),
    [
        ("abs", [3e30 + 4e30j], 5e30),
        ("abs", [complex(np.nan, np.inf)], np.inf),
        ("div", [1e30 + 1e30j, 2e30 + 2e30j], 0.5),
        ("div", [1 + 1j, complex(np.inf, np.inf)], 0),
        ("sqrt", [complex(-4, -0.0)], -2j),
        ("sqrt", [3e38 + 3e38j], np.sqrt(3e38 + 3e38j)),
        ("sqrt", [0j], 0),
        ("log", [3e38 + 3e38j], np.log(3e38 + 3e38j)),
        ("exp", [89 + 0.8j], np.exp(89 + 0.8j)),
        ("tanh", [100 + 1j], 1),
        ("pow", [0j, 0j], 1),
        ("pow", [0j, 2 + 0j], 0),
        ("sign", [0j], 0),
    ],
)
def test_at_the_ends_of_the_range(name, operands, want):
    np.testing.assert_allclose(apply(name, *operands), want, 1e-6)


def test_bitcasts_and_integer_powers():
    text = """func.func @main(%z: complex<f32>, %n: i32) -> (i64, complex<f32>, complex<f32>, i1) {
      %bits = complex.bitcast %z : complex<f32> to i64
      %back = complex.bitcast %bits : i64 to complex<f32>
      %power = complex.powi %z, %n : complex<f32>, i32
      %differs = complex.neq %z, %back : complex<f32>
      return %bits, %back, %power, %differs : i64, complex<f32>, complex<f32>, i1 }"""
    for bits, back, power, differs in refold.interpret(text, "main", 1 + 2j, -2), refold.jit(text).main(1 + 2j, -2):
        assert (bits, back, differs) == (np.array(1 + 2j, "c8").view("i8"), 1 + 2j, False)
        assert power == pytest.approx((1 + 2j) ** -2)
