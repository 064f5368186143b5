"""Random programs that update tensors whose old versions stay in use keep their value, and free every buffer once."""

import random

import pytest

import refold as ir
from refold import extend

T, HALF = "tensor<4xi64>", "tensor<2xi64>"
PRELUDE = """%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%c2 = arith.constant 2 : index
%c3 = arith.constant 3 : index
%k = arith.constant 31 : i64
%table = arith.constant dense<[1, 2, 3, 4]> : tensor<4xi64>
%empty = tensor.empty() : tensor<4xi64>"""


class Writer:
    """Writes the body of a function. All that it reads goes into `%sum`, so a stray write shows."""

    def __init__(self, rng: random.Random, callees: int) -> None:
        self.rng, self.callees = rng, callees
        self.lines = [PRELUDE]
        self.tensors = ["%table"]
        self.sum = "%k"
        self.count = 0

    def name(self) -> str:
        self.count += 1
        return f"%v{self.count}"

    def emit(self, text: str, results: int = 1) -> list[str]:
        names = [self.name() for _ in range(results)]
        self.lines.append(f"{', '.join(names)} = {text}")
        return names

    def pick(self) -> str:
        return self.rng.choice(self.tensors[-3:] if self.rng.random() < 0.6 else self.tensors)

    def destination(self) -> str:
        return "%empty" if self.rng.random() < 0.4 else self.pick()

    def read(self, tensor: str) -> None:
        for index in range(4):
            (element,) = self.emit(f"tensor.extract {tensor}[%c{index}] : {T}")
            (scaled,) = self.emit(f"arith.muli {self.sum}, %k : i64")
            (self.sum,) = self.emit(f"arith.addi {scaled}, {element} : i64")

    def condition(self) -> str:
        return self.emit(f"arith.trunci {self.sum} : i64 to i1")[0]

    def region(self, arguments: list[str], total: str, ending: str, depth: int) -> None:
        saved = self.tensors, self.sum
        self.tensors, self.sum = [*self.tensors, *arguments], total
        self.statements(self.rng.randrange(4), depth + 1)
        self.lines.append(f"{ending} {self.pick()}, {self.pick()}, {self.sum} : {T}, {T}, i64")
        self.tensors, self.sum = saved

    def statements(self, count: int, depth: int) -> None:
        kinds = [self.insert, self.fill, self.add, self.slices, self.select, lambda: self.read(self.pick())]
        kinds += [self.call] * bool(self.callees)
        if depth < 2:
            kinds += [lambda kind=kind: kind(depth) for kind in (self.branch, self.loop, self.while_loop, self.blocks)]
        for _ in range(count):
            self.rng.choice(kinds)()

    def insert(self) -> None:
        self.tensors += self.emit(f"tensor.insert {self.sum} into {self.pick()}[%c{self.rng.randrange(4)}] : {T}")

    def fill(self) -> None:
        self.tensors += self.emit(f"linalg.fill ins({self.sum} : i64) outs({self.destination()} : {T}) -> {T}")

    def add(self) -> None:
        operands = f"ins({self.pick()}, {self.pick()} : {T}, {T}) outs({self.destination()} : {T})"
        self.tensors += self.emit(f"linalg.add {operands} -> {T}")

    def slices(self) -> None:
        source, start = self.pick(), self.rng.randrange(3)
        (part,) = self.emit(f"tensor.extract_slice {source}[{start}] [2] [1] : {T} to {HALF}")
        self.statements(self.rng.randrange(2), 2)
        if self.rng.random() < 0.7:
            (part,) = self.emit(f"tensor.insert {self.sum} into {part}[%c1] : {HALF}")
        self.statements(self.rng.randrange(2), 2)
        dest, at = self.rng.choice([(source, start), (source, start), (source, 1), (self.pick(), start)])
        self.tensors += self.emit(f"tensor.insert_slice {part} into {dest}[{at}] [2] [1] : {HALF} into {T}")

    def select(self) -> None:
        self.tensors += self.emit(f"arith.select {self.condition()}, {self.pick()}, {self.pick()} : {T}")

    def finish(self, results: list[str]) -> None:
        self.tensors, self.sum = [*self.tensors, *results[:2]], results[2]

    def call(self) -> None:
        call = f"func.call @f{self.rng.randrange(self.callees)}({self.pick()}, {self.pick()}, {self.sum})"
        self.finish(self.emit(f"{call} : ({T}, {T}, i64) -> ({T}, {T}, i64)", 3))

    def branch(self, depth: int) -> None:
        results = self.emit(f"scf.if {self.condition()} -> ({T}, {T}, i64) {{", 3)
        for end in "} else {", "}":
            self.region([], self.sum, "scf.yield", depth)
            self.lines.append(end)
        self.finish(results)

    def loop(self, depth: int) -> None:
        i, a, b, total = (self.name() for _ in range(4))
        carried = f"iter_args({a} = {self.pick()}, {b} = {self.pick()}, {total} = {self.sum}) -> ({T}, {T}, i64)"
        results = self.emit(f"scf.for {i} = %c0 to %c{self.rng.randrange(4)} step %c1 {carried} {{", 3)
        self.region([a, b], total, "scf.yield", depth)
        self.lines.append("}")
        self.finish(results)

    def while_loop(self, depth: int) -> None:
        i, a, b, total = (self.name() for _ in range(4))
        types = f"(index, {T}, {T}, i64)"
        head = f"scf.while ({i} = %c0, {a} = {self.pick()}, {b} = {self.pick()}, {total} = {self.sum})"
        results = self.emit(f"{head} : {types} -> {types} {{", 4)
        (more,) = self.emit(f"arith.cmpi ult, {i}, %c2 : index")
        self.region([a, b], total, f"scf.condition({more}) {i},", depth)
        self.lines[-1] = self.lines[-1].replace(" : ", " : index, ")
        self.lines.append(f"}} do {{ ^body({i}: index, {a}: {T}, {b}: {T}, {total}: i64):")
        (following,) = self.emit(f"arith.addi {i}, %c1 : index")
        self.region([a, b], total, f"scf.yield {following},", depth)
        self.lines[-1] = self.lines[-1].replace(" : ", " : index, ") + " }"
        self.finish(results[1:])

    def blocks(self, depth: int) -> None:
        """A loop of branches."""
        i, a, b, total = (self.name() for _ in range(4))
        results = self.emit(f"scf.execute_region -> ({T}, {T}, i64) {{", 3)
        self.region([], self.sum, "cf.br ^head(%c0,", depth)
        self.lines[-1] = self.lines[-1].replace(" : ", " : index, ") + ")"
        self.lines.append(f"^head({i}: index, {a}: {T}, {b}: {T}, {total}: i64):")
        (more,) = self.emit(f"arith.cmpi ult, {i}, %c2 : index")
        self.lines.append(f"cf.cond_br {more}, ^body, ^exit\n^body:")
        (following,) = self.emit(f"arith.addi {i}, %c1 : index")
        self.region([a, b], total, f"cf.br ^head({following},", depth)
        self.lines[-1] = self.lines[-1].replace(" : ", " : index, ") + ")\n^exit:"
        self.region([a, b], total, "scf.yield", depth)
        self.lines.append("}")
        self.finish(results)


