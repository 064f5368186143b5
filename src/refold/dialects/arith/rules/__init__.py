"""The folds and canonicalizations of arith, by theme. Constant operands fold through each op's `semantics`."""

from refold.dialects.arith.rules import casts, comparisons, logic, products, selects, sums

__all__ = ["casts", "comparisons", "logic", "products", "selects", "sums"]
