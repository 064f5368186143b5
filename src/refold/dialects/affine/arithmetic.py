"""Ops that evaluate a map."""

from functools import lru_cache
from typing import ClassVar, Self

import refold.extend as ir
from refold.dialects import ub
from refold.dialects.affine.applied_map import MapUser
from refold.dialects.affine.base import dialect, index_attribute
from refold.dialects.affine.scopes import has_dim_as_symbol
from refold.dialects.affine.syntax import parse_inputs, print_inputs
from refold.extend import DefinedIf, UndefinedAffineValueError

# Rewriting comes back to each op, and many have the same map and constants.
_evaluated = lru_cache(maxsize=4096)(ir.AffineMap.evaluate)
_partly_folded = lru_cache(maxsize=4096)(ir.AffineMap.partial_constant_fold)


class Evaluation(
    MapUser, ir.Expr, traits=[ir.PlainSyntax, ir.Pure, DefinedIf(lambda op: op.applied_map.has_positive_divisors)]
):
    """An index computed from the results of a map."""

    result: ir.Result[ir.Index] = ir.inferred()

    @classmethod
    def parse(cls, p: ir.Parser) -> Self:
        map_ = p.attribute_of(ir.AffineMap)
        return cls(map_, parse_inputs(p, map_)).set_attributes(p.attr_dict())

    def print(self, p: ir.Printer) -> None:
        p.emit(" ", self.map)
        print_inputs(p, self.applied_map)
        p.attr_dict(self, ("map",))


class Apply(Evaluation, name=dialect / "apply"):
    """The one result of a map."""

    def verify_signature(self) -> None:
        if len(self.map.results) != 1:
            raise self.error("mapping must produce one value")

    def verify(self) -> None:
        if self.map.num_symbols and has_dim_as_symbol(self, self.map.num_dims):
            raise self.error("dimensional operand cannot be used as a symbol")

    def fold(self) -> ir.Folded:
        applied = self.applied_map
        if (operand := applied.value_of(self.map.results[0])) is not None:
            return operand
        try:
            (value,) = _evaluated(self.map, tuple(applied.constants))
        except UndefinedAffineValueError:
            return ub.PoisonAttr()
        return None if value is None else index_attribute(value)


class Extremum(Evaluation):
    """The least or the greatest result of a map."""

    is_max: ClassVar[bool]

    def verify_signature(self) -> None:
        if not self.map.results:
            raise self.error("affine map expect at least one result")

    def fold(self) -> ir.Folded:
        applied = self.applied_map
        folded = _partly_folded(self.map, tuple(applied.constants))
        if folded.num_symbols == 1 and folded.is_symbol_identity:
            return applied.symbols[0]
        if (values := folded.constant_results) is not None:
            return index_attribute(max(values) if self.is_max else min(values))
        if folded is self.map:
            return None
        self.map = folded
        return self


class Min(Extremum, name=dialect / "min"):
    """The least result of a map."""

    is_max = False


class Max(Extremum, name=dialect / "max"):
    """The greatest result of a map."""

    is_max = True
