"""As `refold.preload`, for this package, whose `__init__` runs before any of its modules."""

# ruff: noqa: F401
import refold.text.formats.parameter_format
import refold.text.formats.signatures
import refold.text.read.source_file
