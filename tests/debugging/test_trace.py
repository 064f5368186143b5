"""--print-rewrites and --rewrite-limit, and the recording under them."""

import io
import re
from pathlib import Path

import programs
import pytest
from conftest import refold_opt

import refold as ir
from refold.debugging.trace.log import RewriteLimit, RewriteLog
from refold.debugging.trace.mirror import Mirror, with_blocks
from refold.debugging.trace.recorder import Recorder
from refold.dialects import arith, scf
from refold.passes.pipeline import Pipeline

LOOP = Path(__file__).parents[2] / "examples" / "loop.mlir"
SUM = """
func.func @f(%x: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %sum = arith.addi %x, %zero : i32
  %product = arith.muli %sum, %x : i32
  return %product : i32
}"""
NEST = """
func.func @f(%n: index, %x: i32, %c: i1, %m: memref<i32>) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %outer = scf.for %i = %c0 to %n step %c1 iter_args(%a = %x) -> i32 {
    %inner = scf.for %j = %c0 to %i step %c1 iter_args(%b = %a) -> i32 {
      scf.if %c { memref.store %b, %m[] : memref<i32> }
      %sum = arith.addi %b, %a : i32
      scf.yield %sum : i32
    }
    scf.yield %inner : i32
  }
  return %outer : i32
}"""


def chain(length):
    """One function in which each of `length` additions folds away."""
    body = "".join(f"  %{n + 1} = arith.addi %{n}, %zero : i32\n" for n in range(length))
    return f"func.func @f(%0: i32) -> i32 {{\n  %zero = arith.constant 0 : i32\n{body}  return %{length} : i32\n}}"


def greedily(*patterns):
    class Apply(ir.Pass):
        pass_name = "apply"

        def run(self, op):
            ir.apply_greedily(op, patterns, fold=False)

    return Apply()


def traced(text, passes, *instruments):
    module = ir.parse(text, "in.mlir", allow_unregistered=True)
    Pipeline(passes).run(module, instruments=instruments)
    return module


def log_of(text, passes, *instruments):
    """Without the places where rules are defined."""
    stream = io.StringIO()
    traced(text, passes, *instruments, RewriteLog(stream))
    return re.sub(r" \([^()]*\.py:\d+\)", "", stream.getvalue())


def test_a_rewrite_is_a_small_diff_with_stable_names():
    heading, first, *rest = log_of(SUM, "canonicalize").splitlines()
    assert heading == "=== canonicalize on builtin.module ==="
    assert re.fullmatch(r"#1 .* on arith.addi at in.mlir:4:10 in @f", first)
    assert rest == [
        "- %0 = arith.addi %arg0, %c0_i32 : i32",
        "- %1 = arith.muli %0, %arg0 : i32",
        "+ %1 = arith.muli %arg0, %arg0 : i32",
        "#2 erasing an unused op on arith.constant at in.mlir:3:11 in @f",
        "- %c0_i32 = arith.constant 0 : i32",
    ]


def test_an_op_with_regions_that_changes_in_place_shows_only_its_own_line():
    log = log_of(LOOP.read_text(), "canonicalize")
    assert re.search(r"^- (%\d+) = scf.if %\d+ -> \(i64\) {\n\+ \1 = scf.if %true -> \(i64\) {\n#", log, re.M)
    assert re.search(r"^~ %\d+ = arith.muli %\d+, %c6_i64 : i64$", log, re.M)


def test_lowering_renumbers_neither_blocks_nor_their_arguments():
    log = log_of(NEST, "convert-scf-to-cf,convert-to-llvm").partition("=== convert-to-llvm")[2]
    gone, come = (re.findall(rf"^\{sign} +(\^bb\d+\(.*)", log, re.M) for sign in "-+")
    assert len(gone) == 2
    assert [label.replace("index", "i64") for label in gone] == come
    lowering_the_function = log.split("\n#")[1]
    assert "llvm.func" in lowering_the_function
    assert not re.search(r"^[-+] +\^bb", lowering_the_function, re.M)
    assert lowering_the_function.count("~ ^bb") == 8


def test_only_reasons_are_logged_and_each_once():
    @ir.pattern
    def silent(op: arith.MulI, rw: ir.Rewriter):
        pass

    @ir.pattern
    def picky(op: arith.MulI, rw: ir.Rewriter):
        rw.decline("it is\nnot \x1b[31mred")

    @ir.pattern
    def drop(op: arith.AddI, rw: ir.Rewriter):
        rw.replace(op, op.lhs)

    log = log_of(SUM, greedily(silent, picky, drop))
    assert "silent" not in log
    assert re.findall("declined.*", log) == [
        r"declined: picky on arith.muli at in.mlir:5:14 in @f: it is\nnot \x1b[31mred"
    ]


def test_changes_without_a_rewriter_are_laid_to_the_pass():
    class Tag(ir.Pass):
        pass_name = "tag"

        def run(self, op):
            op.walk()[-1].set_attribute("seen", ir.parse_attribute("unit"))

    assert log_of(SUM, Tag()).splitlines()[1:] == [
        "unnumbered: the pass tag on builtin.module",
        "- func.return %1 : i32",
        "+ func.return {seen} %1 : i32",
    ]


