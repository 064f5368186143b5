"""Running the vector dialect."""

from refold.dialects.vector.interpretation import elements, masks, memory, reductions

__all__ = ["elements", "masks", "memory", "reductions"]
