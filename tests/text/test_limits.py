"""Small inputs that stand for enormous things are refused or left alone, within a cap on memory and time."""

import json
import os
import subprocess
import sys

import pytest
from conftest import refold_command

import refold as ir
from refold.bytecode.reader import read_source
from refold.bytecode.writer import write_source
from refold.text.io import Source

HUGE = 10**12
DIGITS = "7" * 5000


def function(arguments, result, *lines):
    """The last line defines `%r`."""
    return "\n".join([f"func.func @main({arguments}) -> {result} {{", *lines, f"return %r : {result}", "}"])


def doubling(arguments, type_, first, step, count=40):
    lines = [f"%v{n + 1} = {step.replace('%p', f'%v{n}')}" for n in range(count)]
    return function(arguments, type_, f"%v0 = {first}", *lines, f"%r = {step.replace('%p', f'%v{count}')}")


def aliases(first, step, count):
    return f"#a0 = {first}\n" + "".join(f"#a{n + 1} = {step.replace('#p', f'#a{n}')}\n" for n in range(count))


def splat(type_, result, op):
    return function(
        "", result, f"%s = arith.constant dense<3> : {type_}", "%i = arith.constant 5 : index", f"%r = {op}"
    )


TENSOR, VECTOR, ROWS = f"tensor<{HUGE}xi8>", f"vector<{HUGE}xi8>", f"vector<{HUGE}x2xi8>"
WRITE = f"""func.func @f(%v: {ROWS}, %m: memref<?x2xi8>, %i: index) {{
  vector.transfer_write %v, %m[%i, %i] : {ROWS}, memref<?x2xi8>
  return
}}"""
CYCLE = """%a = "shape.assuming_all"(%b, %b, %w) : (!shape.witness, !shape.witness, !shape.witness) -> !shape.witness
%b = "shape.assuming_all"(%a, %w) : (!shape.witness, !shape.witness) -> !shape.witness
%w = "shape.assuming_all"(%w) : (!shape.witness) -> !shape.witness
"other.use"(%a) : (!shape.witness) -> ()"""
VAST = f"!llvm.struct<(i8, array<{2**62} x array<{2**62} x i8>>)>"
SLOT = f"""llvm.func @f() -> i8 {{
  %one = llvm.mlir.constant(1 : i32) : i32
  %slot = llvm.alloca %one x {VAST} : (i32) -> !llvm.ptr
  %inner = llvm.getelementptr %slot[0, 1, 5] : (!llvm.ptr) -> !llvm.ptr, {VAST}
  %r = llvm.load %inner : !llvm.ptr -> i8
  llvm.return %r : i8
}}"""
WIDE = "i16777215"
SUM = f"arith.addi %s, %s : {TENSOR}"

# The input, what is done with it, and part of the output or of the error.
CASES = {
    "sum of splats": (splat(TENSOR, TENSOR, SUM), "canonicalize", f"dense<6> : {TENSOR}"),
    "splat propagated": (splat(TENSOR, TENSOR, SUM), "sccp", f"dense<6> : {TENSOR}"),
    "splat in bytecode": (splat(TENSOR, TENSOR, SUM), "BYTECODE", f"dense<3> : {TENSOR}"),
    "splat interpreted": (splat(TENSOR, TENSOR, SUM), "RUN", "-:2:6: error: limit reached"),
    "element of a splat": (splat(TENSOR, "i8", f"tensor.extract %s[%i] : {TENSOR}"), "canonicalize", "constant 3 : i8"),
    "splat shuffled": (
        splat(VECTOR, "vector<1xi8>", f"vector.shuffle %s, %s [0] : {VECTOR}, {VECTOR}"),
        "canonicalize",
        "dense<3> : vector<1xi8>",
    ),
    "splat lowered": (splat(ROWS, ROWS, f"arith.addi %s, %s : {ROWS}"), "convert-arith-to-llvm", "dense<"),
    "rows unrolled": (WRITE, "convert-vector-to-scf{full-unroll=true}", f"%arg2] : {ROWS}, memref<?x2xi8>"),
    "sparse": (function("", TENSOR, f"%s = arith.constant sparse<0, 1> : {TENSOR}", f"%r = {SUM}"), "sccp", "addi"),
    "squares": (
        doubling("", WIDE, f"arith.constant 3 : {WIDE}", f"arith.muli %p, %p : {WIDE}"),
        "canonicalize",
        "muli",
    ),
    "powers": (doubling("", "i65536", "arith.constant 3 : i65536", "math.ipowi %p, %p : i65536"), "sccp", "ipowi"),
    "wide elements": (
        f'"a.b"() {{a = dense<{list(range(3000))}> : tensor<3000x{WIDE}>}} : () -> ()',
        "",
        "error: a constant of integers this wide is limited",
    ),
    "wide attributes": (
        f'"a.b"() {{a = [{", ".join(f"{-n} : {WIDE}" for n in range(3000))}]}} : () -> ()',
        "",
        "-2999",
    ),
    "widened elements": (
        function(
            "",
            "tensor<51200xi65536>",
            f'%s = arith.constant dense<"0x{bytes(range(256)).hex() * 200}"> : tensor<51200xi8>',
            "%r = arith.extsi %s : tensor<51200xi8> to tensor<51200xi65536>",
        ),
        "canonicalize",
        "arith.extsi",
    ),
    "divisions": (
        doubling(
            "%a: index",
            "index",
            "arith.addi %a, %a : index",
            "affine.apply affine_map<()[s0] -> (s0 floordiv 2 + s0 floordiv 3)>()[%p]",
            24,
        ),
        "canonicalize",
        "floordiv 3",
    ),
    "slot": (SLOT, "sroa", "llvm.alloca"),
    "witnesses": (CYCLE, "canonicalize", "shape.assuming_all"),
    "aliases of a long string": (aliases(f'"{"x" * 100_000}"', "[#p, #p]", 20), "", "-:12:1: error: the alias expands"),
    "aliases of a location": (aliases('loc("a")', "loc(callsite(#p at #p))", 60) + "module {} loc(#a60)", "", "#loc60"),
    "error at such a location": (
        aliases('loc("a")', "loc(callsite(#p at #p))", 60) + "func.return loc(#a60)",
        "",
        "error: 'func.return' op expects parent",
    ),
}

