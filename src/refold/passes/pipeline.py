"""Running passes in order, on an op and on those nested in it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import zip_longest
from typing import Any, Literal

from refold.ir.core.operation import Operation
from refold.ir.definitions.definition import find_definition
from refold.ir.editing.listeners import Observer, observing
from refold.ir.queries.verifier import verify
from refold.ir.support import registry, strictness
from refold.ir.support.loading import load
from refold.ir.support.stack import on_deep_stack
from refold.passes.base import Pass
from refold.passes.pipeline_syntax import Nested, PipelineError, parse_steps
from refold.rewriting.fold.constant_pool import erases_constant_locations

ConstantLocations = Literal["fuse", "erase"]


class Instrument:
    """Hears of each pass that a pipeline runs, and of each rewrite too if it is also an `Observer`."""

    def before_pass(self, step: Pass[Any], op: Operation) -> None:
        pass

    def after_pass(self, step: Pass[Any], op: Operation, failed: bool) -> None:
        pass

    def finish(self) -> None:
        """`refold-opt` calls this last, even after a failure."""


class Pipeline:
    """Passes, and text such as `"func.func(cse),canonicalize"`, to run in order.

    A pass for another kind of op than the one that the pipeline runs on is run on each such op directly inside it.
    """

    def __init__(self, *steps: Pass[Any] | Nested | str) -> None:
        self.steps = [parsed for step in steps for parsed in (parse_steps(step) if isinstance(step, str) else [step])]
        _check_anchors(self.steps)

    def __str__(self) -> str:
        return ",".join(map(str, self.steps))

    def anchored(self, op: Operation) -> Nested:
        """The steps for `op`. A pipeline that is one `name(...)`, with the name of `op`, applies to `op` itself."""
        only = self.steps[0] if len(self.steps) == 1 else None
        is_wrapped = isinstance(only, Nested) and only.anchor in (op.name, "any")
        return only if isinstance(only, Nested) and is_wrapped else Nested(op.name, self.steps)

    def run(
        self,
        op: Operation,
        *,
        verify_each: bool = True,
        constant_locations: ConstantLocations = "fuse",
        strict_semantics: bool = False,
        instruments: Sequence[Instrument] = (),
        trace: Callable[[str], object] | None = None,
    ) -> None:
        """`trace`, such as `print`, is called with each entry of the log that --print-rewrites writes.

        `strict_semantics` is --strict-semantics. It also holds for the pipelines that a pass runs in turn.
        """
        if trace is not None:
            instruments = [load("refold.debugging.trace.log").RewriteTrace(trace), *instruments]
        steps = self.anchored(op).steps
        token = erases_constant_locations.set(constant_locations == "erase")
        strictness_token = strictness.strict_semantics.set(strict_semantics or strictness.strict_semantics.get())
        try:
            with observing(*[instrument for instrument in instruments if isinstance(instrument, Observer)]):
                on_deep_stack(lambda: _Run(verify_each, instruments).steps(steps, op))
        finally:
            strictness.strict_semantics.reset(strictness_token)
            erases_constant_locations.reset(token)


def _check_anchors(steps: Sequence[Pass[Any] | Nested]) -> None:
    for step in steps:
        if isinstance(step, Nested):
            definition = find_definition(step.anchor)
            if step.anchor != "any" and (definition is None or not definition.is_isolated):
                raise PipelineError(f"passes cannot run on '{step.anchor}': it is not a known op isolated from above")
            _check_anchors(step.steps)
        elif not isinstance(step, Pass):
            raise TypeError(f"expected an instance of a pass, or text, not {step!r}")


class _Run:
    def __init__(self, verify_each: bool, instruments: Sequence[Instrument]) -> None:
        self.verify_each = verify_each
        self.instruments = instruments

    def steps(self, steps: Sequence[Pass[Any] | Nested], op: Operation) -> None:
        for step, following in zip_longest(steps, steps[1:]):
            if isinstance(step, Pass) and isinstance(op, step.anchor):
                self.one(step, op, self.verify_each and not self._shares_verification(step, following))
                continue
            for inner in anchors_in(op, step):
                self.steps(step.steps if isinstance(step, Nested) else [step], inner)

    def _shares_verification(self, *steps: object) -> bool:
        """Verifying costs as much as a simplifying pass, so a run of those is verified at its end."""
        is_watched = bool(self.instruments) or registry.has_users_declarations
        return not is_watched and all(isinstance(step, Pass) and step._keeps_validity for step in steps)

    def one(self, step: Pass[Any], op: Operation, verifies: bool) -> None:
        for instrument in self.instruments:
            instrument.before_pass(step, op)
        failed = True
        try:
            step.run(op)
            if verifies:
                verify(op)
            failed = False
        finally:
            for instrument in reversed(self.instruments):
                instrument.after_pass(step, op, failed)


def anchors_in(op: Operation, step: Pass[Any] | Nested) -> list[Operation]:
    """The ops directly inside `op` that the step is for."""
    return [inner for region in op.regions for inner in region.ops if _is_anchor(step, inner)]


def _is_anchor(step: Pass[Any] | Nested, op: Operation) -> bool:
    if isinstance(step, Pass):
        return isinstance(op, step.anchor)
    return op.name == step.anchor or (step.anchor == "any" and op.definition.is_isolated)
