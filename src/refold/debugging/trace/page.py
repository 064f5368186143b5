"""--trace-html: one page, with its data, style and scripts inside, for stepping through a run.

The page gets the module once, and then for each step only the nodes whose text or links changed.
"""

import base64
import gzip
import hashlib
import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

from refold.debugging.trace.mirror import Change, Node, State
from refold.debugging.trace.recorder import Recorder, Step, position, title
from refold.interfaces.symbols import Function
from refold.ir.core.diagnostics import DiagnosticError
from refold.ir.core.operation import Operation
from refold.ir.editing.listeners import Origin
from refold.passes.base import Pass
from refold.text.write.output import write_file

_SCRIPTS = tuple(f"{name}.js" for name in ("history", "diff", "layout", "graph", "list", "address", "origin", "page"))
_LONGEST_QUOTE = 300
_INSTALLED_IN = f"{Path(__file__).parents[3]}{os.sep}"


class TracePage(Recorder):
    """`sources` has the text of files to quote from, by name. `limit` is that of --rewrite-limit."""

    def __init__(self, path: str, sources: dict[str, str] | None = None, limit: int = -1) -> None:
        super().__init__()
        self.path = path
        self.limit = limit
        self._sources = {name: text.split("\n") for name, text in (sources or {}).items()}
        self._quotes: dict[str, str] = {}
        self._failures: list[dict[str, object]] = []
        self._pass_failed = False
        self._ids: dict[Node | None, int] = {None: 0}
        self._contents: dict[tuple[object, ...], int] = {}
        self._steps: list[dict[str, object]] = []

    def began_module(self, root: Operation, contents: dict[Node, Change]) -> None:
        place = root.location.file_position()
        self._add("input", "input", root, root, at=place and place.file, patch=self._patch(contents))

    def began_pass(self, step: Pass[Any], op: Operation) -> None:
        self._add("pass", str(step), op, op)

    def record(self, step: Step) -> None:
        self._add(
            "rewrite" if step.number else "declined" if step.reason else "unnumbered",
            step.origin.name,
            step.op,
            step.function,
            number=step.number,
            reason=step.reason,
            source=_source(step.origin),
            at=position(step.op.location),
            patch=self._patch(step.changes),
        )

    def _end_pass(self, failed: bool) -> None:
        self._pass_failed = failed
        super()._end_pass(failed)

    @contextmanager
    def noting_failure(self) -> Iterator[None]:
        """An exception that leaves the block goes on top of the page."""
        self._pass_failed = False
        try:
            yield
        except BaseException as error:
            while self._passes:  # an instrument that raises keeps the others from hearing of the end
                self._end_pass(failed=True)
            text = str(error) if isinstance(error, DiagnosticError) else f"{type(error).__name__}: {error}"
            self._failures.append({"text": text.replace(_INSTALLED_IN, ""), "step": self._culprit(text)})
            raise

    def _culprit(self, error: str) -> int | None:
        """In the last pass: the step that broke off, or else the last that `error` names, or else the pass itself."""
        if not self._pass_failed:
            return None
        start = max(index for index, step in enumerate(self._steps) if step["kind"] == "pass")
        named = []
        for index, step in enumerate(self._steps[start:], start):
            name = str(step["name"])
            if name.endswith(", which failed"):
                return index
            if step["kind"] == "rewrite" and _mentions(error, name):
                named.append((_mentions(error, str(step.get("at"))), index))
        return max(named)[1] if named else start

    def _add(self, kind: str, name: str, op: Operation, function: Operation, **details: object) -> None:
        entry: dict[str, object] = {"kind": kind, "name": name, "op": op.name, "node": self._id(op)}
        entry |= {"within": title(function), "scope": self._id(function)}
        self._steps.append(entry | {key: value for key, value in details.items() if value})

    def _id(self, node: Node | None) -> int:
        return self._ids.setdefault(node, len(self._ids))

    def _patch(self, changes: dict[Node, Change]) -> list[list[int]]:
        """`[node, parent, next, first, content]` for each node, or just `[node]` for one that is gone."""
        patch = []
        for node, (_, new, _) in changes.items():
            links = [] if new is None else [*map(self._id, (new.parent, new.next, new.first)), self._content(node, new)]
            patch.append([self._id(node), *links])
        return patch

    def _content(self, node: Node, state: State) -> int:
        """The number of `[lines and regions, successors, op name, function name, position]` among the contents."""
        content = (
            tuple(part if isinstance(part, str) else self._id(part) for part in state.text),
            tuple(map(self._id, state.successors)),
            node.name if isinstance(node, Operation) else "",
            title(node) if isinstance(node, Function) else "",
            self._quoted_position(node) if isinstance(node, Operation) else "",
        )
        return self._contents.setdefault(content, len(self._contents))

    def _quoted_position(self, op: Operation) -> str:
        at, place = position(op.location), op.location.file_position()
        if place is not None and 0 < place.line <= len(lines := self._sources.get(place.file, ())):
            self._quotes[at] = lines[place.line - 1][max(place.column - _LONGEST_QUOTE // 2, 0) :][:_LONGEST_QUOTE]
        return at

    def html(self) -> str:
        """Base64 keeps the IR's text from ever being read as markup, and the policy forbids all other sources."""
        trace = {
            "contents": list(self._contents),
            "steps": self._steps,
            "quotes": self._quotes,
            "failures": self._failures,
            "limit": self.limit if 0 <= self.limit <= self.count else None,
        }
        data = json.dumps(trace, separators=(",", ":"))
        script, style = "\n".join(map(_asset, _SCRIPTS)), _asset("page.css")
        return Template(_asset("page.html")).substitute(
            policy=f"default-src 'none'; script-src {_digest(script)}; style-src {_digest(style)}",
            style=style,
            script=script,
            data=base64.b64encode(gzip.compress(data.encode(), 6, mtime=0)).decode(),
        )

    def finish(self) -> None:
        write_file(self.path, [self.html()])


def _mentions(text: str, words: str) -> bool:
    return words in text and re.search(rf"(?<![\w.]){re.escape(words)}(?!\w)", text) is not None


def _asset(name: str) -> str:
    return files("refold.debugging.trace").joinpath(name).read_text(encoding="utf-8")


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def _source(origin: Origin) -> str:
    """A page gets passed around, so refold's own files go without the folder that they are installed in."""
    place = origin.location.file_position()
    return "" if place is None else f"{place.file.removeprefix(_INSTALLED_IN)}:{place.line}"
