"""Lowering chlo to stablehlo."""

from collections.abc import Sequence

import refold.extend as ir
from refold.dialects import chlo
from refold.dialects.common.expansions import expand_all
from refold.dialects.stablehlo.formulas import expand


def expand_op(op: ir.Operation, builder: ir.Builder) -> Sequence[ir.Value] | None:
    try:
        return expand(op, builder)
    except ir.UnsupportedError as error:
        raise op.error(f"cannot be lowered: {error.reason}") from None


class LegalizeToStablehlo(ir.Pass, name="chlo-legalize-to-stablehlo"):
    """Express each op of chlo in ops of stablehlo."""

    def run(self, op: ir.Operation) -> None:
        expand_all(op, tuple(definition.cls for definition in chlo.dialect.ops.values()), expand_op)
