"""Sharing the functions of a large module among processes, each of which runs the passes on its own and prints them.

Only text comes back, as IR would cost more to send than to transform. So this serves the last step of a pipeline.
"""

import marshal
import os
import signal
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from typing import BinaryIO, NoReturn

from refold.ir.core.diagnostics import Diagnostic, handle_diagnostics
from refold.ir.core.operation import Operation
from refold.ir.support import registry
from refold.passes.base import Pass
from refold.passes.pipeline import Pipeline, anchors_in
from refold.passes.pipeline_syntax import Nested
from refold.text.write.options import PrintOptions
from refold.text.write.parts import Part, can_print_apart, print_apart

FEWEST_OPS_FOR_A_WORKER = 10_000
_MOST_WORKERS = 8  # each copies the pages that it touches, and reading the file is not shared

Run = Callable[[Pipeline, Operation], None]


def ends_in_shared_step(pipeline: Pipeline, module: Operation) -> bool:
    steps = pipeline.anchored(module).steps
    if not steps or not isinstance(steps[-1], Nested) or registry.has_users_declarations:
        return False
    return all(isinstance(step, Pass) and step._is_self_contained for step in steps[-1].steps)


def run_shared(
    pipeline: Pipeline, module: Operation, run: Run, options: PrintOptions
) -> list[tuple[Sequence[Operation], Part]]:
    """For a pipeline that `ends_in_shared_step`. Returns the printed ops, whose IR here may be out of date."""
    *earlier, last = pipeline.anchored(module).steps
    assert isinstance(last, Nested)
    run(Pipeline(Nested(module.name, earlier)), module)
    ops, passes = anchors_in(module, last), Pipeline(*last.steps)
    own, *others = _shares(ops) if can_print_apart(module, options) else [ops]

    def transform(share: Sequence[Operation]) -> None:
        for op in share:
            run(passes, op)

    def work(share: Sequence[Operation]) -> Part | None:
        transform(share)
        return print_apart(share, options)

    if not others:
        transform(own)
        return []
    with ExitStack() as running:
        results = [_start(work, share, running) for share in others]
        parts: list[tuple[Sequence[Operation], Part | None]] = [(own, work(own))]
        for share, result in zip(others, results, strict=True):
            parts.append((share, result()))
            if parts[-1][1] is None:  # done again here, so that diagnostics come as they would from one process
                transform(share)
    return [(share, part) for share, part in parts if part is not None]


def _shares(ops: list[Operation]) -> list[list[Operation]]:
    """Runs of about the same size."""
    sizes = [len(op.walk()) for op in ops]
    total, done = sum(sizes), 0
    count = max(min(len(os.sched_getaffinity(0)), _MOST_WORKERS, total // FEWEST_OPS_FOR_A_WORKER), 1)
    shares: dict[int, list[Operation]] = {}
    for op, size in zip(ops, sizes, strict=True):
        shares.setdefault((done + size // 2) * count // total, []).append(op)
        done += size
    return list(shares.values()) or [[]]


def _start(
    work: Callable[[Sequence[Operation]], Part | None], share: Sequence[Operation], running: ExitStack
) -> Callable[[], Part | None]:
    """Returns what waits for the result. That is None if the worker had anything to report, or did not finish."""
    reading, writing = os.pipe()
    pipe = running.enter_context(open(reading, "rb"))  # noqa: SIM115
    with open(writing, "wb") as answer:
        try:
            worker = os.fork()
        except OSError:
            return lambda: None
        if not worker:
            pipe.close()  # or it would wait for ever if the first process were killed
            _serve(lambda: work(share), answer)
    running.callback(_stop, worker)

    def result() -> Part | None:
        try:
            part: Part | None = marshal.loads(pipe.read())
        except (EOFError, ValueError):
            return None
        return part

    return result


def _stop(worker: int) -> None:
    with suppress(ChildProcessError, ProcessLookupError):  # whoever started us may have left SIGCHLD ignored
        if os.waitpid(worker, os.WNOHANG)[0] == 0:
            os.kill(worker, signal.SIGKILL)
            os.waitpid(worker, 0)


def _serve(work: Callable[[], Part | None], answer: BinaryIO) -> NoReturn:
    diagnostics: list[Diagnostic] = []
    try:
        with handle_diagnostics(diagnostics.append):
            part = work()
        answer.write(marshal.dumps(None if diagnostics else part))
        answer.flush()
    finally:
        os._exit(0)
