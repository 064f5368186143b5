"""The canonicalizations of the affine dialect."""

from refold.dialects.affine.rules import conditions, digits, maps

__all__ = ["conditions", "digits", "maps"]
