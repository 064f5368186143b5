"""Time refold-opt beside mlir-opt, as whole processes that take turns, and write a table and a chart.

Each figure is the best of several runs. mlir-opt runs on one thread, and `translate` is beside mlir-translate.
The plain build and xDSL are left out where they would take minutes.
"""

import argparse
import random
import struct
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from measuring import Cost, chart, measure

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
import programs

UPSTREAM = "/usr/lib/llvm-22/bin"
SIMPLIFY = "--canonicalize --cse"
BUFFERIZE = "--one-shot-bufferize=bufferize-function-boundaries"
TO_LOOPS = f"--linalg-fuse-elementwise-ops {BUFFERIZE} --convert-linalg-to-loops"


def weights() -> bytes:
    """A model's parameters: 32 MB of f32 in hex, and 200,000 decimal numbers."""
    rng = random.Random(1)
    blobs = [(f'"0x{rng.randbytes(4 << 20).hex().upper()}"', "tensor<1024x1024xf32>") for _ in range(8)]
    table = f"[{', '.join(f'{rng.uniform(-9, 9):.6e}' for _ in range(200_000))}]", "tensor<200000xf32>"
    function = "func.func @w{0}() -> {2} {{\n  %w = arith.constant dense<{1}> : {2}\n  return %w : {2}\n}}\n"
    return "".join(function.format(number, *constant) for number, constant in enumerate([*blobs, table])).encode()


def folding() -> bytes:
    """Arithmetic on constants of a million floats."""
    rng, count = random.Random(1), 1 << 20
    single, double = (f"tensor<{count}x{element}>" for element in ("f32", "f64"))
    a, b = (struct.pack(f"<{count}f", *(rng.uniform(-9, 9) for _ in range(count))).hex() for _ in range(2))
    return f"""func.func @f() -> {double} {{
  %a = arith.constant dense<"0x{a}"> : {single}
  %b = arith.constant dense<"0x{b}"> : {single}
  %half = arith.constant dense<0.5> : {single}
  %sum = arith.addf %a, %b : {single}
  %mean = arith.mulf %sum, %half : {single}
  %most = arith.maximumf %mean, %a : {single}
  %wide = arith.extf %most : {single} to {double}
  return %wide : {double}
}}""".encode()


C_FUNCTION = """
struct s{0} {{ int id; double weight; char name[{1}]; struct s{0} *next; }};
double f{0}(struct s{0} *list, int *table, int n) {{
  double total = {0};
  for (struct s{0} *item = list; item; item = item->next) {{
    int bucket = (item->id * {1} + item->name[1]) % n;
    switch (bucket & 3) {{
      case 0: table[bucket] += {0}; break;
      case 1: total += item->weight * table[bucket]; break;
      default: if (total > {1}) total /= 2;
    }}
  }}
  for (int i = 0; i < n; i++) total -= table[i] >> 1;
  return total;
}}
"""


def piped(data: bytes, *commands: str) -> bytes:
    for command in commands:
        data = subprocess.run(command.split(), input=data, stdout=subprocess.PIPE, check=True).stdout
    return data


def clang() -> bytes:
    """600 C functions, compiled with debug information and imported to the llvm dialect."""
    source = "".join(C_FUNCTION.format(number, 4 + number % 29) for number in range(600))
    translate = f"{UPSTREAM}/mlir-translate --import-llvm --mlir-print-debuginfo"
    return piped(source.encode(), f"{UPSTREAM}/clang -x c -g -O0 -S -emit-llvm -o - -", translate)


MATRIX = "tensor<64x64xf32>"
LAYER = """
  %e{0} = tensor.empty() : {2}
  %z{0} = linalg.fill ins(%zero : f32) outs(%e{0} : {2}) -> {2}
  %p{0} = linalg.matmul ins(%v{0}, %w : {2}, {2}) outs(%z{0} : {2}) -> {2}
  %s{0} = {3}(%p{0}, %v{0} : {2}, {2}) outs(%e{0} : {2}) {{
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.{4} %a, %b : f32
    linalg.yield %r : f32
  }} -> {2}
  %v{1} = {3}(%s{0}, %w : {2}, {2}) outs(%e{0} : {2}) {{
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.{5} %a, %b : f32
    linalg.yield %r : f32
  }} -> {2}"""


