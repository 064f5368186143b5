"""Programs on tensors, in both engines, against NumPy."""

import ctypes
import gc
import tracemalloc

import ml_dtypes
import numpy as np
import pytest

import refold
import refold.extend as ir
from refold.targets import tensors

CHANCE = np.random.default_rng(5)


def type_of(array):
    return str(ir.from_numpy(array).type)


def main_of(body, arguments, results, *, dynamic=False):
    """In `body`, the arguments are %0, %1..., their types T0, T1..., and the results %r of the types R0, R1..."""
    names = {f"T{n}": each for n, each in enumerate(arguments)} | {f"R{n}": each for n, each in enumerate(results)}
    parameters = ", ".join(f"%{n}: T{n}" for n in range(len(arguments)))
    values, types = (", ".join(form.format(n) for n in range(len(results))) for form in ("%r#{}", "R{}"))
    text = f"func.func @main({parameters}) -> ({types}) {{\n{body}\nreturn {values} : {types} }}"
    for name, array in names.items():
        type_ = ir.from_numpy(array).type
        text = text.replace(name, str(type_.replace(shape=(ir.DYNAMIC,) * type_.rank) if dynamic else type_))
    return text


def check(body, arguments, results, *, dynamic=False, tolerance=0):
    text, before = main_of(body, arguments, results, dynamic=dynamic), [each.copy() for each in arguments]
    compiled = refold.jit(text, opt_level=1).main(*arguments)
    for returned in refold.interpret(text, "main", *arguments), compiled if len(results) > 1 else [compiled]:
        for got, want in zip(returned, results, strict=True):
            assert (got.dtype, got.shape) == (want.dtype, want.shape)
            np.testing.assert_allclose(got.astype("f8"), want.astype("f8"), tolerance, tolerance)
    assert all(np.array_equal(*pair) for pair in zip(before, arguments, strict=True))


def integers(*shape):
    return CHANCE.integers(-9, 9, shape)


@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize("sizes", [(1, 2, 3), (9, 5, 4), (3, 0, 4)])
def test_product_into_an_argument(sizes, dynamic):
    m, k, n = sizes
    a, b, c = integers(m, k), integers(k, n), integers(m, n)
    check("%r = linalg.matmul ins(%0, %1 : T0, T1) outs(%2 : T2) -> R0", [a, b, c], [a @ b + c], dynamic=dynamic)


@pytest.mark.parametrize("keeps_rank", [False, True])
def test_gather_and_scatter(keeps_rank):
    whole, other, indices = integers(3, 4, 5), integers(3, 4, 5), np.array([[[2, 4], [0, 1], [2, 0]]], "i4")
    parts, scattered = whole[indices[..., 0], :, indices[..., 1]], other.copy()
    scattered[indices[..., 0], :, indices[..., 1]] = parts
    body = """%g = tensor.gather %0[%2] gather_dims([0, 2]) : (T0, T2) -> R0
      %s = tensor.scatter %g into %1[%2] scatter_dims([0, 2]) unique : (R0, T1, T2) -> R1
      %r:2 = scf.execute_region -> (R0, R1) { scf.yield %g, %s : R0, R1 }"""
    check(body, [whole, other, indices], [parts.reshape(1, 3, 1, 4, 1) if keeps_rank else parts, scattered])


def test_gather_of_any_size():
    text = """func.func @main(%t: tensor<?x?xi64>, %i: tensor<?x1xindex>) -> tensor<?x?xi64> {
      %r = tensor.gather %t[%i] gather_dims([1]) : (tensor<?x?xi64>, tensor<?x1xindex>) -> tensor<?x?xi64>
      return %r : tensor<?x?xi64> }"""
    table = integers(2, 5)
    assert refold.jit(text, opt_level=0).main(table, [[4], [0], [4]]).tolist() == table.T[[4, 0, 4]].tolist()


@pytest.mark.parametrize(("width", "low", "high"), [(4, 0, 1), (2, 4, 2), (3, 5, 2), (4, 0, 4)])
def test_padding_that_fills_a_register(width, low, high):
    x = integers(5, 3, width)
    body = f"""%c = arith.constant -20 : i64
      %r = tensor.pad %0 low[1, 1, {low}] high[1, 0, {high}] {{
      ^bb0(%i: index, %j: index, %k: index): tensor.yield %c : i64 }} : T0 to R0"""
    check(body, [x], [np.pad(x, [(1, 1), (1, 0), (low, high)], constant_values=-20)])


