"""How ops spell the operands of their maps: in lists after the map, or inside its expressions."""

from collections.abc import Sequence
from functools import lru_cache

import refold.extend as ir
from refold.dialects.affine.applied_map import AppliedMap
from refold.extend import affine_expr_text, parse_affine_expr


def parse_inputs(p: ir.Parser, of: ir.AffineMap | ir.IntegerSet) -> list[ir.Value]:
    """`(%dims)[%symbols]`, where the symbols are optional."""
    start, dims = p.start, p.operands("(")
    symbols = p.operands("[") if p.at("[") else []
    for noun, given, expected in (("dimension", dims, of.num_dims), ("symbol", symbols, of.num_symbols)):
        if len(given) != expected:
            raise p.error(f"expected {expected} {noun} operands, but got {len(given)}", start)
    return p.resolve_all([*dims, *symbols], ir.index)


def print_inputs(p: ir.Printer, applied: AppliedMap) -> None:
    p.emit("(", applied.dims, ")")
    if applied.symbols:
        p.emit("[", applied.symbols, "]")


class InlineOperands:
    """Reads expressions such as `%i + symbol(%n)`. The first use of a value makes it a dimension or a symbol."""

    def __init__(self, p: ir.Parser) -> None:
        self.p = p
        self.leaves: dict[ir.Value, ir.AffineExpr] = {}
        self.dims: list[ir.Value] = []
        self.symbols: list[ir.Value] = []

    def expression(self) -> ir.AffineExpr:
        return parse_affine_expr(self.p, self._leaf)

    def applied(self, results: Sequence[ir.AffineExpr]) -> AppliedMap:
        return AppliedMap(ir.AffineMap(len(self.dims), len(self.symbols), tuple(results)), self.dims + self.symbols)

    def _leaf(self) -> ir.AffineExpr:
        p = self.p
        is_symbol = p.accept("symbol")
        if is_symbol:
            p.expect("(")
        value = p.resolve(p.operand(), ir.index)
        if is_symbol:
            p.expect(")")
        if value not in self.leaves:
            self.leaves[value] = ir.AffineSymbol(len(self.symbols)) if is_symbol else ir.AffineDim(len(self.dims))
            (self.symbols if is_symbol else self.dims).append(value)
        return self.leaves[value]


def parse_inline_map(p: ir.Parser, opener: str = "[") -> AppliedMap:
    """`[%i + 1, symbol(%n)]`"""
    operands = InlineOperands(p)
    return operands.applied(p.delimited(opener, operands.expression))


def _result_texts(map_: ir.AffineMap, names: Sequence[str]) -> list[str]:
    dims, symbols = names[: map_.num_dims], [f"symbol({name})" for name in names[map_.num_dims :]]
    return [affine_expr_text(result, dims, symbols) for result in map_.results]


def inline_results(p: ir.Printer, applied: AppliedMap) -> list[str]:
    """The text of each result, with the names of the operands in it."""
    return _result_texts(applied.map, [p.names.values.get(each, "<<UNKNOWN SSA VALUE>>") for each in applied.operands])


@lru_cache(maxsize=4096)
def _pieces(map_: ir.AffineMap) -> list[str | int]:
    """The text of the subscripts, cut at each input, for which its number stands."""
    text = ", ".join(_result_texts(map_, [f"@{number}@" for number in range(map_.num_inputs)]))
    return [int(piece) if position % 2 else piece for position, piece in enumerate(f"[{text}]".split("@"))]


def print_subscripted(p: ir.Printer, memref: ir.Value, subscripts: AppliedMap) -> None:
    """`%memref[%i + 1, symbol(%n)]`"""
    map_, operands = subscripts
    p.emit(memref, *[piece if isinstance(piece, str) else operands[piece] for piece in _pieces(map_)])
