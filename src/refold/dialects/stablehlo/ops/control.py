"""Control flow, calls and tuples."""

from collections.abc import Sequence
from typing import Self

import refold.extend as ir
from refold.dialects.stablehlo.attributes import OutputOperandAlias
from refold.dialects.stablehlo.base import (
    Checked,
    CheckedWithRegions,
    Tensor,
    body_of,
    dialect,
    require,
    require_scalar,
    require_types,
    tensor_of,
)
from refold.dialects.stablehlo.ops.syntax import TYPES


class Return(
    ir.Op, name=dialect / "return", traits=[ir.Pure, ir.ReturnLike], syntax="$values attr-dict (`:` type($values)^)?"
):
    """Gives the results of a region."""

    values: ir.Operands


class Choice(CheckedWithRegions):
    """An op that runs one of its regions."""

    def branch_types(self) -> Sequence[ir.Type]:
        require(self.regions, "needs at least one branch")
        for number, region in enumerate(self.regions):
            require_types(f"the results of branch {number}", body_of("a branch", region, ()), self.result_types)
        return self.result_types


class If(Choice, name=dialect / "if"):
    """Runs one of two regions."""

    pred: ir.Operand[Tensor]
    outputs: ir.Results
    true_branch: ir.Region
    false_branch: ir.Region

    def expected_types(self) -> Sequence[ir.Type]:
        require_scalar("the predicate", self.pred.type, "b")
        return self.branch_types()


class Case(Choice, name=dialect / "case"):
    """Runs the branch with the number `index`, or the last if there is none."""

    index: ir.Operand[Tensor]
    outputs: ir.Results
    branches: Sequence[ir.Region]

    def expected_types(self) -> Sequence[ir.Type]:
        require_types("the index", [self.index.type], [tensor_of((), ir.i32)])
        return self.branch_types()


class While(CheckedWithRegions, name=dialect / "while"):
    """Passes values through `body` for as long as `cond` holds for them."""

    inits: ir.Operands
    outputs: ir.Results
    cond: ir.Region
    body: ir.Region

    def expected_types(self) -> Sequence[ir.Type]:
        types = self.operand_types
        require_types("the condition's result", body_of("the condition", self.cond, types), [tensor_of((), ir.i1)])
        require_types("the body's results", body_of("the body", self.body, types), types)
        return types

    def argument_names(self, region: ir.Region) -> Sequence[str]:
        return ["iterArg"] * len(region.arguments)

    @classmethod
    def parse(cls, p: ir.Parser) -> Self:
        def assignment() -> tuple[ir.Argument, ir.Reference]:
            argument = p.argument(ir.index)  # its type comes later
            p.expect("=")
            return argument, p.operand()

        pairs = p.delimited("(", assignment)
        types = p.types() if pairs and p.accept(":") else []
        inits = p.resolve_all([initial for _, initial in pairs], types)
        arguments = [ir.Argument(a.reference, type_, a.location) for (a, _), type_ in zip(pairs, types, strict=True)]
        attributes = p.attr_dict(keyword=True)
        p.expect("cond")
        condition = p.region(arguments)
        p.expect("do")
        return cls(inits, types, condition, p.region(arguments)).set_attributes(attributes)

    def print(self, p: ir.Printer) -> None:
        p.write("(")
        for number, (argument, initial) in enumerate(zip(self.body.arguments, self.inits, strict=True)):
            p.emit(", " if number else "", argument, " = ", initial)
        p.emit(") : " if self.inits else ")", self.operand_types)
        p.attr_dict(self, keyword=True)
        p.newline()
        p.write("cond ")
        p.region(self.cond, False)
        p.write(" do ")
        p.region(self.body, False)


class PairedTypes:
    """The types of the operands, which are those of the results too."""

    @staticmethod
    def parse(p: ir.Parser) -> tuple[list[ir.Type], list[ir.Type]]:
        return (types := p.types()), list(types)

    @staticmethod
    def print(p: ir.Printer, operands: Sequence[ir.Type], results: Sequence[ir.Type]) -> None:
        p.types(operands)


