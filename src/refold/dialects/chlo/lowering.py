"""How `jit` lowers the dialect: as it does stablehlo."""

import refold.extend as ir
from refold.dialects.chlo import dialect
from refold.dialects.stablehlo.lowering import Lowering

ir.implements(ir.LoweredByPasses, dialect)(Lowering)
