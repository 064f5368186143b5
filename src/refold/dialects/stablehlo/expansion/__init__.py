"""The ops that are defined by others."""

from refold.dialects.stablehlo.expansion import algebra, elementwise, fourier, random_bits

__all__ = ["algebra", "elementwise", "fourier", "random_bits"]