class OptimizationBarrier(
    Checked,
    name=dialect / "optimization_barrier",
    traits=[ir.NoMemoryEffect],
    syntax="attr-dict ($inputs^ `:` custom<PairedTypes>(type($inputs), type($outputs))):(`(` `)`)?",
    custom=[PairedTypes],
):
    """Gives its operands, which no rewrite looks through."""

    inputs: ir.Operands
    outputs: ir.Results

    def expected_types(self) -> Sequence[ir.Type]:
        return self.operand_types


class TupleTypes:
    """The type of a tuple, which has those of its members."""

    @staticmethod
    def parse(p: ir.Parser) -> tuple[list[ir.Type], ir.Type]:
        whole = p.type_of(ir.TupleType)
        return list(whole.types), whole

    @staticmethod
    def print(p: ir.Printer, members: Sequence[ir.Type], whole: ir.Type) -> None:
        p.type(whole)


class Tuple(
    Checked,
    ir.Expr,
    name=dialect / "tuple",
    traits=[ir.Pure],
    syntax="$members attr-dict `:` custom<TupleTypes>(type($members), type($result))",
    custom=[TupleTypes],
):
    """Joins values in a tuple."""

    members: ir.Operands
    result: ir.Result[ir.TupleType] = ir.inferred()

    def expected_types(self) -> Sequence[ir.Type]:
        return [ir.TupleType(self.operand_types)]


class GetTupleElement(
    Checked, ir.Expr, name=dialect / "get_tuple_element", traits=[ir.Pure], syntax="$input `[` $index `]`" + TYPES
):
    """One member of a tuple."""

    input: ir.Operand[ir.TupleType]
    index: ir.I32Property
    result: ir.Result = ir.inferred()

    def expected_types(self) -> Sequence[ir.Type]:
        members = self.input.type.types
        require(0 <= self.index < len(members), f"a tuple of {len(members)} has no member {self.index}")
        return [members[self.index]]

    def fold(self) -> ir.Folded:
        source = self.input.defining_op
        return source.members[self.index] if isinstance(source, Tuple) else None


class CallTarget:
    """A string, written as a symbol."""

    @staticmethod
    def parse(p: ir.Parser) -> str:
        return p.symbol_name()

    @staticmethod
    def print(p: ir.Printer, name: str) -> None:
        p.symbol_name(name)


class CustomCall(
    ir.Op,
    name=dialect / "custom_call",
    syntax="custom<CallTarget>($call_target_name) `(` $inputs `)`" + TYPES,
    custom=[CallTarget],
):
    """Calls code that the program does not define. To run, the module must declare a function of that name."""

    inputs: ir.Operands
    outputs: ir.Results
    call_target_name: str
    has_side_effect: ir.BoolProperty = ir.field(default=False, stored=False)
    backend_config: ir.StringAttr | ir.DictionaryAttr | None = None
    api_version: ir.I32Property = ir.field(default=1, stored=False)
    called_computations: tuple[ir.FlatSymbolRef, ...] | None = None
    operand_layouts: tuple[ir.DenseElementsAttr, ...] | None = None
    result_layouts: tuple[ir.DenseElementsAttr, ...] | None = None
    output_operand_aliases: tuple[OutputOperandAlias, ...] | None = None

    def effects(self) -> Sequence[ir.Effect] | None:
        return None if self.has_side_effect else ()


class Composite(ir.Op, name=dialect / "composite", syntax="$op_name $inputs" + TYPES):
    """An op called `op_name`, which does what the function `decomposition` does."""

    inputs: ir.Operands
    outputs: ir.Results
    op_name: str = ir.field(name="name")
    decomposition: ir.FlatSymbolRef
    composite_attributes: ir.DictionaryAttr | None = None
    version: ir.I32Property = ir.field(default=0, stored=False)

    def verify_symbols(self, symbols: ir.SymbolTables) -> None:
        function = symbols.lookup(self, self.decomposition)
        signature = ir.FunctionType(self.operand_types, self.result_types)
        if "." not in self.op_name:
            raise self.error("the name must have a namespace, as in 'my.op'")
        if not isinstance(function, ir.Function) or function.signature is not signature:
            raise self.error(f"@{self.decomposition} must be a function of type '{signature}'")
