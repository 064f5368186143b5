"""Canonical forms."""

from refold.dialects.linalg.rules import fills, movements, packing, sizes

__all__ = ["fills", "movements", "packing", "sizes"]
