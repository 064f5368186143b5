"""Functions, calls and returns."""

from refold.dialects.func.building import define
from refold.dialects.func.ops import Call, CallIndirect, Constant, Func, Return, dialect

__all__ = ["Call", "CallIndirect", "Constant", "Func", "Return", "define", "dialect"]
