"""An affine map together with the values of its inputs."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import refold.extend as ir
from refold.dialects.affine.interfaces import NeedsScope
from refold.dialects.affine.scopes import Role, affine_scope, is_valid_dim, is_valid_symbol, roles_of
from refold.extend import ADD, MUL, affine_constant_value, affine_dims, affine_symbols, constant_index


class AppliedMap(NamedTuple):
    """The operands are the values of the dimensions, and then those of the symbols."""

    map: ir.AffineMap
    operands: Sequence[ir.Value]

    @property
    def dims(self) -> Sequence[ir.Value]:
        return self.operands[: self.map.num_dims]

    @property
    def symbols(self) -> Sequence[ir.Value]:
        return self.operands[self.map.num_dims :]

    @property
    def bindings(self) -> dict[ir.AffineExpr, ir.Value]:
        """The value of each dimension and symbol, in the order of the operands."""
        return dict(zip(inputs_of(self.map), self.operands, strict=True))

    @property
    def constants(self) -> list[int | None]:
        """For each operand, its integer if it is a constant."""
        return [constant_index(value) for value in self.operands]

    @property
    def has_positive_divisors(self) -> bool:
        """Whether that is known of all that the map divides by."""
        divisors = (
            part.rhs
            for result in self.map.results
            for part in result.walk()
            if isinstance(part, ir.AffineBinary) and part.kind not in (ADD, MUL)
        )
        return all((affine_constant_value(by) or constant_index(self.value_of(by) or 0) or 0) > 0 for by in divisors)

    def value_of(self, expr: ir.AffineExpr) -> ir.Value | None:
        """The operand that `expr` is, if it is a bare dimension or symbol."""
        if isinstance(expr, ir.AffineDim):
            return self.operands[expr.position]
        return self.operands[self.map.num_dims + expr.position] if isinstance(expr, ir.AffineSymbol) else None

    def as_index(self) -> ir.Value | int | None:
        """The map's one result, if that is a constant or one of the operands."""
        if len(self.map.results) != 1:
            return None
        return self.value_of(self.map.results[0]) or self.map.single_constant

    def with_results(self, results: Sequence[ir.AffineExpr]) -> "AppliedMap":
        return AppliedMap(self.map.with_results(results), self.operands)

    def with_inputs_of(self, other: "AppliedMap") -> tuple["AppliedMap", tuple[ir.AffineExpr, ...]]:
        """This with the dimensions and symbols of `other` after its own, and the results of `other` in those terms."""
        widened, results = _side_by_side(self.map, other.map)
        own, others = self.map.num_dims, other.map.num_dims
        dims = [*self.operands[:own], *other.operands[:others]]
        return AppliedMap(widened, [*dims, *self.operands[own:], *other.operands[others:]]), results

    def substitute(self, replacements: Mapping[ir.AffineExpr, ir.AffineExpr]) -> "AppliedMap":
        return self.with_results([result.substitute(replacements) for result in self.map.results])

    def with_inputs(self, dims: Sequence[ir.AffineExpr], symbols: Sequence[ir.AffineExpr]) -> "AppliedMap":
        """These of the inputs become the dimensions and the symbols. The others must be unused."""
        places = {leaf: position for position, leaf in enumerate(inputs_of(self.map))}
        kept = [places[leaf] for leaf in (*dims, *symbols)]
        return AppliedMap(with_inputs_at(self.map, kept, len(dims)), [self.operands[position] for position in kept])

    def canonical(self) -> "AppliedMap":
        """Each operand is a symbol if it can be. None is unused, repeated or constant."""
        map_, operands = self
        if not operands:
            return self
        if is_canonical(map_, operands):
            return AppliedMap(map_, list(operands))
        canonical, kept = _canonical(map_, roles_of(operands, map_.num_dims))
        return AppliedMap(canonical, [operands[position] for position in kept])


