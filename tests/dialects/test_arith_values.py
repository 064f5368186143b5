"""Folding and expansion keep the values of integer and float ops."""

import random
import re

import pytest

import refold
from refold.ir.builtin.floats import FORMATS
from refold.semantics import ieee

WIDTHS = {"i1": 1, "i8": 8, "i16": 16, "i32": 32, "i64": 64, "index": 64, "f32": 32, "f64": 64}
TOTAL = ["addi", "subi", "muli", "andi", "ori", "xori", "maxsi", "maxui", "minsi", "minui"]
DIVISIONS = ["divsi", "divui", "ceildivsi", "ceildivui", "floordivsi", "remsi", "remui"]
INDEX = ["add", "sub", "mul", "divs", "divu", "ceildivu", "floordivs", "rems", "remu", "maxs", "minu", "xor"]
FLOAT = ["addf", "subf", "mulf", "divf", "maximumf", "minimumf"]
INTEGER_PREDICATES = ["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"]
FLOAT_PREDICATES = ["oeq", "ogt", "oge", "olt", "ole", "one", "ord", "ueq", "ugt", "uge", "ult", "ule", "une", "uno"]


class Checksum:
    """A `@main` that applies random ops to constants, clear of undefined behaviour, and hashes the results."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.lines = []
        self.total = self.constant(0, "i64")
        for _ in range(150):
            self.random.choice([self.integer_op, self.integer_op, self.float_op, self.index_op])()

    def text(self):
        return "func.func @main() -> i64 {\n" + "\n".join(self.lines) + f"\nreturn {self.total} : i64\n}}"

    def emit(self, op, results=""):
        name = f"%v{len(self.lines)}"
        self.lines.append(f"{name}{results} = {op}")
        return name

    def constant(self, value, type_):
        return self.emit(f"arith.constant {value} : {type_}")

    def bits(self, width):
        top = 1 << width - 1
        return self.random.choice([0, 1, 2, 7, -1, -3, top, top - 1, self.random.getrandbits(width)]) % (2 * top)

    def record(self, value, type_):
        if type_ in FORMATS:  # the bits of a NaN are the machine's choice
            is_nan = self.emit(f"arith.cmpf uno, {value}, {value} : {type_}")
            value = self.emit(f"arith.select {is_nan}, {self.constant(42.0, type_)}, {value} : {type_}")
            value, type_ = self.emit(f"arith.bitcast {value} : {type_} to i{WIDTHS[type_]}"), f"i{WIDTHS[type_]}"
        if type_ != "i64":
            cast = "index_cast" if type_ == "index" else self.random.choice(["extsi", "extui"])
            value = self.emit(f"arith.{cast} {value} : {type_} to i64")
        scaled = self.emit(f"arith.muli {self.total}, {self.constant(1000003, 'i64')} : i64")
        self.total = self.emit(f"arith.addi {scaled}, {value} : i64")

    def integer_op(self):
        type_ = self.random.choice(["i1", "i8", "i16", "i32", "i64"])
        width = WIDTHS[type_]
        lhs, rhs = self.bits(width), self.bits(width)
        a, b = self.constant(lhs, type_), self.constant(rhs, type_)
        traps = rhs == 0 or (lhs, rhs) == (1 << width - 1, (1 << width) - 1)
        ops = TOTAL if traps else DIVISIONS + TOTAL
        if 1 << width - 1 in (lhs, rhs):  # as in mlir-opt, this is left unfolded
            ops = [op for op in ops if op != "ceildivsi"]
        shift = f"{self.random.choice(['shli', 'shrui', 'shrsi'])} {a}, {self.constant(rhs % width, type_)}"
        for op in f"{self.random.choice(ops)} {a}, {b}", shift:
            self.record(self.emit(f"arith.{op} : {type_}"), type_)
        self.record(self.emit(f"arith.cmpi {self.random.choice(INTEGER_PREDICATES)}, {a}, {b} : {type_}"), "i1")
        self.record(self.emit(f"math.{self.random.choice(['absi', 'ctlz', 'cttz', 'ctpop'])} {a} : {type_}"), type_)
        self.record(self.emit(f"arith.mul{self.random.choice('su')}i_extended {a}, {b} : {type_}", ":2") + "#1", type_)
        self.record(self.emit(f"arith.addui_extended {a}, {b} : {type_}, i1", ":2") + "#1", "i1")
        self.record(self.emit(f"arith.{self.random.choice('su')}itofp {a} : {type_} to f32"), "f32")

    def float_op(self):
        type_ = self.random.choice(["f32", "f64"])
        format_ = FORMATS[type_]
        special = [0, format_.zero(True), format_.inf(), format_.inf(True), format_.nan(), format_.one(), 1]
        ordinary = [ieee.div(format_, ieee.from_integer(format_, n), ieee.from_integer(format_, 2)) for n in (5, -7)]
        choices = [*special, *ordinary, self.random.getrandbits(format_.width)]
        a, b = (self.constant(hex(self.random.choice(choices)), type_) for _ in range(2))
        self.record(self.emit(f"arith.{self.random.choice(FLOAT)} {a}, {b} : {type_}"), type_)
        self.record(self.emit(f"arith.cmpf {self.random.choice(FLOAT_PREDICATES)}, {a}, {b} : {type_}"), "i1")
        function = self.random.choice(["absf", "ceil", "floor", "round", "roundeven", "trunc"])
        self.record(self.emit(f"math.{function} {a} : {type_}"), type_)

    def index_op(self):
        a, b = (self.emit(f"index.constant {self.random.randint(1, 1000)}") for _ in range(2))
        self.record(self.emit(f"index.{self.random.choice(INDEX)} {a}, {b}"), "index")


def folded_result(text, pipeline="canonicalize"):
    output = refold.opt(text, pipeline)
    assert output.count(" = ") == 1, output
    return int(re.search(r"arith.constant (-?\d+)", output)[1])


@pytest.mark.parametrize("seed", range(4))
def test_folding_gives_what_the_machine_computes(seed, execute):
    text = Checksum(seed).text()
    assert folded_result(text) % 2**64 == execute(text) % 2**64


def after_expansion(op, operand_type, result_type, columns, options=""):
    """The bits that the expansion of `op` on `%a` and `%b` gives for columns of operand bits."""
    count, widths = len(columns[0]), [FORMATS[t].width if t in FORMATS else 4 for t in (operand_type, result_type)]
    source, result, source_bits, result_bits = (
        f"vector<{count}x{t}>" for t in (operand_type, result_type, f"i{widths[0]}", f"i{widths[1]}")
    )
    types = source if source == result else f"{source} to {result}"
    expanded = refold.opt(
        f"""func.func @f(%a: {source}, %b: {source}) -> {result_bits} {{
          %r = arith.{op} : {types}
          %bits = arith.bitcast %r : {result} to {result_bits}
          return %bits : {result_bits}
        }}""",
        f"arith-expand{{{options}}}",
    )
    assert f"arith.{op.split()[0]} " not in expanded
    constants = "".join(
        f"\n%in{n} = arith.constant dense<{column}> : {source_bits}"
        f"\n%arg{n} = arith.bitcast %in{n} : {source_bits} to {source}"
        for n, column in enumerate(columns)
    )
    folded = refold.opt(re.sub(r"@f\(.*\)( -> .*)", rf"@f()\1{constants}", expanded), "canonicalize")
    assert folded.count(" = ") == 1, folded
    return refold.parse_attribute(re.search(r"dense<.*", folded)[0]).stored_bits()


@pytest.mark.parametrize(
    ("op", "exact"),
    [
        ("ceildivsi", lambda a, b: -(-a // b)),
        ("floordivsi", lambda a, b: a // b),
        ("ceildivui", lambda a, b: -(-(a % 16) // (b % 16))),
        ("maxsi", max),
        ("minui", lambda a, b: min(a % 16, b % 16)),
    ],
)
def test_integer_expansion_on_all_of_i4(op, exact):
    pairs = [(a, b) for a in range(-8, 8) for b in range(-8, 8) if b and (a, b) != (-8, -1)]
    columns = [list(column) for column in zip(*pairs, strict=True)]
    assert after_expansion(f"{op} %a, %b", "i4", "i4", columns) == [exact(a, b) % 16 for a, b in pairs]


@pytest.mark.parametrize(("narrow", "option"), [("f4E2M1FN", "f4e2m1"), ("f8E8M0FNU", "f8e8m0"), ("bf16", "bf16")])
def test_small_float_extension(narrow, option):
    format_ = FORMATS[narrow]
    inputs = [bits for bits in range(0, 1 << format_.width, 1 + format_.width // 16 * 250) if not format_.is_nan(bits)]
    expected = [ieee.convert(format_, FORMATS["f32"], bits)[0] for bits in inputs]
    assert after_expansion("extf %a", narrow, "f32", [inputs], f"include-{option}") == expected


def evaluated(expanded, type_, bits):
    """Folds a function of scalars, since comparisons of float vectors are left alone."""
    constants = "".join(f"\n%arg{n} = arith.constant {value:#x} : {type_}" for n, value in enumerate(bits))
    return folded_result(re.sub(r"@f\(.*\)( -> .*)", rf"@f()\1{constants}", expanded))


@pytest.mark.parametrize(("narrow", "option"), [("f4E2M1FN", "f4e2m1"), ("bf16", "bf16")])
def test_small_float_rounding_near_every_tie(narrow, option):
    single, format_ = FORMATS["f32"], FORMATS[narrow]
    expanded = refold.opt(
        f"""func.func @f(%a: f32) -> i{format_.width} {{
          %r = arith.truncf %a : f32 to {narrow}
          %bits = arith.bitcast %r : {narrow} to i{format_.width}
          return %bits : i{format_.width}
        }}""",
        f"arith-expand{{include-{option}}}",
    )
    ties = [refold.FloatAttr.of(x, refold.f32).bits for x in (0.25, -0.75, 1.25, 1.75, -2.5, 3.5, 5.0, 257.0, 259.0)]
    for bits in [tie + step for tie in ties for step in (-1, 0, 1)] + [0, single.zero(True), single.inf()]:
        assert evaluated(expanded, "f32", [bits]) % (1 << format_.width) == ieee.convert(single, format_, bits)[0]


@pytest.mark.parametrize("function", ["maximum", "minimum"])
def test_float_extremum_expansion_orders_zeros_and_passes_nan(function):
    single = FORMATS["f32"]
    expanded = refold.opt(
        f"""func.func @f(%a: f32, %b: f32) -> i32 {{
          %r = arith.{function}f %a, %b : f32
          %bits = arith.bitcast %r : f32 to i32
          return %bits : i32
        }}""",
        "arith-expand",
    )
    values = [0, single.zero(True), single.one(), single.inf(True), single.nan()]
    for a, b in [(a, b) for a in values for b in values]:
        assert evaluated(expanded, "f32", [a, b]) % 2**32 == getattr(ieee, function)(single, a, b)
