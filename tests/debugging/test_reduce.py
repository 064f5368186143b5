"""`refold reduce`."""

import os
import re
import shlex
import subprocess
import sys
from contextlib import suppress

import programs
import pytest
from conftest import refold_command
from test_trace import LOOP

import refold as ir
from refold.cli.reduce import ShellTest
from refold.debugging.reduce.search import Reducer
from refold.passes.pipeline import Pipeline


def reduced(text, test, passes=""):
    """Every candidate must read back, and none may be tested twice."""
    module, seen = ir.parse(text, allow_unregistered=True), set()
    Pipeline(passes).run(module)

    def checked(candidate):
        assert candidate not in seen
        seen.add(candidate)
        ir.parse(candidate, allow_unregistered=True)
        return test(candidate)

    reducer = Reducer(module, checked)
    reducer.run()
    assert test(reducer.best.text)
    return reducer


def op_names(reducer):
    return [op.name for op in reducer.best.module.walk()[1:] if not op.definition.is_constant]


@pytest.mark.parametrize("passes", ["", "convert-scf-to-cf"])
@pytest.mark.parametrize("seed", range(2))
def test_a_program_shrinks_to_the_op_that_matters(seed, passes):
    reducer = reduced(programs.module(seed, 3, 20), lambda text: "arith.addi" in text, passes)
    assert op_names(reducer) == ["func.func", "arith.addi", "func.return"]
    assert reducer.tests < reducer.original.size.ops


@pytest.mark.parametrize("passes", ["", "convert-scf-to-cf"])
def test_an_op_is_freed_from_loops_and_branches(passes):
    reducer = reduced(LOOP.read_text(), lambda text: "index_cast" in text, passes)
    assert op_names(reducer) == ["func.func", "arith.index_cast", "func.return"]
    assert "->" not in reducer.best.text


@pytest.mark.parametrize("name", ["scf.for", "scf.if"])
def test_an_op_with_regions_loses_its_results(name):
    module = reduced(LOOP.read_text(), lambda text: name in text).best.module
    assert [op.results for op in module.walk() if op.name == name] == [()]


def test_deep_nesting_goes_in_a_few_tests():
    body = "scf.if %c {" * 200 + "memref.store %c, %m[] : memref<i1>" + "}" * 200
    reducer = reduced(f"func.func @f(%c: i1, %m: memref<i1>) {{ {body} return }}", lambda text: "store" in text)
    assert op_names(reducer) == ["func.func", "memref.store", "func.return"]
    assert reducer.tests < 20


def test_ops_in_a_chain_are_bypassed():
    text = """func.func @f(%x: i32, %y: i32 {a.b}) -> i32 attributes {noise} {
      %0 = arith.muli %y, %y {noise} : i32
      %1 = arith.xori %x, %0 : i32
      %2 = arith.addi %1, %x : i32
      %3 = arith.divsi %2, %x : i32
      return %3 : i32
    }"""

    def feeds(candidate):
        divisions = [op for op in ir.parse(candidate).walk() if op.name == "arith.divsi"]
        values = [op.operand(0) for op in divisions]
        for value in values:
            values += value.defining_op.operands if value.defining_op else []
        return any(value.defining_op and value.defining_op.name == "arith.muli" for value in values)

    reducer = reduced(text, feeds)
    assert op_names(reducer) == ["func.func", "arith.muli", "arith.divsi", "func.return"]
    assert "noise" not in reducer.best.text and "a.b" not in reducer.best.text


def test_values_of_unknown_types_become_arguments():
    text = """func.func @f() {
      %0 = "my.source"() : () -> !my.thing
      "my.scope"() ({
        "my.fault"(%0) : (!my.thing) -> ()
        "my.end"() : () -> ()
      }) : () -> ()
      return
    }"""
    reducer = reduced(text, lambda candidate: "my.fault" in candidate)
    assert op_names(reducer) == ["func.func", "my.fault", "func.return"]
    assert "@f(%arg0: !my.thing)" in reducer.best.text


def test_a_module_that_cannot_shrink_is_kept():
    original = str(ir.parse(LOOP.read_text())).strip()
    assert reduced(original, lambda text: text.strip() == original).best.text.strip() == original


@pytest.mark.parametrize(
    "command", ["grep -q x", "grep -q x {}", "cat '{}' | grep x", 'cat "$1" | grep x', "grep x<{}"]
)
def test_the_file_reaches_the_command_whatever_its_name(command, tmp_path):
    folder = tmp_path / "a b'$(false);\""
    folder.mkdir()
    test = ShellTest(command, folder, 60)
    assert (test("x"), test("y")) == (True, False)


def test_a_command_that_hangs_has_failed(tmp_path):
    test = ShellTest("sleep 1000; true", tmp_path, 0.05)
    assert not test("")
    assert "took over 0.05 s" in test.failure()


def test_the_command_line(tmp_path):
    output = tmp_path / "small.mlir"
    status, _, errors = refold_command("reduce", LOOP, "--test", "grep -q scf.if", "-o", output, "--keep-locations")
    assert status == 0
    assert re.fullmatch(r"21 ops reduced to \d in \d+ tests\n", errors)
    assert "scf.if" in output.read_text() and "loop.mlir" in output.read_text()


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        (["--test", "echo why; false"], 1, "exited with 1, and wrote:\nwhy"),
        (["--test", "true"], 0, "warning: the test succeeds even on an empty module"),
        (["--test", " "], 1, "--test needs a command"),
        (["--test", "true", "--timeout", "0"], 2, "'0' is not a positive number of seconds"),
    ],
)
def test_mistakes_are_explained(flags, status, message):
    result = refold_command("reduce", LOOP, *flags)
    assert result[0] == status
    assert message in result[2]


def test_an_interrupt_keeps_the_best_so_far(tmp_path):
    count = shlex.quote(str(tmp_path / "count"))
    command = f'echo >> {count}; [ $(wc -l < {count}) -lt 16 ] || {{ kill -INT $PPID; sleep 60; }}; grep scf.if "$1"'
    status, output, errors = refold_command("reduce", LOOP, "--test", command)
    assert status == 130
    assert errors.startswith("interrupted: ")
    assert "scf.if" in output and len(ir.parse(output).walk()) < 21


def test_progress_shows_on_a_terminal():
    ours, theirs = os.openpty()
    words = [sys.executable, "-m", "refold.cli.main", "reduce", LOOP, "--test", "grep -q scf.if"]
    environment = {**os.environ, "TERM": "xterm", "COLUMNS": "100"}
    shown = b""
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=theirs, env=environment):
        os.close(theirs)
        with suppress(OSError):  # which is how a terminal says that the other side is gone
            while piece := os.read(ours, 4096):
                shown += piece
    os.close(ours)
    assert re.search(rb"21 ops reduced to \d+ in \d+ tests: deleting ops", shown)
