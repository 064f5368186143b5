"""The sequential loop."""

from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from math import gcd
from typing import Self

import refold.extend as ir
from refold.dialects.affine.applied_map import AppliedMap
from refold.dialects.affine.base import dialect
from refold.dialects.affine.composition import compose
from refold.dialects.affine.control import Structured
from refold.dialects.affine.interfaces import AffineLoop, KnownRange
from refold.dialects.affine.ranges import without_dominated_results
from refold.dialects.affine.scopes import is_top_level, verify_dims_and_symbols
from refold.dialects.affine.syntax import parse_bound, print_bound
from refold.dialects.common.definedness import BranchesOnOperands
from refold.extend import Argument, Bounds, Carried, ConditionallySpeculatable, DefinedIf, Reference

_ONE_SYMBOL = ir.AffineMap.symbol_identity()


class For(
    Structured,
    AffineLoop,
    ir.RegionBranch,
    ConditionallySpeculatable,
    name=dialect / "for",
    traits=[
        ir.AllocationScope,
        BranchesOnOperands,
        DefinedIf(lambda op: op.lower_bound.has_positive_divisors and op.upper_bound.has_positive_divisors),
    ],
):
    """Counts from the greatest result of one map to below the least of another, carrying values along."""

    lower_bound_map: ir.AffineMap = ir.field(name="lowerBoundMap")
    lower_bound_operands: ir.Operands[ir.Index]
    upper_bound_map: ir.AffineMap = ir.field(name="upperBoundMap")
    upper_bound_operands: ir.Operands[ir.Index]
    step: ir.IndexProperty
    inits: ir.Operands
    outputs: ir.Results
    region: ir.Region

    @property
    def lower_bound(self) -> AppliedMap:
        return AppliedMap(self.lower_bound_map, self.lower_bound_operands)

    @property
    def upper_bound(self) -> AppliedMap:
        return AppliedMap(self.upper_bound_map, self.upper_bound_operands)

    @property
    def induction_variables(self) -> Sequence[ir.Value]:
        return self.region.arguments[:1]

    @property
    def iter_args(self) -> Sequence[ir.Value]:
        return self.region.arguments[1:]

    def loop_bounds(self) -> Sequence[Bounds] | None:
        lower, upper = self.lower_bound.as_index(), self.upper_bound.as_index()
        return None if lower is None or upper is None else [Bounds(lower, upper, self.step)]

    def carried_values(self) -> Sequence[Carried]:
        initial = self.uses[len(self.uses) - len(self.results) :]
        return list(map(Carried, initial, self.iter_args, self.body.terminator.uses, self.results))

    def trip_count(self) -> int | None:
        """How often the body runs, if the bounds are constants."""
        low, limit = self.lower_bound_map.single_constant, self.upper_bound_map.single_constant
        if low is None or limit is None or self.step <= 0:
            return None
        return max(0, -((low - limit) // self.step))

    def induction_range(self) -> KnownRange:
        low, limit, step = self.lower_bound_map.single_constant, self.upper_bound_map.single_constant, self.step
        if step <= 0:
            return KnownRange()
        high = None if limit is None else limit - 1
        if low is not None and high is not None:
            whole_steps = abs(high - low) // step * step
            high = low + whole_steps if high >= low else low - whole_steps
        divisor = gcd(step, *(result.largest_known_divisor for result in self.lower_bound_map.results))
        return KnownRange(low, high, limit, divisor)

    def is_speculatable(self) -> bool:
        """With a larger step, the counter may overflow and the loop never end."""
        return self.step == 1

    def verify_signature(self) -> None:
        for name, (map_, operands) in (("lower", self.lower_bound), ("upper", self.upper_bound)):
            if len(operands) != map_.num_inputs:
                raise self.error(f"expected an operand for each input of the {name} bound map")
            if not map_.results:
                raise self.error(f"expected {name} bound map to have at least one result")
        if tuple(value.type for value in self.inits) != self.result_types:
            raise self.error("mismatch between the loop-carried values and the results")

    def verify(self) -> None:
        types = self.require_body().argument_types
        if not types or types[0] is not ir.index:
            raise self.error("expected body to have a single index argument for the induction variable")
        if self.uses:
            verify_dims_and_symbols(self, self.lower_bound_operands, self.lower_bound_map.num_dims)
            verify_dims_and_symbols(self, self.upper_bound_operands, self.upper_bound_map.num_dims)
        if types[1:] != self.result_types:
            raise self.error("mismatch between the basic block args and the results")

    def edges(self, source: ir.Operation) -> Sequence[ir.Edge]:
        start, trips = len(self.uses) - len(self.inits) if source is self else 0, self.trip_count()
        repeat, leave = ir.Edge(self.region, self.iter_args, start), ir.Edge(None, self.results, start)
        if source is self and trips is not None:
            return [repeat if trips else leave]
        return [leave] if trips in (0, 1) else [repeat, leave]

    def fold(self) -> ir.Folded:
        lower = _folded_bound(self.lower_bound_map, self.lower_bound_operands, is_lower=True)
        upper = _folded_bound(self.upper_bound_map, self.upper_bound_operands, is_lower=False)
        if lower is not None:
            self.lower_bound_map, self.lower_bound_operands = lower
        if upper is not None:
            self.upper_bound_map, self.upper_bound_operands = upper
        return self._known_results() or (self if lower or upper else None)

    def _known_results(self) -> Sequence[ir.Value] | None:
        """The results of a loop that never runs, or that only yields."""
        if not self.results:
            return None
        trips = self.trip_count()
        if trips == 0:
            return self.inits
        if self.body.first is not self.body.last:
            return None
        yielded, carried = self.body.terminator.operands, list(self.iter_args)
        if self.induction_variables[0] in yielded or (trips is None and yielded != carried):
            return None
        if trips != 1 and any(
            value in carried and value is not own for value, own in zip(yielded, carried, strict=True)
        ):
            return None
        initial = dict(zip(carried, self.inits, strict=True))
        return [initial.get(value, value) for value in yielded]

    @classmethod
    def parse(cls, p: ir.Parser) -> Self:
        counter = p.argument(ir.index)
        p.expect("=")
        lower = parse_bound(p, "max")
        p.expect("to")
        upper = parse_bound(p, "min")
        step = _parse_step(p)
        arguments, inits, types = _parse_carried(p) if p.accept("iter_args") else ((), (), ())
        op = cls(*lower, *upper, step, inits, types, p.region([counter, *arguments]))
        return op.set_attributes(p.attr_dict()) if p.token == "{" else op

    def print(self, p: ir.Printer) -> None:
        region, step = self.region, self.step
        p.write(" ")
        p.argument(region.arguments[0], None, False)
        print_bound(p, " = ", self.lower_bound_map, self.lower_bound_operands, "max ")
        print_bound(p, " to ", self.upper_bound_map, self.upper_bound_operands, "min ")
        if step != 1 and step >= 0:  # `step` does not take a negative one, which goes among the attributes
            p.emit(" step ", step)
        if self.results:
            for position, (argument, init) in enumerate(zip(self.iter_args, self.inits, strict=True)):
                p.emit(", " if position else " iter_args(", argument, " = ", init)
            p.emit(") -> (", self.result_types, ")")
        self.print_region(p, " ", region)
        if step < 0 or self.has_attributes():
            p.attr_dict(self, ("lower_bound_map", "upper_bound_map", *["step"] * (step >= 0)))


def _folded_bound(map_: ir.AffineMap, operands: Sequence[ir.Value], is_lower: bool) -> AppliedMap | None:
    """None if it stays. As in mlir-opt, other operands alone are not worth a change."""
    if not operands and map_.single_constant is not None:
        return None
    if map_ is _ONE_SYMBOL and operands[0].defining_op is None and is_top_level(operands[0]):
        return None
    bound = _with_constant_results(AppliedMap(map_, operands), max if is_lower else min)
    if is_lower:
        simpler = _without_repeats(without_dominated_results(compose(bound).canonical(), is_max=True))
    else:
        simpler = _without_repeats(compose(without_dominated_results(bound, is_max=False)).canonical())
    return simpler if simpler.map is not bound.map else bound if bound.map is not map_ else None


def _with_constant_results(bound: AppliedMap, choose: Callable[[Iterable[int]], int]) -> AppliedMap:
    """The bound as one constant, if it is known."""
    if bound.map.single_constant is not None:
        return bound
    values = bound.map.partial_constant_fold(bound.constants).constant_results
    return AppliedMap(ir.AffineMap.constant(choose(values)), []) if values else bound


def _without_repeats(bound: AppliedMap) -> AppliedMap:
    return bound.with_results([result for result, _ in groupby(bound.map.results)])


def _parse_step(p: ir.Parser) -> int:
    if not p.accept("step"):
        return 1
    start, step = p.start, p.attribute_of(ir.IntegerAttr, ir.index).value
    if step < 0:
        raise p.error("expected step to be representable as a positive signed integer", start)
    return step


def _parse_assignment(p: ir.Parser) -> tuple[Argument, Reference]:
    """`%argument = %init`. The argument's type is written later."""
    argument = p.argument(ir.index)
    p.expect("=")
    return argument, p.operand()


def _parse_carried(p: ir.Parser) -> tuple[Sequence[Argument], Sequence[ir.Value], Sequence[ir.Type]]:
    """`(%argument = %init, ...) -> types`"""
    carried = p.delimited("(", lambda: _parse_assignment(p))
    p.expect("->")
    types = p.result_types()
    inits = p.resolve_all([init for _, init in carried], types)
    for (argument, _), type_ in zip(carried, types, strict=True):
        argument.type = type_
    return [argument for argument, _ in carried], inits, types
