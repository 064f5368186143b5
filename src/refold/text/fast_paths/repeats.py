"""Lines that repeat an earlier one in all but the names of their operands, and so need no parsing.

Most lines of a large file do. The text of an op is cut at its operands, and the pieces lead through a tree to the op
that the same pieces gave before.
"""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import i64

from refold.ir.core.locations import FileLineColLoc
from refold.ir.core.operation import Operation
from refold.ir.core.values import Value
from refold.ir.definitions.definition import attach_operands
from refold.ir.definitions.signatures import Signature, signature_of
from refold.text.read.lexer import VALUE_NAME, Lexer

_LONGEST_LINE: Final = 4000
_PERCENT: Final = 37
_MAX_NODES: Final = 1 << 16
_BYTES_IN_A_NODE: Final = 256


@final
class _Model:
    """`places` has the operand number of each name in the text, or is None if they are in order."""

    def __init__(self, op: Operation, places: list[int] | None) -> None:
        self.op = op
        self.signature: Signature = signature_of(op)
        self.places = places
        # An optional last part of the syntax might take in the next token; these it did not.
        self.ends_before_name = False
        self.ends_before: set[str] = set()


@final
class _Node:
    """`latest` is the child that was taken last. The next line mostly takes it too, and that is quick to check."""

    def __init__(self, piece: str) -> None:
        self.piece = piece.encode("latin-1")
        self.children: dict[str, _Node] = {}
        self.latest: _Node | None = None
        self.model: _Model | None = None

    def spans(self, data: bytes, start: i64, line_end: i64) -> bool:
        """Whether this piece is all that stands from `start` up to the next operand or `line_end`."""
        piece = self.piece
        size: i64 = len(piece)
        if (
            size > _BYTES_IN_A_NODE
            or start + size > line_end
            or (start + size < line_end and data[start + size] != _PERCENT)
        ):
            return False
        while size:
            size -= 1
            if data[start + size] != piece[size]:
                return False
        return True


@final
class Repeats:
    """`values` are those in scope, by name."""

    def __init__(self, text: str, values: dict[str, Value]) -> None:
        self.text = text
        self.values = values
        self.root = _Node("")
        self.size: i64 = 0

    def read(self, p: Lexer, start: i64) -> Operation | None:
        """The op whose name is at `start`, if it is a repeat. If not, nothing is consumed."""
        text, end = self.text, self._line_end(start)
        node, position = self.root, start
        operands: list[Value] = []
        while end >= 0:
            child = node.latest
            if child is None or not child.spans(p.data, position, end):
                name_start: i64 = text.find("%", position, end)
                child = node.children.get(text[position:end] if name_start < 0 else text[position:name_start])
                if child is None:
                    break
                node.latest = child
            node = child
            position += len(node.piece)
            if position == end:
                return None if node.model is None else _copy(node.model, operands, p, start, end)
            name_end = p.name_end(position + 1)
            value = self.values.get(text[position:name_end])
            if value is None:
                break
            operands.append(value)
            position = name_end
        return None

    def note(self, p: Lexer, start: i64, op: Operation) -> None:
        """Remember the op that was just read from `start` on. Its text alone must decide what it is."""
        text, end = self.text, self._line_end(start)
        if end != p.previous_end or self.size >= _MAX_NODES or op.regions or op.successors:
            return
        operands = op.operands
        pieces: list[str] = []
        places: list[int] = []
        position = start
        while (name_start := text.find("%", position, end)) >= 0:
            pieces.append(text[position:name_start])
            position = p.name_end(name_start + 1)
            value = self.values.get(text[name_start:position])
            if value is None or value not in operands or operands.index(value) in places:
                return
            places.append(operands.index(value))
        if len(places) != len(operands):
            return
        pieces.append(text[position:end])
        node = self._node(pieces)
        if node.model is None:
            node.model = _Model(op, None if places == sorted(places) else places)
        if p.kind == VALUE_NAME:
            node.model.ends_before_name = True
        else:
            node.model.ends_before.add(p.token)

    def _node(self, pieces: list[str]) -> _Node:
        node = self.root
        for piece in pieces:
            child = node.children.get(piece)
            if child is None:
                child = node.children[piece] = _Node(piece)
                self.size += 1 + len(piece) // _BYTES_IN_A_NODE
            node = child
        return node

    def _line_end(self, start: i64) -> i64:
        """Where the line ends, or its trailing location starts; -1 if that is far."""
        text = self.text
        end: i64 = text.find("\n", start, start + _LONGEST_LINE)
        if end > start and ord(text[end - 1]) == 13:
            end -= 1
        if end > start and ord(text[end - 1]) == 41:
            location: i64 = text.rfind(" loc(", start, end)
            return end if location < 0 else location
        return end


def _copy(model: _Model, written: list[Value], p: Lexer, start: i64, end: i64) -> Operation | None:
    operands, types = written, model.signature.operand_types
    if len(written) != len(types):
        return None
    if model.places is not None:
        operands = written.copy()
        for index, place in enumerate(model.places):
            operands[place] = written[index]
    for index, value in enumerate(operands):
        if value.type is not types[index]:
            return None
    current, location = p.start, FileLineColLoc(p.file, p.line, start - p.line_start + 1)
    p.skip_to(end)
    if not (model.ends_before_name if p.kind == VALUE_NAME else p.token in model.ends_before):
        p.resume(current)
        return None
    op = model.signature.new_op(location)
    op.copy_attributes(model.op)
    attach_operands(op, operands)
    return op
