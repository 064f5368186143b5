"""Seeded programs of affine nests with real dependences: stencils, triangles, aliased arguments, loops that never run.

`python tests/loop_nests.py FIRST LAST` checks that those seeds keep their values through the loop passes.
"""

import random
import sys

import numpy as np

import refold
from refold.dialects import affine
from refold.extend import AffineMap, Rewriter, UndefinedBehaviorError, Value, affine_dims, handle_diagnostics

SIZE = 24
MATRIX = f"memref<{SIZE}x{SIZE}xi64>"

AFFINE_PASSES = [
    "affine-loop-tile{tile-size=2}",
    "affine-loop-tile{tile-sizes=3,2 separate}",
    "affine-loop-tile{tile-sizes=1,2,2}",
    "affine-loop-tile{cache-size=0}",
    "affine-loop-unroll{unroll-factor=3}",
    "affine-loop-unroll{unroll-factor=2 cleanup-unroll unroll-num-reps=2}",
    "affine-loop-unroll{unroll-factor=-1}",
    "affine-loop-unroll-jam{unroll-jam-factor=2}",
    "affine-loop-normalize{promote-single-iter}",
    "affine-loop-invariant-code-motion",
    "affine-loop-fusion",
    "affine-loop-fusion{maximal}",
    "affine-loop-fusion{mode=sibling maximal}",
    "affine-loop-coalescing",
    "affine-scalrep",
    "affine-parallelize{parallel-reductions}",
    "affine-simplify-structures",
]
OTHER_PASSES = [
    "int-range-optimizations",
    "remove-dead-values",
    "control-flow-sink",
    "fold-memref-alias-ops",
    "promote-buffers-to-stack{max-alloc-size-in-bytes=8192}",
    "buffer-hoisting",
    "buffer-loop-hoisting",
    "scf-for-loop-peeling",
    "scf-for-loop-peeling{peel-front}",
    "scf-for-to-while",
    "affine-loop-coalescing",
]


