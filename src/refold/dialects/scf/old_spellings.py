"""The names and syntax that the ops had in 2020 and 2021."""

import refold.extend as ir
from refold.dialects.scf import dialect
from refold.extend import OldSpellings


@ir.implements(OldSpellings, dialect)
class _Spellings(OldSpellings):
    renamed = {f"loop.{name}": f"scf.{name}" for name in ("for", "if", "parallel", "yield")}
