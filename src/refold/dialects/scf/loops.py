"""The sequential loops."""

from collections.abc import Sequence
from typing import Self

import refold.extend as ir
from refold.dialects.common.definedness import BranchesOnOperands
from refold.dialects.scf import trip_counts
from refold.dialects.scf.base import (
    Yield,
    dialect,
    new_region,
    only_block,
    parse_assignments,
    print_assignments,
    resolve_assignments,
)
from refold.extend import Bounds, Carried, ConditionallySpeculatable, as_value


class For(
    ir.RegionBranch,
    ir.Loop,
    ConditionallySpeculatable,
    name=dialect / "for",
    traits=[
        ir.RecursiveEffects,
        ir.AllocationScope,
        ir.ImplicitTerminator(Yield),
        ir.TypesMatch("lower_bound", "upper_bound", "step"),
        BranchesOnOperands,
    ],
):
    """Counts from the lower bound up to the upper one by a positive step, and carries values between iterations."""

    lower_bound: ir.Operand[ir.SignlessIntegerOrIndex]
    upper_bound: ir.Operand[ir.SignlessIntegerOrIndex]
    step: ir.Operand[ir.SignlessIntegerOrIndex]
    init_args: ir.Operands
    outputs: ir.Results
    region: ir.Region
    unsigned_cmp: bool = ir.field(default=False, name="unsignedCmp")

    @classmethod
    def build(
        cls,
        lower_bound: ir.ValueLike,
        upper_bound: ir.ValueLike,
        step: ir.ValueLike,
        init_args: Sequence[ir.ValueLike] = (),
        unsigned_cmp: bool = False,
        location: ir.Location = ir.UNKNOWN_LOCATION,
    ) -> Self:
        """Its body is empty if it carries values, and else already ends in a yield."""
        types = [as_value(value).type for value in init_args]
        region = new_region([as_value(lower_bound).type, *types], location, None if types else Yield())
        return cls(lower_bound, upper_bound, step, init_args, types, region, unsigned_cmp).at(location)

    @property
    def body(self) -> ir.Block:
        return self.regions[0].entry

    @property
    def induction_variable(self) -> ir.BlockArgument:
        return self.body.arguments[0]

    @property
    def induction_variables(self) -> Sequence[ir.Value]:
        return self.body.arguments[:1]

    @property
    def iter_args(self) -> Sequence[ir.BlockArgument]:
        return self.body.arguments[1:]

    def loop_bounds(self) -> Sequence[Bounds] | None:
        return [Bounds(self.lower_bound, self.upper_bound, self.step)]

    def carried_values(self) -> Sequence[Carried]:
        return list(map(Carried, self.uses[3:], self.iter_args, self.body.terminator.uses, self.results))

    def trip_count(self) -> int | None:
        return trip_counts.trip_count(self.lower_bound, self.upper_bound, self.step, self.unsigned_cmp)

    def is_speculatable(self) -> bool:
        """A larger step might wrap past the upper bound, and never end."""
        return ir.constant(self.step) == 1

    def edges(self, source: ir.Operation) -> Sequence[ir.Edge]:
        start = 3 if source is self else 0
        return [ir.Edge(self.region, self.iter_args, start), ir.Edge(None, self.results, start)]

    def verify_signature(self) -> None:
        carried = self.operand_types[3:]
        if len(carried) != len(self.results):
            raise self.error("mismatch in number of loop-carried values and defined values")
        for index, (initial, final) in enumerate(zip(carried, self.result_types, strict=True)):
            if initial is not final:
                raise self.error(f"types mismatch between {index}th iter operand and defined value")

    def verify(self) -> None:
        body, types = only_block(self, 0), self.result_types
        arguments = body.argument_types
        if len(arguments) != len(types) + 1:
            raise self.error("mismatch in number of basic block args and defined values")
        if arguments[0] is not self.step.type:
            raise self.error("expected induction variable to be same type as bounds and step")
        if arguments[1:] != types or body.terminator.operand_types != types:
            self.verify_edges()

    @classmethod
    def parse(cls, p: ir.Parser) -> Self:
        unsigned, counter = p.accept("unsigned"), p.argument(ir.index)
        p.expect("=")
        lower = p.operand()
        p.expect("to")
        upper = p.operand()
        p.expect("step")
        step = p.operand()
        arguments, initial = parse_assignments(p) if p.accept("iter_args") else ([], [])
        types = p.arrow_types()
        init_args = resolve_assignments(p, arguments, initial, types) if initial or types else []
        if p.accept(":"):
            counter.type = p.type()
        lower_bound, upper_bound, stride = p.resolve_all((lower, upper, step), counter.type)
        region = p.region([counter, *arguments])
        return cls(lower_bound, upper_bound, stride, init_args, types, region, unsigned).set_attributes(p.attr_dict())

    def print(self, p: ir.Printer) -> None:
        counter, *arguments = self.region.arguments
        lower, upper, step, *init_args = self.operands
        p.emit(" unsigned " if self.unsigned_cmp else " ", counter, " = ", lower, " to ", upper, " step ", step)
        if init_args:
            print_assignments(p, " iter_args", arguments, init_args)
            p.emit(" -> (", self.result_types, ")")
        if counter.type is not ir.index:
            p.emit("  : ", counter.type)
        p.write(" ")
        p.region(self.region, False, bool(init_args))
        p.attr_dict(self, ("unsigned_cmp",))


