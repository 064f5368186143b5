"""A line like an earlier one is copied from that, and printed from a stencil. Neither may show in the result."""

import programs
import pytest

import refold as ir

START = "func.func @f(%a: i32, %b: i32, %w: i64, %m: memref<2xi32>, %i: index) {\n"


def function(*lines):
    return START + "\n".join(lines) + "\nreturn\n}\n"


def unrepeated(text):
    """A different comment on each line keeps any from being taken for a repeat."""
    return "".join(f"{line} // {number}\n" for number, line in enumerate(text.splitlines()))


def outcome(text, **options):
    try:
        return ir.opt(text, allow_unregistered=True, debug_info=True, **options)
    except ir.DiagnosticError as error:
        return [(str(entry.location), entry.message) for entry in error.diagnostics]


@pytest.mark.parametrize("generic", [False, True])
def test_generated_program(generic):
    text = ir.opt(programs.module(5, 6, 40), generic=generic)
    assert outcome(text) == outcome(unrepeated(text))
    assert outcome(text) == outcome(text.replace("\n", "\r\n"))


@pytest.mark.parametrize(
    "third",
    [
        "%z = arith.subi %b, %a : i32",
        "%z = arith.subi %a, %a : i32",
        "%z = arith.subi %a, %w : i32",
        "%z = arith.subi %a, %later : i32\n%later = arith.subi %a, %b : i32",
        "%z = arith.subi %a, % : i32",
        "%x = arith.subi %a, %b : i32",
        "%z arith.subi %a, %b : i32",
        "= arith.subi %a, %b : i32",
        "%z:2 = arith.subi %a, %b : i32",
        '%z = arith.subi %a, %b : i32 loc("here":1:2)',
        '%z = arith.subi %a, %b : i32\nloc("here":1:2)',
        "%z = arith.subi %a, %b : i32 %u = arith.subi %z, %b : i32",
        '%p:2 = "t.pair"() : () -> (i32, i32)\n%z = arith.subi %p#1, %p#0 : i32\n%u = arith.subi %p#0, %p#1 : i32',
    ],
)
def test_line_after_two_like_it(third):
    text = function("%x = arith.subi %a, %b : i32", "%y = arith.subi %a, %b : i32", third)
    assert outcome(text) == outcome(unrepeated(text))


@pytest.mark.parametrize(
    "lines",
    [
        ["%x = arith.constant 1", "%y = arith.constant 1", "%z = arith.constant 1", ": i32"],
        ["%x = arith.subi %a, %a : i32", "%y = arith.subi %a, %b : i32", "%z = arith.subi %b, %a : i32"],
        ['"t.say"(%a) {s = "%a"} : (i32) -> ()'] * 2 + ['"t.say"(%b) {s = "%b"} : (i32) -> ()'] * 2,
        ['"t.say"() {s = "%a"} : () -> ()'] * 2 + ['"t.say"() {s = "%b"} : () -> ()'],
        ['"t.say"() {s = " loc(a)"} : () -> ()'] * 2 + ['"t.say"() {s = " loc(b)"} : () -> ()'],
        ["memref.store %a, %m[%i] {n = 1} : memref<2xi32>"] * 3 + ["memref.store %b, %m[%i] : memref<2xi32>"] * 3,
    ],
)
def test_lines_that_only_look_alike(lines):
    text = function(*lines)
    assert isinstance(outcome(text), str)
    assert outcome(text) == outcome(unrepeated(text))


def test_printed_operands_keep_their_places():
    pairs = ["%a, %a", "%a, %a", "%a, %b", "%b, %a", "%b, %b", "%a, %b"]
    printed = ir.opt(function(*[f"%v{n} = arith.subi {pair} : i32" for n, pair in enumerate(pairs)]))
    found = [line.partition("subi ")[2].removesuffix(" : i32") for line in printed.splitlines() if "subi" in line]
    assert found == [pair.replace("%a", "%arg0").replace("%b", "%arg1") for pair in pairs]


