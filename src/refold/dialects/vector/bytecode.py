"""How bytecode from earlier releases of MLIR differs."""

import refold.extend as ir
from refold.extend import I64_CODEC, ArrayCodec, Change, DialectEncoding

_LIST = ArrayCodec(I64_CODEC)


def _make_dense(mnemonic: str, name: str) -> Change:
    """Release 20 turned this array of integer attributes into a dense array."""

    def upgrade(op: ir.Operation) -> None:
        if _LIST.fits(old := op.attribute(name)):
            op.set_attribute(name, ir.DenseArrayAttr(ir.i64, _LIST.decode(old)))

    return Change(20, mnemonic, upgrade=upgrade)


ENCODING = DialectEncoding(
    history=[
        _make_dense("constant_mask", "mask_dim_sizes"),
        _make_dense("multi_reduction", "reduction_dims"),
        _make_dense("shuffle", "mask"),
        Change(22, "load store maskedload maskedstore expandload compressstore gather scatter", added="alignment"),
    ]
)
