"""How `jit` lowers the dialect."""

import refold.extend as ir
from refold.dialects.linalg import dialect
from refold.extend import LoweredByPasses


@ir.implements(LoweredByPasses, dialect)
class _Lowering(LoweredByPasses):
    level = 50

    def lowering_passes(self) -> str:
        return "linalg-decompose-composite-ops,convert-linalg-to-loops"
