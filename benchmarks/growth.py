"""Time and memory of refold-opt on inputs that tempt quadratic work, at a tenth of their size and at their size."""

import argparse
import subprocess
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

from measuring import measure

SIMPLIFY = "--canonicalize --cse"


def function(lines: Iterable[str]) -> str:
    return "\n".join(["func.func @f(%x: i32, %c: i1, %m: memref<i32>) {", *lines, "return", "}\n"])


def store(value: str) -> str:
    return f"memref.store {value}, %m[] : memref<i32>"


def users(n: int) -> str:
    uses = (f"%u{i} = arith.muli %y, %y : i32\n{store(f'%u{i}')}" for i in range(n))
    return function(["%z = arith.constant 0 : i32", "%y = arith.addi %x, %z : i32", *uses])


def constants(n: int) -> str:
    return function(f"%k{i} = arith.constant 7 : i32\n{store(f'%k{i}')}" for i in range(n))


def folds(n: int) -> str:
    chain = (f"%v{i + 1} = arith.addi %v{i}, %v0 : i32" for i in range(n))
    return function(["%v0 = arith.constant 1 : i32", *chain, store(f"%v{n}")])


def line(n: int) -> str:
    return function(f"{store('%x')}\ncf.br ^b{i}\n^b{i}:" for i in range(n))