def test_a_pattern_that_fails_midway_is_shown_with_its_invalid_op():
    @ir.pattern
    def broken(op: arith.MulI, rw: ir.Rewriter):
        op.set_operands([op.lhs])
        rw.modified(op)
        raise op.error("went wrong")

    stream = io.StringIO()
    with pytest.raises(ir.DiagnosticError):
        traced(SUM, greedily(broken), RewriteLog(stream))
    assert "unnumbered: broken, which failed" in stream.getvalue()
    assert '+ %1 = "arith.muli"(%0)' in stream.getvalue()


def test_an_op_whose_syntax_hides_its_region_is_in_the_generic_form():
    text = """func.func @f(%m: vector<2xi1>, %v: vector<2xi8>) -> vector<2xi8> {
      %0 = vector.mask %m { vector.multi_reduction <add>, %v, %v [] : vector<2xi8> to vector<2xi8> }
        : vector<2xi1> -> vector<2xi8>
      return %0 : vector<2xi8>
    }"""
    audit = Audit()
    traced(text, "strip-debuginfo", audit)
    lines = [part for state in audit._mirror.states.values() for part in state.text if isinstance(part, str)]
    assert sum("multi_reduction" in line for line in lines) == 1
    assert any('"vector.mask"(%arg0)' in line for line in lines)


def test_a_long_diff_is_cut():
    lines = log_of(chain(300).replace("func.func", "func.func private"), "symbol-dce").splitlines()
    assert (len(lines), lines[-1]) == (103, "  ... and 204 more lines")


def test_blocks_that_move_without_a_word_are_found():
    @ir.pattern
    def swap_arms(op: scf.If, rw: ir.Rewriter):
        if not op.has_attributes():
            then, otherwise = (region.entry for region in op.regions)
            op.regions[0].append(otherwise)
            op.regions[1].append(then)
            op.set_attribute("swapped", ir.parse_attribute("unit"))
            rw.modified(op)

    audit = Audit()
    traced(LOOP.read_text(), greedily(swap_arms), audit)
    assert (audit.count, audit.missed) == (1, [])


class Audit(Recorder):
    """Checks after each step that a look at everything finds nothing more."""

    def __init__(self):
        super().__init__()
        self.missed = []

    def record(self, step):
        everything = [node for op in self._mirror.root.walk() for node in with_blocks(op)]
        if self._mirror.catch_up([*everything, *self._mirror.states], set()):
            self.missed.append((step.number, step.origin))


@pytest.mark.parametrize("seed", range(3))
def test_no_change_is_missed(seed):
    audit = Audit()
    passes = "canonicalize,cse,inline,convert-scf-to-cf,sccp,canonicalize{region-simplify=aggressive}"
    traced(programs.module(seed, 2, 12), passes, audit)
    assert audit.count > 20
    assert audit.missed == []


def test_an_empty_region_is_not_remembered_after_its_op():
    audit = Audit()
    traced("func.func @f(%c: i1) {\n  scf.if %c {\n  }\n  return\n}", "cse,canonicalize", audit)
    assert audit.missed == []
    assert len(audit._mirror.states) == 7


def test_the_work_for_a_rewrite_does_not_grow_with_the_function(monkeypatch):
    looks = []
    state = Mirror._state
    monkeypatch.setattr(Mirror, "_state", lambda self, node: looks.append(node) or state(self, node))
    assert "#1000 " in log_of(chain(1000), "canonicalize")
    assert len(looks) < 10 * 1000


def test_each_limit_gives_a_prefix_of_the_log():
    text, passes = LOOP.read_text(), "canonicalize,convert-scf-to-cf,canonicalize"
    whole = log_of(text, passes)
    total = len(re.findall("^#", whole, re.M))
    assert total > 5
    for limit in range(total + 1):
        log = log_of(text, passes, RewriteLimit(limit))
        assert whole.startswith(log)
        assert re.findall(r"^#(\d+)", log, re.M) == [str(number) for number in range(1, limit + 1)]
    assert str(traced(text, passes, RewriteLimit(0))) == str(ir.parse(text))
    assert str(traced(text, passes, RewriteLimit(total))) == str(traced(text, passes))


def test_the_flags_count_across_the_parts_of_a_file():
    flags = "--canonicalize", "--split-input-file", "--print-rewrites"
    status, output, log = refold_opt(*flags, "--rewrite-limit=3", text=f"{SUM}\n// -----\n{SUM}")
    assert (status, output.count("arith.addi"), output.count("arith.constant")) == (0, 0, 1)
    assert re.findall(r"^#\d+", log, re.M) == ["#1", "#2", "#3"]
    assert "rewrite limit: stopped after #3 " in log
    assert refold_opt("--canonicalize", "--rewrite-limit=9", text=SUM)[2].endswith("rewrites in all: 2\n")


def test_a_pipeline_gives_each_entry_of_the_log_to_trace():
    entries = []
    Pipeline("canonicalize").run(ir.parse(SUM, "in.mlir"), trace=entries.append)
    assert len(entries) == 2
    assert entries[1].startswith("#2 erasing an unused op")
    assert "\n- %0 = arith.addi %arg0, %c0_i32 : i32\n" in entries[0]
