"""The terminator of affine regions, and the conditional."""

from collections.abc import Sequence
from typing import Self

import refold.extend as ir
from refold.dialects.affine.applied_map import AppliedMap
from refold.dialects.affine.arithmetic import Apply
from refold.dialects.affine.base import dialect
from refold.dialects.affine.composition import compose
from refold.dialects.affine.interfaces import NeedsScope
from refold.dialects.affine.memory import Read, Write
from refold.dialects.affine.scopes import verify_dims_and_symbols
from refold.dialects.affine.syntax import parse_inputs, print_inputs
from refold.dialects.common.definedness import BranchesOnOperands
from refold.extend import DefinedIf


class Yield(
    ir.Op,
    name=dialect / "yield",
    traits=[ir.Pure, ir.ReturnLike, ir.HasParent("affine.for", "affine.if", "affine.parallel")],
    syntax="attr-dict ($values^ `:` type($values))?",
):
    """Ends a region with a value for each result of its op."""

    values: ir.Operands = ir.field(default=())

    def verify(self) -> None:
        parent = self.parent_op
        if parent is not None and not parent.results and not self.uses:
            return
        expected = parent.result_types if parent else ()
        if expected != self.operand_types:
            if len(expected) != len(self.uses):
                raise self.error("parent of yield must have same number of results as the yield operands")
            raise self.error("types mismatch between yield op and its parent")


class Structured(NeedsScope, traits=[ir.RecursiveEffects, ir.ImplicitTerminator(Yield)]):
    """An op whose regions end in `affine.yield`, and whose first region has a block."""

    @property
    def body(self) -> ir.Block:
        return self.regions[0].entry

    def accepts_inlined(self, body: ir.Region) -> bool:
        """Only code that affine analyses see through."""
        return all(isinstance(op, Read | Write) or (not op.regions and ir.is_effect_free(op)) for op in body.ops)

    def require_body(self) -> ir.Block:
        if (body := self.regions[0].first) is None:
            raise self.error("region #0 failed to verify constraint: region with 1 blocks")
        return body

    def print_region(self, p: ir.Printer, keyword: str, region: ir.Region) -> None:
        p.write(keyword)
        p.region(region, False, bool(self.results))


class If(
    Structured,
    ir.RegionBranch,
    name=dialect / "if",
    traits=[
        ir.Speculatable,
        ir.NoRegionArguments,
        BranchesOnOperands,
        DefinedIf(lambda op: op.constraints.has_positive_divisors),
    ],
):
    """Runs its first region if the operands are a point of an integer set, and otherwise its second."""

    condition: ir.IntegerSet
    inputs: ir.Operands
    outputs: ir.Results
    then_region: ir.Region
    else_region: ir.Region = ir.field(default_factory=ir.Region)

    @property
    def constraints(self) -> AppliedMap:
        return AppliedMap(self.condition.constraint_map, self.inputs)

    def verify(self) -> None:
        self.require_body()
        if len(self.inputs) != self.condition.num_inputs:
            raise self.error("operand count and condition integer set dimension and symbol count must match")
        verify_dims_and_symbols(self, self.inputs, self.condition.num_dims)
        if self.results and self.else_region.is_empty:
            raise self.error("must have an else region if it has results")

    def edges(self, source: ir.Operation) -> Sequence[ir.Edge]:
        if source is not self:
            return [ir.Edge(None, self.results)]
        otherwise = None if self.else_region.is_empty else self.else_region
        return [ir.Edge(target, (), len(self.uses)) for target in (self.then_region, otherwise)]

    def fold(self) -> ir.Folded:
        old = self.constraints
        new = (compose(old) if any(isinstance(value.defining_op, Apply) for value in old.operands) else old).canonical()
        if new == old:
            return None
        self.condition, self.inputs = self.condition.with_constraint_map(new.map), new.operands
        return self

    @classmethod
    def parse(cls, p: ir.Parser) -> Self:
        condition = p.attribute_of(ir.IntegerSet)
        inputs, types, then_region = parse_inputs(p, condition), p.arrow_types(), p.region()
        else_region = p.region() if p.accept("else") else ir.Region()
        return cls(condition, inputs, types, then_region, else_region).set_attributes(p.attr_dict())

    def print(self, p: ir.Printer) -> None:
        p.emit(" ", self.condition)
        print_inputs(p, self.constraints)
        p.arrow_types(self.result_types)
        self.print_region(p, " ", self.then_region)
        if not self.else_region.is_empty:
            self.print_region(p, " else ", self.else_region)
        p.attr_dict(self, ("condition",))