def diamonds(n: int) -> str:
    arms = "cf.cond_br %c, ^l{0}, ^r{0}\n^l{0}:\n{1}\ncf.br ^j{0}\n^r{0}:\n{1}\ncf.br ^j{0}\n^j{0}:"
    return function(arms.format(i, store("%x")) for i in range(n // 3))


def conditionals(n: int) -> str:
    return function(f"scf.if %c {{\n{store('%x')}\n}}" for _ in range(n))


def nest(n: int) -> str:
    """Two nests of loops: one stores, and one only computes. Their indentation alone would be quadratic to print."""
    levels = range(n // 2)
    storing = [f"scf.for %i{i} = %x to %y step %y : i32 {{" for i in levels] + [store("%x")] + ["}"] * (n // 2)
    computing = [f"%r{i} = scf.for %j{i} = %x to %y step %y iter_args(%a{i} = %x) -> i32 : i32 {{" for i in levels]
    computing += [f"%r{n // 2} = arith.muli %a{n // 2 - 1}, %y : i32"]
    computing += [f"%s{i} = arith.addi %r{i + 1}, %a{i} : i32\nscf.yield %s{i} : i32\n}}" for i in reversed(levels)]
    return function(["%y = memref.load %m[] : memref<i32>", *storing, *computing, store("%r0")])


def globals_(n: int) -> str:
    line = "llvm.mlir.global internal constant @g{0}({0} : i32) {{alignment = 4 : i64}} : i32\n"
    return "".join(map(line.format, range(n)))


def calls(n: int) -> str:
    body = "func.func @f{0}(%x: i32) -> i32 {{\n%r = call @f{1}(%x) : (i32) -> i32\nreturn %r : i32\n}}\n"
    return "".join(body.format(i, (i + 1) % n) for i in range(n))


def switch(n: int) -> str:
    cases = ",\n".join(f"{i}: ^c{i}" for i in range(n))
    blocks = (f"^c{i}:\n{store('%x')}\ncf.br ^end" for i in range(n))
    return function([f"cf.switch %x : i32, [default: ^end,\n{cases}]", *blocks, "^end:"])


def struct(n: int) -> str:
    field = (
        "%p{0} = llvm.getelementptr %s[0, {0}] : (!llvm.ptr) -> !llvm.ptr, !s\nllvm.store %x, %p{0} : i32, !llvm.ptr\n"
    )
    start = "%one = llvm.mlir.constant(1 : i32) : i32\n%s = llvm.alloca %one x !s : (i32) -> !llvm.ptr\n"
    body = "".join(map(field.format, range(0, n, n // 100)))
    return f"!s = !llvm.struct<({', '.join(['i32'] * n)})>\nllvm.func @f(%x: i32) {{\n{start}{body}llvm.return\n}}\n"


def insertions(n: int) -> str:
    array = f"!llvm.array<{n} x i32>"
    writes = "".join(f"%v{i + 1} = llvm.insertvalue %x, %v{i}[{i}] : {array}\n" for i in range(n))
    read = "%e{0} = llvm.extractvalue %v{1}[{0}] : {2}\nllvm.store %e{0}, %p : i32, !llvm.ptr\n"
    reads = "".join(read.format(i, n, array) for i in range(n))
    return f"llvm.func @f(%x: i32, %p: !llvm.ptr, %v0: {array}) {{\n{writes}{reads}llvm.return\n}}\n"


def accesses(n: int) -> str:
    access = (
        "%j{0} = affine.apply affine_map<(d0)[s0] -> (d0 * 3 + s0 + {0})>(%i)[%n]\n"
        "%x{0} = affine.load %m[%j{0} floordiv 4, %j{0} mod 4] : memref<?x4xi32>\n"
        "affine.store %x{0}, %m[%i + {0}, 0] : memref<?x4xi32>\n"
    )
    body = "".join(map(access.format, range(n)))
    return f"func.func @f(%m: memref<?x4xi32>, %n: index) {{\naffine.for %i = 0 to 100 {{\n{body}}}\nreturn\n}}\n"


def debug_values(n: int) -> str:
    members = ", ".join(f'#llvm.di_derived_type<tag = DW_TAG_member, name = "m{i}">' for i in range(n))
    big = f"#llvm.di_composite_type<tag = DW_TAG_structure_type, elements = {members}>"
    variable = f'#v = #llvm.di_local_variable<scope = #llvm.di_file<"a.cpp" in "/">, name = "v", type = {big}>\n'
    values = "llvm.intr.dbg.value #v = %p : !llvm.ptr\n" * n
    return f"{variable}llvm.func @f(%p: !llvm.ptr) {{\n{values}llvm.return\n}}\n"


SHAPES: dict[str, tuple[Callable[[int], str], int, str]] = {
    "users": (users, 100_000, SIMPLIFY),
    "constants": (constants, 100_000, f"{SIMPLIFY} --mlir-print-debuginfo"),
    "folds": (folds, 100_000, SIMPLIFY),
    "line": (line, 20_000, SIMPLIFY),
    "diamonds": (diamonds, 20_000, SIMPLIFY),
    "conditionals": (conditionals, 20_000, "--convert-scf-to-cf"),
    "nest": (nest, 20_000, f"{SIMPLIFY} --mlir-print-skip-regions"),
    "globals": (globals_, 50_000, SIMPLIFY),
    "calls": (calls, 50_000, f"{SIMPLIFY} --symbol-dce --sccp"),
    "switch": (switch, 10_000, SIMPLIFY),
    "struct": (struct, 10_000, "--llvm-type-consistency --sroa --mem2reg"),
    "insertions": (insertions, 20_000, SIMPLIFY),
    "accesses": (accesses, 10_000, SIMPLIFY),
    "debug-values": (debug_values, 20_000, "--inline --symbol-dce"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(SHAPES), help=" ".join(SHAPES))
    parser.add_argument("--tool", default="refold-opt")
    parser.add_argument("--scale", type=float, default=1, help="a factor for all sizes")
    parser.add_argument("--timeout", type=float, default=60)
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    print(
        "| Shape | Size | CPU seconds at a tenth | At full size | MB at a tenth | At full size |\n" + "|---" * 6 + "|"
    )
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments.names:
            make, size, flags = SHAPES[name]
            size, source, costs = int(size * arguments.scale), Path(scratch, "in.mlir"), []
            try:
                for count in size // 10, size:
                    source.write_text(make(count))
                    command = f"{arguments.tool} {source} {flags} -o /dev/null"
                    costs.append(min(measure(command, arguments.timeout) for _ in range(arguments.runs)))
            except subprocess.CalledProcessError as error:
                print(f"| {name} | {size:,} | failed with status {error.returncode} |")
                continue
            cells = [f"{cost.cpu_seconds:.2f}" for cost in costs] + [f"{cost.megabytes:.0f}" for cost in costs]
            print(f"| {name} | {size:,} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