def test_an_ignored_property_is_reported_on_every_line():
    line = '%{} = "arith.subi"(%a, %b) <{{bogus = 1}}> : (i32, i32) -> i32'
    warnings = []
    with ir.handle_diagnostics(warnings.append):
        ir.parse(function(*[line.format(name) for name in "xyz"]))
    assert [warning.location.line for warning in warnings] == [2, 3, 4]


def test_a_changed_type_is_verified_anew():
    module = ir.parse(function("%x = arith.subi %a, %b : i32", "%y = arith.subi %a, %b : i32"))
    module.walk()[3].results[0].type = ir.i64
    with pytest.raises(ir.DiagnosticError, match="requires the same type"):
        ir.verify(module)


@pytest.mark.parametrize(
    "third",
    [
        "cf.cond_br %c, ^end, ^b2",
        "cf.cond_br %c, ^end, ^end",
        "cf.cond_br %c, ^nowhere, ^end",
        "cf.cond_br %c, ^, ^end",
        "cf.cond_br ^end, %c, ^end",
        "cf.cond_br %c, ^b1, ^end\n(%a : i32)",
        "cf.cond_br %c, ^b1, ^end loc(#later)",
    ],
)
def test_branch_after_two_like_it(third):
    start = ["%c = arith.trunci %a : i32 to i1", "cf.cond_br %c, ^b1, ^end", "^b1:", "cf.cond_br %c, ^b2, ^end"]
    text = function(*start, "^b2:", third, "^end:") + '#later = loc("here":1:2)\n'
    assert outcome(text) == outcome(unrepeated(text))


def test_printed_successors_keep_their_places():
    pairs = [(1, 1), (2, 2), (3, 4), (4, 1), (5, 5), (6, 2)]
    lines = [f"cf.cond_br %c, ^bb{a}, ^bb{b}\n^bb{number + 1}:" for number, (a, b) in enumerate(pairs)]
    printed = ir.opt(function("%c = arith.trunci %a : i32 to i1", *lines))
    found = [line.partition("%0, ")[2] for line in printed.splitlines() if "cond_br" in line]
    assert found == [f"^bb{a}, ^bb{b}" for a, b in pairs]


def test_a_known_signature_may_go_on_in_the_next_line():
    declarations = "llvm.func @f(i32)\nllvm.func @g(i32)\nllvm.func @h(i32)\n-> i64\n"
    assert "@h(i32) -> i64" in ir.opt(declarations)


def test_a_location_alias_is_the_same_before_and_after_its_definition():
    op = '"t.op"() : () -> () loc(#place)\n'
    module = ir.parse(op * 2 + '#place = loc("here":1:2)\n' + op, allow_unregistered=True)
    assert [str(each.location) for each in module.walk()[1:]] == ['loc("here":1:2)'] * 3


@pytest.mark.parametrize("generic", [False, True])
def test_affine_subscripts_that_repeat_an_operand(generic):
    subscripts = ["%i, %j", "%j, %i", "%i, %i", "%i, %j", "%j, %j", "%j + %i, 0", "%i + %j, 0", "%i + %i, 0"]
    subscripts += ["symbol(%i), %j", "symbol(%j), %i", "symbol(%i), %i", "%i * 0, %j", "%j * 0, %i", "%i * 0, %j"]
    lines = [f"%v{n} = affine.load %m[{each}] : memref<4x4xindex>" for n, each in enumerate(subscripts)]
    lines += [f"affine.store %i, %m[{each}] : memref<4x4xindex>" for each in subscripts]
    text = "\n".join(["func.func @f(%m: memref<4x4xindex>, %i: index, %j: index) {", *lines, "return }"])
    assert outcome(text, generic=generic) == outcome(unrepeated(text), generic=generic)
    assert outcome(text).count("[%arg1, %arg1]") == 2
