"""A matrix product in affine loops, compiled by refold.jit and by mlir-runner -O3. Run: python benchmarks/matmul.py"""

import os
import subprocess
from pathlib import Path

import numpy as np

from refold.targets.jit import jit

SIZE, CALLS, ROUNDS = 256, 10, 5
UPSTREAM_BIN = Path(os.environ.get("MLIR_BIN", "/usr/lib/llvm-22/bin"))
LOWERING = ["--lower-affine", "--convert-scf-to-cf", "--convert-to-llvm", "--reconcile-unrealized-casts"]

# Both compilers get this text. It times itself in microseconds of CPU time, which leaves compilation out.
TEXT = f"""
!matrix = memref<{SIZE}x{SIZE}xf32>
func.func private @clock() -> i64

func.func @matmul(%a: !matrix, %b: !matrix, %c: !matrix) attributes {{no_inline}} {{
  affine.for %i = 0 to {SIZE} {{
    affine.for %j = 0 to {SIZE} {{
      %zero = arith.constant 0.0 : f32
      %dot = affine.for %k = 0 to {SIZE} iter_args(%sum = %zero) -> f32 {{
        %x = affine.load %a[%i, %k] : !matrix
        %y = affine.load %b[%k, %j] : !matrix
        %product = arith.mulf %x, %y : f32
        %next = arith.addf %sum, %product : f32
        affine.yield %next : f32
      }}
      affine.store %dot, %c[%i, %j] : !matrix
    }}
  }}
  return
}}

memref.global @left : !matrix = dense<1.5>
memref.global @right : !matrix = dense<2.5>
memref.global @product : !matrix = dense<0.0>

func.func @best_time() -> i64 {{
  %a = memref.get_global @left : !matrix
  %b = memref.get_global @right : !matrix
  %c = memref.get_global @product : !matrix
  %never = arith.constant 1000000000 : i64
  %best = affine.for %call = 0 to {CALLS} iter_args(%least = %never) -> i64 {{
    %start = func.call @clock() : () -> i64
    func.call @matmul(%a, %b, %c) : (!matrix, !matrix, !matrix) -> ()
    %end = func.call @clock() : () -> i64
    %time = arith.subi %end, %start : i64
    %less = arith.minsi %least, %time : i64
    affine.yield %less : i64
  }}
  return %best : i64
}}
"""


def upstream(tool: str, text: str, *flags: str) -> str:
    return subprocess.run([UPSTREAM_BIN / tool, *flags], input=text, capture_output=True, text=True, check=True).stdout


def main() -> None:
    compiled = jit(TEXT)
    a, b, c = np.random.default_rng(0).integers(-9, 10, (3, SIZE, SIZE)).astype(np.float32)  # sums of these are exact
    compiled.matmul(a, b, c)
    np.testing.assert_array_equal(c, a @ b)
    print("The product equals NumPy's.")

    lowered = upstream("mlir-opt", TEXT, *LOWERING)
    ours, theirs = [], []
    for _ in range(ROUNDS):
        ours.append(compiled.best_time())
        theirs.append(int(upstream("mlir-runner", lowered, "-O3", "-e", "best_time", "-entry-point-result=i64")))
    print(f"refold.jit       {min(ours) / 1000:6.2f} ms\nmlir-runner -O3  {min(theirs) / 1000:6.2f} ms")
    print(f"ratio            {min(ours) / min(theirs):6.2f}")


if __name__ == "__main__":
    main()
