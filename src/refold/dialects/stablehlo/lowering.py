"""How `jit` lowers the dialect."""

import refold.extend as ir
from refold.dialects.stablehlo import dialect


@ir.implements(ir.LoweredByPasses, dialect)
class Lowering(ir.LoweredByPasses):
    level = 90

    def lowering_passes(self) -> str:
        return "stablehlo-legalize-to-linalg"
