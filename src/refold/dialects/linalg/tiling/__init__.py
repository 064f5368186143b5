"""How each op of the dialect computes a tile."""

from refold.dialects.linalg.tiling import composites, packing, structured

__all__ = ["composites", "packing", "structured"]
