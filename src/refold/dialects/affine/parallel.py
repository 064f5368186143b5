"""The nest of loops whose iterations are independent."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import Annotated, Any, Self

import refold.extend as ir
from refold.dialects.affine.applied_map import AppliedMap
from refold.dialects.affine.base import dialect
from refold.dialects.affine.composition import compose
from refold.dialects.affine.control import Structured
from refold.dialects.affine.interfaces import AffineLoop
from refold.dialects.affine.scopes import verify_dims_and_symbols
from refold.dialects.affine.syntax import InlineOperands, inline_results, parse_inline_map
from refold.dialects.arith import AtomicRMWKind
from refold.dialects.common.definedness import BranchesOnOperands
from refold.extend import Bounds, DefinedIf, enum_syntax


class _GroupSizesCodec(ir.Codec):
    """A tuple of ints stored as a tensor of `i32`."""

    def __init__(self) -> None:
        super().__init__(ir.DenseElementsAttr, "32-bit signless integer elements attribute")

    def fits(self, attribute: Any) -> bool:
        is_dense = isinstance(attribute, ir.DenseElementsAttr)
        return is_dense and attribute.type.element_type is ir.i32 and attribute.type.element_count < 1 << 16

    def encode(self, value: Any) -> ir.Attribute:
        return _sizes_attribute(tuple(value))

    def decode(self, attribute: Any) -> Any:
        return _sizes_in(attribute)


@lru_cache(maxsize=64)
def _sizes_attribute(sizes: tuple[int, ...]) -> ir.Attribute:
    return ir.DenseElementsAttr.from_bits(ir.RankedTensorType((len(sizes),), ir.i32), sizes)


@lru_cache(maxsize=64)
def _sizes_in(attribute: ir.DenseElementsAttr) -> tuple[int, ...]:
    return tuple(attribute.integers())


_GroupSizes = Annotated[tuple[int, ...], _GroupSizesCodec()]
_KINDS = enum_syntax(AtomicRMWKind)
_SIGNEDNESS = {"s": ir.Signedness.SIGNED, "u": ir.Signedness.UNSIGNED}


class Parallel(
    Structured,
    AffineLoop,
    name=dialect / "parallel",
    traits=[
        ir.AllocationScope,
        ir.Speculatable,
        BranchesOnOperands,
        DefinedIf(lambda op: all(bound.has_positive_divisors for pair in op.bounds for bound in pair)),
    ],
):
    """Runs its body at each point of a box, in any order, and reduces what it yields.

    The results of each map fall into a group for each dimension, whose greatest or least is the bound.
    """

    lower_bounds_map: ir.AffineMap = ir.field(name="lowerBoundsMap")
    lower_bounds_groups: _GroupSizes = ir.field(name="lowerBoundsGroups")
    upper_bounds_map: ir.AffineMap = ir.field(name="upperBoundsMap")
    upper_bounds_groups: _GroupSizes = ir.field(name="upperBoundsGroups")
    map_operands: ir.Operands[ir.Index]
    steps: ir.I64List
    reductions: tuple[AtomicRMWKind, ...]
    outputs: ir.Results
    region: ir.Region

    @property
    def lower_bounds(self) -> AppliedMap:
        return AppliedMap(self.lower_bounds_map, self.map_operands[: self.lower_bounds_map.num_inputs])

    @property
    def upper_bounds(self) -> AppliedMap:
        return AppliedMap(self.upper_bounds_map, self.map_operands[self.lower_bounds_map.num_inputs :])

    @property
    def bounds(self) -> list[tuple[AppliedMap, AppliedMap]]:
        """The lower and the upper bound of each dimension."""
        lower = _groups(self.lower_bounds, self.lower_bounds_groups)
        return list(zip(lower, _groups(self.upper_bounds, self.upper_bounds_groups), strict=True))

    @property
    def induction_variables(self) -> Sequence[ir.Value]:
        return self.region.arguments

    def loop_bounds(self) -> Sequence[Bounds] | None:
        ends = [(lower.as_index(), upper.as_index()) for lower, upper in self.bounds]
        known = [
            Bounds(a, b, step) for (a, b), step in zip(ends, self.steps, strict=True) if a is not None and b is not None
        ]
        return known if len(known) == len(ends) else None

    def verify_signature(self) -> None:
        for name, map_, groups in (
            ("lower", self.lower_bounds_map, self.lower_bounds_groups),
            ("upper", self.upper_bounds_map, self.upper_bounds_groups),
        ):
            if len(groups) != len(self.steps):
                raise self.error(f"has {len(groups)} groups of {name} bounds, but {len(self.steps)} steps")
            if any(size < 1 for size in groups):
                raise self.error(f"expected {name} bound map to have at least one result")
            if sum(groups) != len(map_.results):
                raise self.error(f"expected {name} bounds map to have {sum(groups)} results")
        if len(self.map_operands) != self.lower_bounds_map.num_inputs + self.upper_bounds_map.num_inputs:
            raise self.error("expected an operand for each input of the bound maps")
        if len(self.reductions) != len(self.results):
            raise self.error("a reduction must be specified for each output")
        if not all(map(_can_reduce, self.reductions, self.result_types)):
            raise self.error("result type cannot match reduction attribute")

    def verify(self) -> None:
        if self.require_body().argument_types != (ir.index,) * len(self.steps):
            raise self.error(f"expected an index argument for each of the {len(self.steps)} dimensions")
        for map_, operands in (self.lower_bounds, self.upper_bounds) if self.uses else ():
            verify_dims_and_symbols(self, operands, map_.num_dims)

    def fold(self) -> ir.Folded:
        lower, upper = compose(self.lower_bounds), compose(self.upper_bounds)
        if (lower, upper) == (self.lower_bounds, self.upper_bounds):
            return None
        self.lower_bounds_map, self.upper_bounds_map = lower.map, upper.map
        self.map_operands = [*lower.operands, *upper.operands]
        return self

    @classmethod
    def parse(cls, p: ir.Parser) -> Self:
        counters = p.delimited("(", lambda: p.argument(ir.index))
        p.expect("=")
        lower, lower_groups = _parse_bounds(p, "max")
        p.expect("to")
        upper, upper_groups = _parse_bounds(p, "min")
        steps = _parse_steps(p) if p.accept("step") else (1,) * len(counters)
        reductions = tuple(p.delimited("(", lambda: _parse_reduction(p))) if p.accept("reduce") else ()
        operands, types, region = [*lower.operands, *upper.operands], p.arrow_types(), p.region(counters)
        op = cls(lower.map, lower_groups, upper.map, upper_groups, operands, steps, reductions, types, region)
        return op.set_attributes(p.attr_dict())

    def print(self, p: ir.Printer) -> None:
        lower = _bounds_text(p, self.lower_bounds, self.lower_bounds_groups, "max")
        upper = _bounds_text(p, self.upper_bounds, self.upper_bounds_groups, "min")
        p.emit(" (", self.region.arguments, f") = ({lower}) to ({upper})")
        if any(step != 1 for step in self.steps):
            p.emit(" step (", self.steps, ")")
        if self.results:
            kinds = [f'"{_KINDS.spellings[kind]}"' for kind in self.reductions]
            p.emit(" reduce (", kinds, ") -> (", self.result_types, ")")
        self.print_region(p, " ", self.region)
        p.attr_dict(self, self.definition.fields_by_name)


def _groups(bounds: AppliedMap, sizes: Sequence[int]) -> list[AppliedMap]:
    return [bounds.with_results(bounds.map.results[start:end]) for start, end in pairwise(accumulate(sizes, initial=0))]


def _can_reduce(kind: AtomicRMWKind, type_: ir.Type) -> bool:
    """The last letter of a kind says what it works on."""
    letter = _KINDS.spellings[kind][-1]
    if letter == "f":
        return isinstance(type_, ir.FloatType)
    if letter in _SIGNEDNESS:
        return isinstance(type_, ir.IntegerType) and type_.signedness is _SIGNEDNESS[letter]
    return kind is AtomicRMWKind.assign or isinstance(type_, ir.IntegerType)


def _parse_bounds(p: ir.Parser, keyword: str) -> tuple[AppliedMap, tuple[int, ...]]:
    """`(%a, max(%b, 0))` as one map, in which no value is two dimensions or two symbols, and the size of each group."""

    def group() -> AppliedMap:
        if p.accept(keyword):
            return parse_inline_map(p, "(")
        operands = InlineOperands(p)
        return operands.applied([operands.expression()])

    groups = p.delimited("(", group)
    dims = list(dict.fromkeys(value for applied in groups for value in applied.dims))
    symbols = list(dict.fromkeys(value for applied in groups for value in applied.symbols))
    results = [
        result.replace_dims_and_symbols(
            [ir.AffineDim(dims.index(value)) for value in applied.dims],
            [ir.AffineSymbol(symbols.index(value)) for value in applied.symbols],
        )
        for applied in groups
        for result in applied.map.results
    ]
    joined = AppliedMap(ir.AffineMap(len(dims), len(symbols), tuple(results)), dims + symbols)
    return joined, tuple(len(applied.map.results) for applied in groups)


def _bounds_text(p: ir.Printer, bounds: AppliedMap, sizes: Sequence[int], keyword: str) -> str:
    texts = inline_results(p, bounds)
    if len(texts) > len(sizes):
        groups = [texts[start:end] for start, end in pairwise(accumulate(sizes, initial=0))]
        texts = [group[0] if len(group) == 1 else f"{keyword}({', '.join(group)})" for group in groups]
    return ", ".join(texts)


def _parse_steps(p: ir.Parser) -> tuple[int, ...]:
    start, steps = p.start, parse_inline_map(p, "(").map.constant_results
    if steps is None:
        raise p.error("steps must be constant integers", start)
    return steps


def _parse_reduction(p: ir.Parser) -> AtomicRMWKind:
    start, name = p.start, p.string()
    if name not in _KINDS.members:
        raise p.error(f'invalid reduction value: "{name}"', start)
    return AtomicRMWKind(_KINDS.members[name])
