"""What kernels promise besides their values: accuracy, checks, shared code, threads, the profile and the cache."""

import math
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pytest

import refold

SQUARE = "tensor<96x96xf32>"
CUBED = f"""func.func @f(%x: {SQUARE}) -> {SQUARE} {{
  %zero = arith.constant dense<0.0> : {SQUARE}
  %y = linalg.matmul ins(%x, %x : {SQUARE}, {SQUARE}) outs(%zero : {SQUARE}) -> {SQUARE}
  %z = linalg.matmul ins(%y, %x : {SQUARE}, {SQUARE}) outs(%zero : {SQUARE}) -> {SQUARE}
  return %z : {SQUARE}
}}"""
WHOLE = np.random.default_rng(0).integers(-3, 4, (96, 96)).astype(np.float32)


def mapped(element: str, body: str) -> Any:
    """`body` takes %x, and gives %y."""
    row = f"tensor<?x{element}>"
    return refold.jit(f"""func.func @f(%row: {row}) -> {row} {{
      %new = linalg.map ins(%row : {row}) outs(%row : {row}) (%x: {element}, %old: {element}) {{
        {body}
        linalg.yield %y : {element}
      }}
      return %new : {row}
    }}""")


@pytest.mark.parametrize("name", ["exp", "log", "tanh", "erf", "expm1", "log1p", "sin", "cos"])
def test_functions_are_within_two_units_in_the_last_place(name: str) -> None:
    random = np.random.default_rng(0)
    edges = [0.0, -0.0, math.inf, -math.inf, math.nan, 1e-45, 88.72, 88.73, -103.9, -104.1, 0.625, 1, 4, -1, 2**17, 355]
    parts = (
        random.integers(1 << 32, size=100_000, dtype=np.uint32).view(np.float32),
        random.normal(0, 2, 100_000),
        edges,
    )
    compiled = mapped("f32", f"%y = math.{name} %x : f32")
    with np.errstate(all="ignore"):
        x = np.concatenate(parts, dtype=np.float32)
        exact = (np.vectorize(math.erf) if name == "erf" else getattr(np, name))(x.astype(np.float64))
        got, rounded = compiled.f(x), exact.astype(np.float32)
    is_finite, is_number = np.isfinite(rounded), ~np.isnan(rounded)
    assert compiled.profile()
    assert (abs(got[is_finite] - exact[is_finite]) / np.spacing(abs(rounded[is_finite]))).max() < 2
    np.testing.assert_array_equal(got[~is_finite], rounded[~is_finite])
    np.testing.assert_array_equal(np.signbit(got[is_number]), np.signbit(rounded[is_number]))


def test_lanes_beyond_the_end_neither_fail_checks_nor_divide_by_zero() -> None:
    compiled = mapped(
        "i32",
        """%zero = arith.constant 0 : i32
        %many = arith.constant 100 : i32
        %holds = arith.cmpi ne, %x, %zero : i32
        cf.assert %holds, "a zero"
        %y = arith.divsi %many, %x : i32""",
    )
    x = np.arange(1, 38, dtype=np.int32)
    np.testing.assert_array_equal(compiled.f(x), 100 // x)
    assert compiled.f(x[:0]).shape == (0,)
    with pytest.raises(refold.DiagnosticError, match="a zero"):
        compiled.f(x - 37)


def test_the_profile_has_each_launch_and_equal_ones_share_a_kernel() -> None:
    compiled = refold.jit(CUBED)
    for _ in range(3):
        compiled.f(WHOLE)
    products = [each for each in compiled.profile() if each.kernel.startswith("product")]
    assert sorted(each.location.line for each in products) == [3, 4]
    assert all(each.calls == 3 and each.seconds > 0 for each in products)
    roots = refold.jit(CUBED.replace("ins(%y, %x", "ins(%y, %y")).profile()
    assert len({each.kernel for each in roots if each.kernel.startswith("product")}) == 1


def test_what_depends_only_on_weights_is_not_computed_in_a_call() -> None:
    compiled = refold.jit(f"""func.func @f() -> {SQUARE} {{
      %weights = arith.constant dense<"0x{WHOLE.tobytes().hex()}"> : {SQUARE}
      %twice = linalg.add ins(%weights, %weights : {SQUARE}, {SQUARE}) outs(%weights : {SQUARE}) -> {SQUARE}
      return %twice : {SQUARE}
    }}""")
    np.testing.assert_array_equal(compiled.f(), 2 * WHOLE)
    assert not compiled.profile()


def test_calls_from_several_threads_share_the_pool_but_no_memory() -> None:
    compiled, inputs = refold.jit(CUBED, threads=3), [np.roll(WHOLE, n) for n in range(40)]
    with ThreadPoolExecutor(4) as callers:
        for x, got in zip(inputs, callers.map(compiled.f, inputs), strict=True):
            np.testing.assert_array_equal(got, x @ x @ x)


def test_a_schedule_of_the_users_sees_tensors_and_may_end_with_the_default() -> None:
    seen = []

    def schedule(module: refold.Operation) -> None:
        seen.extend(op.name for op in module.walk())
        refold.default_schedule(module)

    compiled = refold.jit(CUBED, schedule=schedule)
    np.testing.assert_array_equal(compiled.f(WHOLE), WHOLE @ WHOLE @ WHOLE)
    assert "linalg.matmul" in seen
    assert compiled.profile()
    assert not refold.jit(CUBED, schedule=None).profile()


def test_the_cache_is_reused_and_repaired(tmp_path: Path) -> None:
    refold.jit(CUBED, cache=tmp_path)
    [entry] = tmp_path.iterdir()
    whole, written = entry.read_bytes(), entry.stat().st_ino
    refold.jit(CUBED, cache=tmp_path)
    assert entry.stat().st_ino == written
    entry.write_bytes(whole[:-9] + b"scribbles")
    np.testing.assert_array_equal(refold.jit(CUBED, cache=tmp_path).f(WHOLE), WHOLE @ WHOLE @ WHOLE)
    assert entry.read_bytes() == whole
    refold.jit(CUBED, cache=tmp_path, opt_level=1)
    assert len(list(tmp_path.iterdir())) == 2


def test_bad_options_are_named() -> None:
    with pytest.raises(ValueError, match="threads must be"):
        refold.jit(CUBED, threads=0)
    with pytest.raises(TypeError, match="schedule must be"):
        refold.jit(CUBED, schedule="fast")