@lru_cache(maxsize=4096)
def _side_by_side(first: ir.AffineMap, second: ir.AffineMap) -> tuple[ir.AffineMap, tuple[ir.AffineExpr, ...]]:
    num_dims, num_symbols = first.num_dims + second.num_dims, first.num_symbols + second.num_symbols
    moved = affine_dims(second.num_dims, first.num_dims), affine_symbols(second.num_symbols, first.num_symbols)
    results = tuple(result.replace_dims_and_symbols(*moved) for result in second.results)
    return ir.AffineMap(num_dims, num_symbols, first.results), results


def is_canonical(map_: ir.AffineMap, operands: Sequence[ir.Value]) -> bool:
    """Whether that is plain to see."""
    used, count = 0, len(operands)
    for result in map_.results:
        used |= result.input_bits
    return used.bit_count() == count and roles_of(operands, map_.num_dims) == _plain_roles(map_.num_dims, count)


@lru_cache(maxsize=256)
def _plain_roles(num_dims: int, count: int) -> tuple[Role, ...]:
    return tuple((position >= num_dims, position, None) for position in range(count))


@lru_cache(maxsize=4096)
def _canonical(map_: ir.AffineMap, roles: tuple[Role, ...]) -> tuple[ir.AffineMap, list[int]]:
    """With the position that each operand had."""
    order = [position for position, (is_symbol, _, _) in enumerate(roles) if not is_symbol]
    num_dims = len(order)
    order += [position for position in (*range(map_.num_dims, len(roles)), *range(map_.num_dims)) if roles[position][0]]
    if num_dims != map_.num_dims or order != sorted(order):
        map_ = with_inputs_at(map_, order, num_dims)
    used = {leaf for result in map_.results for leaf in result.inputs()}
    dims: dict[int, ir.AffineExpr] = {}
    symbols: dict[int, ir.AffineExpr] = {}
    replacements: dict[ir.AffineExpr, ir.AffineExpr] = {}
    for leaf, position in zip(inputs_of(map_), order, strict=True):
        is_symbol, first, constant = roles[position]
        if leaf not in used:
            continue
        if not is_symbol:
            replacements[leaf] = dims.setdefault(first, ir.AffineDim(len(dims)))
        elif constant is not None:
            replacements[leaf] = ir.AffineConstant(constant)
        else:
            replacements[leaf] = symbols.setdefault(first, ir.AffineSymbol(len(symbols)))
    if len(dims) + len(symbols) < len(order):
        map_ = map_.substitute(replacements, len(dims), len(symbols))
    return map_, [*dims, *symbols]


def inputs_of(map_: ir.AffineMap) -> tuple[ir.AffineExpr, ...]:
    return affine_dims(map_.num_dims) + affine_symbols(map_.num_symbols)


def with_inputs_at(map_: ir.AffineMap, positions: Sequence[int], num_dims: int) -> ir.AffineMap:
    """The inputs at `positions` become the dimensions, and then the symbols. The others must be unused."""
    old, num_symbols = inputs_of(map_), len(positions) - num_dims
    new = (*affine_dims(num_dims), *affine_symbols(num_symbols))
    return map_.substitute({old[at]: leaf for at, leaf in zip(positions, new, strict=True)}, num_dims, num_symbols)


class MapUser(NeedsScope):
    """An op with one map, and with operands for its inputs."""

    map: ir.AffineMap
    map_operands: ir.Operands[ir.Index]

    @property
    def applied_map(self) -> AppliedMap:
        return AppliedMap(self.map, self.map_operands)

    def can_inline_into(self, region: ir.Region, arguments: Mapping[ir.Value, ir.Value]) -> bool:
        host = region.parent
        if host is None or not isinstance(host, NeedsScope):
            return super().can_inline_into(region, arguments)
        scope = affine_scope(host)
        return ir.is_effect_free(self) or all(
            is_valid_dim(arguments[value], scope) if value in arguments else ir.constant(value) is not None
            for value in self.map_operands
        )

    def adapt_to_caller(self) -> None:
        if not all(map(is_valid_symbol, self.applied_map.symbols)):  # an induction variable took an argument's place
            self.map, self.map_operands = self.applied_map.canonical()

    def verify_signature(self) -> None:
        if len(self.map_operands) != self.map.num_inputs:
            raise self.error("operand count and affine map dimension and symbol count must match")
