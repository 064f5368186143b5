"""Composition, simplification by ranges and lowering, against direct evaluation of seeded random maps."""

import random
import re

import pytest

import refold as ir
from refold.dialects import affine, arith

OPERATORS = {
    "+": lambda a, b: a + b,
    "-": lambda a, b: a - b,
    "*": lambda a, b: a * b,
    "mod": lambda a, b: a % b,
    "floordiv": lambda a, b: a // b,
    "ceildiv": lambda a, b: -(-a // b),
}


def random_expression(rng, depth=3):
    """The text of an expression in `a` and `b`, and its function."""
    if depth == 0:
        constant = rng.randint(-9, 9)
        return rng.choice([("a", lambda a, b: a), ("b", lambda a, b: b), (str(constant), lambda a, b: constant)])
    operator, constant = rng.choice(list(OPERATORS)), rng.choice([2, 3, 4, 8, 16])
    lhs, left = random_expression(rng, depth - 1)
    is_sum = operator in ("+", "-")
    rhs, right = random_expression(rng, rng.randrange(depth)) if is_sum else (constant, lambda a, b: constant)
    return f"({lhs} {operator} {rhs})", lambda a, b: OPERATORS[operator](left(a, b), right(a, b))


def random_chain(rng):
    """Ops that compute `%result` from `%a` and `%b`, and their function."""
    (first, inner), (second, outer) = random_expression(rng), random_expression(rng, 2)
    ops = f"""%inner = affine.apply affine_map<(a, b) -> ({first})>(%a, %b)
              %result = affine.apply affine_map<(a, b) -> ({second})>(%inner, %b)"""
    return ops, lambda a, b: outer(inner(a, b), b)


def value_of(value, known):
    if value in known:
        return known[value]
    op = value.defining_op
    if isinstance(op, affine.Apply):
        return op.map.evaluate([value_of(operand, known) for operand in op.operands])[0]
    return ir.constant(value)


@pytest.mark.parametrize("seed", range(60))
def test_canonical_maps_agree_at_every_point_of_their_loops(seed):
    rng = random.Random(seed)
    ops, expected = random_chain(rng)
    outer = range(rng.choice([-8, 0, 0, 4]), rng.choice([5, 16, 33]), rng.choice([1, 4, 8]))
    inner = range(rng.choice([-1, 0, 0]), rng.choice([1, 4, 8]), rng.choice([1, 2]))
    text = f"""func.func @f() {{
      affine.for %a = {outer.start} to {outer.stop} step {outer.step} {{
        affine.for %b = {inner.start} to {inner.stop} step {inner.step} {{
          {ops}
          "use.it"(%a, %b, %result) : (index, index, index) -> ()
      }} }}
      return }}"""
    module = ir.parse(ir.opt(text, "canonicalize", allow_unregistered=True), allow_unregistered=True)
    a, b, result = next(op for op in module.walk() if op.name == "use.it").operands
    for i in outer:
        for j in inner:
            assert value_of(result, {a: i, b: j}) == expected(i, j), text


@pytest.mark.parametrize("seed", range(40))
def test_lowered_arithmetic_rounds_as_the_maps_do(seed):
    rng = random.Random(seed)
    ops, expected = random_chain(rng)
    inputs = "\n".join(f'%{name} = "make.{name}"() : () -> index' for name in "ab")
    text = f"func.func @f() -> index {{ {inputs}\n{ops}\nreturn %result : index }}"
    lowered = ir.opt(text, "lower-affine", allow_unregistered=True)
    assert "affine" not in lowered
    for a, b in [(0, 0), (-1, 1), (rng.randint(-99, 99), rng.randint(-99, 99)), (-(1 << 40) - 1, 1 << 40)]:
        given = lowered.replace('"make.a"() : () ->', f"arith.constant {a} :")
        folded = ir.opt(given.replace('"make.b"() : () ->', f"arith.constant {b} :"), "canonicalize")
        assert int(re.search(r"constant (-?\d+)", folded)[1]) == expected(a, b), text


def test_a_chain_that_doubles_at_each_step_stays_small():
    step = "affine.apply affine_map<()[n] -> (n floordiv 3 + n ceildiv 5)>"
    ops = "\n".join(f"%v{number + 1} = {step}()[%v{number}]" for number in range(12))
    text = ir.opt(f"func.func @f(%v0: index) -> index {{ {ops}\nreturn %v12 : index }}", "canonicalize")
    assert 1 < text.count("affine.apply") < 12


def test_composed_apply_builds_only_what_does_not_fold():
    block = ir.Block([ir.index])
    builder, (n,) = ir.Builder(block), block.arguments
    total = ir.AffineMap.of(ir.AffineDim(0) + ir.AffineSymbol(0))
    assert affine.composed_apply(builder, total, [2, builder.value(arith.Constant.of(3))]) == 5
    next_one = affine.composed_apply(builder, total, [n, 1])
    assert isinstance(next_one.defining_op, affine.Apply)
    assert affine.composed_apply(builder, total, [next_one, -1]) is n
    assert len(block.ops) == 2
