"""The canonicalizations of memref."""

from refold.dialects.memref.rules import allocation

__all__ = ["allocation"]
