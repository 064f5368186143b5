"""Removing the casts that separate conversions have left between them."""

import refold.extend as ir
from refold.dialects.builtin import UnrealizedConversionCast
from refold.passes.steps import PassStep
from refold.rewriting.conversion.casts import reconcile_casts


class ReconcileCasts(ir.Pass, name="reconcile-unrealized-casts"):
    """Remove unrealized conversion casts that cancel out or are unused."""

    def run(self, op: ir.Operation) -> None:
        rw = ir.Rewriter()
        if rw.begin(_REMOVING, op):
            _remove_casts(op, rw)
            rw.end()


def _remove_casts(root: ir.Operation, rw: ir.Rewriter) -> None:
    reconcile_casts([cast for cast in root.walk() if isinstance(cast, UnrealizedConversionCast)], rw)


_REMOVING = PassStep(_remove_casts)
