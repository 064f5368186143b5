"""Time refold-opt beside mlir-opt, as whole processes that take turns, and write a table and a chart.

Each figure is the best of several runs. mlir-opt runs on one thread.
Other tools are compared on the smaller inputs only.
"""

import argparse
import random
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from xml.sax.saxutils import escape

from measuring import Cost, measure

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
import programs

SIMPLIFY = "canonicalize,cse"


def weights() -> str:
    """A model's parameters: 32 MB of f32 in hex, and 200,000 decimal numbers."""
    rng = random.Random(1)
    blobs = [(f'"0x{rng.randbytes(4 << 20).hex().upper()}"', "tensor<1024x1024xf32>") for _ in range(8)]
    table = f"[{', '.join(f'{rng.uniform(-9, 9):.6e}' for _ in range(200_000))}]", "tensor<200000xf32>"
    function = "func.func @w{0}() -> {2} {{\n  %w = arith.constant dense<{1}> : {2}\n  return %w : {2}\n}}\n"
    return "".join(function.format(number, *constant) for number, constant in enumerate([*blobs, table]))


WORKLOADS: dict[str, tuple[Callable[[], str], str]] = {
    "tiny": (lambda: programs.module(1, 1, 8), SIMPLIFY),
    "mid": (lambda: programs.module(1, 40, 90), SIMPLIFY),
    "wide": (lambda: programs.module(1, 400, 90), SIMPLIFY),
    "deep": (lambda: programs.module(1, 1, 36_000), SIMPLIFY),
    "print": (lambda: programs.module(1, 400, 90), ""),
    "lower": (lambda: programs.module(1, 400, 90), "convert-scf-to-cf"),
    "weights": (weights, SIMPLIFY),
    "huge": (lambda: programs.module(1, 4000, 90), SIMPLIFY),
}
SMALL = ("tiny", "mid")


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
    parser.add_argument("--mlir-opt", default="/usr/lib/llvm-22/bin/mlir-opt")
    parser.add_argument("--plain", help="the refold-opt of a plain Python build")
    parser.add_argument("--xdsl", help="xdsl-opt")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--chart", type=Path)
    arguments = parser.parse_args()
    print("| Workload | refold | mlir-opt | Time | Memory | Plain Python | xDSL |\n" + "|---" * 7 + "|")
    ratios = {}
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments.names:
            make, passes = WORKLOADS[name]
            Path(scratch, "in.mlir").write_text(make())
            files = f"{scratch}/in.mlir -o {scratch}/out.mlir"
            job = f"{files} --pass-pipeline=builtin.module({passes})"
            commands = {
                "ours": f"{arguments.tool} {job}",
                "theirs": f"{arguments.mlir_opt} --mlir-disable-threading {job}",
            }
            if arguments.plain and name in SMALL:
                commands["plain"] = f"{arguments.plain} {job}"
            if arguments.xdsl and name in SMALL:
                commands["xdsl"] = f"{arguments.xdsl} {files} -p {passes}"
            runs = [{tool: measure(command) for tool, command in commands.items()} for _ in range(arguments.runs)]
            best: dict[str, Cost] = {tool: min(run[tool] for run in runs) for tool in commands}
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
