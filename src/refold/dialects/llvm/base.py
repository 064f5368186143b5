"""The dialect itself, which every other module of the package declares things in."""

import refold as ir

dialect = ir.Dialect(
    "llvm",
    rules="refold.dialects.llvm.rules",
    memory_slots="refold.dialects.llvm.memory_slots",
    interpretation="refold.dialects.llvm.interpretation",
    bytecode="refold.dialects.llvm.bytecode",
)

Dictionaries = tuple[ir.DictionaryAttr, ...]
"""The attributes of each argument, or of each result."""
