"""What bytecode needs beyond the declarations."""

import refold.extend as ir
from refold.extend import BOOL, Change, DialectEncoding


def _mark_basis_dynamic(op: ir.Operation) -> None:
    op.set_attribute("static_basis", ir.DenseArrayAttr(ir.i64, (ir.DYNAMIC,) * (len(op.uses) - 1)))


ENCODING = DialectEncoding(
    native_properties={"linearize_index": {"disjoint": BOOL}},
    history=[
        Change(20, "delinearize_index", added="static_basis", upgrade=_mark_basis_dynamic),
        Change(20, "if", added="condition"),
    ],
)
