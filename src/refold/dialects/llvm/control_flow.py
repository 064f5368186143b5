"""Terminators that stay inside a function or leave it normally."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import refold.extend as ir
from refold.dialects.llvm.base import dialect
from refold.dialects.llvm.constraints import Compatible, Pointer
from refold.dialects.llvm.metadata import LoopAnnotation


class Destination(NamedTuple):
    """`^block`, or `^block(%a, %b : i32, i32)`."""

    block: ir.Block
    operands: Sequence[ir.Value]

    @classmethod
    def parse(cls, p: ir.Parser) -> Self:
        return cls(p.successor(), parse_typed_operands(p) if p.at("(") else ())

    def print(self, p: ir.Printer) -> None:
        p.successor(self.block)
        if self.operands:
            print_typed_operands(p, self.operands)


def parse_typed_operands(p: ir.Parser) -> list[ir.Value]:
    p.expect("(")
    references, types = p.operands(), []
    if references:
        p.expect(":")
        types = p.types()
    p.expect(")")
    return p.resolve_all(references, types)


def print_typed_operands(p: ir.Printer, operands: Sequence[ir.Value]) -> None:
    p.emit("(", list(operands), " : " if operands else "", [value.type for value in operands], ")")


class Weighted(ir.Op):
    """A branch that can say how likely each successor is."""

    branch_weights: ir.I32Array | None = ir.field(default=None, kw_only=True)

    def verify(self) -> None:
        if (weights := self.branch_weights) and len(weights) != len(self.successors):
            counts = f"{len(weights)} vs {len(self.successors)}"
            raise self.error(f"expects number of branch weights to match number of successors: {counts}")
        if weights and not any(weights):
            raise self.error("branch weights cannot all be zero")


class Br(
    ir.Branch,
    name=dialect / "br",
    traits=[ir.Pure],
    syntax="$dest (`(` $dest_operands^ `:` type($dest_operands) `)`)? attr-dict",
):
    """Goes to a block."""

    dest: ir.Block
    dest_operands: ir.Operands[Compatible] = ir.field(default=())
    loop_annotation: LoopAnnotation | None = None

    def successor_operands(self, index: int) -> Sequence[ir.Value]:
        return self.operands

    def set_successor_operands(self, index: int, values: Sequence[ir.Value]) -> None:
        self.set_operands(values)


class CondBr(
    ir.Branch,
    Weighted,
    name=dialect / "cond_br",
    traits=[ir.Pure],
    syntax="$condition (`weights` `(` $branch_weights^ `)`)? `,`"
    " $true_dest (`(` $true_dest_operands^ `:` type($true_dest_operands) `)`)? `,`"
    " $false_dest (`(` $false_dest_operands^ `:` type($false_dest_operands) `)`)? attr-dict",
):
    """Goes to one of two blocks."""

    condition: ir.Operand[ir.I1]
    true_dest: ir.Block
    true_dest_operands: ir.Operands[Compatible]
    false_dest: ir.Block
    false_dest_operands: ir.Operands[Compatible] = ir.field(default=())
    loop_annotation: LoopAnnotation | None = None

    def successor_operands(self, index: int) -> Sequence[ir.Value]:
        return self.false_dest_operands if index else self.true_dest_operands

    def set_successor_operands(self, index: int, values: Sequence[ir.Value]) -> None:
        setattr(self, "false_dest_operands" if index else "true_dest_operands", values)


def _verify_groups(op: "Switch | IndirectBr") -> None:
    if len(op.case_operands) != len(op.case_destinations):
        raise op.error(f"has {len(op.case_operands)} lists of operands for {len(op.case_destinations)} destinations")


_OneGroupEach = ir.Trait("OneGroupEach", verify=_verify_groups)  # a trait, as `Branch.verify` relies on it


def _group(op: ir.Operation, sizes_name: str, index: int) -> list[ir.Value]:
    """One list of the operands that come last, without building all the others."""
    sizes = op.attribute(sizes_name)
    assert isinstance(sizes, ir.DenseArrayAttr)
    start = len(op.uses) - sum(sizes.values[index:]) if sizes.values[index] else 0
    return [use.value for use in op.uses[start : start + sizes.values[index]]]


def _set_group(op: "Switch | IndirectBr", index: int, values: Sequence[ir.Value]) -> None:
    groups = list(op.case_operands)
    groups[index] = values
    op.case_operands = groups


class Switch(ir.Branch, Weighted, name=dialect / "switch", traits=[ir.Pure, _OneGroupEach]):
    """Goes to the block of the case that equals `value`, or else to the default block."""

    value: ir.Operand[ir.SignlessInteger]
    default_destination: ir.Block
    default_operands: ir.Operands
    case_destinations: Sequence[ir.Block]
    case_operands: ir.OperandGroups = ir.field(name="case_operand_segments")
    case_values: ir.DenseElementsAttr | None = None

    def successor_operands(self, index: int) -> Sequence[ir.Value]:
        return _group(self, "case_operand_segments", index - 1) if index else self.default_operands

    def set_successor_operands(self, index: int, values: Sequence[ir.Value]) -> None:
        if index:
            _set_group(self, index - 1, values)
        else:
            self.default_operands = values

    def verify(self) -> None:
        values = self.case_values
        if (values.type.element_count if values else 0) != len(self.case_destinations):
            raise self.error("expects number of case values to match number of case destinations")
        if values and values.type.element_type is not self.value.type:
            raise self.error("expects case value type to match condition value type")

    @classmethod
    def parse(cls, p: ir.Parser) -> Self:
        reference = p.operand()
        p.expect(":")
        type_ = p.type_of(ir.IntegerType)
        p.expect(",")
        default, numbers = Destination.parse(p), []

        def case() -> Destination:
            numbers.append(ir.IntegerAttr.wrapping(p.integer(), type_))
            p.expect(":")
            return Destination.parse(p)

        cases = p.delimited("[", case)
        values = ir.DenseElementsAttr.of(ir.VectorType((len(cases),), type_), numbers) if cases else None
        op = cls(p.resolve(reference, type_), *default, [c.block for c in cases], [c.operands for c in cases], values)
        return op.set_attributes(p.attr_dict())

    def print(self, p: ir.Printer) -> None:
        p.emit(" ", self.value, " : ", self.value.type, ", ")
        Destination(self.default_destination, self.default_operands).print(p)
        p.write(" [")
        for index, case in enumerate(map(Destination, self.case_destinations, self.case_operands)):
            number = self.case_values and self.case_values.element(index)
            assert isinstance(number, ir.IntegerAttr)
            p.write("," if index else "")
            p.newline(2)
            p.emit(number.signed, ": ")
            case.print(p)
        p.newline()
        p.write("]")
        p.attr_dict(self, ("case_values",))


class IndirectBr(ir.Branch, name=dialect / "indirectbr", traits=[ir.Pure, _OneGroupEach]):
    """Goes to the one of its successors whose address is `addr`."""

    addr: ir.Operand[Pointer]
    case_destinations: Sequence[ir.Block]
    case_operands: ir.OperandGroups = ir.field(name="indbr_operand_segments")

    def successor_operands(self, index: int) -> Sequence[ir.Value]:
        return _group(self, "indbr_operand_segments", index)

    def set_successor_operands(self, index: int, values: Sequence[ir.Value]) -> None:
        _set_group(self, index, values)

    @classmethod
    def parse(cls, p: ir.Parser) -> Self:
        address = p.resolve(p.operand(), p.colon_type())
        p.expect(",")
        cases = p.delimited("[", lambda: Destination.parse(p))
        return cls(address, [c.block for c in cases], [c.operands for c in cases]).set_attributes(p.attr_dict())

    def print(self, p: ir.Printer) -> None:
        p.emit(" ", self.addr, " : ", self.addr.type, ", [")
        for index, case in enumerate(map(Destination, self.case_destinations, self.case_operands)):
            p.write("," if index else "")
            p.newline()
            case.print(p)
        if self.successors:
            p.newline()
        p.write("]")
        p.attr_dict(self)


class Return(
    ir.Op, name=dialect / "return", traits=[ir.Pure, ir.ReturnLike], syntax="attr-dict ($arg^ `:` type($arg))?"
):
    """Ends a function, or gives the value of a global or an alias."""

    arg: ir.OptionalOperand[Compatible] = ir.field(default=None)

    def verify(self) -> None:
        function = enclosing_function(self)
        if function is not None and self.operand_types != (expected := function.signature.results):
            problem = f"expected {'1 operand' if expected else 'no operands'}"
            problem = "mismatching result types" if expected and self.uses else problem
            raise self.error(problem).note(function.location, "when returning from function")


def enclosing_function(op: ir.Operation) -> ir.Function | None:
    """The nearest `llvm.func` around `op`."""
    parent = op.parent_op
    while parent is not None and not (isinstance(parent, ir.Function) and parent.definition.dialect is dialect):
        parent = parent.parent_op
    return parent


class Unreachable(ir.Op, name=dialect / "unreachable", traits=[ir.Terminator], syntax="attr-dict"):
    """Reaching this is undefined behaviour."""
