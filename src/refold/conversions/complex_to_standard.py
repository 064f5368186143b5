"""--convert-complex-to-standard."""

from typing import Literal

import refold.extend as ir
from refold.dialects.common.expansions import expand_all
from refold.dialects.complex.expansion import expand
from refold.dialects.complex.ops import Bitcast, Computation

ComplexRange = Literal["improved", "basic", "none"]


def _expand_plainly(op: ir.Expr, builder: ir.Builder) -> ir.Value | None:
    return expand(op, builder, full_range=False)


class ComplexToStandard(ir.Pass, name="convert-complex-to-standard"):
    """Compute on the parts of complex numbers, with arith and math.

    With a `complex-range` other than `improved`, a division overflows for a divisor whose square does.
    """

    complex_range: ComplexRange = "improved"

    def run(self, op: ir.Operation) -> None:
        expand_all(op, (Computation, Bitcast), expand if self.complex_range == "improved" else _expand_plainly)
