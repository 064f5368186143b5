"""The default schedule gives the values that plain loops give, on generated programs."""

import random
from collections.abc import Callable, Sequence
from typing import Any

import ml_dtypes
import numpy as np
import pytest

import refold
from refold.targets.machine import Processor

DTYPES: dict[str, Any] = {
    "f32": np.float32,
    "f64": np.float64,
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "i8": np.int8,
    "i32": np.int32,
    "i64": np.int64,
}
SIZES = 1, 2, 3, 7, 16, 19, 33, 70


class Program:
    """A function of generic ops, on small whole numbers so that no order of summing rounds."""

    def __init__(self, seed: int) -> None:
        self.random, self.numbers = random.Random(seed), np.random.default_rng(seed)
        self.element = list(DTYPES)[seed % len(DTYPES)]
        self.suffix = "i" if self.element[0] == "i" else "f"
        self.is_dynamic = seed % 3 == 0
        self.lines: list[str] = []
        self.arguments: dict[str, Any] = {}
        self.shapes: dict[str, Sequence[int]] = {}

    def type(self, value: str) -> str:
        return f"tensor<{''.join('?x' if self.is_dynamic else f'{n}x' for n in self.shapes[value])}{self.element}>"

    def name(self, shape: Sequence[int]) -> str:
        self.shapes[name := f"%t{len(self.shapes)}"] = shape
        return name

    def define(self, shape: Sequence[int], text: str) -> str:
        name = self.name(shape)
        self.lines.append(f"{name} = {text.replace('RESULT', self.type(name))}")
        return name

    def input(self, shape: Sequence[int], is_constant: bool = False) -> str:
        array = self.numbers.choice([-1, 0, 0, 1], shape).astype(DTYPES[self.element])
        if not self.is_dynamic and (is_constant or self.random.random() < 0.3):
            return self.define(shape, f'arith.constant dense<"0x{array.tobytes().hex()}"> : RESULT')
        self.arguments[name := self.name(shape)] = array
        return name

    def generic(self, loops: str, operands: Sequence[tuple[str, Sequence[str]]], body: str) -> str:
        """The last operand is the output. The body takes %a, %b and so on, and gives %r."""
        *inputs, output = (value for value, _ in operands)
        maps = ", ".join(f"affine_map<({', '.join(loops)}) -> ({', '.join(at)})>" for _, at in operands)
        kinds = ", ".join('"parallel"' if loop in operands[-1][1] else '"reduction"' for loop in loops)
        elements = ", ".join(f"%{name}: {self.element}" for name in "abcd"[: len(operands)])
        steps = "".join(f"{step} : {self.element}\n" for step in body.replace("~", self.suffix).split(";"))
        return self.define(
            self.shapes[output],
            f"linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}}"
            f" ins({', '.join(inputs)} : {', '.join(map(self.type, inputs))}) outs({output} : RESULT)"
            f" {{ ^bb0({elements}):\n{steps} linalg.yield %r : {self.element} }} -> RESULT",
        )

    def shuffled(self, loops: Sequence[str]) -> list[str]:
        return self.random.sample(list(loops), len(loops))

    def padded(self, value: str) -> str:
        shape = self.shapes[value]
        low, high = ([self.random.choice([0, 0, 1, 2]) for _ in shape] for _ in "lh")
        indices = ", ".join(f"%i{dim}: index" for dim in range(len(shape)))
        return self.define(
            [sum(each) for each in zip(low, shape, high, strict=True)],
            f"tensor.pad {value} low{low} high{high} {{ ^bb0({indices}): tensor.yield %one : {self.element} }}"
            f" : {self.type(value)} to RESULT",
        )

    def joined(self, value: str) -> str:
        shape = list(self.shapes[value])
        dim = self.random.randrange(len(shape))
        others = [self.input([*shape[:dim], self.random.choice(SIZES[:6]), *shape[dim + 1 :]]) for _ in "ab"]
        parts = self.shuffled([value, *others[: self.random.randint(1, 2)]])
        shape[dim] = sum(self.shapes[part][dim] for part in parts)
        types = ", ".join(map(self.type, parts))
        return self.define(shape, f"tensor.concat dim({dim}) {', '.join(parts)} : ({types}) -> RESULT")

    def centred(self, value: str) -> str:
        """Less the greatest of its row, as in a softmax."""
        loops, shape = "ijklm"[: len(self.shapes[value])], self.shapes[value]
        greatest = f"%r = arith.{'maxsi' if self.suffix == 'i' else 'maximumf'} %b, %a"
        rows = self.generic(loops, [(value, loops), (self.input(shape[:-1]), loops[:-1])], greatest)
        return self.generic(loops, [(value, loops), (rows, loops[:-1]), (value, loops)], "%r = arith.sub~ %a, %b")

    def elementwise(self, value: str) -> str:
        """With a transpose, and a broadcast of another operand."""
        sizes = dict(zip("ijklm", self.shapes[value], strict=False))
        loops = "".join(sizes)
        others = self.shuffled(loops)[: self.random.randint(0, len(loops))], self.shuffled(loops)
        operands = [(self.input([sizes[loop] for loop in at]), at) for at in others]
        return self.generic(loops, [(value, loops), *operands], "%r = arith.sub~ %a, %b")

    def reduced(self, value: str) -> str:
        sizes = dict(zip("ijklm", self.shapes[value], strict=False))
        loops = "".join(sizes)
        kept = self.shuffled(loops)[1:]
        combine = self.random.choice(["add~", "sub~", "maxsi" if self.suffix == "i" else "maximumf"])
        operands = [(value, loops), (self.input([sizes[loop] for loop in kept]), kept)]
        return self.generic(loops, operands, f"%r = arith.{combine} %b, %a")

    def product(self) -> str:
        """A batched product, or a grouped or depthwise convolution, with its dimensions in any order."""
        sizes = {loop: self.random.choice(SIZES) for loop in "mnk"} | {n: self.random.randint(1, 3) for n in "gw"}
        stride, dilation = self.random.randint(1, 2), self.random.randint(1, 2)
        window = f"m * {stride} + w * {dilation}"
        sizes[window] = (sizes["m"] - 1) * stride + (sizes["w"] - 1) * dilation + 1
        loops, *indices = self.random.choice(
            [
                ("mnk", "mk", "kn", "mn"),
                ("gmnk", "gmk", "gkn", "gmn"),
                ("gmnkw", ["g", window, "k"], "gkwn", "gmn"),
                ("gmkw", ["g", window, "k"], "kw", "gmk"),
            ]
        )
        indices = [self.shuffled(at) if self.random.random() < 0.6 else at for at in indices]
        operands = [(self.input([sizes[index] for index in at]), at) for at in indices]
        return self.generic(loops, operands, "%p = arith.mul~ %a, %b; %r = arith.add~ %c, %p")

    def convolution(self) -> str:
        """By a constant filter of 3 x 3, with its dimensions in any order."""
        sizes = {"n": self.random.randint(1, 2), "v": 3, "w": 3} | {n: self.random.randint(11, 21) for n in "yx"}
        sizes |= {n: self.random.choice([16, 19, 33, 70]) for n in "cf"}
        sizes |= {"y + v": sizes["y"] + 2, "x + w": sizes["x"] + 2}
        indices = [self.shuffled(at) for at in (["n", "y + v", "x + w", "c"], "vwcf", "nyxf")]
        operands = [(self.input([sizes[index] for index in at], at is indices[1]), at) for at in indices]
        return self.generic("nyxfvwc", operands, "%p = arith.mul~ %a, %b; %r = arith.add~ %c, %p")

    def transposed_convolution(self) -> str:
        """As exporters write it: over an image that has zeros between its points."""
        sizes = {loop: self.random.randint(1, 5) for loop in "vwc"} | {"f": self.random.choice(SIZES)}
        shape, spread = [sizes["c"], self.random.randint(5, 9), self.random.randint(5, 9)], [sizes["c"]]
        offsets, strides = ([0, *self.random.choices(range(4), k=2)], [1, *self.random.choices([1, 2, 2, 3], k=2)])
        spread += [offsets[n] + (shape[n] - 1) * strides[n] + self.random.randint(1, 4) for n in (1, 2)]
        sizes |= {"y": spread[1] - sizes["v"] + 1, "x": spread[2] - sizes["w"] + 1}
        image, zero = self.input(shape), "0" if self.suffix == "i" else "0.0"
        zeros = self.define(spread, f"arith.constant dense<{zero}> : RESULT")
        window = f"{offsets} {shape} {strides} : {self.type(image)} into RESULT"
        operands = [(self.define(spread, f"tensor.insert_slice {image} into {zeros}{window}"), ["c", "y + v", "x + w"])]
        operands += [(self.input([sizes[loop] for loop in at]), at) for at in map(self.shuffled, ["vwcf", "fyx"])]
        return self.generic("yxfvwc", operands, "%p = arith.mul~ %a, %b; %r = arith.add~ %c, %p")

    def text(self, results: Sequence[str]) -> str:
        parameters = ", ".join(f"{name}: {self.type(name)}" for name in self.arguments)
        types, body = ", ".join(map(self.type, results)), "\n".join(self.lines)
        one = f"%one = arith.constant {'1' if self.suffix == 'i' else '1.0'} : {self.element}"
        return f"func.func @f({parameters}) -> ({types}) {{\n{one}\n{body}\nreturn {', '.join(results)} : {types} }}"


