"""Time refold-opt beside mlir-opt, as whole processes that take turns, and write a table and a chart.

Each figure is the best of several runs. mlir-opt runs on one thread.
The plain build and xDSL are left out where they would take minutes.
"""

import argparse
import random
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from xml.sax.saxutils import escape

from measuring import Cost, measure

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
import programs

UPSTREAM = "/usr/lib/llvm-22/bin"
SIMPLIFY = "--canonicalize --cse"


def weights() -> bytes:
    """A model's parameters: 32 MB of f32 in hex, and 200,000 decimal numbers."""
    rng = random.Random(1)
    blobs = [(f'"0x{rng.randbytes(4 << 20).hex().upper()}"', "tensor<1024x1024xf32>") for _ in range(8)]
    table = f"[{', '.join(f'{rng.uniform(-9, 9):.6e}' for _ in range(200_000))}]", "tensor<200000xf32>"
    function = "func.func @w{0}() -> {2} {{\n  %w = arith.constant dense<{1}> : {2}\n  return %w : {2}\n}}\n"
    return "".join(function.format(number, *constant) for number, constant in enumerate([*blobs, table])).encode()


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
}
PLAIN = ("tiny", "mid", "wide", "deep", "print", "lower", "weights")
SMALL = ("tiny", "mid")
EXTRA_RUNS = 40  # a short run is the most disturbed by other work on the machine


def chart(ratios: dict[str, float]) -> str:
    """Bars of refold's time over mlir-opt's, as SVG."""
    scale, height = 400 / max(2, *ratios.values()), 28 * len(ratios) + 40
    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" width="560" height="{height}" font-family="sans-serif">']
    parts.append(f'<rect width="560" height="{height}" fill="white"/>')
    for row, (name, ratio) in enumerate(ratios.items()):
        y = 30 + 28 * row
        parts.append(f'<text x="80" y="{y + 15}" text-anchor="end">{escape(name)}</text>')
        parts.append(f'<rect x="90" y="{y}" width="{ratio * scale:.0f}" height="20" fill="#4c78a8"/>')
        parts.append(f'<text x="{96 + max(ratio, 1) * scale:.0f}" y="{y + 15}">{ratio:.2f}</text>')
    parts.append(f'<path d="M{90 + scale:.0f} 24V{height - 8}" stroke="black" stroke-dasharray="4"/>')
    parts.append(f'<text x="{90 + scale:.0f}" y="18" text-anchor="middle">the time of mlir-opt</text></svg>\n')
    return "\n".join(parts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(WORKLOADS), help=" ".join(WORKLOADS))
    parser.add_argument("--tool", default="refold-opt")
    parser.add_argument("--plain", help="the refold-opt of a plain Python build")
    parser.add_argument("--xdsl", help="xdsl-opt")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--chart", type=Path)
    arguments = parser.parse_args()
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
        arguments.chart.write_text(chart(ratios))


if __name__ == "__main__":
    main()