class _Writer:
    """Counters stay from 0 to 7, so that subscripts stay within the matrices."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.lines: list[str] = []
        self.count = 0
        self.is_regular = self.random.random() < 0.5  # such nests can mostly be tiled and fused
        self.extents = [self.random.randint(2, 5) for _ in range(3)]
        self.written: list[str] = []

    def value(self, text: str) -> str:
        self.count += 1
        self.lines.append(f"%v{self.count} = {text}")
        return f"%v{self.count}"

    def subscript(self, counters: list[str], axis: int) -> str:
        if not counters:
            return str(self.random.randint(2, 4))
        own, (i, j) = counters[min(axis, len(counters) - 1)], self.random.choices(counters, k=2)
        if self.random.random() < (0.9 if self.is_regular else 0.5):
            return f"{own} + {self.random.choice([2, 2, 2, 2, 2, 1, 3])}"
        forms = [f"{i} + 2", f"{i} + {j}", f"{i} * 2", f"9 - {i}", f"{i} floordiv 2 + 2", f"{i} mod 3 + 2", "3"]
        return self.random.choice([*forms, f"{i} + symbol(%n) + 3"])

    def element(self, buffer: str, counters: list[str]) -> str:
        return f"{buffer}[{self.subscript(counters, 0)}, {self.subscript(counters, 1)}] : {MATRIX}"

    def load(self, counters: list[str]) -> str:
        buffer = self.random.choice(["%a", "%a", "%b", *self.written[-2:] * 2])
        return self.value(f"affine.load {self.element(buffer, counters if self.random.random() < 0.9 else [])}")

    def statement(self, counters: list[str], total: str | None = None) -> None:
        total = total or self.load(counters)
        for _ in range(self.random.randint(0, 2)):
            total = self.value(
                f"arith.{self.random.choice(['addi', 'subi', 'xori'])} {total}, {self.load(counters)} : i64"
            )
        total = self.value(f"arith.muli {total}, %three : i64")
        buffer = self.random.choice(["%a", "%b", "%b", "%t", "%t"])
        self.written.append(buffer)
        self.lines.append(
            f"affine.store {total}, {self.element(buffer, counters if self.random.random() < 0.9 else [])}"
        )

    def bounds(self, counters: list[str]) -> str:
        if self.random.random() < (0.9 if self.is_regular else 0.3):
            return f"0 to {self.extents[len(counters)]}"
        lowers, uppers = ["0", "0", "1", "3"], ["%n", "%n", "2", "5", "7", "min affine_map<()[s] -> (s, 4)>()[%n]"]
        for counter in counters:
            lowers += f"affine_map<(d) -> (d)>({counter})", f"max affine_map<(d) -> (d - 2, 1)>({counter})"
            uppers.append(f"affine_map<(d) -> (d + 1)>({counter})")
        return f"{self.random.choice(lowers)} to {self.random.choice(uppers)} step {self.random.choice([1, 1, 2, 3])}"

    def nest(self, counters: list[str], depth: int) -> None:
        self.count += 1
        inner, chance = [*counters, f"%i{self.count}"], self.random.random()
        if counters and depth == 1 and chance < 0.15:
            header = f"affine.for {inner[-1]} = {self.bounds(counters)} iter_args(%s{self.count} = %three) -> i64 {{"
            carried, total = f"%s{self.count}", self.value(header)
            self.lines += f"affine.yield {self.value(f'arith.addi {carried}, {self.load(inner)} : i64')} : i64", "}"
            self.statement(counters, total)
            return
        self.lines.append(f"affine.for {inner[-1]} = {self.bounds(counters)} {{")
        for _ in range(self.random.choice([1, 1, 1, 2])):
            self.item(inner, depth - 1)
        self.lines.append("}")

    def chain(self) -> None:
        """Perfect nests with constant bounds, each of which reads what an earlier one wrote. These mostly fuse."""
        draw = self.random
        for number in range(draw.randint(2, 3)):
            self.count += 1
            counters = [f"%i{self.count}", f"%j{self.count}", f"%k{self.count}"][: draw.choice([1, 2, 2, 2, 2, 3, 3])]
            source = draw.choice(self.written[-2:] or ["%a"])
            target = draw.choice(["%t"] * (3 - number) + ["%a", "%b"])
            is_sum = len(counters) == 3 and draw.random() < 0.7
            element = self.near(target, counters[:2] if is_sum else counters, 0.08)
            for counter, extent in zip(counters, self.extents, strict=False):
                if is_sum and counter == counters[2]:
                    self.lines.append(f"affine.store %three, {element}")
                start, end, step = (0, extent, 1) if draw.random() < 0.8 else map(draw.choice, _ODD_BOUNDS)
                self.lines.append(f"affine.for {counter} = {start} to {end} step {step} {{")
            total = self.value(f"affine.load {element}") if is_sum else "%three"
            for buffer in [source, *draw.sample(["%a", "%b", source, target], draw.choice([0, 0, 1]))]:
                loaded = self.value(f"affine.load {self.near(buffer, counters, 0.3)}")
                total = self.value(f"arith.muli {self.value(f'arith.addi {total}, {loaded} : i64')}, %three : i64")
            self.lines += f"affine.store {total}, {element}", "}" * len(counters)
            self.written.append(target)

    def near(self, buffer: str, counters: list[str], oddness: float) -> str:
        """Mostly the element at the first two counters."""
        subscripts = [f"{counter} + 2" for counter in counters[:2]] + ["2"]
        if self.random.random() < oddness:
            i, j = self.random.choices(counters, k=2)
            forms = [f"{i} + 1", f"{i} + 2", f"{i} + 3", f"{i} floordiv 2 + 2", f"{i} * 2 + {j}", f"7 - {i}", "2"]
            subscripts[self.random.randint(0, 1)] = self.random.choice(forms)
        order = subscripts[:2] if self.random.random() > oddness / 3 else subscripts[1::-1]
        return f"{buffer}[{', '.join(order)}] : {MATRIX}"

    def item(self, counters: list[str], depth: int) -> None:
        chance = self.random.random() * (3 if self.is_regular else 1)
        if chance < 0.08 and counters:
            self.lines.append(f"affine.if affine_set<(d)[s] : (d - s + 1 >= 0)>({counters[-1]})[%n] {{")
            self.statement(counters)
            self.lines.append("} else {")
            self.statement(counters)
            self.lines.append("}")
        elif chance < 0.12:
            self.lines.append(f"func.call @bump({self.random.choice(['%a', '%b', '%t'])}) : ({MATRIX}) -> ()")
        elif chance < 0.16:
            view = self.value(f"memref.subview %b[1, 2] [4, 4] [1, 1] : {MATRIX} to {_WINDOW}")
            self.lines.append(f"memref.store {self.load(counters)}, {view}[%one, %one] : {_WINDOW}")
        elif depth and chance > 0.25:
            self.nest(counters, depth)
        else:
            self.statement(counters)


_ODD_BOUNDS = (0, 0, 1), (1, 2, 4, 7), (1, 1, 2)
_WINDOW = f"memref<4x4xi64, strided<[{SIZE}, 1], offset: {SIZE + 2}>>"


def program(seed: int, fills_local: bool = False) -> str:
    """`@main` takes two matrices, which it changes, and a bound of at most 7. Its local buffer may start unwritten."""
    writer = _Writer(seed)
    depth = writer.random.choice([1, 2, 2, 2, 3])
    if seed % 3 == 2:
        writer.chain()
    else:
        writer.nest([], depth)
        for _ in range(writer.random.randint(1, 2)):
            writer.item([], depth)
    body = "\n".join(writer.lines)
    second = "%x" if writer.random.random() < 0.2 else "%y"
    return f"""