def check_generated(seed: int, first: Callable[[Program], str] = Program.product) -> list[str]:
    """Gives the names of the kernels."""
    program = Program(seed)
    values = [first(program)]
    steps = [*[program.elementwise] * 2, program.padded, program.reduced, program.joined, program.centred]
    for _ in range(3):
        if program.shapes[values[-1]]:
            values.append(program.random.choice(steps)(values[-1]))
    text = program.text([values[-1], program.random.choice(values)])
    scheduled = refold.jit(text, threads=1 + seed % 2)
    wanted = refold.jit(text, schedule=None, opt_level=0).f(*program.arguments.values())
    for _ in range(2):  # the second call finds the memory of the first
        for got, want in zip(scheduled.f(*program.arguments.values()), wanted, strict=True):
            np.testing.assert_array_equal(got.astype(np.float64), want.astype(np.float64), text)
    return [each.kernel for each in scheduled.profile()]


@pytest.mark.parametrize("size", ["", "?"])
def test_sums_too_long_for_the_cache(size: str) -> None:
    a, b = (np.random.default_rng(0).integers(-2, 3, shape).astype(np.float32) for shape in [(203, 9001), (9001, 70)])
    x, y, z = (
        f"tensor<{size or 203}x{size or 9001}xf32>",
        f"tensor<{size or 9001}x70xf32>",
        f"tensor<{size or 203}x70xf32>",
    )
    compiled = refold.jit(f"""func.func @f(%x: {x}, %y: {y}, %z: {z}) -> {z} {{
      %r = linalg.matmul ins(%x, %y : {x}, {y}) outs(%z : {z}) -> {z}
      return %r : {z}
    }}""")
    np.testing.assert_array_equal(compiled.f(a, b, a[:, :70]), a @ b + a[:, :70])


