"""Canonicalization refines small programs on every input: it never adds poison or undefined behaviour."""

import itertools
import random

import pytest

import refold
from refold.dialects import arith, func
from refold.semantics.meaning import program_of, scalar_bits

FLAGS = ["", "overflow<nsw>", "overflow<nuw>", "overflow<nsw, nuw>"]
THEMES = {
    "sums": ["addi", "subi"],
    "products": ["muli", "muli", "muli", "divsi", "divui", "remsi", "addi"],
    "logic": ["andi", "ori", "xori", "maxsi", "minui", "shli"],
    "casts": ["cast", "cast", "cast", "shrsi", "xori"],
    "selects": ["select", "select", "cast", "xori"],
}


class Expression:
    """A random function of two `i3`s."""

    def __init__(self, seed, ops):
        self.random, self.ops = random.Random(seed), ops
        self.lines = []
        self.values = {3: ["%x", "%y"]}
        result = self.op(3, depth=2)
        self.text = "func.func @f(%x: i3, %y: i3) -> i3 {\n" + "\n".join(self.lines) + f"\nreturn {result} : i3\n}}"

    def emit(self, op, width):
        name = f"%v{len(self.lines)}"
        self.lines.append(f"{name} = arith.{op}")
        self.values.setdefault(width, []).append(name)
        return name

    def value(self, width, depth):
        roll = self.random.random()
        if depth and roll < 0.5:
            return self.op(width, depth - 1)
        if roll < 0.75 and width in self.values:
            return self.random.choice(self.values[width])
        return self.emit(f"constant {self.random.getrandbits(width)} : i{width}", width)

    def op(self, width, depth):
        name, flags = self.random.choice(self.ops), self.random.choice(FLAGS)
        if name == "cast":
            source = self.random.choice([other for other in (1, 2, 3, 5) if other != width])
            name = "trunci" if source > width else self.random.choice(["extsi", "extui"])
            operand = self.value(source, depth) if depth or source == 3 else self.op_from_argument(source)
            return self.emit(f"{name} {operand} {flags * (name == 'trunci')} : i{source} to i{width}", width)
        operands = f"{self.value(width, depth)}, {self.value(width, depth)}"
        if name == "select":
            predicate = self.random.choice(list(arith.CmpIPredicate)).name
            condition = self.emit(f"cmpi {predicate}, {self.value(width, 0)}, {self.value(width, 0)} : i{width}", 1)
            operands = f"{self.random.choice([condition, self.value(1, depth)])}, {operands}"
        return self.emit(f"{name} {operands} {flags * (name in ('addi', 'subi', 'muli', 'shli'))} : i{width}", width)

    def op_from_argument(self, width):
        if width < 3:
            return self.emit(f"trunci %x : i3 to i{width}", width)
        wide = [self.emit(f"extsi {argument} : i3 to i{width}", width) for argument in ("%x", "%y")]
        return self.emit(f"muli {wide[0]}, {wide[1]} : i{width}", width)


def results(text):
    """The function's result for each input; None where that is poison or undefined."""
    function = next(op for op in refold.parse(text).walk() if isinstance(op, func.Func))
    *ops, returned = function.regions[0].entry.ops
    for arguments in itertools.product(range(8), repeat=2):
        known = {value: (bits, False) for value, bits in zip(function.regions[0].arguments, arguments, strict=True)}
        for op in ops:
            if isinstance(op, arith.Constant):
                known[op.result] = scalar_bits(op.value) % (1 << op.type.width), False
                continue
            outcome = program_of(op).run(*map(list, zip(*[known[value] for value in op.operands], strict=True)))
            if outcome.is_undefined:
                yield None
                break
            known[op.results[0]] = outcome.bits[0], outcome.poison[0]
        else:
            bits, is_poison = known[returned.operands[0]]
            yield None if is_poison else bits


@pytest.mark.parametrize("theme", THEMES)
def test_canonicalization_refines(theme):
    for seed in range(250):
        text = Expression(seed, THEMES[theme]).text
        canonical = refold.opt(text, "canonicalize")
        for before, after in zip(results(text), results(canonical), strict=True):
            assert before in (None, after), f"{text}\nbecame\n{canonical}"
