"""The ops that torch-mlir writes where linalg has none."""

from refold.dialects.tm_tensor.ops import Scan, Sort, Yield, dialect

__all__ = ["Scan", "Sort", "Yield", "dialect"]