CAPPED = """
import json, resource, sys
import refold as ir
from refold.bytecode.reader import read_source
from refold.bytecode.writer import write_source
from refold.text.io import parse_source

resource.setrlimit(resource.RLIMIT_AS, (1200 << 20, 1200 << 20))
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
for text, steps in json.load(sys.stdin):
    try:
        if steps == "RUN":
            result = ir.interpret(text)
        elif steps == "BYTECODE":
            result = read_source(write_source(parse_source(text)), "-").op
        else:
            result = ir.opt(text, steps, allow_unregistered=True, debug_info=True)
    except ir.DiagnosticError as error:
        result = error
    print(json.dumps(str(result)), flush=True)
"""


@pytest.fixture(scope="module")
def outcomes():
    jobs, environment = json.dumps([case[:2] for case in CASES.values()]), os.environ | {"MALLOC_ARENA_MAX": "1"}
    done = subprocess.run([sys.executable, "-c", CAPPED], input=jobs, env=environment, capture_output=True, text=True)
    found = dict(zip(CASES, map(json.loads, done.stdout.splitlines()), strict=False))
    return {name: found.get(name, f"ended early with {done.returncode}: {done.stderr}") for name in CASES}


@pytest.mark.parametrize("name", CASES)
def test_within_the_cap(name, outcomes):
    assert CASES[name][2] in outcomes[name]
    assert len(outcomes[name]) < 1_000_000


def test_bytecode_that_doubles_a_long_string_is_refused():
    module, attribute = ir.parse(""), ir.StringAttr("x" * 100_000)
    for _ in range(20):
        attribute = ir.ArrayAttr([attribute, attribute])
    module.set_attribute("a.b", attribute)
    with pytest.raises(ir.DiagnosticError, match="expands to more than"):
        read_source(write_source(Source(module, {})), "-")


def test_calls_that_double_are_not_all_inlined(monkeypatch):
    monkeypatch.setattr("refold.passes.inline._MOST_GROWTH", 100)
    bodies = ['vector.print str "leaf"', *(f"call @f{n}() : () -> ()\n" * 2 for n in range(30))]
    text = "".join(f"func.func @f{n}() {{\n{body}\nreturn\n}}\n" for n, body in enumerate(bodies))
    inlined = ir.opt(text, "inline{default-pipeline=}")
    assert inlined.count("leaf") == 2**9 - 1  # up to @f8, the first that is larger than the module by 100 ops
    assert "call @f8" in inlined


@pytest.mark.parametrize("type_", ["tensor<" + "1x" * 33 + "i8>", "memref<1x" * 33 + "i8" + ">" * 33])
def test_results_that_numpy_cannot_hold(type_):
    with pytest.raises(ir.UnsupportedError, match=r"-:1:1: error: .* at most 32 dimensions"):
        ir.interpret(function(f"%r: {type_}", type_), "main", 1)


def test_integers_of_thousands_of_digits_run():
    text = function("%a: i20000", "i20000", "vector.print %a : i20000", "%r = arith.ori %a, %a : i20000")
    assert refold_command("run", "-", DIGITS, text=text)[1] == f"{DIGITS}\n" * 2


def test_too_little_address_space_is_an_error():
    program = "import resource, refold.cli.opt as opt; resource.setrlimit(resource.RLIMIT_AS, (400 << 20,) * 2); "
    program += "opt.main()"
    done = subprocess.run([sys.executable, "-c", program], input="", capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (
        1,
        "refold-opt: error: the stack: cannot reserve 512 MB of address space\n",
    )
