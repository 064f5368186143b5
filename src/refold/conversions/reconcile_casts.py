"""Removing the casts that separate conversions have left between them."""

import refold as ir
from refold.dialects.builtin import UnrealizedConversionCast
from refold.rewriting.conversion_casts import reconcile_casts


class ReconcileCasts(ir.Pass, name="reconcile-unrealized-casts"):
    """Remove unrealized conversion casts that cancel out or are unused."""

    def run(self, op: ir.Operation) -> None:
        reconcile_casts([cast for cast in op.walk() if isinstance(cast, UnrealizedConversionCast)], ir.Rewriter())
