"""Running the dialect on whole NumPy arrays."""

from refold.dialects.stablehlo.interpretation import control, elementwise, indexing, products, reductions, shapes

__all__ = ["control", "elementwise", "indexing", "products", "reductions", "shapes"]
