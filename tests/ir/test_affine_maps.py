"""Affine expressions, maps and sets: their values, their normal forms and their text."""

import random

import pytest

from refold.ir.affine.expressions import (
    AffineBinary,
    AffineConstant,
    AffineDim,
    AffineKind,
    AffineSymbol,
    UndefinedAffineValueError,
    affine_binary,
    affine_dims,
    affine_symbols,
)
from refold.ir.affine.maps import AffineMap, IntegerSet
from refold.ir.affine.simplify import simplify_expr, simplify_map
from refold.ir.builtin.shaped import DYNAMIC, MemRefType
from refold.ir.builtin.types import IndexType
from refold.ir.core.diagnostics import DiagnosticError
from refold.ir.support.stack import MAX_NESTING, on_deep_stack
from refold.text.formats.affine import (
    affine_expr_text,
    affine_map_text,
    integer_set_text,
    parse_affine_expr,
    parse_affine_map,
    parse_integer_set,
)
from refold.text.read.lexer import Lexer

d0, d1, d2 = affine_dims(3)
s0, s1 = affine_symbols(2)
HIGHEST = (1 << 63) - 1
LOWEST = -(1 << 63)


def read_map(text):
    p = Lexer(text + ">")
    parsed = parse_affine_map(p)
    assert p.at(">")
    return parsed


def read_expr(text):
    return read_map(f"(d0, d1, d2)[s0, s1] -> ({text})").results[0]


def random_tree(rng, depth, leaves=(d0, d0, d1, d2, s0, s0, s1)):
    """An unsimplified expression whose divisors are positive if the symbols are."""
    if depth == 0:
        return rng.choice(leaves) if rng.random() < 0.75 else AffineConstant(rng.randint(-6, 6))
    kind = rng.choice([AffineKind.ADD, AffineKind.ADD, AffineKind.MUL, *AffineKind])
    lhs = random_tree(rng, depth - 1, leaves)
    if kind is AffineKind.ADD:
        return AffineBinary(kind, lhs, random_tree(rng, rng.randrange(depth), leaves))
    constants = [-4, -1, -1, 0, 2, 3, 4] if kind is AffineKind.MUL else [1, 2, 2, 3, 4, 8]
    rhs = rng.choice([s0, s0, s1]) if rng.random() < 0.35 else AffineConstant(rng.choice(constants))
    return AffineBinary(kind, lhs, rhs)


def with_operators(tree):
    return tree.reduce(lambda leaf: leaf, lambda node, lhs, rhs: affine_binary(node.kind, lhs, rhs))


def python_value(tree, dims, symbols):
    match tree:
        case AffineConstant():
            return tree.value
        case AffineDim():
            return dims[tree.position]
        case AffineSymbol():
            return symbols[tree.position]
    a, b = python_value(tree.lhs, dims, symbols), python_value(tree.rhs, dims, symbols)
    if tree.kind in ("+", "*"):
        return a + b if tree.kind == "+" else a * b
    quotient, remainder = divmod(a, b)
    return {"mod": remainder, "floordiv": quotient, "ceildiv": quotient + (remainder != 0)}[tree.kind]


def random_point(rng):
    return [rng.randint(-40, 40) for _ in range(3)], [rng.randint(1, 12) for _ in range(2)]


@pytest.mark.parametrize("leaves", [(d0, d0, d1, d2, s0, s1), (s0,)], ids=["mixed", "one symbol"])
def test_building_simplifying_and_printing_keep_the_value(leaves):
    rng = random.Random(1)
    for _ in range(500):
        tree = random_tree(rng, rng.randint(1, 5), leaves)
        built = with_operators(tree)
        forms = [tree, built, simplify_expr(tree), simplify_expr(built), read_expr(affine_expr_text(built))]
        for _ in range(4):
            point = random_point(rng)
            value = python_value(tree, *point)
            assert [form.evaluate(*point) for form in forms] == [value] * len(forms), affine_expr_text(tree)
            assert value % built.largest_known_divisor == 0 if built.largest_known_divisor else value == 0


