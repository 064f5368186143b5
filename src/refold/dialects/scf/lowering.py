"""How `jit` lowers the dialect."""

import refold.extend as ir
from refold.dialects.scf import dialect
from refold.extend import LoweredByPasses


@ir.implements(LoweredByPasses, dialect)
class _Lowering(LoweredByPasses):
    level = 10

    def lowering_passes(self) -> str:
        return "convert-scf-to-cf"
