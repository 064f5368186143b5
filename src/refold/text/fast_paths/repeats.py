"""Lines that repeat an earlier one in all but the names of values and blocks, and so need no parsing.

Most lines of a large file do. The text of an op is cut at those names, and the pieces lead through a tree to the op
that the same pieces gave before.
"""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import i64

from refold.ir.core.locations import FileLineColLoc
from refold.ir.core.operation import Block, Operation
from refold.ir.core.values import Value
from refold.ir.definitions.definition import attach_operands
from refold.ir.definitions.signatures import Signature, signature_of
from refold.text.read.lexer import BLOCK_NAME, VALUE_NAME, Lexer

_PERCENT: Final = 37
_CARET: Final = 94
_MAX_NODES: Final = 1 << 16
_BYTES_IN_A_NODE: Final = 256


@final
class _Model:
    """`places` has the operand number of each name in the text, or is None if they are in order."""

    def __init__(self, op: Operation, places: list[int] | None) -> None:
        self.op = op
        self.signature: Signature = signature_of(op)
        self.places = places
        self.may_merge_operands = op.definition.parse_hook is not None  # as `affine.load %m[%i, %i]` does
        # An optional last part of the syntax might take in the next token; these it did not.
        self.ends_before_value = False
        self.ends_before_block = False
        self.ends_before: set[str] = set()

    def ends_at(self, p: Lexer) -> bool:
        if p.kind == VALUE_NAME:
            return self.ends_before_value
        return self.ends_before_block if p.kind == BLOCK_NAME else p.token in self.ends_before


@final
class _Node:
    """A piece ends in the sigil of the next name, or with the line.

    `latest` is the child that was taken last. The next line mostly takes it too, and that is quick to check.
    """

    def __init__(self, piece: str) -> None:
        self.piece = piece.encode("latin-1")
        self.sigil: i64 = ord(piece[-1]) if piece.endswith(("%", "^")) else 0
        self.children: dict[str, _Node] = {}
        self.latest: _Node | None = None
        self.model: _Model | None = None

    def spans(self, data: bytes, start: i64, line_end: i64) -> bool:
        """Whether this is the piece at `start`."""
        piece = self.piece
        size: i64 = len(piece)
        if size > _BYTES_IN_A_NODE or start + size > line_end or (start + size < line_end and not self.sigil):
            return False
        while size:
            size -= 1
            if data[start + size] != piece[size]:
                return False
        return True


def _piece_end(data: bytes, position: i64, line_end: i64) -> i64:
    while position < line_end:
        c: i64 = data[position]
        position += 1
        if c in (_PERCENT, _CARET):
            break
    return position


@final
class Repeats:
    """`values` are those in scope, by name."""

    def __init__(self, text: str, values: dict[str, Value]) -> None:
        self.text = text
        self.values = values
        self.root = _Node("")
        self.size: i64 = 0
        self.successor_starts: list[int] | None = None

    def read(self, p: Lexer, start: i64) -> Operation | None:
        """The op whose name is at `start`, if it is a repeat. If not, nothing is consumed.

        It still lacks its successors, whose names are at `successor_starts`.
        """
        text, end = self.text, p.line_end(start)
        node, position = self.root, start
        operands: list[Value] = []
        self.successor_starts = None
        while end >= 0:
            child = node.latest
            if child is None or not child.spans(p.data, position, end):
                child = node.children.get(text[position : _piece_end(p.data, position, end)])
                if child is None:
                    break
                node.latest = child
            node = child
            position += len(node.piece)
            if not node.sigil:
                return None if node.model is None else _copy(node.model, operands, p, start, end)
            name_start, position = position - 1, p.name_end(position)
            if node.sigil == _PERCENT:
                value = self.values.get(text[name_start:position])
                if value is None:
                    break
                operands.append(value)
            elif position == name_start + 1:
                break
            else:
                self.successor_starts = [*(self.successor_starts or ()), name_start]
        return None

    def note(self, p: Lexer, start: i64, op: Operation, blocks: dict[str, Block]) -> None:
        """Remember the op that was just read from `start` on. Its text alone must decide what it is."""
        text, end = self.text, p.line_end(start)
        if end != p.previous_end or self.size >= _MAX_NODES or op.regions:
            return
        operands = [use.value for use in op.uses]
        pieces: list[str] = []
        places: list[int] = []
        successors: list[Block | None] = []
        position = start
        while True:
            piece_end = _piece_end(p.data, position, end)
            pieces.append(text[position:piece_end])
            sigil = p.char(piece_end - 1)
            if piece_end == position or (sigil != _PERCENT and sigil != _CARET):
                break
            position = p.name_end(piece_end)
            name = text[piece_end - 1 : position]
            if sigil == _CARET:
                successors.append(blocks.get(name))
                continue
            value = self.values.get(name)
            if value is None or value not in operands or operands.index(value) in places:
                return
            places.append(operands.index(value))
        if len(places) != len(operands) or tuple(successors) != op.successors or len(set(successors)) < len(successors):
            return
        node = self._node(pieces)
        if node.model is None:
            node.model = _Model(op, None if places == sorted(places) else places)
        if p.kind == VALUE_NAME:
            node.model.ends_before_value = True
        elif p.kind == BLOCK_NAME:
            node.model.ends_before_block = True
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
    if model.may_merge_operands and len(set(operands)) < len(operands):
        return None
    current, location = p.start, FileLineColLoc(p.file, p.line, start - p.line_start + 1)
    p.skip_to(end)
    if not model.ends_at(p):
        p.resume(current)
        return None
    op = model.signature.new_op(location)
    op.copy_attributes(model.op)
    attach_operands(op, operands)
    return op
