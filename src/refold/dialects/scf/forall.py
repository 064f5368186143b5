"""The parallel loop over tensors."""

from collections.abc import Sequence
from typing import Self

import refold.extend as ir
from refold.dialects.scf.base import (
    dialect,
    new_region,
    only_block,
    parse_assignments,
    print_assignments,
    resolve_assignments,
)
from refold.extend import (
    Bounds,
    Carried,
    InParallel,
    MixedIndex,
    ParallelCombining,
    ParenthesizedIndexList,
    as_value,
    constant_index,
    merge_indices,
    split_indices,
    verify_index_list,
)


class ForallInParallel(
    InParallel,
    name=dialect / "forall.in_parallel",
    traits=[ir.Pure, ir.HasParent("scf.forall"), ir.SingleBlock, ir.NoTerminator, ir.GraphRegions],
    syntax="$region attr-dict",
):
    """Ends the body of an `scf.forall`. Its ops write this iteration's part of the shared outputs."""

    region: ir.Region = ir.field(default_factory=lambda: ir.Region(ir.Block()))

    def parent_result(self, destination: ir.Value) -> ir.Value:
        loop = self.parent_op
        assert isinstance(loop, Forall)
        return loop.results[destination.index - loop.rank]

    def verify(self) -> None:
        loop, block = self.parent_op, only_block(self, 0)
        assert isinstance(loop, Forall)
        if block.arguments:
            raise self.error("region should have no arguments")
        for op in block.ops:
            if not isinstance(op, ParallelCombining):
                raise self.error(f"expected only ops that combine parallel results, but found '{op.name}'")
            if any(destination not in loop.output_args for destination in op.updated_destinations):
                raise op.error("may only insert into an output block argument")


Dimension = Bounds


