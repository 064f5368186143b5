"""--mlir-timing: how long reading, each pass and writing took."""

import json
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from refold.cli.instruments import heading, nesting, title
from refold.ir.core.operation import Operation
from refold.passes.base import Pass
from refold.passes.pipeline import Instrument


class _Row:
    def __init__(self, name: str, seconds: float = 0.0) -> None:
        self.name = name
        self.seconds = seconds
        self.children: list[_Row] = []

    def below(self, depth: int = 0) -> Iterator[tuple[int, "_Row"]]:
        for child in self.children:
            yield depth, child
            yield from child.below(depth + 1)


class Timing(Instrument):
    def __init__(self, as_list: bool = False, as_json: bool = False) -> None:
        self.as_list = as_list
        self.as_json = as_json
        self.start = self.pass_start = time.perf_counter()
        self.root = _Row("root")
        self.paths: dict[object, list[_Row]] = {}  # the row of each pass or phase, after those around it

    @contextmanager
    def phase(self, name: str) -> Iterator[None]:
        self.pass_start = time.perf_counter()
        yield
        self._record(name, name, [])

    def before_pass(self, step: Pass[Any], op: Operation) -> None:
        self.pass_start = time.perf_counter()

    def after_pass(self, step: Pass[Any], op: Operation, failed: bool) -> None:
        anchors = [f"'{each.name}' Pipeline" for each in nesting(op)[1:]]
        self._record((step, *anchors), title(step), anchors)

    def _record(self, key: object, name: str, anchors: list[str]) -> None:
        seconds = time.perf_counter() - self.pass_start
        if key not in self.paths:
            path = [self.root]
            for anchor in anchors:
                siblings = path[-1].children
                if not siblings or siblings[-1].name != anchor:
                    siblings.append(_Row(anchor))
                path.append(siblings[-1])
            path[-1].children.append(_Row(name))
            self.paths[key] = [*path, path[-1].children[-1]]
        for row in self.paths[key]:
            row.seconds += seconds

    def finish(self) -> None:
        total = time.perf_counter() - self.start
        report = _Row("")
        report.children = self._merged(total) if self.as_list else list(self.root.children)
        report.children += [_Row("Rest", total - self.root.seconds), _Row("Total", total)]
        if self.as_json:
            entries = [self._json(row, total, not self.as_list) for row in report.children[:-2]]
            entries += [self._json(row, total, False) for row in report.children[-2:]]
            sys.stderr.write("[\n" + ",\n".join(entries) + "\n]\n")
            return
        sys.stderr.write(f"{heading('... Execution time report ...')}  Total Execution Time: {total:.4f} seconds\n\n")
        sys.stderr.write("  ----Wall Time----  ----Name----\n")
        for depth, row in report.below():
            sys.stderr.write(f"{row.seconds:10.4f} ({row.seconds / total:6.1%})  {'  ' * depth}{row.name}\n")

    def _merged(self, total: float) -> list[_Row]:
        rows = {"root": _Row("root", total)}
        for _, row in self.root.below():
            rows.setdefault(row.name, _Row(row.name)).seconds += row.seconds
        return sorted(rows.values(), key=lambda row: -row.seconds)

    def _json(self, row: _Row, total: float, nested: bool, margin: str = "") -> str:
        wall = f'{{"duration": {row.seconds:8.4f}, "percentage": {100 * row.seconds / total:5.1f}}}'
        text = f'{margin}{{"wall": {wall}, "name": {json.dumps(row.name)}'
        if not nested:
            return text + "}"
        inner = "".join(self._json(child, total, True, margin + "  ") + ",\n" for child in row.children)
        return f'{text}, "passes": [\n{inner}{margin}{{}}]}}'
