"""The parts of the ops' syntax that a format string cannot state."""

from collections.abc import Sequence
from typing import Any

import refold.extend as ir
from refold.extend import DynamicIndexList, Reference


class ScalableIndexList:
    """`[%a, 4, [8]]`, where the inner brackets multiply a size by the length of scalable vectors."""

    @staticmethod
    def parse(p: ir.Parser) -> tuple[list[Reference], tuple[int, ...], tuple[bool, ...]]:
        operands: list[Reference] = []

        def entry() -> tuple[int, bool]:
            is_scalable = p.accept("[")
            if p.at_operand():
                operands.append(p.operand())
                size = ir.DYNAMIC
            else:
                size = p.int64()
            if is_scalable:
                p.expect("]")
            return size, is_scalable

        entries = p.delimited("[", entry)
        return operands, tuple(size for size, _ in entries), tuple(flag for _, flag in entries)

    @staticmethod
    def print(p: ir.Printer, dynamic: Sequence[ir.Value], static: Sequence[int], scalable: Sequence[bool]) -> None:
        p.write("[")
        for number, size in enumerate(ir.merge_indices(static, dynamic)):
            opener, closer = "[]" if any(scalable[number : number + 1]) else ("", "")
            p.emit(", " if number else "", opener, size, closer)
        p.write("]")


class PackedOrIndexList:
    """`[%a, 4]`, or `*(%all)` for one handle or parameter that holds the whole list."""

    @staticmethod
    def parse(p: ir.Parser) -> tuple[Reference | None, list[Reference], tuple[int, ...]]:
        if not p.accept("*"):
            return None, *DynamicIndexList.parse(p)
        p.expect("(")
        packed = p.operand()
        p.expect(")")
        return packed, [], ()

    @staticmethod
    def print(p: ir.Printer, packed: ir.Value | None, dynamic: Sequence[ir.Value], static: Sequence[int]) -> None:
        if packed is None:
            DynamicIndexList.print(p, dynamic, static)
        else:
            p.emit("*(", packed, ")")


class Positions:
    """`0, -1`, `all` or `except(1)`."""

    @staticmethod
    def parse(p: ir.Parser) -> tuple[tuple[int, ...], bool, bool]:
        if p.accept("all"):
            return (), False, True
        if p.accept("except"):
            return tuple(p.delimited("(", p.int64)), True, False
        return tuple(p.separated(p.int64)), False, False

    @staticmethod
    def print(p: ir.Printer, positions: Sequence[int], is_inverted: bool, is_all: bool) -> None:
        listed = ", ".join(map(str, positions))
        p.write("all" if is_all else f"except({listed})" if is_inverted else listed)


class MatchersAndActions:
    """`@matcher -> @action, ...`, a pair to a line."""

    @staticmethod
    def parse(p: ir.Parser) -> tuple[tuple[ir.SymbolRefAttr, ...], tuple[ir.SymbolRefAttr, ...]]:
        def pair() -> tuple[ir.SymbolRefAttr, ir.SymbolRefAttr]:
            matcher = p.symbol_name()
            p.expect("->")
            return ir.SymbolRefAttr(matcher), ir.SymbolRefAttr(p.symbol_name())

        pairs = p.separated(pair)
        return tuple(matcher for matcher, _ in pairs), tuple(action for _, action in pairs)

    @staticmethod
    def print(p: ir.Printer, matchers: Sequence[ir.Attribute], actions: Sequence[ir.Attribute]) -> None:
        for number, (matcher, action) in enumerate(zip(matchers, actions, strict=True)):
            p.write(", " if number else "")
            p.newline(4)
            p.emit(matcher, " -> ", action)


class SequenceOperands:
    """`%root, %more : (type, type)`, `%root : type`, or nothing."""

    @staticmethod
    def parse(p: ir.Parser) -> tuple[Reference | None, ir.Type | None, list[Reference], list[ir.Type]]:
        if not p.at_operand():
            return None, None, [], []
        root, *more = p.operands()
        p.expect(":")
        root_type, *types = p.delimited("(", p.type) if p.at("(") else p.types()
        return root, root_type, more, types

    @staticmethod
    def print(p: ir.Printer, root: ir.Value | None, root_type: Any, more: Sequence[ir.Value], types: Any) -> None:
        if root is not None and more:
            p.emit([root, *more], " : (", [root_type, *types], ")")
        elif root is not None:
            p.emit(root, " : ", root_type)


class Signature:
    """A function type, for an op with several lists of operands. Those lists tell how many types each takes."""

    @staticmethod
    def parse(p: ir.Parser, *fields: Reference | list[Reference] | None) -> tuple[Any, ...]:
        start, signature = p.start, p.function_type()
        counts = [len(field) if isinstance(field, list) else int(field is not None) for field in fields]
        if sum(counts) != len(signature.inputs):
            raise p.error(f"expected {sum(counts)} operand types", start)
        types = iter(signature.inputs)
        lists = [[next(types) for _ in range(count)] for count in counts]
        shares = (own[0] if isinstance(it, Reference) else own for it, own in zip(fields, lists, strict=True))
        return *shares, list(signature.results)

    @staticmethod
    def print(p: ir.Printer, *parts: Any) -> None:
        shares = [share if isinstance(share, list) else [share] for share in parts[len(parts) // 2 : -1]]
        p.function_type([type_ for share in shares for type_ in share if type_ is not None], parts[-1])


ALL = [
    Signature,
    DynamicIndexList,
    ScalableIndexList,
    PackedOrIndexList,
    Positions,
    MatchersAndActions,
    SequenceOperands,
]
