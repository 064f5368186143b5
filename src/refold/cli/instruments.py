"""The flags that watch a pipeline: IR dumps, timing, statistics and reproducers."""

import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from refold.cli.files import write_text
from refold.cli.flags import CommandLine
from refold.ir.core import Operation
from refold.ir.symbols import symbol_name
from refold.ir.verifier import is_valid
from refold.passes.base import Pass
from refold.passes.pipeline import Instrument, Pipeline
from refold.passes.pipeline_syntax import Nested
from refold.rewriting.listeners import Attempt, Observer
from refold.text.io import print_pieces
from refold.text.options import PrintOptions

# Where upstream's name for a pass differs from its class's here.
_TITLES = {
    "arith-expand": "ArithExpandOpsPass",
    "canonicalize": "Canonicalizer",
    "convert-scf-to-cf": "SCFToControlFlowPass",
    "convert-shape-constraints": "ConvertShapeConstraintsPass",
    "inline": "Inliner",
    "lower-affine": "LowerAffinePass",
    "reconcile-unrealized-casts": "ReconcileUnrealizedCastsPass",
    "remove-shape-constraints": "RemoveShapeConstraintsPass",
    "shape-to-shape-lowering": "ShapeToShapeLoweringPass",
}


def title(step: Pass[Any]) -> str:
    return _TITLES.get(step.pass_name, type(step).__name__)


def _root(op: Operation) -> Operation:
    while (parent := op.parent_op) is not None:
        op = parent
    return op


def _heading(text: str) -> str:
    rule = f"==={'-' * 73}===\n"
    return f"{rule}{' ' * ((80 - len(text)) // 2)}{text}\n{rule}"


class Dumps(Instrument):
    """--mlir-print-ir-before and its relatives."""

    def __init__(self, command: CommandLine, options: PrintOptions) -> None:
        self.command = command
        self.options = options
        self.fingerprint: list[str] = []

    def _is_wanted(self, moment: str, step: Pass[Any]) -> bool:
        named = self.command[f"mlir-print-ir-{moment}"]
        return bool(self.command[f"mlir-print-ir-{moment}-all"] or step.pass_name in named)

    def _fingerprint(self, op: Operation) -> list[str]:
        return print_pieces(op, PrintOptions(generic=True, debug_info=True))

    def before_pass(self, step: Pass[Any], op: Operation) -> None:
        if self.command["mlir-print-ir-after-change"]:
            self.fingerprint = self._fingerprint(op)
        if self._is_wanted("before", step):
            self._dump(f"Before {title(step)}", step, op, self.options)

    def after_pass(self, step: Pass[Any], op: Operation, failed: bool) -> None:
        only_failures = self.command["mlir-print-ir-after-failure"]
        if failed and (only_failures or self._is_wanted("after", step)):
            self._dump(f"After {title(step)} Failed", step, op, self.options._replace(generic=not is_valid(op)))
        elif self._is_wanted("after", step) and not only_failures and self.fingerprint != self._fingerprint(op):
            self._dump(f"After {title(step)}", step, op, self.options)

    def _dump(self, moment: str, step: Pass[Any], op: Operation, options: PrintOptions) -> None:
        scope = ""
        if self.command["mlir-print-ir-module-scope"]:
            scope = f" ('{op.name}' operation{f': @{name}' if (name := symbol_name(op)) else ''})"
            op = _root(op)
        text = "".join(print_pieces(op, options))
        print(f"// -----// IR Dump {moment} ({step.pass_name}){scope} //----- //\n{text}\n", file=sys.stderr)


class Timing(Instrument):
    """--mlir-timing."""

    def __init__(self) -> None:
        self.start = self.pass_start = time.perf_counter()
        self.seconds: dict[object, float] = {}

    @contextmanager
    def phase(self, name: str) -> Iterator[None]:
        self.pass_start = time.perf_counter()
        yield
        self._record(name)

    def _record(self, key: object) -> None:
        self.seconds[key] = self.seconds.get(key, 0) + time.perf_counter() - self.pass_start

    def before_pass(self, step: Pass[Any], op: Operation) -> None:
        self.pass_start = time.perf_counter()

    def after_pass(self, step: Pass[Any], op: Operation, failed: bool) -> None:
        self._record(step)

    def finish(self) -> None:
        total = time.perf_counter() - self.start
        rows = [(title(key) if isinstance(key, Pass) else key, seconds) for key, seconds in self.seconds.items()]
        rows += [("Rest", total - sum(self.seconds.values())), ("Total", total)]
        sys.stderr.write(f"{_heading('... Execution time report ...')}  Total Execution Time: {total:.4f} seconds\n\n")
        sys.stderr.write("  ----Wall Time----  ----Name----\n")
        sys.stderr.writelines(f"{seconds:10.4f} ({seconds / total:6.1%})  {name}\n" for name, seconds in rows)


class Statistics(Observer, Instrument):
    """--mlir-pass-statistics: how often each rule applied in each pass."""

    def __init__(self) -> None:
        self.counts: dict[Pass[Any], Counter[str]] = {}
        self.current: Counter[str] = Counter()

    def before_pass(self, step: Pass[Any], op: Operation) -> None:
        self.current = self.counts.setdefault(step, Counter())

    def after(self, attempt: Attempt) -> None:
        if attempt.applied:
            self.current[attempt.origin.name] += 1

    def finish(self) -> None:
        lines = [_heading("... Pass statistics report ...")]
        for step, counts in self.counts.items():
            if counts:
                lines += [f"{title(step)}\n", *(f"  (S) {count} {name}\n" for name, count in counts.most_common())]
        print("".join(lines), file=sys.stderr)


def pipeline_dump(pipeline: Nested) -> str:
    """--dump-pass-pipeline."""

    def lines(step: Pass[Any] | Nested, margin: str) -> str:
        if isinstance(step, Pass):
            return f"{margin}{step}"
        inner = ",\n".join(lines(inner, margin + "  ") for inner in step.steps)
        return f"{margin}{step.anchor}(\n{inner}\n{margin})"

    return f"Pass Manager with {len(pipeline.steps)} passes:\n{lines(pipeline, '')}\n"


class Reproducer(Instrument):
    """Writes the input of a pipeline, with the pipeline, to a file that --run-reproducer runs again.

    A local one has only the last pass that began, and what that was given.
    """

    def __init__(self, op: Operation, pipeline: Pipeline, verify_each: bool, is_local: bool = False) -> None:
        self.verify_each = verify_each
        self.is_local = is_local
        self._capture(op, pipeline.anchored(op))

    def _capture(self, op: Operation, pipeline: Nested) -> None:
        settings: dict[str, str | bool] = {
            "pipeline": str(pipeline),
            "disable_threading": True,
            "verify_each": self.verify_each,
        }
        self.pieces = print_pieces(op, PrintOptions(debug_info=True), {"mlir_reproducer": settings})

    def before_pass(self, step: Pass[Any], op: Operation) -> None:
        if self.is_local:
            pipeline = Nested(op.name, [step])
            while (parent := op.parent_op) is not None:
                op, pipeline = parent, Nested(parent.name, [pipeline])
            self._capture(op, pipeline)

    def write(self, path: str) -> None:
        write_text(path, self.pieces)
