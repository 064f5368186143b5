"""How `jit` lowers the dialect."""

import refold.extend as ir
from refold.dialects.vector import dialect
from refold.extend import LoweredByPasses


@ir.implements(LoweredByPasses, dialect)
class _Lowering(LoweredByPasses):
    level = 30

    def lowering_passes(self) -> str:
        return "convert-vector-to-scf"
