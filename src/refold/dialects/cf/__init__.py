"""Unstructured control flow: branches between blocks."""

from refold.dialects.cf.ops import Assert, Br, Case, CondBr, Switch, dialect

__all__ = ["Assert", "Br", "Case", "CondBr", "Switch", "dialect"]
