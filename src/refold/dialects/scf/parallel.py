"""The parallel loop over buffers, and its reductions."""

from collections.abc import Sequence
from typing import Self

import refold.extend as ir
from refold.dialects.scf.base import dialect, new_region, only_block
from refold.extend import Bounds, as_value


class ReduceReturn(
    ir.Op,
    name=dialect / "reduce.return",
    traits=[ir.Pure, ir.Terminator, ir.HasParent("scf.reduce")],
    syntax="$value attr-dict `:` type($value)",
):
    """Ends a reduction with the combination of its two arguments."""

    value: ir.Operand

    def verify(self) -> None:
        assert self.parent is not None
        if self.value.type is not (expected := self.parent.arguments[0].type):
            raise self.error(f"must have type '{expected}' (the type of the reduction inputs)")


class Reduce(
    ir.Op,
    name=dialect / "reduce",
    traits=[ir.RecursiveEffects, ir.Terminator, ir.HasParent("scf.parallel")],
    syntax="(`(` $values^ `:` type($values) `)`)? $reductions attr-dict",
):
    """Ends the body of an `scf.parallel`. Each region combines one operand with those of the other iterations."""

    values: ir.Operands = ir.field(default=())
    reductions: Sequence[ir.Region] = ()

    @classmethod
    def build(cls, values: Sequence[ir.ValueLike], location: ir.Location = ir.UNKNOWN_LOCATION) -> Self:
        """It has an empty block for each value."""
        return cls(values, [new_region([as_value(value).type] * 2, location) for value in values]).at(location)

    def verify(self) -> None:
        if len(self.regions) != len(self.uses):
            raise self.error(
                f"expects number of reduction regions: {len(self.regions)} "
                f"to be the same as number of reduction operands: {len(self.uses)}"
            )
        for number, type_ in enumerate(self.operand_types):
            block = only_block(self, number)
            if block.argument_types != (type_, type_):
                raise self.error(f"expected two block arguments with type '{type_}' in reduction region #{number}")
            if not isinstance(block.last, ReduceReturn):
                raise self.error("reduction bodies must be terminated with an 'scf.reduce.return' op")


class Parallel(
    ir.RegionBranch,
    ir.Loop,
    name=dialect / "parallel",
    traits=[ir.RecursiveEffects, ir.AllocationScope, ir.ImplicitTerminator(Reduce)],
):
    """A nest of counted loops whose iterations may run in any order. Its results are reductions over them."""

    lower_bound: ir.Operands[ir.Index]
    upper_bound: ir.Operands[ir.Index]
    step: ir.Operands[ir.Index]
    init_vals: ir.Operands
    outputs: ir.Results
    region: ir.Region

    @classmethod
    def build(
        cls,
        lower_bound: Sequence[ir.ValueLike],
        upper_bound: Sequence[ir.ValueLike],
        step: Sequence[ir.ValueLike],
        init_vals: Sequence[ir.ValueLike] = (),
        location: ir.Location = ir.UNKNOWN_LOCATION,
    ) -> Self:
        """Its body is empty if it has results, and else already ends in an `scf.reduce`."""
        types = [as_value(value).type for value in init_vals]
        region = new_region([ir.index] * len(step), location, None if types else Reduce())
        return cls(lower_bound, upper_bound, step, init_vals, types, region).at(location)

    @property
    def body(self) -> ir.Block:
        return self.region.entry

    @property
    def induction_variables(self) -> Sequence[ir.Value]:
        return self.body.arguments

    def loop_bounds(self) -> Sequence[Bounds] | None:
        return list(map(Bounds, self.lower_bound, self.upper_bound, self.step))

    def edges(self, source: ir.Operation) -> Sequence[ir.Edge]:
        """No value passes unchanged: the results come from the reductions."""
        return [ir.Edge(self.region, (), len(source.uses)), ir.Edge(None, (), len(source.uses))]

    def verify_signature(self) -> None:
        if not len(self.lower_bound) == len(self.upper_bound) == len(self.step):
            raise self.error("expects as many lower bounds as upper bounds and steps")
        if not self.step:
            raise self.error("needs at least one tuple element for lowerBound, upperBound and step")
        if len(self.results) != len(self.init_vals):
            raise self.error(
                f"expects number of results: {len(self.results)} "
                f"to be the same as number of initial values: {len(self.init_vals)}"
            )
        if self.result_types != tuple(value.type for value in self.init_vals):
            raise self.error("expects the types of its results to be those of the initial values")

    def verify(self) -> None:
        body = only_block(self, 0)
        if any(step is not None and step <= 0 for step in map(ir.constant, self.step)):
            raise self.error("constant step operand must be positive")
        if len(body.arguments) != len(self.step):
            raise self.error(
                f"expects the same number of induction variables: {len(body.arguments)} "
                f"as bound and step values: {len(self.step)}"
            )
        if any(type_ is not ir.index for type_ in body.argument_types):
            raise self.error("expects arguments for the induction variable to be of index type")
        reduced = body.terminator.operand_types
        if len(reduced) != len(self.results):
            raise self.error(
                f"expects number of results: {len(self.results)} to be the same as number of reductions: {len(reduced)}"
            )
        for index, (actual, expected) in enumerate(zip(reduced, self.result_types, strict=True)):
            if actual is not expected:
                raise body.terminator.error(
                    f"expects type of reduction operand #{index}: '{actual}' to be that of the result: '{expected}'"
                )

    @classmethod
    def parse(cls, p: ir.Parser) -> Self:
        counters = p.delimited("(", lambda: p.argument(ir.index))

        def bounds(keyword: str) -> list[ir.Value]:
            p.expect(keyword)
            start, references = p.start, p.operands("(")
            if len(references) != len(counters):
                raise p.error(f"expected {len(counters)} operands", start)
            return p.resolve_all(references, ir.index)

        lower, upper, step = bounds("="), bounds("to"), bounds("step")
        initial, types = p.operands("(") if p.accept("init") else [], p.arrow_types()
        op = cls(lower, upper, step, p.resolve_all(initial, types), types, p.region(counters))
        return op.set_attributes(p.attr_dict())

    def print(self, p: ir.Printer) -> None:
        p.emit(" (", self.region.arguments, ") = (", self.lower_bound, ") to (", self.upper_bound, ")")
        p.emit(" step (", self.step, ")")
        if self.init_vals:
            p.emit(" init (", self.init_vals, ")")
        p.arrow_types(self.result_types)
        p.write(" ")
        p.region(self.region, False)
        p.attr_dict(self)
