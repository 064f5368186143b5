"""The parts of the syntax that several ops share."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import refold.extend as ir

TYPES = " attr-dict `:` functional-type(operands, results)"


def shared_syntax(*fields: str) -> str:
    """The end of a syntax that gives one type for these operands and the result, where they are the same."""
    return f" attr-dict `:` custom<SharedType>({', '.join(f'type(${name})' for name in (*fields, 'result'))})"


def parse_signature(p: ir.Parser, operand_count: int) -> tuple[ir.Type, ...]:
    """`(operands) -> result`, as one tuple."""
    start, signature = p.start, p.function_type()
    if (len(signature.inputs), len(signature.results)) != (operand_count, 1):
        raise p.error(f"expected the types of {operand_count} operands and one result", start)
    return *signature.inputs, *signature.results


@cache
def shared_type(operand_count: int) -> Any:
    """The directive of `shared_syntax`."""

    class SharedType:
        @staticmethod
        def parse(p: ir.Parser) -> Sequence[ir.Type]:
            return parse_signature(p, operand_count) if p.at("(") else (p.type(),) * (operand_count + 1)

        @staticmethod
        def print(p: ir.Printer, *types: ir.Type) -> None:
            if len(set(types)) == 1:
                p.type(types[0])
            else:
                p.function_type(types[:-1], types[-1:])

    return SharedType


def expect_all(p: ir.Parser, tokens: str) -> None:
    for token in tokens.split():
        p.expect(token)


def accept_clause(p: ir.Parser, keyword: str) -> bool:
    """Consume `, keyword =` if that comes next."""
    start = p.start
    if not p.accept(","):
        return False
    if not p.accept(keyword):
        p.resume(start)
        return False
    p.expect("=")
    return True


def parse_integers(p: ir.Parser) -> tuple[int, ...]:
    return tuple(p.delimited("[", p.int64))


class LeadingOperands:
    """Any number of operands, and then a comma."""

    @staticmethod
    def parse(p: ir.Parser) -> list[ir.Reference]:
        operands = []
        while p.at_operand():
            operands.append(p.operand())
            p.expect(",")
        if not operands:
            p.accept(",")
        return operands

    @staticmethod
    def print(p: ir.Printer, operands: Sequence[ir.Value]) -> None:
        p.emit(operands, ",")
