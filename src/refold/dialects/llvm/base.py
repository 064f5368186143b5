"""The dialect itself, which every other module of the package declares things in."""

import refold.extend as ir

dialect = ir.Dialect("llvm", models="refold.dialects.llvm")

Dictionaries = tuple[ir.DictionaryAttr, ...]
"""The attributes of each argument, or of each result."""
