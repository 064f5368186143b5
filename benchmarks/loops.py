"""CPU time of each loop pass beside mlir-opt's, on many functions and on one large one, and at a tenth of that size."""

import argparse
import random
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from measuring import measure

MATRIX = "memref<512x512xf32>"
WINDOW = "memref<8x8xf32, strided<[512, 1], offset: ?>>"
ARGUMENTS = f"%a: {MATRIX}, %b: {MATRIX}, %c: {MATRIX}, %n: index, %x: f32, %flag: i1, %t: tensor<64xf32>"
PIECES_IN_A_GROUP = 4


class Writer:
    """Sizes, offsets and buffers are drawn anew for each piece, so that hardly two are alike."""

    def __init__(self) -> None:
        self.random = random.Random(0)
        self.lines: list[str] = []

    def value(self, text: str) -> str:
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}"

    def index(self, low: int, high: int) -> str:
        return self.value(f"arith.constant {self.random.randint(low, high)} : index")

    def combined(self, values: list[str]) -> str:
        total = values[0]
        for value in values[1:]:
            total = self.value(f"arith.{self.random.choice(['addf', 'mulf', 'subf'])} {total}, {value} : f32")
        return total

    def nest(self, loops: list[str], reads: list[str], written: str) -> None:
        self.lines += (f"affine.for {loop} {{" for loop in loops)
        total = self.combined([*(self.value(f"affine.load {read} : {MATRIX}") for read in reads), "%x"])
        self.lines += f"affine.store {total}, {written} : {MATRIX}", "}" * len(loops)

    def nests(self) -> None:
        """Each reads what the one before wrote: maps, stencils, sweeps in place, products, transposes, triangles."""
        draw = self.random
        rows, columns = (draw.choice([draw.randint(16, 250)] * 7 + ["%n"]) for _ in range(2))
        source, start = draw.choice(["%a", "%b"]), draw.randint(0, 3)
        for left in reversed(range(PIECES_IN_A_GROUP)):
            target = self.value(f"memref.alloc() : {MATRIX}") if left and draw.random() < 0.7 else "%c"
            loops, own = [f"%i = {start} to {rows}", f"%j = {start} to {columns}"], f"{target}[%i, %j]"
            near = [f"[%i + {draw.randint(0, 4)}, %j + {draw.randint(0, 4)}]" for _ in range(draw.randint(2, 4))]
            match draw.choice(["map", "map", "map", "stencil", "sweep", "product", "transpose", "triangle", "stride"]):
                case "map":
                    self.nest(loops, [f"{source}[%i, %j]", f"%b[{draw.choice(['%i', 0, 7])}, %j]"], own)
                case "stencil":
                    self.nest(loops, [source + each for each in near], own)
                case "sweep":
                    self.nest(loops, [source + each for each in near[1:]], (target := source) + near[0])
                case "product":
                    loops.append(f"%k = 0 to {draw.randint(8, 250)}")
                    self.nest(loops, [f"{source}[%i, %k]", "%b[%k, %j]", own], own)
                case "transpose":
                    self.nest(loops, [f"{source}[%j, %i]"], own)
                case "triangle":
                    loops[1] = f"%j = 0 to affine_map<(d) -> (d + {draw.randint(0, 3)})>(%i)"
                    self.nest(loops, [f"{source}[%i, %j]", f"{target}[%j, %j]"], own)
                case "stride":
                    self.nest(loops, [f"{source}[%i * 2, %j floordiv {draw.randint(2, 9)}]"], own)
            source = target

    def loops(self) -> None:
        """Counted and parallel loops with views, scratch buffers, tensors, ranges and dead values."""
        for _ in range(PIECES_IN_A_GROUP):
            zero, end, step = self.index(0, 0), self.index(20, 400), self.index(2, 8)
            header = f"scf.for %i = {zero} to {self.random.choice([end, '%n'])} step {step}"
            self.random.choice([self.tiles, self.carried_slice, self.conditional, self.forall])(header, zero, end)

    def tiles(self, header: str, zero: str, _: str) -> None:
        self.lines.append(f"{header} {{")
        scratch_type = f"memref<{self.random.randint(1, 300)}xf32>"
        scratch, column = self.value(f"memref.alloc() : {scratch_type}"), self.random.randint(0, 500)
        view = self.value(f"memref.subview %a[%i, {column}] [8, 8] [1, 1] : {MATRIX} to {WINDOW}")
        element = self.value(f"memref.load {view}[{self.index(0, 7)}, {zero}] : {WINDOW}")
        self.lines += f"memref.store {self.combined([element, '%x'])}, {scratch}[{zero}] : {scratch_type}", "}"

    def carried_slice(self, header: str, zero: str, _: str) -> None:
        result = self.value(f"{header} iter_args(%whole = %t, %unused = %x) -> (tensor<64xf32>, f32) {{")
        self.lines[-1] = self.lines[-1].replace(" = ", ":2 = ", 1)
        size = self.random.randint(1, 32)
        window, part = f"[{self.random.randint(0, 32)}] [{size}] [1]", f"tensor<{size}xf32>"
        old = self.value(f"tensor.extract_slice %whole{window} : tensor<64xf32> to {part}")
        new = self.value(f"arith.mulf {old}, {old} : {part}")
        whole = self.value(f"tensor.insert_slice {new} into %whole{window} : {part} into tensor<64xf32>")
        self.lines += f"scf.yield {whole}, {self.combined(['%unused', '%x'])} : tensor<64xf32>, f32", "}"
        first = self.value(f"tensor.extract {result}#0[{zero}] : tensor<64xf32>")
        self.lines.append(f"memref.store {first}, %c[{zero}, {zero}] : {MATRIX}")

    def conditional(self, header: str, zero: str, end: str) -> None:
        self.lines.append(f"{header} {{")
        column = self.value(f"arith.remui {self.value(f'arith.addi %i, {self.index(1, 50)} : index')}, {end} : index")
        inside = self.value(f"arith.cmpi ult, {column}, {self.index(100, 512)} : index")
        total = self.combined(["%x"] * 3)
        self.lines.append(f"scf.if {self.value(f'arith.andi {inside}, %flag : i1')} {{")
        self.lines += f"memref.store {total}, %c[{zero}, {column}] : {MATRIX}", "}}"

    def forall(self, _: str, zero: str, end: str) -> None:
        self.lines.append(f"scf.forall (%i, %j) in ({end}, {self.random.randint(2, 500)}) {{")
        element = self.value(f"memref.load %b[%j, {zero}] : {MATRIX}")
        self.lines += f"memref.store {self.combined([element, '%x'])}, %c[%i, %j] : {MATRIX}", "}"


