"""The ops of the dialect, as tables."""

from refold.dialects.transform.ops import control, handles, loops, rewrites, structured

__all__ = ["control", "handles", "loops", "rewrites", "structured"]