def test_softmax():
    x = CHANCE.normal(size=(3, 5, 4)).astype("f4")
    want = np.exp(x) / np.exp(x).sum(1, keepdims=True)
    check(
        "%r = linalg.softmax dimension(1) ins(%0 : T0) outs(%0 : T0) -> R0", [x], [want], dynamic=True, tolerance=1e-6
    )


def test_pack_and_unpack():
    x, layout = integers(5, 2, 7), "outer_dims_perm = [2, 0, 1] inner_dims_pos = [2, 0] inner_tiles = [4, 2]"
    packed = np.pad(x, [(0, 1), (0, 0), (0, 1)], constant_values=99).reshape(3, 2, 2, 2, 4).transpose(3, 0, 2, 4, 1)
    body = f"""%p = arith.constant 99 : i64
      %r = linalg.pack %0 padding_value(%p : i64) {layout} into %1 : T0 -> T1"""
    check(body, [x, packed * 0], [packed])
    check(f"%r = linalg.unpack %0 {layout} into %1 : T0 -> T1", [packed, x * 0], [x])


@pytest.mark.parametrize(("m", "r", "is_flat"), [(2, 3, False), (4, 3, False), (2, 5, False), (4, 3, True)])
def test_winograd_steps_make_a_convolution(m, r, is_flat):
    alpha, (height, rows, tall) = m + r - 1, (1, 1, 1) if is_flat else (r, m, m + r - 1)
    image, kernel = CHANCE.normal(size=(1, tall, 2 * m + r - 1, 2)), CHANCE.normal(size=(3, height, r, 2))
    start = CHANCE.normal(size=(1, rows, 2 * m, 3))
    windows = np.lib.stride_tricks.sliding_window_view(image, (height, r), (1, 2))
    u, v, y = (f"tensor<{tall}x{alpha}x{rest}xf64>" for rest in ("2x3", "1x2x1x2", "1x2x1x3"))
    maps = ", ".join(
        f"affine_map<(a, b, y, x, n, c, f) -> (a, b, {each})>" for each in ("y, x, n, c", "c, f", "y, x, n, f")
    )
    body = f"""%eu = tensor.empty() : {u}
      %ev = tensor.empty() : {v}
      %zero = arith.constant dense<0.0> : {y}
      %u = linalg.winograd_filter_transform fmr(F_{m}_{r}) ins(%1 : T1) outs(%eu : {u}) -> {u}
      %v = linalg.winograd_input_transform fmr(F_{m}_{r}) ins(%0 : T0) outs(%ev : {v}) -> {v}
      %y = linalg.contract indexing_maps = [{maps}] ins(%v, %u : {v}, {u}) outs(%zero : {y}) -> {y}
      %r = linalg.winograd_output_transform fmr(F_{m}_{r}) ins(%y : {y}) outs(%2 : T2) -> T2"""
    check(body, [image, kernel, start], [start + np.einsum("nyxchw,fhwc->nyxf", windows, kernel)], tolerance=1e-9)


@pytest.mark.parametrize("shape", [(3, 13), (9, 1), (2, 8), (2, 0)])
def test_sort_is_stable(shape):
    keys, places = integers(*shape) // 3, np.indices(shape)[1]
    body = """%r:2 = tm_tensor.sort dimension(1) outs(%0, %1 : T0, T1) {
      ^bb0(%a: i64, %b: i64, %i: i64, %j: i64):
        %ordered = arith.cmpi sle, %a, %b : i64
        tm_tensor.yield %ordered : i1 } -> T0, T1"""
    check(body, [keys, places], [np.sort(keys), np.argsort(keys, kind="stable")], dynamic=shape[0] == 3)


@pytest.mark.parametrize("inclusive", [True, False])
def test_scan(inclusive):
    x, start = integers(5, 3), integers(3)
    totals = x.cumsum(0) if inclusive else np.vstack([start, x[:-1]]).cumsum(0)
    body = f"""%r:2 = tm_tensor.scan dimension(0) inclusive({str(inclusive).lower()})
        ins(%0 : T0) outs(%0, %1 : T0, T1) {{
      ^bb0(%total: i64, %next: i64):
        %sum = arith.addi %total, %next : i64
        tm_tensor.yield %sum : i64 }} -> T0, T1"""
    check(body, [x, start], [totals, totals[-1]])


