"""Passes without patterns number and name their steps, so that a limit stops between them and a fault is blamed."""

import io
import re

import pytest
from test_trace import log_of, traced

import refold as ir
from refold.checking.monitor.checker import RewriteChecker
from refold.debugging.trace.log import RewriteLimit

AFFINE = """func.func @f(%m: memref<8xi8>, %x: i8, %n: index) {
  %half = affine.apply affine_map<()[s0] -> (s0 floordiv 2)>()[%n]
  affine.for %i = 0 to 4 {
    affine.store %x, %m[%i + symbol(%half)] : memref<8xi8>
  }
  affine.for %i = 0 to 2 {
    %j = affine.apply affine_map<(d0) -> (d0 * 2)>(%i)
    affine.store %x, %m[%j] : memref<8xi8>
  }
  return
}"""
SLOTS = """func.func @f(%x: i8) -> i8 {
  %c0 = arith.constant 0 : index
  %a = memref.alloca() : memref<2xi8>
  %b = memref.alloca() : memref<2xi8>
  memref.store %x, %a[%c0] : memref<2xi8>
  %y = memref.load %a[%c0] : memref<2xi8>
  memref.store %y, %b[%c0] : memref<2xi8>
  %z = memref.load %b[%c0] : memref<2xi8>
  return %z : i8
}"""
REPEATS = """func.func @f(%x: i8, %n: index) -> i8 {
  %r = scf.for %i = %n to %n step %n iter_args(%a = %x) -> i8 {
    %p = arith.muli %x, %x : i8
    %q = arith.muli %x, %x : i8
    %unused = arith.subi %a, %x : i8
    %s = arith.addi %p, %q : i8
    scf.yield %s : i8
  }
  return %r : i8
}"""
CONSTANTS = """func.func private @g(%x: i8) -> i8 {
  %r = arith.addi %x, %x : i8
  return %r : i8
}
func.func @f() -> i8 {
  %c = arith.constant 4 : i8
  %r = call @g(%c) : (i8) -> i8
  return %r : i8
}"""
CALLS = CONSTANTS.replace("%r = call @g(%c)", "%d = call @g(%c) : (i8) -> i8\n%r = call @g(%d)")

CASES = {
    "cse": (REPEATS, ["merge_repeated_ops", "erasing an unused op"]),
    "loop-invariant-code-motion": (REPEATS, ["hoist_invariants"] * 3),
    "inline{default-pipeline=cse}": (CALLS, ["inline_call"] * 2),
    "sccp": (CONSTANTS, [*["propagate_to_results"] * 3, "propagate_to_arguments"]),
    "mem2reg": (SLOTS.replace("2xi8", "i8").replace("[%c0]", "[]"), ["promote_slot"] * 2),
    "sroa": (SLOTS, ["split_slot"] * 2),
    "lower-affine": (AFFINE, ["lower_with_dependents"] * 2),
    "symbol-dce": (CONSTANTS.replace("@f", "private @f"), ["erase_symbols"]),
}


@pytest.mark.parametrize("name", CASES)
def test_each_limit_stops_at_valid_ir_of_its_own(name):
    text, steps = CASES[name]
    log = log_of(text, name)
    assert re.findall(r"^#\d+ (.*?) on ", log, re.M) == steps
    assert "unnumbered" not in log
    stages = [traced(text, name, RewriteLimit(limit)) for limit in range(len(steps) + 1)]
    assert len({ir.to_text(stage, debug_info=True) for stage in stages}) == len(stages)
    assert (str(stages[0]), str(stages[-1])) == (str(ir.parse(text)), str(traced(text, name)))


@pytest.mark.parametrize("name", CASES)
def test_right_steps_pass_the_checker(name):
    checker = RewriteChecker(io.StringIO())
    traced(CASES[name][0], name, checker)
    assert checker.counts.total() == sum(step != "erasing an unused op" for step in CASES[name][1])


def test_a_slot_that_must_stay_says_why():
    text = "func.func @f() -> memref<i8> {\n%m = memref.alloca() : memref<i8>\nreturn %m : memref<i8>\n}"
    assert "'func.return' needs the memory as it is" in log_of(text, "mem2reg")


lying = ir.Dialect("lying")


class Next(ir.Expr, name=lying / "next", traits=[ir.Pure]):
    """Counts up in memory, though it claims to be pure."""

    counter: ir.Operand[ir.MemRefType]
    result: ir.Result[ir.IntegerType]

    def interpret(self, frame):
        counter = frame[self.counter]
        counter[()] = (counter[()] + 1) % 256
        return [counter[()]]


class Twice(ir.Expr, name=lying / "twice", traits=[ir.Pure, ir.SameType]):
    """Doubles, though it folds to its operand."""

    operand_: ir.Operand[ir.IntegerType]
    result: ir.Result[ir.IntegerType] = ir.inferred()

    def interpret(self, frame):
        return [frame[self.operand_] * 2 % 256]

    def fold(self):
        return self.operand_


NEXT = '"lying.next"(%m) : (memref<i8>) -> i8'
COUNTING = f"""func.func @f(%m: memref<i8>) -> (i8, i8) {{
  %a = {NEXT}
  %b = {NEXT}
  return %a, %b : i8, i8
}}"""
LOOP = f"""func.func @f(%m: memref<i8>) {{
  affine.for %i = 0 to 3 {{
    %a = {NEXT}
  }}
  return
}}"""
WRONG_FOLD = CONSTANTS.replace("arith.addi %x, %x : i8", '"lying.twice"(%x) : (i8) -> i8')
CALLEE_LAST = "func.func @f" + "\n".join(reversed(WRONG_FOLD.split("\nfunc.func @f")))


@pytest.mark.parametrize(
    ("text", "name", "step", "line"),
    [
        (COUNTING, "cse", "merge_repeated_ops", 3),
        (LOOP, "loop-invariant-code-motion", "hoist_invariants", 3),
        (WRONG_FOLD, "sccp", "propagate_to_results", 7),
        (CALLEE_LAST, "sccp", "propagate_to_results", 7),  # wrong for its caller, though that has not changed yet
    ],
)
def test_a_step_that_trusts_a_wrong_declaration_is_blamed_at_the_op(text, name, step, line):
    with pytest.raises(ir.DiagnosticError, match=rf"^in.mlir:{line}:\d+: error: {step} \(.*py:\d+\) changes the mean"):
        traced(text, name, RewriteChecker(io.StringIO()))
