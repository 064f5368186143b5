"""The names and syntax that the ops had in 2020 and 2021."""

import refold.extend as ir
from refold.dialects.builtin import dialect
from refold.extend import OldSpellings


@ir.implements(OldSpellings, dialect)
class _Spellings(OldSpellings):
    renamed = {"std.module": "builtin.module"}
    bare_in_generic_form = ("module",)
