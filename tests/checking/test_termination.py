"""`check_terminates` finds the inputs on which rules go on for ever. Not all of these rules keep the meaning."""

import re
import subprocess
import sys

import pytest

import refold as ir
from refold import Lit, Value, lit, rewrite
from refold.dialects import arith

TYPES = [ir.i32]
# Run apart, as a canonical rule would stay for all later tests.
NEGATING = """
import refold as ir
from refold.dialects import arith

def negate(x: ir.Value, y: ir.Value):
    return ir.rewrite(arith.SubI(x, y), to=arith.AddI(x, arith.MulI(y, ir.lit(-1))))

ir.check_terminates(ir.rule(negate), types=[ir.i32], tries=20)
print("ends alone")
ir.check_terminates(ir.canonical_rule(negate), types=[ir.i32])
"""


@ir.rule
def product_to_shift(x: Value, c: Lit):
    return rewrite(arith.MulI(x, c), to=arith.ShLI(x, c.log2()), when=c.is_power_of_two())


@ir.rule
def rare_shift_to_product(x: Value, c: Lit):
    return rewrite(arith.ShLI(x, c), to=arith.MulI(x, lit(1 << 19)), when=c == 19)


@ir.rule
def spread(x: Value, y: Value, z: Value):
    return rewrite(arith.SubI(arith.DivUI(x, y), z), to=arith.SubI(arith.DivUI(y, x), arith.DivUI(z, x)))


@ir.rule
def pull_out(x: Value, y: Value, z: Value):
    return rewrite(arith.SubI(arith.RemUI(x, y), z), to=arith.SubI(x, z))


@ir.pattern
def push_in(op: arith.SubI, rw: ir.Rewriter):
    if isinstance(op.lhs.defining_op, arith.DivSI):
        rw.replace(op, arith.SubI(arith.RemUI(op.lhs, op.rhs), op.rhs))


@ir.rule
def bump_divisor(x: Value):
    return rewrite(arith.DivSI(x, lit(77)), to=arith.DivSI(x, lit(78)))


def failure(*rules, **options):
    with pytest.raises(ir.DiagnosticError) as raised:
        ir.check_terminates(*rules, types=TYPES, **options)
    return raised.value.diagnostics[0]


def test_rules_that_end_pass():
    ir.check_terminates(product_to_shift, pull_out, push_in, tries=50)


def test_a_cycle_at_one_constant_is_found_and_shown():
    error = failure(product_to_shift, rare_shift_to_product)
    assert error.message.startswith("rewrites cycle")
    assert "product_to_shift (" in error.message
    assert "rare_shift_to_product (" in error.message
    assert error.location.file == __file__
    assert "arith.constant 19 : i32" in error.notes[-1].message


def test_growth_is_found():
    assert failure(spread).message.startswith("rewrites keep growing the IR: spread (")


def test_a_cycle_that_needs_one_match_inside_another_is_found():
    ir.check_terminates(pull_out, push_in, bump_divisor, types=TYPES, tries=0)
    assert "push_in (" in failure(pull_out, push_in, bump_divisor).message


def test_given_inputs_are_tried_and_left_as_they_are():
    text = """func.func @f(%x: i8, %y: i8) -> i8 {
      %q = arith.divsi %x, %y : i8
      %r = arith.subi %q, %y : i8
      return %r : i8
    }"""
    module = ir.parse(text)
    assert "push_in (" in failure(pull_out, push_in, inputs=[module]).message
    assert str(module) == str(ir.parse(text))


def test_a_canonical_rule_meets_the_other_canonical_patterns(tmp_path):
    script = tmp_path / "negate.py"
    script.write_text(NEGATING)
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=60)
    assert done.stdout == "ends alone\n"
    assert re.search(r"rewrites .*add_negation", done.stderr)


def test_nothing_to_try_is_an_error():
    with pytest.raises(ValueError, match="give `inputs`"):
        ir.check_terminates(push_in)
    with pytest.raises(ValueError, match="found nothing that pull_out"):
        ir.check_terminates(pull_out, types=[ir.f32])