class Forall(
    ir.RegionBranch,
    ir.Loop,
    name=dialect / "forall",
    traits=[ir.RecursiveEffects, ir.AllocationScope, ir.ImplicitTerminator(ForallInParallel)],
):
    """Runs its body for each point of a grid, in parallel. Its results are the shared outputs, as updated."""

    dynamic_lower_bound: ir.Operands[ir.Index]
    dynamic_upper_bound: ir.Operands[ir.Index]
    dynamic_step: ir.Operands[ir.Index]
    shared_outs: ir.Operands[ir.RankedTensorType]
    outputs: ir.Results
    static_lower_bound: tuple[int, ...] = ir.field(name="staticLowerBound")
    static_upper_bound: tuple[int, ...] = ir.field(name="staticUpperBound")
    static_step: tuple[int, ...] = ir.field(name="staticStep")
    region: ir.Region
    mapping: tuple[ir.Attribute, ...] | None = None

    @classmethod
    def build(
        cls,
        dimensions: Sequence[Dimension],
        shared_outs: Sequence[ir.ValueLike] = (),
        region: ir.Region | None = None,
        location: ir.Location = ir.UNKNOWN_LOCATION,
    ) -> Self:
        """Without `region`, its body holds just an empty terminator."""
        types = [as_value(value).type for value in shared_outs]
        if region is None:
            region = new_region([*[ir.index] * len(dimensions), *types], location, ForallInParallel())
        (lower, static_lower), (upper, static_upper), (step, static_step) = (
            split_indices([dimension[part] for dimension in dimensions]) for part in range(3)
        )
        return cls(lower, upper, step, shared_outs, types, static_lower, static_upper, static_step, region).at(location)

    @property
    def rank(self) -> int:
        return len(self.static_lower_bound)

    @property
    def dimensions(self) -> list[Dimension]:
        lower = merge_indices(self.static_lower_bound, self.dynamic_lower_bound)
        upper = merge_indices(self.static_upper_bound, self.dynamic_upper_bound)
        return list(map(Dimension, lower, upper, merge_indices(self.static_step, self.dynamic_step)))

    @property
    def body(self) -> ir.Block:
        return self.region.entry

    @property
    def induction_variables(self) -> Sequence[ir.Value]:
        return self.body.arguments[: self.rank]

    @property
    def output_args(self) -> Sequence[ir.Value]:
        """What the body calls the shared outputs."""
        return self.body.arguments[self.rank :]

    def loop_bounds(self) -> Sequence[Bounds] | None:
        return self.dimensions

    def carried_values(self) -> Sequence[Carried]:
        initial = self.uses[len(self.uses) - len(self.results) :]
        return list(map(Carried, initial, self.output_args, [None] * len(initial), self.results))

    @property
    def combining_ops(self) -> list[ParallelCombining]:
        return [op for op in self.body.terminator.regions[0].ops if isinstance(op, ParallelCombining)]

    def edges(self, source: ir.Operation) -> Sequence[ir.Edge]:
        """No value passes unchanged, and one iteration does not lead to another."""
        leave = ir.Edge(None, (), len(source.uses))
        return [ir.Edge(self.region, (), len(self.uses)), leave] if source is self else [leave]

    def verify_signature(self) -> None:
        verify_index_list(self, "lower bound", self.rank, self.static_lower_bound, self.dynamic_lower_bound)
        verify_index_list(self, "upper bound", self.rank, self.static_upper_bound, self.dynamic_upper_bound)
        verify_index_list(self, "step", self.rank, self.static_step, self.dynamic_step)
        if len(self.results) != len(self.shared_outs):
            raise self.error(f"produces {len(self.results)} results, but has only {len(self.shared_outs)} outputs")
        if self.result_types != tuple(value.type for value in self.shared_outs):
            raise self.error("expects the types of its results to be those of the shared outputs")
        if mapping := self.mapping:
            self._verify_mapping(mapping)

    def _verify_mapping(self, mapping: Sequence[ir.Attribute]) -> None:
        """Each dimension maps to a kind of processor, which its dialect defines. A mask may narrow them."""
        if not all(isinstance(entry, ir.OpaqueAttr) or entry.qualified_name for entry in mapping):
            raise self.error("attribute 'mapping' failed to satisfy constraint: device mapping array attribute")
        masks = sum(".mask<" in str(entry) for entry in mapping)
        if masks > 1:
            raise self.error("supports at most one device masking attribute")
        if len(mapping) - masks != self.rank:
            raise self.error("mapping attribute size must match op rank")

    def verify(self) -> None:
        arguments, rank = only_block(self, 0).argument_types, self.rank
        if len(arguments) != rank + len(self.results):
            raise self.error(f"region expects {rank + len(self.results)} arguments")
        for index, type_ in enumerate(arguments):
            if index < rank and type_ is not ir.index:
                raise self.error(f"expects {index}-th block argument to be an index")
            if index >= rank and type_ is not self.results[index - rank].type:
                raise self.error(f"type mismatch between {index - rank}-th output and corresponding block argument")

    @classmethod
    def parse(cls, p: ir.Parser) -> Self:
        counters = p.delimited("(", lambda: p.argument(ir.index))

        def bounds(keyword: str) -> Sequence[MixedIndex]:
            p.expect(keyword)
            start, (references, static) = p.start, ParenthesizedIndexList.parse(p)
            if len(static) != len(counters):
                raise p.error(f"expected {len(counters)} values, one for each induction variable", start)
            if static.count(ir.DYNAMIC) != len(references):
                raise p.error("integer value too large", start)
            return merge_indices(static, p.resolve_all(references, ir.index))

        if p.at("in"):
            dimensions = [Dimension(0, upper, 1) for upper in bounds("in")]
        else:
            dimensions = list(map(Dimension, bounds("="), bounds("to"), bounds("step")))
        arguments, references = parse_assignments(p) if p.accept("shared_outs") else ([], [])
        shared_outs = resolve_assignments(p, arguments, references, p.arrow_types())
        return cls.build(dimensions, shared_outs, p.region([*counters, *arguments])).set_attributes(p.attr_dict())

    def print(self, p: ir.Printer) -> None:
        lower, upper, step = ([dimension[part] for dimension in self.dimensions] for part in range(3))
        p.emit(" (", self.induction_variables)
        if all(constant_index(entry) == 0 for entry in lower) and all(constant_index(entry) == 1 for entry in step):
            p.emit(") in (", upper, ")")
        else:
            p.emit(") = (", lower, ") to (", upper, ") step (", step, ")")
        if self.results:
            print_assignments(p, " shared_outs", self.output_args, self.shared_outs)
            p.emit(" -> (", self.result_types, ")")
        p.write(" ")
        p.region(self.region, False, bool(self.results))
        p.attr_dict(self, ("static_lower_bound", "static_upper_bound", "static_step"))
