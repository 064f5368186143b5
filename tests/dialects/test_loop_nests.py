"""The loop transformations keep the values of generated nests, and say why when they refuse."""

import loop_nests
import numpy as np
import pytest

import refold
from refold.dialects import affine, arith, func, scf
from refold.dialects.affine import transforms
from refold.dialects.affine.transforms.fusion import fuse
from refold.dialects.scf import transforms as scf_transforms
from refold.extend import Builder, DiagnosticError, Rewriter, handle_diagnostics, i64

SLIDE = """func.func @main(%g: memref<6x6xi64>) {
  affine.for %r = 0 to 5 {
    affine.for %c = 1 to 5 {
      %v = affine.load %g[%r, %c + SHIFT] : memref<6x6xi64>
      affine.store %v, %g[%r + 1, %c] : memref<6x6xi64>
    }
  }
  return
}"""


@pytest.mark.parametrize("seed", range(20))
def test_generated_nests_keep_their_values(seed):
    assert loop_nests.check(seed, passes_each=10) > 0


def loops_of(module):
    return [op for op in module.walk() if isinstance(op, affine.For | scf.For)]


def slid(module):
    grid = np.arange(36).reshape(6, 6)
    refold.interpret(module, "main", grid)
    return grid.tolist()


def test_interchange_along_a_dependence():
    module = refold.parse(SLIDE.replace("SHIFT", "-1"))
    expected, (rows, columns) = slid(module), loops_of(module)
    assert transforms.interchange([rows, columns], [1, 0], Rewriter()) == loops_of(module) == [columns, rows]
    assert slid(module) == expected


def test_only_the_function_coalesces_loops_that_start_late():
    module = refold.parse(SLIDE.replace("SHIFT", "1").replace("0 to 5", "1 to 5 step 2"))
    expected = slid(module)
    refold.Pipeline("affine-loop-coalescing").run(module)
    outer = transforms.coalesce(nest := loops_of(module), Rewriter())
    assert (len(nest), loops_of(module), slid(module)) == (2, [outer], expected)


@pytest.mark.parametrize(
    "change",
    [
        lambda nest: transforms.interchange(nest, [1, 0], Rewriter()),
        lambda nest: transforms.tile(nest, [2, 2], Rewriter()),
        lambda nest: transforms.unroll_and_jam(nest[0], 2, Rewriter()),
        lambda nest: transforms.parallelize(nest[0], Rewriter()),
    ],
)
def test_a_refusal_names_the_dependence(change):
    module = refold.parse(SLIDE.replace("SHIFT", "1"))
    before = str(module)
    with pytest.raises(DiagnosticError, match=r"read after write dependence at distance \(1, -1\)") as refusal:
        change(loops_of(module))
    assert [note.location.file_position().line for note in refusal.value.diagnostics[0].notes] == [5, 4]
    assert str(module) == before


def test_a_pass_names_its_first_refusals():
    text = "\n".join(SLIDE.replace("SHIFT", "1").replace("@main", f"@f{number}") for number in range(120))
    seen = []
    with handle_diagnostics(seen.append):
        refold.Pipeline("func.func(affine-loop-tile{tile-size=2})").run(refold.parse(text))
    *named, last = (each.message for each in seen if each.severity == "remark")
    assert (len(named), last) == (100, "more than 100 loops stay as they are; no more are named")


def test_fusing_two_nests():
    text = """func.func @main(%g: memref<6x6xi64>) {
      affine.for %i = 0 to 6 {
        %v = affine.load %g[0, FIRST] : memref<6x6xi64>
        affine.store %v, %g[1, %i] : memref<6x6xi64>
      }
      affine.for %i = 0 to 6 {
        %v = affine.load %g[1, %i] : memref<6x6xi64>
        %w = arith.addi %v, %v : i64
        affine.store %w, %g[0, %i] : memref<6x6xi64>
      }
      return
    }"""
    module = refold.parse(text.replace("FIRST", "%i"))
    expected = slid(module)
    fuse(*loops_of(module), Rewriter())
    assert (len(loops_of(module)), slid(module)) == (1, expected)
    with pytest.raises(DiagnosticError, match="cannot be fused: that would break a write after read"):
        fuse(*loops_of(refold.parse(text.replace("FIRST", "5 - %i"))), Rewriter())


def test_building_an_affine_loop():
    module = refold.parse("func.func @main(%n: index) -> i64 { %z = arith.constant 0 : i64\n return %z : i64 }")
    (end,) = (op for op in module.walk() if isinstance(op, func.Return))
    builder = Builder()
    builder.position_before(end)
    with affine.loop(builder, 1, end.parent.arguments[0], 2, carrying=end.operands) as odd:
        odd.yield_(arith.AddI(odd.carried[0], arith.IndexCast(odd.index, i64)))
    end.set_operands(odd.results)
    assert refold.interpret(module, "main", 8) == (16,)


SQUARE = """func.func @main(%count: memref<i64>, %low: index, %high: index) {
  %step = arith.constant 3 : index
  %one = arith.constant 1 : i64
  scf.for %i = %low to %high step %step {
    scf.for %j = %low to %high step %step {
      %old = memref.load %count[] : memref<i64>
      %new = arith.addi %old, %one : i64
      memref.store %new, %count[] : memref<i64>
    }
  }
  return
}"""


@pytest.mark.parametrize("order", [(0, 1), (1, 0), "scf-for-loop-peeling", "scf-for-loop-peeling{skip-partial=false}"])
def test_peeling_a_square_nest_with_reversed_bounds(order):
    module = refold.parse(SQUARE)
    if isinstance(order, str):
        refold.Pipeline(order).run(module)
        assert ("affine.max" in str(module)) == ("false" in order)
    else:
        for loop in [loops_of(module)[depth] for depth in order]:
            scf_transforms.peel(loop, Rewriter())
    for low, high in (4, 14), (14, 4), (5, 4), (0, 6):
        count = np.zeros((), np.int64)
        refold.interpret(module, "main", count, low, high)
        assert count == len(range(low, high, 3)) ** 2


COUNTED = """func.func @main(%low: T, %high: T) -> i64 {
  %step = arith.constant 3 : T
  %seed = arith.constant 1 : i64
  %seven = arith.constant 7 : i64
  %r = scf.for %i = %low to %high step %step iter_args(%hash = %seed) -> i64 : T {
    %wide = CAST %i : T to i64
    %scaled = arith.muli %hash, %seven : i64
    %next = arith.addi %scaled, %wide : i64
    scf.yield %next : i64
  }
  return %r : i64
}"""


@pytest.mark.parametrize(("type_", "cast"), [("index", "arith.index_cast"), ("i8", "arith.extsi")])
@pytest.mark.parametrize(
    "change",
    [
        scf_transforms.peel,
        scf_transforms.peel_first,
        scf_transforms.for_to_while,
        lambda loop, rw: scf_transforms.unroll(loop, 4, rw),
    ],
)
def test_counted_loops_keep_their_values(change, type_, cast):
    text = COUNTED.replace("CAST", cast).replace("T", type_)
    before, after = refold.parse(text), refold.parse(text)
    change(loops_of(after)[0], Rewriter())
    assert str(after) != str(before)
    for bounds in [(0, 0), (0, 1), (2, 14), (2, 30), (14, 4), (5, -9), (-100, 100)]:
        assert refold.interpret(after, "main", *bounds) == refold.interpret(before, "main", *bounds)
