"""What each op of the dialect does when a schedule runs."""

from refold.dialects.transform.steps import control, handles, loops, rewrites, structured

__all__ = ["control", "handles", "loops", "rewrites", "structured"]
