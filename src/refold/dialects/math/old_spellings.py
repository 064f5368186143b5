"""The names and syntax that the ops had in 2020 and 2021."""

import refold.extend as ir
from refold.dialects.math import dialect
from refold.extend import OldSpellings


@ir.implements(OldSpellings, dialect)
class _Spellings(OldSpellings):
    standard = """absf atan atan2 ceilf=ceil copysign cos exp exp2 expm1 floorf=floor fmaf=fma log log10 log1p log2 powf
        rsqrt sin sqrt tanh"""
    renamed = {"math.abs": "math.absf"}
