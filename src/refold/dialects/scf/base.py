"""The dialect, its common terminator, and what the syntax and the verifiers of its ops share."""

from collections.abc import Sequence

import refold.extend as ir
from refold.extend import Argument, Reference

dialect = ir.Dialect("scf", models="refold.dialects.scf")


class Yield(
    ir.Op,
    name=dialect / "yield",
    traits=[
        ir.Pure,
        ir.ReturnLike,
        ir.HasParent("scf.execute_region", "scf.for", "scf.if", "scf.index_switch", "scf.while"),
    ],
    syntax="attr-dict ($values^ `:` type($values))?",
):
    """Ends a region, and passes values to its op's results or to the next iteration."""

    values: ir.Operands = ir.field(default=())


def new_region(types: Sequence[ir.Type], location: ir.Location, terminator: ir.Operation | None = None) -> ir.Region:
    """A region of one block with arguments of `types`."""
    block = ir.Block(types, location)
    if terminator is not None:
        block.append(terminator.at(location))
    return ir.Region(block)


def only_block(op: ir.Operation, number: int) -> ir.Block:
    """The block of a region that must have just one."""
    region = op.regions[number]
    if not region.has_one_block:
        raise op.error(f"region #{number} failed to verify constraint: region with 1 blocks")
    return region.entry


def parse_assignments(p: ir.Parser) -> tuple[list[Argument], list[Reference]]:
    """`(%argument = %value, ...)`. The arguments get their types from `resolve_assignments`."""

    arguments: list[Argument] = []
    values: list[Reference] = []
    p.expect("(")
    while p.accept(",") if arguments else not p.at(")"):
        arguments.append(p.argument(ir.index))
        p.expect("=")
        values.append(p.operand())
    p.expect(")")
    return arguments, values


def resolve_assignments(
    p: ir.Parser, arguments: Sequence[Argument], values: Sequence[Reference], types: Sequence[ir.Type]
) -> list[ir.Value]:
    if len(values) != len(types):
        message = f"mismatch in number of loop-carried values ({len(values)}) and their types ({len(types)})"
        raise p.error(message, p.previous_end - 1)
    for argument, type_ in zip(arguments, types, strict=True):
        argument.type = type_
    return p.resolve_all(values, types)


def print_assignments(p: ir.Printer, prefix: str, arguments: Sequence[ir.Value], values: Sequence[ir.Value]) -> None:
    """`prefix(%argument = %value, ...)`, or nothing."""
    if values:
        separator = prefix + "("
        for argument, value in zip(arguments, values, strict=False):
            p.emit(separator, argument, " = ", value)
            separator = ", "
        p.write(")")
