"""A status line on a terminal, for runs that take a while."""

import sys
import threading
import time
from typing import Any

from refold.ir.core.operation import Operation
from refold.passes.base import Pass
from refold.passes.pipeline import Instrument

_QUIET_SECONDS = 2.0
_CLEAR_LINE = "\r\x1b[K"


class Progress(Instrument):
    def __init__(self, after_passes: str = "printing") -> None:
        self.activity, self.after_passes = "reading", after_passes
        self._start = time.monotonic()
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._show, daemon=True)
        self._thread.start()

    def before_pass(self, step: Pass[Any], op: Operation) -> None:
        self.activity = f"running {step.pass_name}"

    def after_pass(self, step: Pass[Any], op: Operation, failed: bool) -> None:
        self.activity = self.after_passes

    def _show(self) -> None:
        if self._done.wait(_QUIET_SECONDS):
            return
        while not self._done.is_set():
            sys.stderr.write(f"{_CLEAR_LINE}{self.activity} ({time.monotonic() - self._start:.0f} s)\r")
            self._done.wait(0.5)
        sys.stderr.write(_CLEAR_LINE)

    def finish(self) -> None:
        self._done.set()
        self._thread.join()
