"""Affine expressions as sets of integers, which isl decides exactly. It is imported on first use."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any, final

from refold.analysis.inequalities import Inequalities, Sum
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
    AffineSymbol,
    affine_constant_value,
)
from refold.ir.core.values import Value

if TYPE_CHECKING:
    import islpy

_MOST_NODES = 400
_MOST_STEPS = 2_000_000
_DIVISIONS = {FLOORDIV: "floor(({})/{})", CEILDIV: "ceil(({})/{})", MOD: "(({}) mod {})"}


@final
class Formula:
    """A term or a condition in isl's notation, with `{0}`, `{1}` and so on for `values`.

    If it is linear, `sum` is the term, or what the condition says is not negative.
    """

    def __init__(self, text: str, values: Sequence[Value] = (), sum_: Sum | None = None) -> None:
        self.text = text
        self.values = values
        self.sum = sum_


@lru_cache(maxsize=4096)
def isl_term(expr: AffineExpr, num_dims: int) -> str | None:
    """The text for a `Formula` whose values are dimensions and then symbols. None if `expr` is only semi-affine."""

    def leaf(part: AffineExpr) -> str | None:
        if isinstance(part, AffineDim | AffineSymbol):
            return f"{{{part.position + num_dims * isinstance(part, AffineSymbol)}}}"
        return f"({affine_constant_value(part)})"

    def binary(part: AffineBinary, lhs: str | None, rhs: str | None) -> str | None:
        constant = affine_constant_value(part.rhs)
        if lhs is None or rhs is None or (part.kind is not ADD and constant is None):
            return None
        if part.kind is ADD or part.kind is MUL:
            return f"({lhs} + {rhs})" if part.kind is ADD else f"({constant}*{lhs})"
        return _DIVISIONS[part.kind].format(lhs, constant) if constant and constant > 0 else None

    return expr.reduce(leaf, binary, {}) if expr.node_count <= _MOST_NODES else None


class Parameters:
    """Names the values that stay fixed. They go by their order of appearance, so that like questions read alike."""

    def __init__(self) -> None:
        self.names: dict[Value, str] = {}

    def conjunction(self, formulas: Iterable[Formula], counters: Sequence[Value] = (), letter: str = "i") -> str:
        """That all `formulas` hold, with `i0`, `i1` and so on for `counters`."""
        own = {counter: f"{letter}{depth}" for depth, counter in enumerate(counters)}
        parts = [each.text.format(*[own.get(value) or self.name(value) for value in each.values]) for each in formulas]
        return " and ".join(parts) or "true"

    def name(self, value: Value) -> str:
        return self.names.setdefault(value, f"p{len(self.names)}")

    def around(self, body: str) -> str:
        """The text of a set or a relation."""
        return f"[{', '.join(self.names.values())}] -> {{ {body} }}"


def variables(letter: str, count: int) -> list[str]:
    """The names of `count` variables in a formula."""
    return [f"{letter}{position}" for position in range(count)]


def isl() -> Any:
    """The module `islpy`, with a fresh allowance of steps. Past it, an operation raises its `Error`."""
    import islpy

    islpy.DEFAULT_CONTEXT.set_max_operations(_MOST_STEPS)
    islpy.DEFAULT_CONTEXT.reset_operations()
    return islpy


@lru_cache(maxsize=16384)
def is_empty_set(text: str) -> bool:
    """Whether a set is known to have no point, whatever its parameters are."""
    library = isl()
    try:
        return bool(library.Set(text).is_empty())
    except library.Error:
        return False


def is_impossible(conditions: Sequence[Formula]) -> bool:
    """Whether it is known that no values meet all the conditions."""
    system, names = Inequalities(0), Parameters()
    for condition in conditions:
        system.require(condition.sum, {})
    point = system.candidate([])
    if point is None or system.is_solution(point):
        return point is None
    return is_empty_set(names.around(f": {names.conjunction(conditions)}"))


@lru_cache(maxsize=16384)
def point_of_set(text: str) -> Sequence[int] | None:
    """The coordinates of some point of a set: None if it is empty, and none if that is too hard to decide."""
    library = isl()
    try:
        points = library.Set(text)
        point, kind = points.sample_point(), library.dim_type.set
        if point.is_void():
            return None
        return [point.get_coordinate_val(kind, axis).to_python() for axis in range(points.dim(kind))]
    except library.Error:
        return []


def expr_of_isl(term: islpy.Aff) -> AffineExpr:
    """The integer part of `term`. Its inputs become dimensions, and its parameters symbols."""
    kinds = isl().dim_type
    denominator = term.get_denominator_val()
    whole = term.scale_val(denominator)
    total: AffineExpr = AffineConstant(0)
    for kind in kinds.in_, kinds.param, kinds.div:
        for position in range(whole.dim(kind)):
            if factor := whole.get_coefficient_val(kind, position).to_python():
                leaf = AffineDim if kind == kinds.in_ else AffineSymbol
                total += (expr_of_isl(whole.get_div(position)) if kind == kinds.div else leaf(position)) * factor
    return (total + whole.get_constant_val().to_python()) // denominator.to_python()
