"""How `jit` lowers the dialect."""

import refold.extend as ir
from refold.dialects.memref import dialect
from refold.extend import LoweredByPasses


@ir.implements(LoweredByPasses, dialect)
class _Lowering(LoweredByPasses):
    level = 20

    def lowering_passes(self) -> str:
        return "expand-strided-metadata"
