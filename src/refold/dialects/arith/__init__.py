"""Integer and float arithmetic."""

from refold.dialects.arith.constant import Constant, dialect, materialize
from refold.dialects.arith.integer import AddI, MulI, Overflow, SubI

__all__ = ["AddI", "Constant", "MulI", "Overflow", "SubI", "dialect", "materialize"]
