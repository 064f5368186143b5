"""Lowering to branches keeps the meaning of programs, and its work grows linearly."""

import programs
import pytest

import refold as ir
from refold.ir.editing.listeners import Observer, observing


@pytest.mark.parametrize("seed", range(6))
def test_generated_programs_return_the_same_value(execute, seed):
    program = programs.module(seed, 4, 40)
    lowered = ir.opt(program, "convert-scf-to-cf")
    assert "scf." in program
    assert "scf." not in lowered
    assert execute(lowered) == execute(program)


class Moves(Observer):
    count = 0

    def inserted(self, op):
        self.count += 1


def conditionals_in_a_row(count):
    return "scf.if %c {}\n" * count


def nested_conditionals(count):
    return "scf.if %c {\n" * count + "}\n" * count


def nested_parallel_loops(count):
    heads = [f"scf.parallel (%i{n}, %j{n}) = (%n, %n) to (%n, %n) step (%n, %n) {{\n" for n in range(count)]
    return "".join(heads) + "}\n" * count


@pytest.mark.parametrize(
    ("body", "count"), [(conditionals_in_a_row, 4000), (nested_conditionals, 4000), (nested_parallel_loops, 300)]
)
def test_each_op_costs_a_bounded_number_of_moves(body, count):
    with observing(moves := Moves()):
        text = ir.opt(f"func.func @f(%c: i1, %n: index) {{\n{body(count)}return\n}}", "convert-scf-to-cf")
    assert text.count("cf.cond_br") >= count
    assert moves.count < 40 * count
