"""The ops that run one of their regions once."""

from collections.abc import Sequence
from typing import Self

import refold.extend as ir
from refold.dialects import arith
from refold.dialects.common.definedness import BranchesOnOperands
from refold.dialects.scf.base import Yield, dialect, new_region, only_block


class If(
    ir.RegionBranch,
    name=dialect / "if",
    traits=[ir.RecursiveEffects, ir.Speculatable, ir.ImplicitTerminator(Yield), BranchesOnOperands],
):
    """Runs one of two regions. Without results, the second may be empty."""

    condition: ir.Operand[ir.I1]
    outputs: ir.Results
    then_region: ir.Region
    else_region: ir.Region = ir.field(default_factory=ir.Region)

    @classmethod
    def build(
        cls,
        condition: ir.ValueLike,
        types: Sequence[ir.Type] = (),
        with_else: bool = False,
        location: ir.Location = ir.UNKNOWN_LOCATION,
    ) -> Self:
        """With results, it has two empty blocks. Without, its blocks already end in a yield."""

        def branch() -> ir.Region:
            return new_region((), location, None if types else Yield())

        return cls(condition, types, branch(), branch() if types or with_else else ir.Region()).at(location)

    @property
    def then_block(self) -> ir.Block:
        return self.regions[0].entry

    @property
    def else_block(self) -> ir.Block | None:
        return self.regions[1].first

    def edges(self, source: ir.Operation) -> Sequence[ir.Edge]:
        if source is not self:
            return [ir.Edge(None, self.results)]
        otherwise = None if self.else_region.is_empty else self.else_region
        return [ir.Edge(self.then_region, (), 1), ir.Edge(otherwise, (), 1)]

    def edges_given(self, source: ir.Operation, operands: Sequence[ir.Attribute | None]) -> Sequence[ir.Edge]:
        edges = self.edges(source)
        if source is self and isinstance(operands[0], ir.IntegerAttr):
            return [edges[0 if operands[0].value else 1]]
        return edges

    def verify(self) -> None:
        types = self.result_types
        only_block(self, 0)
        for number, region in enumerate(self.regions):
            if (block := region.first) is None:
                if types:
                    raise self.error("must have an else block if defining values")
            elif block.arguments:
                raise self.error(f"region #{number} should have no arguments")
            elif block.terminator.operand_types != types:
                self.verify_edges()

    def fold(self) -> ir.Folded:
        """A negated condition swaps the branches."""
        negation = self.condition.defining_op
        if not isinstance(negation, arith.XOrI) or self.else_region.is_empty or ir.constant(negation.rhs) != 1:
            return None
        if negation.lhs.defining_op is negation:
            return None
        self.condition = negation.lhs
        self.set_regions(self.regions[::-1])
        return self

    @classmethod
    def parse(cls, p: ir.Parser) -> Self:
        condition, types = p.resolve(p.operand(), ir.i1), p.arrow_types()
        regions = (p.region(), p.region() if p.accept("else") else ir.Region())
        return cls(condition, types, *regions).set_attributes(p.attr_dict())

    def print(self, p: ir.Printer) -> None:
        then_region, else_region = self.regions
        types = self.result_types
        if types:
            p.emit(" ", self.condition, " -> (", types, ") ")
        else:
            p.emit(" ", self.condition, " ")
        p.region(then_region, False, bool(types))
        if not else_region.is_empty:
            p.write(" else ")
            p.region(else_region, False, bool(types))
        p.attr_dict(self)


class SwitchCases:
    """`case 1 {...} case 2 {...}`, each on a new line."""

    @staticmethod
    def parse(p: ir.Parser) -> tuple[list[int], list[ir.Region]]:
        cases, regions = [], []
        while p.accept("case"):
            cases.append(p.int64())
            regions.append(p.region())
        return cases, regions

    @staticmethod
    def print(p: ir.Printer, cases: Sequence[int], regions: Sequence[ir.Region]) -> None:
        for case, region in zip(cases, regions, strict=False):
            p.newline()
            p.write(f"case {case} ")
            p.region(region, False)


class IndexSwitch(
    ir.RegionBranch,
    name=dialect / "index_switch",
    traits=[ir.RecursiveEffects, ir.ImplicitTerminator(Yield), ir.NoRegionArguments],
    syntax=r"""$arg attr-dict (`->` type($outputs)^)?
        custom<SwitchCases>($cases, $case_regions) `\n` `` `default` $default_region""",
    custom=[SwitchCases],
):
    """Runs the region whose case equals the operand, or else the default region."""

    arg: ir.Operand[ir.Index]
    outputs: ir.Results
    cases: tuple[int, ...]
    default_region: ir.Region
    case_regions: Sequence[ir.Region]

    def region_for(self, value: int) -> ir.Region:
        cases = self.cases
        return self.case_regions[cases.index(value)] if value in cases else self.default_region

    def edges(self, source: ir.Operation) -> Sequence[ir.Edge]:
        return [ir.Edge(region, (), 1) for region in self.regions] if source is self else [ir.Edge(None, self.results)]

    def edges_given(self, source: ir.Operation, operands: Sequence[ir.Attribute | None]) -> Sequence[ir.Edge]:
        if source is self and isinstance(operands[0], ir.IntegerAttr):
            return [ir.Edge(self.region_for(operands[0].value), (), 1)]
        return self.edges(source)

    def verify(self) -> None:
        if len(self.cases) != len(self.case_regions):
            raise self.error(f"has {len(self.case_regions)} case regions but {len(self.cases)} case values")
        seen = set()
        for case in self.cases:
            if case in seen:
                raise self.error(f"has duplicate case value: {case}")
            seen.add(case)
        for number in range(len(self.regions)):
            if only_block(self, number).terminator.operand_types != self.result_types:
                self.verify_edges()


class ExecuteRegion(ir.RegionBranch, name=dialect / "execute_region", traits=[ir.RecursiveEffects]):
    """Runs its region once. That may have many blocks, even inside an op that allows one."""

    outputs: ir.Results
    region: ir.Region
    no_inline: bool = False

    def edges(self, source: ir.Operation) -> Sequence[ir.Edge]:
        if source is self:
            return [ir.Edge(self.region, ())]
        return [ir.Edge(None, self.results)] if source.has_trait(ir.ReturnLike) else []

    def verify(self) -> None:
        if self.region.is_empty:
            raise self.error("region needs to have at least one block")
        if self.region.arguments:
            raise self.error("region cannot have any arguments")
        self.verify_edges()

    @classmethod
    def parse(cls, p: ir.Parser) -> Self:
        types, no_inline = p.arrow_types(), p.accept("no_inline")
        return cls(types, p.region(), no_inline).set_attributes(p.attr_dict())

    def print(self, p: ir.Printer) -> None:
        p.arrow_types(self.result_types)
        p.write(" no_inline " if self.no_inline else " ")
        p.region(self.region, False)
        p.attr_dict(self, ("no_inline",))
