"""The canonicalizations of memref."""

from refold.dialects.memref.rules import allocation, queries, views

__all__ = ["allocation", "queries", "views"]