@pytest.mark.parametrize("name", ["e5m2", "e4m3", "e4m3fn", "e5m2fnuz", "e4m3b11fnuz", "e3m4", "e2m3fn", "e2m1fn"])
def test_small_floats_compute(name):
    width = {"e2m3fn": 6, "e2m1fn": 4}.get(name, 8)
    small = np.arange(1 << width, dtype="u1").view(getattr(ml_dtypes, f"float{width}_{name}"))
    wide = np.sort(small.astype("f4"))
    wide = np.hstack([wide, (wide[1:] + wide[:-1]) / 2, wide * 1.07, wide * 1.5, [np.inf, -1e30, -1e-30]]).astype("f4")
    body = """%a = arith.extf %0 : T0 to R0
      %b = arith.truncf %1 : T1 to R1
      %c = arith.mulf %0, %0 : T0"""
    text = main_of(body, [small, wide], [small.astype("f4"), wide.astype(small.dtype), small])
    text = text.replace("%r#0, %r#1, %r#2", "%a, %b, %c")
    for got, want in zip(refold.jit(text).main(small, wide), refold.interpret(text, "main", small, wide), strict=True):
        np.testing.assert_array_equal(got.astype("f4"), want.astype("f4"))
        assert (np.signbit(got) == np.signbit(want))[~np.isnan(want)].all()


IDENTITY = """func.func @main(%t: tensor<?x2xf32>) -> (tensor<?x2xf32>, tensor<?x2xf32>) {
  return %t, %t : tensor<?x2xf32>, tensor<?x2xf32> }"""


def test_any_layout_goes_in_and_results_are_apart():
    class Lender:
        def __init__(self, array):
            self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__

    main, array = refold.jit(IDENTITY).main, np.arange(12, dtype="f4").reshape(2, 6).T[::-2]
    for given in array, Lender(array), array.tolist():
        first, second = main(given)
        assert first.tolist() == second.tolist() == array.tolist() and first.flags.writeable
        assert not np.shares_memory(first, second) and not np.shares_memory(first, array)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (np.zeros((3, 2)), "expected the dtype float32, but got float64"),
        (np.zeros((2, 3), "f4"), r"expected the shape \[\?, 2\], but got \[2, 3\]"),
        ("text", "expected a NumPy array, but got str"),
    ],
)
def test_a_wrong_argument_is_named(given, message):
    with pytest.raises(refold.DiagnosticError, match=rf"argument #0 of @main \(tensor<\?x2xf32>\): {message}"):
        refold.jit(IDENTITY).main(given)


def test_a_private_function_gets_a_copy():
    text = """func.func private @f(%t: tensor<2xi64>, %x: i64) -> tensor<2xi64> {
      %r = linalg.fill ins(%x : i64) outs(%t : tensor<2xi64>) -> tensor<2xi64>
      return %r : tensor<2xi64> }"""
    given = np.array([1, 2])
    assert refold.jit(text).f(given, 7).tolist() == [7, 7] and given.tolist() == [1, 2]


def weighted(weights, blob=None):
    blob = f'"0x04000000{weights.tobytes().hex()}"' if blob is None else blob
    body = "%w = arith.constant dense_resource<w> : T0\n%r = arith.addf %0, %w : T0"
    return main_of(body, [weights], [weights]) + f"\n{{-# dialect_resources: {{builtin: {{w: {blob}}}}} #-}}" * bool(
        blob
    )


def test_weights_never_become_python_objects():
    weights = CHANCE.normal(size=1 << 20).astype("f4")
    module = refold.parse(weighted(weights))
    refold.jit(weighted(weights[:999]))  # for the imports
    tracemalloc.start()
    main = refold.jit(module, opt_level=0).main
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    del module
    assert peak < 2 * weights.nbytes
    np.testing.assert_array_equal(main(weights), 2 * weights)


def test_weights_in_a_text_are_kept_once_and_the_text_is_let_go():
    weights = CHANCE.normal(size=1 << 20).astype("f4")
    refold.jit(weighted(weights[:999]))  # for the imports
    tracemalloc.start()
    main = refold.jit(weighted(weights), opt_level=0).main
    gc.collect()
    kept = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert kept < 1.5 * weights.nbytes
    np.testing.assert_array_equal(main(weights), 2 * weights)


