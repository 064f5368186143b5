from collections.abc import Sequence
from typing import NamedTuple, Self

import refold.extend as ir
from refold.extend import as_value

dialect = ir.Dialect("cf", models="refold.dialects.cf")


class Assert(ir.Op, name=dialect / "assert", traits=[ir.Writes()], syntax="$arg `,` $msg attr-dict"):
    """Ends the program with a message unless the operand is true."""

    arg: ir.Operand[ir.I1]
    msg: str


class Br(
    ir.Branch,
    name=dialect / "br",
    traits=[ir.Pure],
    syntax="$dest (`(` $dest_operands^ `:` type($dest_operands) `)`)? attr-dict",
):
    """Goes to a block."""

    dest: ir.Block
    dest_operands: ir.Operands = ir.field(default=())

    def successor_operands(self, index: int) -> Sequence[ir.Value]:
        return self.operands

    def set_successor_operands(self, index: int, values: Sequence[ir.Value]) -> None:
        self.set_operands(values)

    def taken_successor(self, operands: Sequence[ir.Attribute | None]) -> ir.Block | None:
        return self.dest


class CondBr(
    ir.Branch,
    name=dialect / "cond_br",
    traits=[ir.Pure],
    syntax="""$condition (`weights` `(` $branch_weights^ `)`)? `,`
        $true_dest (`(` $true_dest_operands^ `:` type($true_dest_operands) `)`)? `,`
        $false_dest (`(` $false_dest_operands^ `:` type($false_dest_operands) `)`)? attr-dict""",
):
    """Goes to one of two blocks. The weights say how likely each is."""

    condition: ir.Operand[ir.I1]
    true_dest: ir.Block
    true_dest_operands: ir.Operands
    false_dest: ir.Block
    false_dest_operands: ir.Operands = ir.field(default=())
    branch_weights: ir.I32Array | None = None

    def successor_operands(self, index: int) -> Sequence[ir.Value]:
        return self.false_dest_operands if index else self.true_dest_operands

    def set_successor_operands(self, index: int, values: Sequence[ir.Value]) -> None:
        if index:
            self.false_dest_operands = values
        else:
            self.true_dest_operands = values

    def taken_successor(self, operands: Sequence[ir.Attribute | None]) -> ir.Block | None:
        if not isinstance(operands[0], ir.IntegerAttr):
            return None
        return self.true_dest if operands[0].value else self.false_dest

    def verify_signature(self) -> None:
        if weights := self.branch_weights:
            if len(weights) != 2:
                raise self.error(f"expects number of branch weights to match number of successors: {len(weights)} vs 2")
            if not any(weights):
                raise self.error("branch weights cannot all be zero")


class Case(NamedTuple):
    """Where a switch goes for one value of its flag."""

    value: int
    dest: ir.Block
    operands: Sequence[ir.Value] = ()


def _verify_cases(op: "Switch") -> None:
    """A trait, because `Branch.verify` relies on it."""
    values, destinations = op.case_values, len(op.case_destinations)
    if values is not None and values.type.element_type is not op.flag.type:
        raise op.error(f"'flag' type ('{op.flag.type}') should match case value type ('{values.type.element_type}')")
    count = values.type.element_count if values else 0
    if count != destinations:
        raise op.error(f"number of case values ({count}) should match number of case destinations ({destinations})")
    if len(op.case_operands) != destinations:
        raise op.error(f"has operands for {len(op.case_operands)} cases, but {destinations} case destinations")


class Switch(ir.Branch, name=dialect / "switch", traits=[ir.Pure, ir.Trait("MatchingCases", verify=_verify_cases)]):
    """Goes to the block of the first case that equals the flag, or else to the default block."""

    flag: ir.Operand[ir.IntegerType]
    default_destination: ir.Block
    default_operands: ir.Operands
    case_destinations: Sequence[ir.Block]
    case_operands: ir.OperandGroups = ir.field(name="case_operand_segments")
    case_values: ir.DenseElementsAttr | None = None

    @classmethod
    def build(
        cls, flag: ir.ValueLike, default: ir.Block, default_operands: Sequence[ir.ValueLike], cases: Sequence[Case]
    ) -> Self:
        type_ = as_value(flag).type
        numbers = [ir.IntegerAttr(case.value, type_) for case in cases]
        values = ir.DenseElementsAttr.of(ir.VectorType((len(cases),), type_), numbers) if cases else None
        destinations, operands = [case.dest for case in cases], [case.operands for case in cases]
        return cls(flag, default, default_operands, destinations, operands, values)

    @property
    def cases(self) -> list[Case]:
        """Their values read as those of integer constants do."""
        values = self.case_values.integers() if self.case_values else []
        return list(map(Case, values, self.case_destinations, self.case_operands))

    def successor_operands(self, index: int) -> Sequence[ir.Value]:
        if not index:
            return self.default_operands
        sizes = self.attribute("case_operand_segments")  # `case_operands` would build the lists of all cases
        assert isinstance(sizes, ir.DenseArrayAttr)
        if not (size := sizes.values[index - 1]):
            return ()
        start = len(self.uses) - sum(sizes.values[index - 1 :])
        return [use.value for use in self.uses[start : start + size]]

    def set_successor_operands(self, index: int, values: Sequence[ir.Value]) -> None:
        if index:
            groups = list(self.case_operands)
            groups[index - 1] = values
            self.case_operands = groups
        else:
            self.default_operands = values

    def taken_successor(self, operands: Sequence[ir.Attribute | None]) -> ir.Block | None:
        if self.case_values is None:
            return self.default_destination
        if not isinstance(flag := operands[0], ir.IntegerAttr):
            return None
        return next((case.dest for case in self.cases if case.value == flag.value), self.default_destination)

    @classmethod
    def parse(cls, p: ir.Parser) -> Self:
        reference = p.operand()
        p.expect(":")
        flag = p.resolve(reference, p.type_of(ir.IntegerType))
        for token in (",", "[", "default"):
            p.expect(token)
        default, cases = _parse_destination(p), []
        while p.accept(","):
            cases.append(Case(p.integer(), *_parse_destination(p)))
        p.expect("]")
        return cls.build(flag, *default, cases).set_attributes(p.attr_dict())

    def print(self, p: ir.Printer) -> None:
        p.emit(" ", self.flag, " : ", self.flag.type, ", [")
        _print_destination(p, "default", self.default_destination, self.default_operands)
        width = self.flag.type.width
        for value, dest, operands in self.cases:
            p.write(",")
            _print_destination(p, value % (1 << width) if width <= 64 else value, dest, operands)
        if self.case_values:
            p.newline()
        p.write("]")
        p.attr_dict(self, ("case_values",))


def _parse_destination(p: ir.Parser) -> tuple[ir.Block, list[ir.Value]]:
    """`: ^block` or `: ^block(%values : types)`."""
    p.expect(":")
    block, values = p.successor(), []
    if p.accept("("):
        references = p.operands()
        p.expect(":")
        values = p.resolve_all(references, p.types())
        p.expect(")")
    return block, values


def _print_destination(p: ir.Printer, label: str | int, block: ir.Block, values: Sequence[ir.Value]) -> None:
    p.newline(2)
    p.emit(label, ": ", block)
    if values:
        p.emit("(", values, " : ", [value.type for value in values], ")")
