"""Warning of what is allowed, but is likely a mistake."""

import sys
import warnings


def warn_of_misuse(message: str) -> None:
    """The warning points at the nearest caller outside this package, in whichever build."""
    frame, level = sys._getframe(), 1
    while frame.f_back is not None and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, stacklevel=level)
