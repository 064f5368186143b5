"""The syntax of affine expressions, affine maps and integer sets."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Final, final

from refold.ir.affine.expressions import (
    ADD,
    CEILDIV,
    FLOORDIV,
    MOD,
    MUL,
    AffineBinary,
    AffineConstant,
    AffineDim,
    AffineExpr,
    AffineKind,
    AffineSymbol,
    affine_binary,
    affine_constant_value,
    fits_int64,
    split_constant,
)
from refold.ir.affine.maps import AffineMap, IntegerSet
from refold.text.formats.literals import parse_integer
from refold.text.read.lexer import INTEGER, VALUE_NAME, WORD, Lexer

_TIGHT_OPERATORS: Final[dict[str, AffineKind]] = {"*": MUL, "mod": MOD, "floordiv": FLOORDIV, "ceildiv": CEILDIV}


# Parsing


def parse_affine_map(p: Lexer) -> AffineMap:
    """`(d0, d1)[s0] -> (d0 + s0, d1)`"""
    inputs = _Inputs(p)
    p.expect("->")
    results = p.delimited("(", inputs.expression)
    return AffineMap(inputs.num_dims, inputs.num_symbols, tuple(results))


def parse_integer_set(p: Lexer) -> IntegerSet:
    """`(d0)[s0] : (d0 >= 0, d0 == s0)`"""
    inputs = _Inputs(p)
    p.expect(":")
    constraints = p.delimited("(", inputs.constraint)
    exprs = tuple([expr for expr, _ in constraints])
    return IntegerSet(inputs.num_dims, inputs.num_symbols, exprs, tuple([flag for _, flag in constraints]))


def parse_affine_expr(p: Lexer, read_leaf: Callable[[], AffineExpr]) -> AffineExpr:
    """`read_leaf` is called at each word or SSA name, and consumes a dimension or a symbol, such as `symbol(%n)`."""
    total = _parse_product(p, read_leaf)
    while p.at("+") or p.at("-"):
        is_subtraction = p.advance() == "-"
        term = _parse_product(p, read_leaf)
        total = affine_binary(ADD, total, -term if is_subtraction else term)
    return total


def _parse_product(p: Lexer, read_leaf: Callable[[], AffineExpr]) -> AffineExpr:
    product = _parse_operand(p, read_leaf)
    while p.token in _TIGHT_OPERATORS:
        position = p.start
        kind = _TIGHT_OPERATORS[p.advance()]
        operand = _parse_operand(p, read_leaf)
        if not operand.is_symbolic_or_constant and not (kind is MUL and product.is_symbolic_or_constant):
            culprit = "at least one of the multiply operands" if kind is MUL else f"right operand of {kind.value}"
            raise p.error(f"non-affine expression: {culprit} has to be either a constant or symbolic", position)
        product = affine_binary(kind, product, operand)
    return product


def _parse_operand(p: Lexer, read_leaf: Callable[[], AffineExpr]) -> AffineExpr:
    if p.kind == WORD or p.kind == VALUE_NAME:
        return read_leaf()
    if p.kind == INTEGER:
        return _parse_constant(p, 1)
    if not p.at("(") and not p.at("-"):
        raise p.expected("affine expression")
    p.descend()
    if p.advance() == "(":
        operand = parse_affine_expr(p, read_leaf)
        p.expect(")")
    elif p.kind == INTEGER:  # read with its sign, since the lowest integer has no positive counterpart
        operand = _parse_constant(p, -1)
    else:
        operand = -_parse_operand(p, read_leaf)
    p.ascend()
    return operand


def _parse_constant(p: Lexer, sign: int) -> AffineExpr:
    value = sign * parse_integer(p.token)
    if not fits_int64(value):
        raise p.error("constant too large for index")
    p.advance()
    return AffineConstant(value)


@final
class _Inputs:
    """Reads `(dims)[symbols]`, and then expressions in those names."""

    def __init__(self, p: Lexer) -> None:
        self.p = p
        self.names: dict[str, AffineExpr] = {}
        self.num_dims = 0
        self.num_symbols = 0
        p.delimited("(", self._declare_dim)
        if p.at("["):
            p.delimited("[", self._declare_symbol)

    def _declare_dim(self) -> AffineExpr:
        self.num_dims += 1
        return self._declare(AffineDim(self.num_dims - 1))

    def _declare_symbol(self) -> AffineExpr:
        self.num_symbols += 1
        return self._declare(AffineSymbol(self.num_symbols - 1))

    def _declare(self, leaf: AffineExpr) -> AffineExpr:
        p = self.p
        if p.kind != WORD:
            raise p.expected("bare identifier")
        if p.token in self.names:
            raise p.error(f"redefinition of identifier '{p.token}'")
        self.names[p.advance()] = leaf
        return leaf

    def _leaf(self) -> AffineExpr:
        p = self.p
        if p.token not in self.names:
            raise p.error("use of undeclared identifier" if p.kind == WORD else "unexpected use of SSA value")
        return self.names[p.advance()]

    def expression(self) -> AffineExpr:
        return parse_affine_expr(self.p, self._leaf)

    def constraint(self) -> tuple[AffineExpr, bool]:
        """An expression to compare with zero, and whether for equality."""
        p = self.p
        lhs = self.expression()
        relation = p.token
        if relation not in ("=", "<", ">"):
            raise p.expected("'==', '<=' or '>=' in affine constraint")
        p.advance()
        p.expect("=")
        rhs = self.expression()
        return rhs - lhs if relation == "<" else lhs - rhs, relation == "="


# Printing


def affine_map_text(affine_map: AffineMap) -> str:
    """`(d0)[s0] -> (d0 + s0)`, without the keyword and its brackets."""
    results = ", ".join([affine_expr_text(result) for result in affine_map.results])
    return f"{_inputs_text(affine_map.num_dims, affine_map.num_symbols)} -> ({results})"


def integer_set_text(integer_set: IntegerSet) -> str:
    constraints = [
        affine_expr_text(expr) + (" == 0" if is_equality else " >= 0")
        for expr, is_equality in zip(integer_set.constraints, integer_set.is_equality, strict=True)
    ]
    return f"{_inputs_text(integer_set.num_dims, integer_set.num_symbols)} : ({', '.join(constraints)})"


def _inputs_text(num_dims: int, num_symbols: int) -> str:
    dims = ", ".join([f"d{position}" for position in range(num_dims)])
    symbols = ", ".join([f"s{position}" for position in range(num_symbols)])
    return f"({dims})[{symbols}]" if symbols else f"({dims})"


def affine_expr_text(expr: AffineExpr, dim_names: Sequence[str] = (), symbol_names: Sequence[str] = ()) -> str:
    """Names, such as `%i` and `symbol(%n)`, are written as given. The defaults are `d0` and `s0`."""
    pieces: list[str] = []
    pending: list[AffineExpr | str] = [expr]  # a long sum is a deep tree
    while pending:
        item = pending.pop()
        if isinstance(item, str):
            pieces.append(item)
        elif isinstance(item, AffineBinary):
            pending.extend(reversed(_sum_parts(item) if item.kind is ADD else _product_parts(item)))
        elif isinstance(item, AffineDim):
            pieces.append(dim_names[item.position] if dim_names else f"d{item.position}")
        elif isinstance(item, AffineSymbol):
            pieces.append(symbol_names[item.position] if symbol_names else f"s{item.position}")
        else:
            pieces.append(str(affine_constant_value(item)))
    return "".join(pieces)


def _bracketed(expr: AffineExpr) -> list[AffineExpr | str]:
    return ["(", expr, ")"] if isinstance(expr, AffineBinary) else [expr]


def _product_parts(expr: AffineBinary) -> list[AffineExpr | str]:
    if expr.kind is MUL and affine_constant_value(expr.rhs) == -1:
        return ["-", *_bracketed(expr.lhs)]
    return [*_bracketed(expr.lhs), f" {expr.kind.value} ", *_bracketed(expr.rhs)]


def _sum_parts(expr: AffineBinary) -> list[AffineExpr | str]:
    """A negative constant or coefficient on the right is written as a subtraction."""
    lhs, rhs = expr.lhs, expr.rhs
    if isinstance(rhs, AffineConstant) and rhs.value < 0:
        return [lhs, " - ", _negated_text(rhs.value)]
    split = split_constant(MUL, rhs)
    if split is None or split[1] >= 0:
        return [lhs, " + ", rhs]
    term, factor = split
    if factor != -1:
        return [lhs, " - ", *_bracketed(term), " * ", _negated_text(factor)]
    if isinstance(term, AffineBinary) and term.kind is ADD:
        return [lhs, " - (", term, ")"]
    return [lhs, " - ", term]


def _negated_text(value: int) -> str:
    """In 64 bits the lowest integer is its own negation."""
    return str(-value if fits_int64(-value) else value)