class Condition(
    ir.Op,
    name=dialect / "condition",
    traits=[ir.Pure, ir.Terminator, ir.HasParent("scf.while")],
    syntax="`(` $condition `)` attr-dict ($args^ `:` type($args))?",
):
    """Passes values to the second region of an `scf.while` if the condition holds, and else to its results."""

    condition: ir.Operand[ir.I1]
    args: ir.Operands = ir.field(default=())


class While(ir.RegionBranch, ir.Loop, name=dialect / "while", traits=[ir.RecursiveEffects, ir.SingleBlock]):
    """Runs `before`, then `after` and `before` again for as long as the condition that ends `before` holds."""

    inits: ir.Operands
    outputs: ir.Results
    before: ir.Region
    after: ir.Region

    @classmethod
    def build(
        cls, inits: Sequence[ir.ValueLike], types: Sequence[ir.Type], location: ir.Location = ir.UNKNOWN_LOCATION
    ) -> Self:
        """Both its blocks are empty."""
        before = new_region([as_value(value).type for value in inits], location)
        return cls(inits, types, before, new_region(types, location)).at(location)

    @property
    def condition_op(self) -> Condition:
        terminator = self.before.entry.terminator
        assert isinstance(terminator, Condition)
        return terminator

    @property
    def yield_op(self) -> Yield:
        terminator = self.after.entry.terminator
        assert isinstance(terminator, Yield)
        return terminator

    def carried_values(self) -> Sequence[Carried]:
        return list(map(Carried, self.uses, self.before.arguments, self.yield_op.uses, [None] * len(self.uses)))

    def edges(self, source: ir.Operation) -> Sequence[ir.Edge]:
        before, after = self.regions
        if source.parent_region is before:
            return [ir.Edge(after, after.arguments, 1), ir.Edge(None, self.results, 1)]
        return [ir.Edge(before, before.arguments)]

    def edges_given(self, source: ir.Operation, operands: Sequence[ir.Attribute | None]) -> Sequence[ir.Edge]:
        edges = self.edges(source)
        if isinstance(source, Condition) and isinstance(operands[0], ir.IntegerAttr):
            return [edges[0 if operands[0].value else 1]]
        return edges

    def verify(self) -> None:
        before, after = only_block(self, 0), only_block(self, 1)
        if not isinstance(before.last, Condition):
            raise self.error("expects the 'before' region to terminate with 'scf.condition'")
        if not isinstance(after.last, Yield):
            raise self.error("expects the 'after' region to terminate with 'scf.yield'")
        if len(self.uses) != len(before.arguments):
            raise self.error(f"has {len(self.uses)} operands, but its 'before' region takes {len(before.arguments)}")
        if not (
            self.operand_types == before.argument_types == after.last.operand_types
            and self.result_types == after.argument_types == before.last.operand_types[1:]
        ):
            self.verify_edges()

    @classmethod
    def parse(cls, p: ir.Parser) -> Self:
        arguments, initial = parse_assignments(p) if p.at("(") else ([], [])
        p.expect(":")
        signature = p.function_type()
        inits = resolve_assignments(p, arguments, initial, signature.inputs)
        before = p.region(arguments)
        p.expect("do")
        return cls(inits, signature.results, before, p.region()).set_attributes(p.attr_dict(keyword=True))

    def print(self, p: ir.Printer) -> None:
        print_assignments(p, " ", self.before.arguments, self.inits)
        p.write(" : ")
        p.function_type(self.operand_types, self.result_types)
        p.write(" ")
        p.region(self.before, False)
        p.emit(" do ", self.after)
        p.attr_dict(self, keyword=True)
