"""How bytecode from earlier releases of MLIR differs."""

from refold.extend import Change, DialectEncoding

ENCODING = DialectEncoding(
    history=[Change(20, "func call", added="no_inline"), Change(21, "call call_indirect", added="arg_attrs res_attrs")]
)