def program(seed: int) -> str:
    rng, functions = random.Random(seed), []
    for number in range(2):
        writer = Writer(rng, number)
        writer.region(["%a", "%b"], "%s", "return", 0)
        head = f"func.func private @f{number}(%a: {T}, %b: {T}, %s: i64) -> ({T}, {T}, i64) {{"
        functions += [head, *writer.lines, "}"]
    writer = Writer(rng, 2)
    writer.fill()
    writer.statements(5, 0)
    for _ in range(3):
        writer.read(writer.pick())
    return "\n".join([*functions, "func.func @main() -> i64 {", *writer.lines, f"return {writer.sum} : i64 }}"])


def bufferize(options: str = "") -> str:
    return f"one-shot-bufferize{{bufferize-function-boundaries allow-return-allocs-from-loops {options}}}"


IDENTITY = "function-boundary-type-conversion=identity-layout-map"
PIPELINES = [
    f"{bufferize()},buffer-deallocation-pipeline",
    f"{bufferize('analysis-heuristic=top-down')},buffer-deallocation-pipeline{{private-function-dynamic-ownership}}",
    f"eliminate-empty-tensors,{bufferize('analysis-fuzzer-seed=5')},drop-equivalent-buffer-results,"
    "ownership-based-buffer-deallocation,convert-bufferization-to-memref",
    f"{bufferize(IDENTITY)},buffer-results-to-out-params{{hoist-static-allocs}},buffer-deallocation-pipeline",
    f"empty-tensor-to-alloc-tensor,{bufferize('copy-before-write')},buffer-deallocation-pipeline",
]


@pytest.mark.parametrize("seed", range(20))
def test_value_is_kept_and_nothing_leaks(seed: int) -> None:
    module = ir.parse(program(seed))
    expected = ir.interpret(module)
    ir.Pipeline(PIPELINES[seed % len(PIPELINES)]).run(module)
    ir.verify(module)
    leaks: list[ir.Diagnostic] = []
    with extend.handle_diagnostics(leaks.append):
        assert ir.interpret(module) == expected
    assert "tensor<" not in str(module)
    assert not leaks
