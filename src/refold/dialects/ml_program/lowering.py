"""How `jit` lowers the dialect."""

import refold.extend as ir
from refold.dialects.ml_program import dialect
from refold.extend import LoweredByPasses


@ir.implements(LoweredByPasses, dialect)
class _Lowering(LoweredByPasses):
    def lowering_passes(self) -> str:
        return "convert-ml-program-to-standard"