@pytest.mark.parametrize(("blob", "message"), [("", "are not in the file"), ('"0x0400000000"', "has 1 bytes")])
def test_missing_weights_are_an_error(blob, message):
    weights = np.ones(999, "f4")
    for run in refold.jit, lambda text: refold.interpret(text, "main", weights):
        with pytest.raises(refold.DiagnosticError, match=f":2:6: error: .*{message}"):
            run(weighted(weights, blob))


def test_globals_last_from_call_to_call():
    text = """ml_program.global private mutable @count(dense<5> : tensor<2xi64>) : tensor<2xi64>
    ml_program.global private @step(dense<[1, 2]> : tensor<2xi64>) : tensor<2xi64>
    ml_program.func @main() -> tensor<2xi64> {
      %old = ml_program.global_load @count : tensor<2xi64>
      %step = ml_program.global_load_const @step : tensor<2xi64>
      %new = arith.addi %old, %step : tensor<2xi64>
      ml_program.global_store @count = %new : tensor<2xi64>
      ml_program.return %old : tensor<2xi64> }"""
    main = refold.jit(text).main
    assert [main().tolist() for _ in range(3)] == [[5, 5], [6, 7], [7, 9]]
    assert refold.interpret(text)[0].tolist() == [5, 5]


TEMPORARIES = """func.func @main(%t: tensor<?xf32>, %n: index) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%a = %t, %b = %t) -> (tensor<?xf32>, tensor<?xf32>) {
    %sum = arith.addf %a, %b : tensor<?xf32>
    scf.yield %b, %sum : tensor<?xf32>, tensor<?xf32>
  }
  return %r#1 : tensor<?xf32> }"""


def test_each_buffer_is_freed_once():
    module, warnings = refold.parse(TEMPORARIES), []
    tensors.lower_tensors(module, lambda passes: refold.Pipeline(passes).run(module))
    with refold.handle_diagnostics(warnings.append):
        assert refold.interpret(module, "main", np.ones(2, "f4"), 5)[0].tolist() == [13, 13]
    assert not warnings


def test_calls_leave_no_memory_behind():
    class Usage(ctypes.Structure):
        _fields_ = [(name, ctypes.c_size_t) for name in ["a", "b", "c", "d", "mapped", "f", "g", "used", "i", "j"]]

    usage = getattr(ctypes.CDLL(None), "mallinfo2", None) or pytest.skip("needs glibc")
    usage.restype = Usage
    main, given = refold.jit(TEMPORARIES).main, np.ones(1 << 16, "f4")
    before = usage().used + usage().mapped
    assert all(main(given, 5)[-1] == 13 for _ in range(20))
    assert usage().used + usage().mapped - before < given.nbytes


def test_memrefs_of_its_own_stay_the_programs_to_free():
    text = """func.func @make() -> memref<2xi64> {
      %new = memref.alloc() : memref<2xi64>
      return %new : memref<2xi64> }
    func.func @main(%t: tensor<2xi64>, %out: memref<2xi64>) -> memref<2xi64> {
      %scratch = call @make() : () -> memref<2xi64>
      %sum = arith.addi %t, %t : tensor<2xi64>
      bufferization.materialize_in_destination %sum in writable %scratch : (tensor<2xi64>, memref<2xi64>) -> ()
      memref.copy %scratch, %out : memref<2xi64> to memref<2xi64>
      memref.dealloc %scratch : memref<2xi64>
      return %out : memref<2xi64> }"""
    out = np.zeros(2, "i8")
    assert np.shares_memory(refold.jit(text).main(np.array([1, 2]), out), out) and out.tolist() == [2, 4]


def test_an_op_without_a_lowering_is_named():
    text = """func.func @main(%t: tensor<2xf32>) -> tensor<2xf32> {
      %r = "mine.magic"(%t) : (tensor<2xf32>) -> tensor<2xf32>
      return %r : tensor<2xf32> }"""
    with pytest.raises(refold.DiagnosticError, match=r":2:12: error: .*mine\.magic"):
        refold.jit(refold.parse(text, allow_unregistered=True))


def test_the_module_that_held_a_schedule_is_no_obstacle():
    text = IDENTITY + "\nmodule attributes {transform.with_named_sequence} {}"
    assert refold.jit(text).main(np.ones((1, 2), "f4"))[0].tolist() == [[1, 1]]
