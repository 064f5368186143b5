"""Linalg's passes keep the values of random programs, and the named ops are those of mlir-opt."""

import random

import pytest
from conftest import refold_opt

import refold
from refold.dialects import linalg
from refold.dialects.linalg.formulas import maps_of, parsed

GENERALIZE = "linalg-generalize-named-ops"
PIPELINES = [
    "canonicalize",
    f"{GENERALIZE},linalg-specialize-generic-ops",
    f"convert-elementwise-to-linalg,{GENERALIZE},linalg-fuse-elementwise-ops",
    f"{GENERALIZE},linalg-fold-unit-extent-dims",
    f"{GENERALIZE},linalg-fold-unit-extent-dims{{use-rank-reducing-slices}}",
    *(f"one-shot-bufferize,convert-linalg-to-{kind}loops" for kind in ("", "affine-", "parallel-")),
]


def tensor(shape, element="i64"):
    return f"tensor<{''.join(f'{size}x' for size in shape)}{element}>"


class Program:
    """A chain of ops. Their maps permute, broadcast, reduce and take diagonals, and some read their outputs."""

    def __init__(self, seed):
        self.random, self.lines = random.Random(seed), []
        self.shape = [self.random.randint(1, 3) for _ in range(2)]
        self.last = self.constant(self.shape)
        for _ in range(5):
            self.random.choice(
                [self.generic, self.generic, self.transpose, self.broadcast, self.flatten, self.square]
            )()
        types = tensor(self.shape)
        self.text = "\n".join([f"func.func @main() -> {types} {{", *self.lines, f"return {self.last} : {types} }}"])

    def add(self, text):
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}"

    def elements(self, shape):
        return [self.elements(shape[1:]) for _ in range(shape[0])] if shape else self.random.randint(-9, 9)

    def constant(self, shape):
        if self.random.random() < 0.3:
            value, empty = self.add("arith.constant 7 : i64"), self.add(f"tensor.empty() : {tensor(shape)}")
            return self.add(f"linalg.fill ins({value} : i64) outs({empty} : {tensor(shape)}) -> {tensor(shape)}")
        return self.add(f"arith.constant dense<{self.elements(shape)}> : {tensor(shape)}")

    def step(self, name, shape, rest):
        operands = f"ins({self.last} : {tensor(self.shape)}) outs({self.constant(shape)} : {tensor(shape)})"
        self.last, self.shape = self.add(f"{name} {operands} {rest}"), shape

    def generic(self):
        sizes = [*self.shape, self.random.randint(1, 2)]
        loops = range(len(sizes))
        written = [len(self.shape), *self.random.sample(loops, self.random.randint(0, 2) if self.shape else 0)]
        dims = ", ".join(f"d{loop}" for loop in loops)
        maps = [f"affine_map<({dims}) -> ({', '.join(f'd{n}' for n in each)})>" for each in (loops[:-1], written)]
        kinds = ", ".join('"parallel"' if loop in written else '"reduction"' for loop in loops)
        shape = [sizes[loop] for loop in written]
        other = "%old" if "reduction" in kinds else self.random.choice(["%old", "%x"])
        body = f"""{{ ^bb0(%x: i64, %old: i64):
            %i = linalg.index {self.random.choice(loops)} : index
            %n = arith.index_cast %i : index to i64
            %y = arith.subi %x, %n : i64
            %z = arith.addi %y, {other} : i64
            linalg.yield %z : i64 }} -> {tensor(shape)}"""
        self.step(f"linalg.generic {{indexing_maps = [{', '.join(maps)}], iterator_types = [{kinds}]}}", shape, body)

    def transpose(self):
        order = self.random.sample(range(len(self.shape)), len(self.shape))
        self.step("linalg.transpose", [self.shape[dim] for dim in order], f"permutation = {order}")

    def broadcast(self):
        dim = self.random.randint(0, len(self.shape))
        shape = [*self.shape[:dim], self.random.randint(1, 2), *self.shape[dim:]]
        self.step("linalg.broadcast", shape, f"dimensions = [{dim}]")

    def flatten(self):
        if len(self.shape) > 1:
            first, second, *others = self.shape
            groups, shape = [[0, 1], *([dim + 2] for dim in range(len(others)))], [first * second, *others]
            collapse = f"tensor.collapse_shape {self.last} {groups} : {tensor(self.shape)} into {tensor(shape)}"
            self.last, self.shape = self.add(collapse), shape

    def square(self):
        self.last = self.add(f"arith.muli {self.last}, {self.last} : {tensor(self.shape)}")


@pytest.mark.parametrize("pipeline", PIPELINES)
def test_passes_keep_values(pipeline):
    for seed in range(15):
        text = Program(seed).text
        expected, module = refold.interpret(refold.parse(text), "main"), refold.parse(text)
        refold.Pipeline(("convert-elementwise-to-linalg," * ("bufferize" in pipeline)) + pipeline).run(module)
        assert str(refold.interpret(module, "main")) == str(expected), text


def with_named_op(name):
    cls = linalg.NAMED_OPS[name]
    ranks = [2 if parsed(cls.formula).is_elementwise else len(map_.results) for map_ in maps_of(cls.formula)]
    element = "i32" if "unsigned" in name else "f32"
    types = [tensor("?" * rank, element) if rank else element for rank in ranks[:-1]]
    types = {"fill": ["f32"], "fill_rng_2d": ["f64", "f64", "i32"], "select": ["i1", *types[1:]]}.get(name, types)
    output, steps = tensor("?" * ranks[-1], element), ""
    if issubclass(cls, linalg.Windowed):
        rank = cls.window_rank()
        steps = f"{{strides = dense<{[2, 3, 4][:rank]}> : !steps, dilations = dense<{[5, 6, 7][:rank]}> : !steps}}"
        steps = steps.replace("!steps", tensor([rank]))
    names = [f"%x{number}" for number in range(len(types))]
    arguments = ", ".join(map(": ".join, zip(names, types, strict=True)))
    return f"""func.func @{name}({arguments}, %o: {output}) -> {output} {{
      %r = linalg.{name} {steps} ins({", ".join(names)} : {", ".join(types)}) outs(%o : {output}) -> {output}
      return %r : {output} }}\n"""


def test_named_ops_are_upstreams(upstream):
    text, flag = "".join(map(with_named_op, linalg.NAMED_OPS)), "--mlir-print-op-generic"
    assert refold_opt(flag, text=text)[1] == upstream("mlir-opt", text, flag)
    assert refold_opt(f"--{GENERALIZE}", text=text)[1] == upstream("mlir-opt", text, f"--{GENERALIZE}")


def test_windowed_ops_get_their_names_back():
    text = "".join(with_named_op(name) for name, cls in linalg.NAMED_OPS.items() if issubclass(cls, linalg.Windowed))
    module = refold.parse(text)
    refold.Pipeline(PIPELINES[1]).run(module)
    assert "linalg.generic" not in str(module)
    flag = f"--{GENERALIZE}"
    assert refold_opt(flag, text=str(module))[1] == refold_opt(flag, text=text)[1]
