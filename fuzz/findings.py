"""Running one input under limits on time and memory, and keeping the smallest input of each kind of failure."""

import ctypes
import hashlib
import re
import resource
import threading
import time
import traceback
from collections.abc import Callable
from pathlib import Path

import refold as ir
from refold.ir.support.stack import on_deep_stack

Check = Callable[[bytes], object]

MAX_SECONDS = 8.0
MAX_ADDRESS_SPACE = 2 << 30


class BrokenPropertyError(Exception):
    """The first argument names the kind of failure, and the others are details."""


class Hang(BaseException):
    pass


def kind_of(error: BaseException) -> str:
    if isinstance(error, BrokenPropertyError):
        return re.sub(r"\d+", "N", str(error.args[0]))
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if "refold/" in frame.filename]
    in_dialects = [frame for frame in frames if re.search("/(dialects|conversions)/", frame.filename)]
    places = [f"{frame.filename.rpartition('refold/')[2]}:{frame.name}" for frame in in_dialects[-1:] + frames[-1:]]
    return f"{type(error).__name__} in {' > '.join(dict.fromkeys(places[:1] if isinstance(error, Hang) else places))}"


class Findings:
    """Writes NAME.input and NAME.txt in `folder` for each kind. The input in progress is in `current`."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.executions = 0
        self.kinds: set[str] = set()
        self._running: tuple[int, float] | None = None
        self._current = (folder / "current").open("wb", buffering=0)  # all that is left after a segfault
        resource.setrlimit(resource.RLIMIT_AS, (MAX_ADDRESS_SPACE, MAX_ADDRESS_SPACE))
        threading.Thread(target=self._watch, daemon=True).start()

    def _watch(self) -> None:
        while True:
            time.sleep(0.5)
            running = self._running
            if running is not None and time.process_time() > running[1]:
                self._running = None
                ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(running[0]), ctypes.py_object(Hang))

    def run(self, check: Check, data: bytes) -> None:
        self.executions += 1
        self._current.seek(0)
        self._current.truncate(self._current.write(data))
        self.attempt(lambda: check(data), lambda: data)

    def attempt(self, action: Callable[[], object], blamed: Callable[[], bytes]) -> None:
        def work() -> None:
            self._running = threading.get_ident(), time.process_time() + MAX_SECONDS
            try:
                with ir.handle_diagnostics(lambda diagnostic: None):
                    action()
            finally:
                self._running = None

        try:
            on_deep_stack(work)
        except (Exception, Hang) as error:  # whatever escapes a check is a finding
            self._record(error, blamed())

    def _record(self, error: BaseException, data: bytes) -> None:
        kind = kind_of(error)
        if kind not in self.kinds:
            self.kinds.add(kind)
            print(f"found: {kind}", flush=True)
        path = self.folder / f"{hashlib.sha1(kind.encode(errors='replace')).hexdigest()[:8]}.input"
        if not path.exists() or len(data) < path.stat().st_size:
            path.write_bytes(data)
            details = "".join(traceback.format_exception(error, limit=-12))
            path.with_suffix(".txt").write_text(f"{kind}\n{details}", errors="replace")

    def summary(self) -> str:
        return (
            f"{self.executions} inputs in {time.process_time():.0f} s of processor time, {len(self.kinds)} kinds found"
        )
