"""The names and syntax that the ops had in 2020 and 2021."""

import refold as ir
from refold.dialects.scf import dialect
from refold.text.old_spellings import OldSpellings


@ir.implements(OldSpellings, dialect)
class _Spellings(OldSpellings):
    renamed = {f"loop.{name}": f"scf.{name}" for name in ("for", "if", "parallel", "yield")}
