"""How ops spell the operands of their maps: in lists after the map, or inside its expressions."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import TypeVar, final

import refold.extend as ir
from refold.dialects.affine.applied_map import AppliedMap
from refold.extend import affine_expr_text, parse_affine_expr

_Op = TypeVar("_Op", bound=ir.Operation)
_ONE_SYMBOL = ir.AffineMap.symbol_identity()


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


def parse_bound(p: ir.Parser, keyword: str) -> tuple[ir.AffineMap, Sequence[ir.Value]]:
    """An integer, a symbol, or a map with its operands, which needs `keyword` if it has several results."""
    has_keyword, start = p.accept(keyword), p.start
    if p.at_operand():
        return _ONE_SYMBOL, [p.resolve(p.operand(), ir.index)]
    bound = p.attribute(ir.index)
    if isinstance(bound, ir.IntegerAttr):
        return ir.AffineMap.constant(bound.value), ()
    if not isinstance(bound, ir.AffineMap):
        raise p.error("expected valid affine map representation for loop bounds", start)
    if len(bound.results) > 1 and not has_keyword:
        raise p.error(f"loop bound affine map with multiple results requires '{keyword}' prefix", start)
    return bound, parse_inputs(p, bound)


def print_bound(p: ir.Printer, before: str, map_: ir.AffineMap, operands: Sequence[ir.Value], keyword: str) -> None:
    if map_ is _ONE_SYMBOL:
        p.emit(before, operands[0])
    elif not operands and map_.single_constant is not None:
        p.write(f"{before}{map_.single_constant}")
    else:
        p.emit(before + keyword if len(map_.results) > 1 else before, map_)
        print_inputs(p, AppliedMap(map_, operands))


@final
class InlineOperands:
    """Reads expressions such as `%i + symbol(%n)`. The first use of a value makes it a dimension or a symbol."""

    def __init__(self, p: ir.Parser) -> None:
        self.p = p
        self.leaves: dict[ir.Value, ir.AffineExpr] = {}
        self.dims: list[ir.Value] = []
        self.symbols: list[ir.Value] = []

    def expression(self) -> ir.AffineExpr:
        return parse_affine_expr(self.p, self._leaf)

    def map_of(self, results: Sequence[ir.AffineExpr]) -> ir.AffineMap:
        return ir.AffineMap(len(self.dims), len(self.symbols), tuple(results))

    def applied(self, results: Sequence[ir.AffineExpr]) -> AppliedMap:
        return AppliedMap(self.map_of(results), self.dims + self.symbols)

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


@lru_cache(maxsize=4096)
def _templates(map_: ir.AffineMap) -> list[str]:
    """The text of each result, with `{0}`, `{1}` and so on for the inputs."""
    names = [f"{{{number}}}" for number in range(map_.num_inputs)]
    dims, symbols = names[: map_.num_dims], [f"symbol({name})" for name in names[map_.num_dims :]]
    return [affine_expr_text(result, dims, symbols) for result in map_.results]


def inline_results(p: ir.Printer, applied: AppliedMap) -> list[str]:
    """The text of each result, with the names of the operands in it."""
    names = [p.names.values.get(each, "<<UNKNOWN SSA VALUE>>") for each in applied.operands]
    return [template.format(*names) for template in _templates(applied.map)]


@lru_cache(maxsize=4096)
def _pieces(map_: ir.AffineMap) -> list[str | int]:
    """The text of the subscripts, cut at each input, for which its number stands."""
    pieces = f"[{', '.join(_templates(map_))}]".replace("}", "{").split("{")
    return [int(piece) if position % 2 else piece for position, piece in enumerate(pieces)]


def print_subscripted(p: ir.Printer, memref: ir.Value, map_: ir.AffineMap, operands: Sequence[ir.Value]) -> None:
    """`%memref[%i + 1, symbol(%n)]`"""
    p.operand(memref)
    for piece in _pieces(map_):
        if isinstance(piece, str):
            p.write(piece)
        else:
            p.operand(operands[piece])


def print_transfer(p: ir.Printer, op: ir.Operation, map_: ir.AffineMap, is_vector: bool) -> None:
    """A load, or a store with the value before its memref."""
    operands, start = op.operands, 0 if op.results else 1
    p.write(" ")
    if start:
        p.operand(operands[0])
        p.write(", ")
    print_subscripted(p, operands[start], map_, operands[start + 1 :])
    if op.has_attributes():
        p.attr_dict(op, ("map",))
    p.write(" : ")
    p.type(operands[start].type)
    if is_vector:
        p.write(", ")
        p.type(operands[0].type if start else op.results[0].type)


def parse_transfer(p: ir.Parser, kind: Callable[..., _Op], is_store: bool, is_vector: bool) -> _Op:
    """What `print_transfer` writes."""
    value = p.operand() if is_store else None
    if is_store:
        p.expect(",")
    memref, subscripts = p.operand(), InlineOperands(p)
    map_ = subscripts.map_of(p.delimited("[", subscripts.expression))
    attributes = p.attr_dict() if p.token == "{" else None
    p.expect(":")
    memref_type = p.type_of(ir.MemRefType)
    type_ = memref_type.element_type
    if is_vector:
        p.expect(",")
        type_ = p.type_of(ir.VectorType)
    if value is None:
        op = kind(p.resolve(memref, memref_type), map_, subscripts.dims + subscripts.symbols, type_)
    else:
        op = kind(p.resolve(value, type_), p.resolve(memref, memref_type), map_, subscripts.dims + subscripts.symbols)
    return op.set_attributes(attributes) if attributes else op