def layers() -> bytes:
    """2,000 linalg ops in one function: 500 times a fill, a product and two elementwise ops."""
    rng, maps = random.Random(1), ", ".join(["affine_map<(i, j) -> (i, j)>"] * 3)
    generic = f'linalg.generic {{indexing_maps = [{maps}], iterator_types = ["parallel", "parallel"]}} ins'
    body = [
        LAYER.format(n, n + 1, MATRIX, generic, *rng.sample(["addf", "subf", "mulf", "maximumf"], 2))
        for n in range(500)
    ]
    head = f"func.func @f(%v0: {MATRIX}, %w: {MATRIX}) -> {MATRIX} {{\n  %zero = arith.constant 0.0 : f32"
    return "".join([head, *body, f"\n  return %v{len(body)} : {MATRIX}\n}}\n"]).encode()


def model(name: str) -> bytes:
    """With its weights. Exporting one needs torch, torch-mlir and transformers."""
    if Path(name).is_file():
        return Path(name).read_bytes()
    import torch_models

    return torch_models.enter(name).text.encode()


def generated(functions: int, statements: int) -> bytes:
    return programs.module(1, functions, statements).encode()


WORKLOADS: dict[str, tuple[Callable[[], bytes], str]] = {
    "tiny": (lambda: generated(1, 8), SIMPLIFY),
    "mid": (lambda: generated(40, 90), SIMPLIFY),
    "wide": (lambda: generated(400, 90), SIMPLIFY),
    "deep": (lambda: generated(1, 36_000), SIMPLIFY),
    "print": (lambda: generated(400, 90), ""),
    "lower": (lambda: generated(400, 90), "--convert-scf-to-cf"),
    "weights": (weights, SIMPLIFY),
    "huge": (lambda: generated(4000, 90), SIMPLIFY),
    "clang": (clang, f"{SIMPLIFY} --mlir-print-debuginfo"),
    "bytecode": (lambda: piped(generated(400, 90), f"{UPSTREAM}/mlir-opt --emit-bytecode"), ""),
    "linalg": (layers, TO_LOOPS),
    "folding": (folding, SIMPLIFY),
    "translate": (clang, ""),
}
PLAIN = ("tiny", "mid", "wide", "deep", "print", "lower", "weights")
SMALL = ("tiny", "mid")
EXTRA_RUNS = 40  # a short run is the most disturbed by other work on the machine


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(WORKLOADS), help=" ".join(WORKLOADS))
    parser.add_argument("--tool", default="refold-opt")
    parser.add_argument("--plain", help="the refold-opt of a plain Python build")
    parser.add_argument("--xdsl", help="xdsl-opt")
    parser.add_argument(
        "--model", help="to read, bufferize and print: a file in linalg, or a name from torch_models.py"
    )
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--chart", type=Path)
    arguments = parser.parse_args()
    if arguments.model:
        WORKLOADS["model"] = partial(model, arguments.model), BUFFERIZE
        arguments.names.append("model")
    print("| Workload | refold | mlir-opt | Time | Memory | Plain Python | xDSL |\n" + "|---" * 7 + "|")
    ratios = {}
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments.names:
            make, flags = WORKLOADS[name]
            Path(scratch, "in.mlir").write_bytes(make())
            files = f"{scratch}/in.mlir -o {scratch}/out.mlir"
            job = f"{files} {flags}"
            commands = {
                "ours": f"{arguments.tool} {job}",
                "theirs": f"{UPSTREAM}/mlir-opt --mlir-disable-threading {job}",
            }
            if name == "translate":
                commands["ours"] = f"{arguments.tool.removesuffix('-opt')} translate {files}"
                commands["theirs"] = f"{UPSTREAM}/mlir-translate --mlir-to-llvmir {files}"
            if arguments.plain and name in PLAIN:
                commands["plain"] = f"{arguments.plain} {job}"
            if arguments.xdsl and name in SMALL:
                commands["xdsl"] = f"{arguments.xdsl} {files} -p canonicalize,cse"
            turns = list(commands) * arguments.runs + ["ours", "theirs"] * (EXTRA_RUNS if name in SMALL else 0)
            costs = [(tool, measure(commands[tool])) for tool in turns]
            best: dict[str, Cost] = {tool: min(cost for ran, cost in costs if ran == tool) for tool in commands}
            ours, theirs = best["ours"], best["theirs"]
            ratios[name] = ours.seconds / theirs.seconds
            cells = [f"{cost.seconds:.2f} s, {cost.megabytes:.0f} MB" for cost in (ours, theirs)]
            cells += [f"{ratios[name]:.2f}x", f"{ours.megabytes / theirs.megabytes:.2f}x"]
            cells += [f"{best[tool].seconds:.2f} s" if tool in best else "" for tool in ("plain", "xdsl")]
            print(f"| {name} | {' | '.join(cells)} |", flush=True)
    if arguments.chart:
        arguments.chart.write_text(chart(ratios, "mlir-opt"))


if __name__ == "__main__":
    main()
