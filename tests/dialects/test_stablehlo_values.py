"""Seeded ops of stablehlo and chlo give what NumPy and plain Python give, interpreted and compiled."""

import itertools
import math

import numpy as np
import pytest

import refold
from refold.ir.builtin.arrays import from_numpy

seeds = pytest.mark.parametrize("seed", range(3))
SUM = """({^bb0(%a: tensor<i64>, %b: tensor<i64>):
  %sum = stablehlo.add %a, %b : tensor<i64>
  stablehlo.return %sum : tensor<i64>})"""


def type_of(array, dynamic=False):
    type_ = from_numpy(array).type
    return str(type_.replace(shape=(refold.DYNAMIC,) * type_.rank) if dynamic else type_)


def array(numbers):
    return f"array<i64: {', '.join(map(str, numbers))}>"


def module(name, arguments, results, properties="", regions="", dynamic=False):
    inputs, outputs = ([type_of(each, dynamic) for each in group] for group in (arguments, results))
    names, returned = [f"%x{n}" for n in range(len(inputs))], ", ".join(f"%r{n}" for n in range(len(outputs)))
    parameters = ", ".join(map(": ".join, zip(names, inputs, strict=True)))
    return f"""func.func @main({parameters}) -> ({", ".join(outputs)}) {{
      {returned} = "{name}"({", ".join(names)}) <{{{properties}}}> {regions}
        : ({", ".join(inputs)}) -> ({", ".join(outputs)})
      return {returned} : {", ".join(outputs)}
    }}"""


def check(name, arguments, expected, properties="", regions="", dynamic=False, rtol=0.0, atol=0.0):
    expected = expected if isinstance(expected, list) else [expected]
    text = module(name if "." in name else f"stablehlo.{name}", arguments, expected, properties, regions, dynamic)
    compiled = refold.jit(text, opt_level=0).main(*arguments)
    for results in refold.interpret(text, "main", *arguments), compiled if len(expected) > 1 else [compiled]:
        for result, wanted in zip(results, expected, strict=True):
            if rtol or atol:
                np.testing.assert_allclose(result, wanted, rtol, atol)
            else:
                np.testing.assert_array_equal(result, wanted, strict=True)


def truncated_quotient(x, y):
    return abs(x) // abs(y) * (1 if (x < 0) == (y < 0) else -1)


INTEGER_FUNCTIONS = {
    "divide": lambda x, y: truncated_quotient(x, y) if y else -1,
    "remainder": lambda x, y: x - y * truncated_quotient(x, y) if y else x,
    "shift_left": lambda x, y: x << y % 256,
    "shift_right_arithmetic": lambda x, y: (x + 128) % 256 - 128 >> y % 256,
    "power": lambda x, y: x ** abs(y) if y >= 0 or abs(x) == 1 else 0,
    "chlo.mulhi": lambda x, y: x * y >> 8,
}


@pytest.mark.parametrize("dtype", ["int8", "uint8"])
@pytest.mark.parametrize("name", INTEGER_FUNCTIONS)
def test_integers_at_their_edges(name, dtype):
    x, y = np.array(np.meshgrid(*[[0, 1, -1, 2, -3, 7, 8, 127, -128]] * 2)).reshape(2, -1).astype(dtype)
    expected = [INTEGER_FUNCTIONS[name](*pair) % 256 for pair in zip(x.tolist(), y.tolist(), strict=True)]
    check(name, [x, y], np.array(expected).astype(dtype))


def test_conversion_saturates():
    x = np.array([np.nan, -np.inf, -128.9, -1.5, 127.9, 128, np.inf], "float16")
    check("convert", [x], np.array([0, -128, -128, -1, 127, 127, 127], "int8"))


def test_bitcast_regroups_from_the_low_end():
    narrow = np.arange(8, dtype="uint8").reshape(2, 4)
    check("bitcast_convert", [narrow], narrow.view("<f4")[:, 0])
    check("bitcast_convert", [narrow.view("<f4")[:, 0]], narrow)


@pytest.mark.parametrize(("dtype", "tolerance"), [("float32", 1e-5), ("float64", 1e-12)])
@pytest.mark.parametrize("name", ["erf", "erfc", "lgamma", "asinh", "sinh"])
def test_special_functions(name, dtype, tolerance):
    x = np.append(np.random.default_rng(0).uniform(-8, 8, 40), 1e-20).astype(dtype)
    check(f"chlo.{name}", [x], np.array(list(map(getattr(math, name), x.tolist())), dtype), rtol=tolerance)