func.func private @bump(%m: {MATRIX}) {{
  %old = affine.load %m[3, 3] : {MATRIX}
  %new = arith.addi %old, %old : i64
  affine.store %new, %m[3, 3] : {MATRIX}
  return
}}
func.func private @kernel(%a: {MATRIX}, %b: {MATRIX}, %n: index, %three: i64, %one: index) {{
%t = memref.alloc() : {MATRIX}
{f"memref.copy %a, %t : {MATRIX} to {MATRIX}" * fills_local}
{body}
return
}}
func.func @main(%x: {MATRIX}, %y: {MATRIX}, %n: index) {{
  %three = arith.constant 3 : i64
  %one = arith.constant 1 : index
  call @kernel(%x, {second}, %n, %three, %one) : ({MATRIX}, {MATRIX}, index, i64, index) -> ()
  return
}}"""


def results(text: str, bound: int) -> np.ndarray | None:
    """Both matrices after a run. None if it is undefined."""
    matrices = np.random.default_rng(0).integers(1, 1 << 40, (2, SIZE, SIZE))
    try:
        with handle_diagnostics(lambda _: None):  # the local buffer is never freed
            refold.interpret(text, "main", matrices[0], matrices[1], bound)
    except UndefinedBehaviorError:
        return None
    return matrices


def run_backwards(module: refold.Operation) -> None:
    """The iterations of a parallel loop may run in any order."""
    for op in module.walk():
        if isinstance(op, affine.Parallel) and (bounds := op.loop_bounds()) and op.steps == (1,):
            (lower, upper, _), (counter,) = bounds[0], op.induction_variables
            rw = Rewriter()
            rw.position_at_start(op.body)
            uses, (first, end, own) = counter.uses, affine_dims(3)
            mirrored = affine.composed_apply(rw, AffineMap.of(first + end - 1 - own), [lower, upper, counter])
            for use in uses if isinstance(mirrored, Value) else ():
                use.set(mirrored)


def check(seed: int, passes_each: int | None = None) -> int:
    """Runs the passes alone, or a sample of them, and in two random pipelines. Returns how many changed the program."""
    text, chooser = program(seed), random.Random(seed)
    bound = chooser.choice([-2, 0, 3, 5, 7])
    expected = results(program(seed, fills_local=True), bound)
    if not np.array_equal(results(text, bound), expected):  # it uses what it never wrote
        text = program(seed, fills_local=True)
    assert expected is not None
    pipelines = [*AFFINE_PASSES, *(f"lower-affine,{name}" for name in OTHER_PASSES)]
    pipelines = chooser.sample(pipelines, passes_each or len(pipelines))
    pipelines.append(",".join(chooser.choices([*AFFINE_PASSES, *OTHER_PASSES, "canonicalize"], k=4)))
    pipelines.append(
        ",".join([*chooser.choices(AFFINE_PASSES, k=2), "lower-affine", *chooser.choices(OTHER_PASSES, k=3)])
    )
    seen = {str(refold.parse(text))}
    for pipeline in pipelines:
        module = refold.parse(text)
        with handle_diagnostics(lambda _: None):
            refold.Pipeline(pipeline).run(module)
        run_backwards(module)
        if (after := str(module)) not in seen:
            seen.add(after)
            assert np.array_equal(results(after, bound), expected), f"seed {seed}, n = {bound}, {pipeline}"
    return len(seen) - 1


if __name__ == "__main__":
    print(sum(map(check, range(int(sys.argv[1]), int(sys.argv[2])))), "changed programs kept their values")
