"""Room for deep recursion. Compiled code does not check its stack, so deep IR is handled on a large one."""

import errno
import gc
import sys
import threading
import time
from collections.abc import Callable, Iterable
from contextvars import copy_context
from typing import Any, Final, TypeVar

from refold.ir.support.misuse import users_traceback

T = TypeVar("T")

_IS_WINDOWS: Final = sys.platform == "win32"  # where CPython refuses a stack of 256 MB or more
MAX_NESTING: Final = 5_900 if _IS_WINDOWS else 12_000
_STACK_BYTES: Final = (255 if _IS_WINDOWS else 512) << 20  # address space only: pages are touched as they are needed
_FRAMES_PER_LEVEL: Final = 16
_LEVELS_ON_ANY_STACK: Final = 32
_SECONDS_TO_STOP: Final = 2


class _DeepThread(threading.Thread):
    def __init__(self, work: Callable[[], Any]) -> None:
        super().__init__(daemon=True)
        self.work = work
        self.context = copy_context()
        self.results: list[Any] = []
        self.errors: list[BaseException] = []
        self.done = threading.Event()  # an interrupted `join` may take a running thread for ended

    def run(self) -> None:
        try:
            self.results.append(self.context.run(self.work))
        except BaseException as error:
            self.errors.append(error.with_traceback(users_traceback(error)))
        finally:
            self.done.set()

    def interrupt(self) -> None:
        """Only the main thread gets signals. This one stops when it next runs Python code that is not compiled."""
        import ctypes

        if self.ident is not None and not self.done.is_set():
            ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(self.ident), ctypes.py_object(KeyboardInterrupt))
            self.done.wait(_SECONDS_TO_STOP)


class _SharedSettings:
    """The interpreter's settings, changed while any deep thread runs."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.users = 0
        self.saved = (True, 0)

    def __enter__(self) -> None:
        with self.lock:
            if not self.users:
                self.saved = gc.isenabled(), sys.getrecursionlimit()
                sys.setrecursionlimit(max(self.saved[1], MAX_NESTING * _FRAMES_PER_LEVEL))
            gc.disable()  # building IR allocates many cycles and frees few
            self.users += 1

    def __exit__(self, *_: object) -> None:
        with self.lock:
            self.users -= 1
            if not self.users:
                sys.setrecursionlimit(self.saved[1])
            if self.saved[0]:  # even if other calls still run, or calls that always overlap would never free anything
                gc.enable()

    def start(self, thread: _DeepThread) -> None:
        for pause in 0.01, 0.1, 0.5:
            with self.lock:
                usual = threading.stack_size(_STACK_BYTES)
                try:
                    return thread.start()
                except RuntimeError:
                    time.sleep(pause)  # a thread that has just ended may still hold its stack
                finally:
                    threading.stack_size(usual)
        raise OSError(errno.ENOMEM, f"cannot reserve {_STACK_BYTES >> 20} MB of address space", "the stack")


_settings: Final = _SharedSettings()


def on_deep_stack(work: Callable[[], T]) -> T:
    """Call `work` with a stack that holds `MAX_NESTING` levels, and with the garbage collector held off."""
    if isinstance(threading.current_thread(), _DeepThread):
        return work()
    thread = _DeepThread(work)
    with _settings:
        try:
            _settings.start(thread)
            thread.done.wait()
        except BaseException:  # as for Ctrl-C: the work must not go on changing the caller's IR
            thread.interrupt()
            raise
        thread.join()
    if thread.errors:
        raise thread.errors.pop()
    result: T = thread.results.pop()
    return result


def with_room_for(root: Any, children: Callable[[Any], Iterable[Any]], work: Callable[[], T]) -> T:
    """Call `work`, which recurses over the tree at `root`: on the deep stack only if that is deep.

    For what is called often and from anywhere, even with a lock held that another thread would wait for.
    """
    level = [root]
    for _ in range(_LEVELS_ON_ANY_STACK):
        if not level or isinstance(threading.current_thread(), _DeepThread):
            return work()
        level = list({id(child): child for item in level for child in children(item)}.values())
    return on_deep_stack(work)
