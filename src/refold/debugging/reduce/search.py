"""Shrinking a module while a test still passes on its text."""

import hashlib
from collections.abc import Callable
from typing import NamedTuple

from refold.debugging.reduce.edits import EDIT_KINDS, EditKind, apply_all
from refold.ir.core.operation import Operation
from refold.ir.editing.cloning import clone
from refold.ir.queries.verifier import is_valid
from refold.ir.support.stack import on_deep_stack
from refold.text.io import print_pieces
from refold.text.write.options import PrintOptions


class Size(NamedTuple):
    """Compared in this order. Each accepted candidate is smaller than the last, so the search ends."""

    non_constants: int
    edges: int
    operands: int
    ops: int
    characters: int


class Candidate(NamedTuple):
    module: Operation
    text: str
    size: Size


class Reducer:
    """`best` is always a valid module, and after `run` has changed it, one that `test` accepted."""

    def __init__(self, module: Operation, test: Callable[[str], bool], keep_locations: bool = False) -> None:
        self.test = test
        self.options = PrintOptions(debug_info=keep_locations)
        self.original = self.best = self._candidate(module)
        self.activity = ""
        self.tests = 0
        self._rejected: set[bytes] = set()

    def run(self) -> None:
        """Try all edits of a kind at once, then in halves, and so on, until no single edit helps.

        Every kind has its turn at one coarseness before any goes finer, so that fine edits meet a small module.
        """
        parts = 1
        while True:
            start, longest = self.best, 0
            for activity, kind in EDIT_KINDS.items():
                self.activity = activity
                longest = max(longest, self._sweep(kind, parts))
            if longest <= 1 and self.best is start:
                return
            parts *= 2

    def _sweep(self, kind: EditKind, parts: int) -> int:
        """Try the edits in that many runs, and return the length of a run."""
        count = len(list(kind(self.best.module)))
        start, length = 0, -(-count // parts)
        while start < count:
            if self._try(kind, start, length):
                count = len(list(kind(self.best.module)))
            else:
                start += length
        return length

    def _try(self, kind: EditKind, start: int, length: int) -> bool:
        candidate = on_deep_stack(lambda: self._edited(kind, start, length))
        if candidate is None:
            return False
        digest = hashlib.sha256(candidate.text.encode("utf-8", "surrogateescape")).digest()
        if candidate.size >= self.best.size or digest in self._rejected:
            return False
        self.tests += 1
        if self.test(candidate.text):
            self.best = candidate
            return True
        self._rejected.add(digest)
        return False

    def _edited(self, kind: EditKind, start: int, length: int) -> Candidate | None:
        module = clone(self.best.module)
        apply_all(list(kind(module))[start : start + length])
        return self._candidate(module) if is_valid(module) else None

    def _candidate(self, module: Operation) -> Candidate:
        ops, text = module.walk(), "".join(print_pieces(module, self.options))
        non_constants = sum(not op.definition.is_constant for op in ops)
        edges, operands = sum(len(op.successors) for op in ops), sum(len(op.uses) for op in ops)
        return Candidate(module, text, Size(non_constants, edges, operands, len(ops), len(text)))