@pytest.mark.parametrize(("disabled", "first"), [("", 0), ("avx512f", 100), ("avx", 200)])
def test_generated_programs_keep_their_values(disabled: str, first: int, monkeypatch: pytest.MonkeyPatch) -> None:
    if disabled and not any(
        f"{name}" == disabled for name in pytest.importorskip("llvmlite.binding").get_host_cpu_features()
    ):
        pytest.skip("another kind of processor")
    monkeypatch.setenv("REFOLD_DISABLE_CPU_FEATURES", disabled)
    assert sum(len(check_generated(seed)) for seed in range(first, first + 7)) > 7


@pytest.mark.parametrize("seed", [7, 14, 35])
def test_convolutions_by_winograd_keep_their_values(seed: int) -> None:
    assert any(name.startswith("winograd") for name in check_generated(seed, Program.convolution))


@pytest.mark.parametrize("seed", [1, 4, 5, 7])
def test_transposed_convolutions_keep_their_values(seed: int) -> None:
    check_generated(seed, Program.transposed_convolution)


def test_a_pad_whose_last_register_is_all_filler(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(Processor, "of_host", lambda: Processor(64, 32, 1 << 20))
    x = np.arange(1, 193, dtype=np.float32).reshape(3, 8, 8)
    compiled = refold.jit("""func.func @f(%x: tensor<3x8x8xf32>) -> tensor<3x11x10xf32> {
      %zero = arith.constant 0.0 : f32
      %y = tensor.pad %x low[0, 3, 0] high[0, 0, 2] { ^bb0(%i: index, %j: index, %k: index): tensor.yield %zero : f32 }
        : tensor<3x8x8xf32> to tensor<3x11x10xf32>
      return %y : tensor<3x11x10xf32>
    }""")
    np.testing.assert_array_equal(compiled.f(x), np.pad(x, [(0, 0), (3, 0), (0, 2)]))


def test_wide_vectors_and_a_tiny_cache(monkeypatch: pytest.MonkeyPatch) -> None:
    """Then small programs have several blocks, slabs and groups."""
    monkeypatch.setattr(Processor, "of_host", lambda: Processor(64, 32, 8 << 10))
    names = [name for seed in range(300, 307) for name in check_generated(seed)]
    assert any(name.startswith("group") for name in names)
