"""The ops inherit from those of stablehlo, and so run by their expansions."""

from refold.dialects.stablehlo import interpretation

__all__ = ["interpretation"]
