"""How bytecode from earlier releases of MLIR differs."""

from refold.extend import Change, DialectEncoding

ENCODING = DialectEncoding(
    history=[Change(22, "execute_region", added="no_inline"), Change(22, "for", added="unsignedCmp")]
)
