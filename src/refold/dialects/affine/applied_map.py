"""An affine map together with the values of its inputs."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import refold.extend as ir
from refold.dialects.affine.scopes import NeedsScope, affine_scope, is_valid_dim, is_valid_symbol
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
        inputs = affine_dims(self.map.num_dims) + affine_symbols(self.map.num_symbols)
        return dict(zip(inputs, self.operands, strict=True))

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
        shifted = other.map.shift_dims(self.map.num_dims).shift_symbols(self.map.num_symbols)
        widened = ir.AffineMap(shifted.num_dims, shifted.num_symbols, self.map.results)
        return AppliedMap(widened, [*self.dims, *other.dims, *self.symbols, *other.symbols]), shifted.results

    def substitute(self, replacements: Mapping[ir.AffineExpr, ir.AffineExpr]) -> "AppliedMap":
        return self.with_results([result.substitute(replacements) for result in self.map.results])

    def with_inputs(self, dims: Sequence[ir.AffineExpr], symbols: Sequence[ir.AffineExpr]) -> "AppliedMap":
        """These of the inputs become the dimensions and the symbols. The others must be unused."""
        bindings, inputs = self.bindings, [*dims, *symbols]
        renamed = dict(zip(inputs, (*affine_dims(len(dims)), *affine_symbols(len(symbols))), strict=True))
        return AppliedMap(self.map.substitute(renamed, len(dims), len(symbols)), [bindings[old] for old in inputs])

    def canonical(self) -> "AppliedMap":
        """Each operand is a symbol if it can be. None is unused, repeated or constant."""
        return self._with_valid_roles()._with_needed_operands() if self.operands else self

    def _with_valid_roles(self) -> "AppliedMap":
        dims: list[ir.AffineExpr] = []
        symbols: list[ir.AffineExpr] = []
        promoted: list[ir.AffineExpr] = []
        for leaf, value in self.bindings.items():
            if isinstance(leaf, ir.AffineDim):
                (promoted if is_valid_symbol(value) else dims).append(leaf)
            else:
                (dims if not is_valid_symbol(value) and is_valid_dim(value) else symbols).append(leaf)
        return self.with_inputs(dims, symbols + promoted) if promoted or len(dims) != self.map.num_dims else self

    def _with_needed_operands(self) -> "AppliedMap":
        used = {leaf for result in self.map.results for leaf in result.inputs()}
        if len(used) == len(self.operands) == len(set(self.operands)) and not any(
            value.defining_op and value.defining_op.definition.is_constant for value in self.symbols
        ):
            return AppliedMap(self.map, list(self.operands))
        dims: dict[ir.Value, ir.AffineExpr] = {}
        symbols: dict[ir.Value, ir.AffineExpr] = {}
        replacements: dict[ir.AffineExpr, ir.AffineExpr] = {}
        for leaf, value in self.bindings.items():
            if leaf not in used:
                continue
            if isinstance(leaf, ir.AffineDim):
                replacements[leaf] = dims.setdefault(value, ir.AffineDim(len(dims)))
            elif (constant := constant_index(value)) is not None:
                replacements[leaf] = ir.AffineConstant(constant)
            else:
                replacements[leaf] = symbols.setdefault(value, ir.AffineSymbol(len(symbols)))
        return AppliedMap(self.map.substitute(replacements, len(dims), len(symbols)), [*dims, *symbols])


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