def program(group: Callable[[Writer], None], groups: int, is_one_function: bool) -> str:
    writer = Writer()
    for number in range(1 if is_one_function else groups):
        writer.lines.append(f"func.func @f{number}({ARGUMENTS}) {{")
        for _ in range(groups if is_one_function else 1):
            group(writer)
        writer.lines += "return", "}"
    return "\n".join(writer.lines)


AFFINE = (
    "affine-loop-tile{tile-size=32} affine-loop-tile affine-loop-unroll affine-loop-unroll-jam affine-loop-normalize"
    " affine-loop-invariant-code-motion affine-loop-fusion affine-loop-coalescing affine-scalrep affine-parallelize"
    " affine-simplify-structures"
)
OTHER = (
    "scf-for-loop-peeling scf-forall-to-for scf-forall-to-parallel scf-for-to-while int-range-optimizations"
    " remove-dead-values control-flow-sink loop-invariant-subset-hoisting fold-memref-alias-ops"
    " promote-buffers-to-stack buffer-hoisting buffer-loop-hoisting"
)
PASSES = dict.fromkeys(AFFINE.split(), Writer.nests) | dict.fromkeys(OTHER.split(), Writer.loops)


def seconds(tool: str, source: Path, name: str, arguments: argparse.Namespace) -> float | None:
    """None if the tool fails, or takes too long."""
    pipeline = f"builtin.module({name if name == 'remove-dead-values' else f'func.func({name})'})"
    command = f"{tool} {source} --mlir-disable-threading --pass-pipeline={pipeline} -o /dev/null"
    try:
        return min(measure(command, arguments.timeout, quiet=True).cpu_seconds for _ in range(arguments.runs))
    except subprocess.CalledProcessError:
        return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(PASSES), help=" ".join(PASSES))
    parser.add_argument("--tool", default="refold-opt")
    parser.add_argument("--reference", default="mlir-opt")
    parser.add_argument("--groups", type=int, default=1000, help=f"of {PIECES_IN_A_GROUP} nests or loops")
    parser.add_argument("--timeout", type=float, default=60)
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    columns = "Seconds | Over mlir-opt's | Over a tenth's"
    print(f"| Pass | Many functions: {columns} | One function: {columns} |\n" + "|---" * 7 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        large, small = Path(scratch, "large.mlir"), Path(scratch, "small.mlir")
        for name in arguments.names:
            cells = []
            for is_one_function in False, True:
                large.write_text(program(PASSES[name], arguments.groups, is_one_function))
                small.write_text(program(PASSES[name], arguments.groups // 10, is_one_function))
                own = seconds(arguments.tool, large, name, arguments)
                others = [
                    seconds(*run, name, arguments) for run in ((arguments.reference, large), (arguments.tool, small))
                ]
                cells += (
                    [f"{own:.2f}", *(f"{own / x:.1f}" if x else "failed" for x in others)] if own else ["failed"] * 3
                )
            print(f"| `{name}` | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
