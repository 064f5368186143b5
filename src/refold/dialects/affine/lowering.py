"""How `jit` lowers the dialect."""

import refold as ir
from refold.dialects.affine import dialect
from refold.interfaces.lowering import LoweredByPasses


@ir.implements(LoweredByPasses, dialect)
class _Lowering(LoweredByPasses):
    level = 40

    def lowering_passes(self) -> str:
        return "lower-affine"