def test_printed_text_parses_to_what_the_operators_build():
    rng = random.Random(2)

    def fully_bracketed(tree):
        return tree.reduce(affine_expr_text, lambda node, lhs, rhs: f"({lhs} {node.kind} {rhs})")

    for _ in range(300):
        tree = random_tree(rng, rng.randint(1, 5))
        assert read_expr(fully_bracketed(tree)) is with_operators(tree)


@pytest.mark.parametrize(
    ("source", "printed"),
    [
        ("3 + s0 + d1", "d1 + s0 + 3"),
        ("d2 + d0", "d0 + d2"),
        ("s1 * s0", "s0 * s1"),
        ("d0 * 5 - d0", "d0 * 4"),
        ("2 * d0 * s0 * 3", "(d0 * s0) * 6"),
        ("d0 - (d1 + 3)", "d0 - (d1 + 3)"),
        ("d0 + d1 * -7", "d0 - d1 * 7"),
        ("-d0 floordiv 2", "(-d0) floordiv 2"),
        ("(d0 * 6 + d1) floordiv 3", "d0 * 2 + d1 floordiv 3"),
        ("(d0 * 6 + d1) ceildiv 3", "(d0 * 6 + d1) ceildiv 3"),
        ("(d0 * 6 + d1 mod 9) mod 3", "d1 mod 3"),
        ("d0 - d0 floordiv 7 * 7", "d0 mod 7"),
        ("d0 + d1 - d1 floordiv 7 * 7", "d0 + d1 mod 7"),
        ("d0 - d0 floordiv s1 * s1", "d0 mod s1"),
        ("d0 + (d0 floordiv 2 * 2 - 1)", "d0 + (d0 floordiv 2) * 2 - 1"),
        ("-7 floordiv 2", "-4"),
        ("-7 ceildiv 2", "-3"),
        ("7 ceildiv -2", "-3"),
        ("-7 mod 5", "3"),
        ("7 mod -5", "7 mod -5"),
        ("7 floordiv 0", "7 floordiv 0"),
        (f"{HIGHEST} + 1", f"{HIGHEST} + 1"),
        (f"d0 + {HIGHEST} + 1", f"d0 + {HIGHEST} + 1"),
        (f"d0 * {HIGHEST} * 2", f"(d0 * {HIGHEST}) * 2"),
        (f"{LOWEST} floordiv -1", f"{LOWEST} floordiv -1"),
        (f"{LOWEST} ceildiv 3", "-3074457345618258602"),
        (f"d0 + {LOWEST}", f"d0 - {LOWEST}"),
    ],
)
def test_form_chosen_while_parsing(source, printed):
    assert affine_expr_text(read_expr(source)) == printed
    assert affine_expr_text(read_expr(printed)) == printed


@pytest.mark.parametrize(
    ("source", "simplified"),
    [
        ("(d1 + d0 * 2) * 3 - d1", "d0 * 6 + d1 * 2"),
        ("(d0 * 4 + 6) floordiv 8", "(d0 * 2 + 3) floordiv 4"),
        ("d0 mod 6 + d0 floordiv 6 * 6", "d0"),
        ("((d0 - (d0 + 3)) floordiv 5) mod 5", "4"),
        ("d1 + d0 * s1 + s0", "d0 * s1 + s0 + d1"),
        ("(d0 * s0 + s0 * 3) floordiv s0", "d0 + 3"),
        ("(d0 + d1 - (d0 + d1) mod s0) mod s0", "0"),
        ("((s0 * 9) floordiv 2) floordiv s0", "4"),
        ("(d0 + d1 - d0) mod 0", "(d0 + d1 - d0) mod 0"),
        # Each of these looks as if it could be simplified further.
        ("(((s0 * 3) ceildiv 8) * 7) ceildiv s0", "(((s0 * 3) ceildiv 8) * 7) ceildiv s0"),
        ("(s0 floordiv 2 + (s0 * 2) floordiv 3) floordiv s0", "(s0 floordiv 2 + (s0 * 2) floordiv 3) floordiv s0"),
        ("(d0 - d0 mod s0) floordiv s0", "(d0 - d0 mod s0) floordiv s0"),
        ("d0 floordiv s0 + d0 * s0", "d0 floordiv s0 + d0 * s0"),
        (f"(d0 * {HIGHEST} + d1) * 2", f"(d0 * {HIGHEST} + d1) * 2"),
    ],
)
def test_simplified_form(source, simplified):
    assert affine_map_text(simplify_map(AffineMap(3, 2, (read_expr(source),)))).endswith(f"-> ({simplified})")


