"""How bytecode from earlier releases of MLIR differs."""

from refold.bytecode.encodings import Change, DialectEncoding

ENCODING = DialectEncoding(
    history=[Change(22, "load store maskedload maskedstore expandload compressstore gather scatter", added="alignment")]
)
