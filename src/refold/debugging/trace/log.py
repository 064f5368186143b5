"""--print-rewrites and --rewrite-limit."""

import os
import sys
from collections.abc import Callable, Iterator
from typing import Any, TextIO

from refold.debugging.trace.mirror import Change, Node, State
from refold.debugging.trace.recorder import Recorder, RewriteCounter, Step, position, title
from refold.ir.core.operation import Block, Operation
from refold.ir.editing.listeners import Attempt, Origin
from refold.passes.base import Pass

_LONGEST_DIFF = 100
_DEEPEST_INDENT = 20
_COLOURS = {"-": "\x1b[31m", "+": "\x1b[32m", "~": "\x1b[36m", "#": "\x1b[1m", "=": "\x1b[1m"}


class RewriteLimit(RewriteCounter):
    """Lets the first `limit` rewrites happen, and skips all others."""

    def __init__(self, limit: int) -> None:
        super().__init__()
        self.limit = limit
        self._last = ""

    def allows(self, attempt: Attempt) -> bool:
        return self.count < self.limit

    def after(self, attempt: Attempt) -> None:
        super().after(attempt)
        if attempt.applied and self.count >= self.limit:
            self._last = f"#{self.count} {_described(attempt.origin, attempt.op)}"

    def finish(self) -> None:
        if self.count < self.limit:
            print(f"rewrite limit: not reached; rewrites in all: {self.count}", file=sys.stderr)
        elif self._last:
            print(_printable(f"rewrite limit: stopped after {self._last}"), file=sys.stderr)


class RewriteTrace(Recorder):
    """Gives `show` the text of each rewrite as a diff, and of each reason that a pattern gave for declining."""

    def __init__(self, show: Callable[[str], object], coloured: bool = False) -> None:
        super().__init__()
        self.show = show
        self.coloured = coloured
        self._heading: list[str] = []

    def began_pass(self, step: Pass[Any], op: Operation) -> None:
        self._heading = [f"=== {step} on {title(op)} ==="]  # held back, as most functions give most passes no work

    def record(self, step: Step) -> None:
        what = _described(step.origin, step.op)
        if step.function is not step.op and step.function.parent is not None:
            what += f" in {title(step.function)}"
        if step.reason:
            lines = [f"declined: {what}: {step.reason}"]
        else:
            lines = [f"#{step.number} {what}" if step.number else f"unnumbered: {what}", *_diff(step.changes)]
        if len(lines) > _LONGEST_DIFF + 2:
            lines[_LONGEST_DIFF + 1 :] = [f"  ... and {len(lines) - _LONGEST_DIFF - 1} more lines"]
        self.show("\n".join(self._styled(_printable(line)) for line in [*self._heading, *lines]))
        self._heading = []

    def _styled(self, line: str) -> str:
        return f"{_COLOURS[line[0]]}{line}\x1b[0m" if self.coloured and line[0] in _COLOURS else line


class RewriteLog(RewriteTrace):
    """A trace to a stream, in colour if that is a terminal."""

    def __init__(self, stream: TextIO) -> None:
        super().__init__(lambda text: stream.write(f"{text}\n"), stream.isatty() and not os.environ.get("NO_COLOR"))


def _described(origin: Origin, op: Operation) -> str:
    place = position(op.location)
    return f"{origin!r} on {title(op)}" + (f" at {place}" if place else "")


def _printable(line: str) -> str:
    """File names and reasons may hold anything, but must not steer the terminal or pose as another line."""
    return line if line.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in line)


def _diff(changes: dict[Node, Change]) -> Iterator[str]:
    """What went, then what came or moved, then what changed in place."""
    gone: dict[Node, State] = {}
    come: dict[Node, State] = {}
    moved: set[Node] = set()
    edits: list[str] = []
    for node, (old, new, is_moved) in changes.items():
        if old is None or new is None or is_moved:
            if old is not None and new is not None and old.text == new.text:
                moved.add(node)
            elif old is not None:
                gone[node] = old
            if new is not None:
                come[node] = new
        elif old.text != new.text:
            edits += [f"- {line}" for line in old.text if isinstance(line, str) and line not in new.text]
            edits += [f"+ {line}" for line in new.text if isinstance(line, str) and line not in old.text]
    yield from (f"- {line}" for _, line in _lines(gone))
    yield from (f"{'~' if node in moved else '+'} {line}" for node, line in _lines(come))
    yield from edits


def _lines(states: dict[Node, State]) -> Iterator[tuple[Node, str]]:
    """The text of these nodes alone, nested and in order as far as they are next to one another."""
    children: dict[Node | None, list[Node]] = {}
    for node, state in states.items():
        if state.previous not in states:
            siblings = children.setdefault(state.parent if state.parent in states else None, [])
            member: Node | None = node
            while member is not None and member in states:
                siblings.append(member)
                member = states[member].next
    pending: list[tuple[Node, str | None, int]] = [(node, None, 0) for node in reversed(children.get(None, []))]
    while pending:
        node, line, depth = pending.pop()
        if line is not None:
            yield node, "  " * min(depth, _DEEPEST_INDENT) + line
            continue
        if not isinstance(node, Operation):
            inner_depth = depth + 1 if isinstance(node, Block) and states[node].parent in states else depth
            pending += [(child, None, inner_depth) for child in reversed(children.get(node, []))]
        for part in reversed(states[node].text):
            if isinstance(part, str):
                pending.append((node, part, depth))
            else:
                pending.append((part, None, depth) if part in children else (node, "...", depth + 1))