def test_evaluation_wraps_and_reports_what_it_cannot_know():
    assert (d0 + 1).evaluate([HIGHEST]) == LOWEST
    assert (d0 + s0).evaluate([1], [None]) is None
    for undefined in (d0 // s0, d0.ceildiv(s0), d0 % s0, d0 % (s0 - 1)):
        with pytest.raises(UndefinedAffineValueError):
            undefined.evaluate([1], [0])
    folded = AffineMap.of(d0 * 3, d0 + d1, d0 // s0).partial_constant_fold([2, None, 0])
    assert folded.results == (AffineConstant(6), d0 + d1, d0 // s0)


def test_expression_queries():
    assert (s0 * s1 + 1).is_symbolic_or_constant and not (d0 + s0).is_symbolic_or_constant
    assert (d0 % 3 + s0 * 2).is_pure_affine and not (d0 * s0).is_pure_affine and not (d0 % s0).is_pure_affine
    assert (d0 * 12 + 18).largest_known_divisor == 6
    assert not AffineBinary(AffineKind.FLOORDIV, d0 * 4, AffineConstant(4)).is_multiple_of(4)
    assert list((d0 * s0 + d0).walk()) == [d0, s0, d0 * s0, d0 * s0 + d0]
    assert (d0 + s1).uses(s1) and not (d0 + s1).uses(s0)
    assert (d0 * 2 + d1).substitute({d0: d1, d1: d0}) is d1 * 2 + d0
    assert (d0 % 4 + d1).substitute({d0 % 4: d1}) is d1 * 2


def test_composition_applies_the_inner_map_first():
    rng = random.Random(3)
    for _ in range(60):
        outer, inner = (AffineMap(3, 2, [with_operators(random_tree(rng, 2)) for _ in range(3)]) for _ in range(2))
        (dims, inner_symbols), (_, outer_symbols) = random_point(rng), random_point(rng)
        expected = outer.evaluate([*inner.evaluate(dims + inner_symbols), *outer_symbols])
        assert outer.compose(inner).evaluate(dims + outer_symbols + inner_symbols) == expected


def test_permutations_and_projections():
    rotation = AffineMap.permutation([1, 2, 0])
    assert rotation.is_permutation and not rotation.is_identity
    assert rotation.inverse_permutation().compose(rotation) is AffineMap.identity(3)
    assert AffineMap.minor_identity(3, 2) is AffineMap.of(d1, d2)
    assert AffineMap.of(d1, d2).is_minor_identity and not AffineMap.of(d0, d2).is_minor_identity
    assert AffineMap.of(d2, d0).inverse_permutation() is None
    assert AffineMap.of(d2, d0).inverse_with_broadcasts() is read_map("(a, b) -> (b, 0, a)")
    assert not AffineMap.of(d1, d1).is_projected_permutation()
    broadcast = read_map("(a, b, c) -> (0, c)")
    assert broadcast.is_minor_identity_with_broadcasts and not broadcast.is_minor_identity
    assert broadcast.is_projected_permutation(allow_zeros=True) and not broadcast.is_projected_permutation()
    assert read_map("(a, b, c) -> (c, 0)").permutation_of_minor_identity() == (1, 0)
    assert read_map("(a, b) -> (b, 0, a)").permutation_of_minor_identity() == (2, 0, 1)
    assert read_map("(a, b, c) -> (a, 0)").permutation_of_minor_identity() is None


def test_inputs_are_renumbered():
    sparse = AffineMap.of(d2 + s1)
    assert sparse.compress_unused_dims().compress_unused_symbols() is AffineMap.of(d0 + s0)
    assert AffineMap.of(d0 + d1).drop_inputs(dims=[0]) is AffineMap.identity(1)
    assert AffineMap.of(d0, d1).shift_dims(1, start=1) is AffineMap.of(d0, d2)
    assert AffineMap.concatenate([AffineMap.of(d0 + s0), AffineMap.of(d1, s0)]) is AffineMap.of(d0 + s0, d1, s1)
    with pytest.raises(ValueError, match="more than 1 dimensions"):
        AffineMap(1, 0, (d1,))


def test_maps_as_layouts():
    assert AffineMap.strided([DYNAMIC, 1], DYNAMIC) is AffineMap.of(d0 * s1 + s0 + d1)
    for strides, offset in [((12, 3, 1), 5), ((DYNAMIC, 0, -2), DYNAMIC), ((), 7)]:
        assert AffineMap.strided(strides, offset).strides_and_offset((2,) * len(strides)) == (strides, offset)
    assert AffineMap.of((d0 * 4 + d1 + 1) * 2).strides_and_offset((3, 4)) == ((8, 2), 2)
    assert AffineMap.of(d0 // 2).strides_and_offset((4,)) is None
    assert AffineMap.of(d1, d0).strides_and_offset((3, 4)) is None
    assert MemRefType((3, 4), IndexType(), AffineMap.identity(2)).layout is None
    with pytest.raises(ValueError, match="layout mismatch"):
        MemRefType((3,), IndexType(), AffineMap.identity(2))


def test_integer_sets():
    triangle = parse_integer_set(Lexer("(i, j)[n] : (i >= j, i <= n, j mod 2 == 0)"))
    assert integer_set_text(triangle) == "(d0, d1)[s0] : (d0 - d1 >= 0, -d0 + s0 >= 0, d1 mod 2 == 0)"
    assert [triangle.contains(point) for point in [(3, 2, 5), (3, 1, 5), (6, 2, 5)]] == [True, False, False]
    assert integer_set_text(parse_integer_set(Lexer("(i)[] : ()"))) == "(d0) : (0 == 0)"
    assert not IntegerSet.empty(1, 0).contains([0])


def test_subscripts_with_the_callers_names():
    p = Lexer("symbol(%n) + %i * 2 - 1]")

    def read_leaf():
        if not p.accept("symbol"):
            return {"%i": d0}[p.advance()]
        return p.delimited("(", lambda: {"%n": s0}[p.advance()])[0]

    expr = parse_affine_expr(p, read_leaf)
    assert p.at("]")
    assert affine_expr_text(expr, ["%i"], ["symbol(%n)"]) == "%i * 2 + symbol(%n) - 1"


@pytest.mark.parametrize(
    ("source", "column", "message"),
    [
        ("(i, i) -> ()", 5, "redefinition of identifier 'i'"),
        ("(i, 1) -> ()", 5, "expected bare identifier"),
        ("(i) (i)", 5, "expected '->'"),
        ("(i) -> (j)", 9, "undeclared identifier"),
        ("(i) -> (%i)", 9, "unexpected use of SSA value"),
        ("(i) -> (i * i)", 11, "non-affine expression"),
        ("(i) -> (4 mod i)", 11, "right operand of mod"),
        ("(i) -> (i +)", 12, "expected affine expression"),
        ("(i) -> (1.5)", 9, "expected affine expression"),
        (f"(i) -> ({HIGHEST + 1})", 9, "constant too large"),
        ("(i) : (i)", 9, "expected '==', '<=' or '>='"),
        ("(i) : (i > 0)", 12, "expected '='"),
    ],
)
def test_errors_are_located(source, column, message):
    with pytest.raises(DiagnosticError) as raised:
        (parse_integer_set if ":" in source else parse_affine_map)(Lexer(source))
    assert str(raised.value).startswith(f"-:1:{column}: error:")
    assert message in str(raised.value)


def test_long_sums_need_no_recursion():
    count = 3000
    total = sum(dim * 2 for dim in affine_dims(count))
    halved = AffineMap.of(total // 2)
    assert read_map(affine_map_text(halved)) is simplify_map(halved) is halved
    assert halved.evaluate([1] * count) == (count,)
    assert (total + s0) % 2 is s0 % 2


@pytest.mark.parametrize("opener", ["(", "-"])
def test_nesting_is_limited(opener):
    with pytest.raises(DiagnosticError, match="nesting is limited"):
        on_deep_stack(lambda: read_expr(opener * (MAX_NESTING + 1) + "d0"))
