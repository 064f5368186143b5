"""The flags that watch a pipeline: IR dumps, statistics and reproducers."""

import os
import re
import sys
from collections import Counter
from typing import Any

from refold.cli.files import refuse_overwriting, write_text
from refold.cli.flags import CommandLine
from refold.ir.core.operation import Operation
from refold.ir.editing.listeners import Attempt, Observer
from refold.ir.queries.symbols import symbol_name
from refold.ir.queries.verifier import is_valid
from refold.passes.base import Pass
from refold.passes.pipeline import Instrument, Pipeline
from refold.passes.pipeline_syntax import Nested
from refold.text.io import print_pieces
from refold.text.write.options import PrintOptions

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


def nesting(op: Operation) -> list[Operation]:
    """The ops from the root down to `op`."""
    ops = [op]
    while (parent := ops[-1].parent_op) is not None:
        ops.append(parent)
    return ops[::-1]


def heading(text: str) -> str:
    rule = f"==={'-' * 73}===\n"
    return f"{rule}{' ' * ((80 - len(text)) // 2)}{text}\n{rule}"


class Dumps(Instrument):
    """--mlir-print-ir-before and its relatives."""

    def __init__(self, command: CommandLine, options: PrintOptions) -> None:
        self.command = command
        self.options = options
        self.fingerprint: list[str] = []
        self.last_numbers: dict[Operation, int] = {}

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
            generic = self.options.generic or not (self.command["mlir-print-assume-verified"] or is_valid(op))
            self._dump(f"After {title(step)} Failed", step, op, self.options._replace(generic=generic))
        elif self._is_wanted("after", step) and not only_failures and self.fingerprint != self._fingerprint(op):
            self._dump(f"After {title(step)}", step, op, self.options)

    def _dump(self, moment: str, step: Pass[Any], op: Operation, options: PrintOptions) -> None:
        scope, shown = "", op
        if self.command["mlir-print-ir-module-scope"]:
            scope = f" ('{op.name}' operation{f': @{name}' if (name := symbol_name(op)) else ''})"
            shown = nesting(op)[0]
        text = "".join(print_pieces(shown, options))
        text = f"// -----// IR Dump {moment} ({step.pass_name}){scope} //----- //\n{text}\n"
        if root := self.command["mlir-print-ir-tree-dir"]:
            path = os.path.join(root, self._place_in_tree(step, op))
            refuse_overwriting({"--mlir-print-ir-tree-dir": path}, [self.command.input])
            os.makedirs(os.path.dirname(path), exist_ok=True)
            write_text(path, [text, "\n"])
        else:
            print(text, file=sys.stderr)

    def _place_in_tree(self, step: Pass[Any], op: Operation) -> str:
        """A directory for each op from the root down; the file's name counts the dumps of each."""
        self.last_numbers[op] = self.last_numbers.get(op, -1) + 1
        ops = nesting(op)
        numbers = [str(self.last_numbers.setdefault(each, 0)) for each in ops]
        names = [f"{each.name.replace('.', '_')}_{symbol_name(each) or 'no-symbol-name'}" for each in ops]
        folders = [re.sub(r"[/\\\0]", "_", name) for name in names]
        return os.path.join(*folders, f"{'_'.join(numbers)}_{step.pass_name}.mlir")


class Statistics(Observer, Instrument):
    """--mlir-pass-statistics: how often each rule applied in each pass."""

    def __init__(self, merged: bool = False) -> None:
        self.merged = merged
        self.counts: dict[Pass[Any], Counter[str]] = {}
        self.current: Counter[str] = Counter()

    def before_pass(self, step: Pass[Any], op: Operation) -> None:
        self.current = self.counts.setdefault(step, Counter())

    def after(self, attempt: Attempt) -> None:
        if attempt.applied:
            self.current[attempt.origin.name] += 1

    def finish(self) -> None:
        lines = [heading("... Pass statistics report ...")]
        rows = [(title(step), counts) for step, counts in self.counts.items()]
        if self.merged:
            totals: dict[str, Counter[str]] = {}
            for name, counts in rows:
                totals.setdefault(name, Counter()).update(counts)
            rows = sorted(totals.items())
        for label, counts in rows:
            if counts:
                lines += [f"{label}\n", *(f"  (S) {count} {name}\n" for name, count in counts.most_common())]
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

    def __init__(
        self, op: Operation, pipeline: Pipeline, verify_each: bool, is_local: bool = False, strict: bool = False
    ) -> None:
        self.strict = strict
        self.verify_each = verify_each
        self.is_local = is_local
        self._capture(op, pipeline.anchored(op))

    def _capture(self, op: Operation, pipeline: Nested) -> None:
        settings: dict[str, str | bool] = {
            "pipeline": str(pipeline),
            "disable_threading": True,
            "verify_each": self.verify_each,
        }
        resources = {"mlir_reproducer": settings}
        if self.strict:  # apart, as mlir-opt refuses keys that it does not know in its own group
            resources["refold_reproducer"] = {"strict_semantics": True}
        self.pieces = print_pieces(op, PrintOptions(debug_info=True), resources)

    def before_pass(self, step: Pass[Any], op: Operation) -> None:
        if self.is_local:
            pipeline = Nested(op.name, [step])
            while (parent := op.parent_op) is not None:
                op, pipeline = parent, Nested(parent.name, [pipeline])
            self._capture(op, pipeline)

    def write(self, path: str) -> None:
        write_text(path, self.pieces)
