"""The dataflow solvers, on lattices of a user's."""

import math

import refold as ir
from refold.dialects import arith

TEXT = """func.func private @second(%unused: i32, %b: i32) -> i32 {
  return %b : i32
}
func.func @f(%n: index, %a: i32, %c: i1) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%x = %zero, %dead = %a) -> (i32, i32) {
    %next = arith.addi %x, %one : i32
    %waste = arith.muli %dead, %dead : i32
    scf.yield %next, %waste : i32, i32
  }
  %got = func.call @second(%r#1, %r#0) : (i32, i32) -> i32
  cf.cond_br %c, ^exit(%got, %a : i32, i32), ^exit(%one, %a : i32, i32)
^exit(%result: i32, %ignored: i32):
  return %result : i32
}"""


class Intervals(ir.ForwardAnalysis):
    unknown = (-math.inf, math.inf)

    def join(self, first, second):
        return min(first[0], second[0]), max(first[1], second[1])

    def transfer(self, op, operands):
        if isinstance(op, arith.Constant):
            return [(ir.constant(op.result),) * 2]
        return [tuple(map(sum, zip(*operands, strict=True)))] if isinstance(op, arith.AddI) else None


class Widening(Intervals):
    def widen(self, previous, joined):
        return joined[0] if joined[0] == previous[0] else -math.inf, joined[1] if joined[1] == previous[1] else math.inf

    def produced(self, op, value):
        [bounds] = op.loop_bounds()
        return self.fact(bounds.lower)[0], self.fact(bounds.upper)[1]


def test_widening_ends_a_rising_chain_and_keeps_the_stable_bound():
    module = ir.parse(TEXT)
    analysis = Widening(module)
    assert analysis.fact(module.walk()[-1].operand(0)) == (0, math.inf)
    [loop] = [op for op in module.walk() if isinstance(op, ir.Loop)]
    assert analysis.fact(loop.induction_variables[0]) == (0, math.inf)


def test_a_lattice_without_widening_still_ends():
    module = ir.parse(TEXT)
    assert Intervals(module).fact(module.walk()[-1].operand(0)) == Intervals.unknown


class Liveness(ir.BackwardAnalysis):
    unknown, unused = True, False

    def join(self, first, second):
        return first or second

    def transfer(self, op, results):
        return [any(results)] * len(op.operands) if ir.is_effect_free(op) else None


def test_liveness_goes_back_through_branches_calls_and_loops():
    module = ir.parse(TEXT)
    live = Liveness(module).fact
    second, f = (op.regions[0] for op in module.regions[0].ops)
    assert list(map(live, second.arguments)) == [False, True]
    assert list(map(live, f.arguments)) == [True, False, True]
    assert [op.name for op in f.walk() if op.results and not any(map(live, op.results))] == ["arith.muli"]
