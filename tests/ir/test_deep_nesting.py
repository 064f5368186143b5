"""IR that is nested 10,000 deep, in processes of their own, since a stack that is too small ends one."""

import subprocess
import sys

import pytest
from conftest import refold_command, refold_opt

import refold as ir

DEPTH = 10_000


def nested(opener, core, closer, depth=DEPTH):
    return opener * depth + core + closer * depth


TYPE = nested("tuple<", "i8", ">")
ATTRIBUTE = nested("[", "7", "]")
LOCATION = "".join(f'fused<{n % 2}>["a", ' for n in range(DEPTH)) + '"f":1:1' + "]" * DEPTH
EXPRESSION = nested("(", "s0", " + s1) floordiv 3")
LEAVES = f"""
func.func private @declared({TYPE}) attributes {{a.b = {ATTRIBUTE}}} loc({LOCATION})
func.func @main(%a: index) -> index {{
  %0 = affine.apply affine_map<()[s0, s1] -> ({EXPRESSION})>()[%a, %a]
  return %0 : index
}}"""
REGIONS = "func.func @main(%n: index) {\n"
REGIONS += "".join(f"affine.for %i{n} = 0 to %n {{\n" for n in range(DEPTH)) + "vector.print %n : index\n"
REGIONS += "}\n" * DEPTH + "return\n}"

FROM_A_THREAD = """
import copy, gc, sys, threading
import refold as ir
from refold.bytecode.reader import read_source
from refold.bytecode.writer import write_source
from refold.text.io import Source

def work():
    module = ir.parse(sys.stdin.read())
    module = read_source(write_source(Source(ir.clone(module), {})), "-").op
    ir.Pipeline("lower-affine" if sys.argv[1] == "regions" else "sccp").run(module)
    first = module.walk()[1]
    parts = [first.location, *first.all_attributes().values()]
    print(len({*parts}), max(len(str(part)) for part in parts), max(len(repr(part)) for part in parts))
    assert copy.deepcopy(parts[1:]) == parts[1:]
    print(ir.interpret(module, "main", 1))
    module.erase()
    del module, first, parts
    gc.collect()
    print("freed")

threading.stack_size(512 << 10)
threading.Thread(target=work).start()
"""


@pytest.mark.parametrize(("kind", "printed"), [("leaves", "(0,)\nfreed\n"), ("regions", "1\n()\nfreed\n")])
def test_library_from_a_thread_with_a_small_stack(kind, printed):
    text = REGIONS if kind == "regions" else LEAVES
    command = [sys.executable, "-c", FROM_A_THREAD, kind]
    done = subprocess.run(command, input=text, capture_output=True, text=True, timeout=300)
    sizes, _, rest = done.stdout.partition("\n")
    assert (done.returncode, done.stderr, rest) == (0, "", printed)
    assert kind == "regions" or min(map(int, sizes.split()[1:])) > 7 * DEPTH


def test_command_line():
    status, printed, _ = refold_opt("--mlir-print-debuginfo", "--mlir-print-local-scope", "--cse", text=LEAVES)
    assert status == 0
    assert TYPE in printed and ATTRIBUTE in printed
    assert printed.count("fused<") == printed.count("floordiv") == DEPTH


def test_running_a_function_that_returns_a_deep_value():
    type_ = "!llvm." + nested("struct<(", "i8", ")>", 3000)
    text = f"!t = {type_}\nllvm.func @main() -> !t {{\n%0 = llvm.mlir.zero : !t\nllvm.return %0 : !t\n}}"
    assert refold_command("run", "-", text=text)[:2] == (0, nested("(", "0", ")", 3000) + "\n")


@pytest.mark.parametrize(
    "text",
    [
        nested("!llvm.array<1 x ", "i8", ">", 12_001),
        "!llvm." + nested("struct<(", "i8", ")>", 12_001),
        nested("() -> (", "i8", ")", 12_001),
    ],
    ids=["array", "struct", "function"],
)
def test_deeper_types_are_refused_where_they_get_too_deep(text):
    with pytest.raises(ir.DiagnosticError, match=r"^-:1:\d{5,}: error: nesting is limited to 12000 levels"):
        ir.parse_type(text)
