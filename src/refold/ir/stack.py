"""Room for deep recursion. Compiled code does not check its stack, so deep IR is handled on a large one."""

import gc
import sys
import threading
from collections.abc import Callable
from contextvars import copy_context
from typing import Final, TypeVar

T = TypeVar("T")

MAX_NESTING: Final = 12_000
_STACK_BYTES: Final = 512 << 20  # address space only: pages are touched as they are needed
_FRAMES_PER_LEVEL: Final = 16


class _DeepThread(threading.Thread):
    pass


class _SharedSettings:
    """The interpreter's settings, changed while any deep thread runs."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.users = 0
        self.saved = (True, 0)

    def start(self, thread: _DeepThread) -> None:
        with self.lock:
            if not self.users:
                self.saved = gc.isenabled(), sys.getrecursionlimit()
                gc.disable()  # building IR allocates many cycles and frees few
                sys.setrecursionlimit(max(self.saved[1], MAX_NESTING * _FRAMES_PER_LEVEL))
            self.users += 1
            usual = threading.stack_size(_STACK_BYTES)
            thread.start()
            threading.stack_size(usual)

    def finish(self) -> None:
        with self.lock:
            self.users -= 1
            if not self.users:
                sys.setrecursionlimit(self.saved[1])
                if self.saved[0]:
                    gc.enable()


_settings: Final = _SharedSettings()


def on_deep_stack(work: Callable[[], T]) -> T:
    """Call `work` with a stack that holds `MAX_NESTING` levels, and with the garbage collector held off."""
    if isinstance(threading.current_thread(), _DeepThread):
        return work()
    results: list[T] = []
    errors: list[BaseException] = []

    def run() -> None:
        try:
            results.append(work())
        except BaseException as error:
            errors.append(error)

    thread = _DeepThread(target=copy_context().run, args=(run,), daemon=True)
    _settings.start(thread)
    try:
        thread.join()
    finally:
        _settings.finish()
    if errors:
        raise errors.pop()
    return results[0]