def test_inverse_and_derivatives():
    x = np.linspace(0.1, 3, 12)
    check("chlo.erf_inv", [np.array(list(map(math.erf, x)))], x, rtol=1e-11)
    slopes = [(math.lgamma(at + 1e-6) - math.lgamma(at - 1e-6)) / 2e-6 for at in -x - 0.05]
    check("chlo.digamma", [-x - 0.05], np.array(slopes), rtol=1e-6)
    check("chlo.polygamma", [np.array([1.0, 3.0]), np.ones(2)], np.pi ** np.array([2, 4]) / [6, 15], rtol=1e-13)


@pytest.mark.parametrize("name", ["asin", "acos", "atan", "asinh", "acosh", "atanh"])
def test_inverse_functions_of_complex_numbers(name):
    z = np.random.default_rng(0).normal(size=40).view(complex) * 2
    check(f"chlo.{name}", [z], getattr(np, f"arc{name[1:]}")(z), rtol=1e-12)


def padded(x, lows, highs, gaps, filler=0):
    shape = [
        low + size + (size - 1) * gap + high for size, low, high, gap in zip(x.shape, lows, highs, gaps, strict=True)
    ]
    result = np.full(shape, filler)
    for at in np.ndindex(x.shape):
        place = lows + np.array(at) * (gaps + 1)
        if np.all((place >= 0) & (place < shape)):
            result[tuple(place)] = x[at]
    return result


@seeds
def test_pad_and_windows(seed):
    random = np.random.default_rng(seed)
    x, (lows, highs) = random.integers(99, size=(6, 7)), random.integers(-1, 3, (2, 2))
    sizes, strides, bases, dilations = random.integers(1, 3, (4, 2))
    whole = padded(x, lows, highs, bases - 1)
    check("dynamic_pad", [x, np.array(0), lows, highs, bases - 1], whole)
    views = np.lib.stride_tricks.sliding_window_view(whole, (sizes - 1) * dilations + 1)
    sums = views[tuple(slice(None, None, step) for step in (*strides, *dilations))].sum((2, 3))
    properties = f"""window_dimensions = {array(sizes)}, window_strides = {array(strides)},
        base_dilations = {array(bases)}, window_dilations = {array(dilations)},
        padding = {from_numpy(np.stack([lows, highs], 1))}"""
    check("reduce_window", [x, np.array(0)], sums, properties, SUM, dynamic=seed == 1)


@pytest.mark.parametrize(("feature_groups", "batch_groups"), [(1, 1), (2, 1), (1, 2)])
def test_convolution(feature_groups, batch_groups):
    random = np.random.default_rng(feature_groups)
    x, kernel = random.integers(9, size=(4, 7, 2 * feature_groups)), random.integers(9, size=(6, 2, 3))
    whole = padded(x, *np.array([[0, 2, 0], [0, -1, 0], [0, 1, 0]]))
    batch, expected = 4 // batch_groups, np.zeros((6, 4 // batch_groups, 5), int)
    for feature, sample, at in np.ndindex(expected.shape):
        first, offset = feature * feature_groups // 6 * 2, feature * batch_groups // 6 * batch
        window = whole[offset + sample, 2 * at : 2 * at + 5 : 2, first : first + 2]
        expected[feature, sample, at] = (window[::-1] * kernel[feature].T).sum()
    properties = f"""dimension_numbers = #stablehlo.conv<[b, 0, f]x[o, i, 0]->[f, b, 0]>,
        window_strides = array<i64: 2>,
        padding = dense<[[2, -1]]> : tensor<1x2xi64>, lhs_dilation = array<i64: 2>, rhs_dilation = array<i64: 2>,
        window_reversal = array<i1: true>, feature_group_count = {feature_groups}, batch_group_count = {batch_groups}"""
    check("convolution", [x, kernel], expected, properties, dynamic=feature_groups > 1)


