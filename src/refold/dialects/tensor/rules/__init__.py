"""Canonicalizations of the tensor ops."""

from refold.dialects.tensor.rules import casts, elements, padding, shapes, slices

__all__ = ["casts", "elements", "padding", "shapes", "slices"]
