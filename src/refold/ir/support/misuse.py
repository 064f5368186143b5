"""Pointing a user at their own code: warnings of likely mistakes, and tracebacks without our frames."""

import sys
import warnings
from types import FrameType, TracebackType


def _is_ours(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__name__")).partition(".")[0] in ("refold", "threading", "types")


def warn_of_misuse(message: str) -> None:
    """The warning points at the nearest caller outside this package, in whichever build."""
    frame, level = sys._getframe(), 1
    while frame.f_back is not None and _is_ours(frame):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, stacklevel=level)


def users_traceback(error: BaseException) -> TracebackType | None:
    """The frames from a user's first on. With none, all are kept if the error may be our own fault."""
    trace = error.__traceback__
    while trace is not None and _is_ours(trace.tb_frame):
        trace = trace.tb_next
    return trace if trace is not None or hasattr(error, "diagnostics") else error.__traceback__