@seeds
def test_gather_clamps_and_scatter_drops(seed):
    random = np.random.default_rng(seed)
    x, starts = random.integers(99, size=(6, 3)), random.integers(-2, 8, (4, 3))
    blocks, scattered = np.zeros((4, 2, 3), int), x.copy()
    for row, offset, batch in np.ndindex(blocks.shape):
        blocks[row, offset, batch] = x[np.clip(starts[row, batch], 0, 4) + offset, batch]
        if 0 <= starts[row, batch] + offset < 6:
            scattered[starts[row, batch] + offset, batch] += blocks[row, offset, batch]
    gather = """slice_sizes = array<i64: 2, 1>, dimension_numbers = #stablehlo.gather<offset_dims = [1],
        operand_batching_dims = [1], start_indices_batching_dims = [1], start_index_map = [0], index_vector_dim = 2>"""
    scatter = """scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], input_batching_dims = [1],
        scatter_indices_batching_dims = [1], scatter_dims_to_operand_dims = [0], index_vector_dim = 2>"""
    check("gather", [x, starts], blocks, gather, dynamic=seed == 1)
    check("scatter", [x, starts, blocks], scattered, scatter, SUM, dynamic=seed == 1)


@pytest.mark.parametrize("length", [1, 2, 13])
def test_top_k_is_stable(length):
    x = np.random.default_rng(length).integers(4, size=(3, length)).astype("float32")
    order = np.argsort(-x, kind="stable").astype("int32")
    check("chlo.top_k", [x], [np.take_along_axis(x, order, 1), order], f"k = {length}", dynamic=length == 2)


@pytest.mark.parametrize("length", [6, 67, 75])
def test_fourier_transforms(length):
    x = np.random.default_rng(length).normal(size=(2, 3, length))
    properties = f"fft_length = {array([3, length])}, fft_type = #stablehlo<fft_type {{}}>"
    check("fft", [x], np.fft.rfft2(x), properties.format("RFFT"), atol=1e-11)
    check("fft", [np.fft.rfft2(x)], x, properties.format("IRFFT"), atol=1e-11)


@pytest.mark.parametrize(("left", "lower"), list(itertools.product([True, False], repeat=2)))
def test_triangular_matrices(left, lower):
    a, x = np.random.default_rng(0).normal(size=(2, 2, 3, 6)).view(complex)
    np.einsum("bii->bi", a)[...] = 4
    triangle = (np.tril if lower else np.triu)(a)
    adjoint = triangle.conj().swapaxes(1, 2)
    flags = f"left_side = {left}, lower = {lower}, unit_diagonal = false".lower()
    properties = f"{flags}, transpose_a = #stablehlo<transpose ADJOINT>"
    check("triangular_solve", [a, adjoint @ x if left else x @ adjoint], x, properties, atol=1e-12)
    square = triangle @ adjoint if lower else adjoint @ triangle
    check("cholesky", [square], triangle, f"lower = {lower}".lower(), atol=1e-12)


@pytest.mark.parametrize(
    ("algorithm", "words"),
    [("THREE_FRY", [0x6B200159, 0x99BA4EFE]), ("PHILOX", [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8])],
)
def test_random_bits_of_the_zero_key(algorithm, words):
    expected = [np.array([0, 1], "uint64"), np.array(words, "uint32")]
    properties = f"rng_algorithm = #stablehlo<rng_algorithm {algorithm}>"
    check("rng_bit_generator", [np.zeros(2, "uint64")], expected, properties)


def test_batch_normalization():
    x, (scale, offset) = np.random.default_rng(0).normal(size=(5, 3)), np.array([[1.0, 2, 3], [4, 5, 6]])
    expected = [(x - x.mean(0)) / np.sqrt(x.var(0) + 0.25) * scale + offset, x.mean(0), x.var(0)]
    check("batch_norm_training", [x, scale, offset], expected, "epsilon = 0.25 : f32, feature_index = 1", rtol=1e-12)


def test_sizes_that_do_not_fit_are_an_error():
    x = np.zeros(3)
    text = module("stablehlo.add", [x, x], [x], dynamic=True)
    for run in refold.jit(text).main, lambda *arguments: refold.interpret(text, "main", *arguments):
        with pytest.raises(refold.DiagnosticError, match="the operands differ in their sizes"):
            run(x, np.zeros(4))


def test_the_only_symbolic_size_may_be_left_out():
    text = """func.func @main(%n: tensor<i32> {jax.global_constant = "n"}, %x: tensor<?x?xf64>) -> tensor<i32> {
      return %n : tensor<i32>
    }"""
    assert refold.jit(text).main(np.zeros((3, 3))) == refold.interpret(text, "main", np.zeros((3, 3)))[0] == 3
    with pytest.raises(refold.DiagnosticError, match="pass 'n' as the first argument"):
        refold.interpret(text, "main", np.zeros((3, 4)))
