"""How bytecode from earlier releases of MLIR differs."""

from refold.extend import Change, DialectEncoding

ENCODING = DialectEncoding(history=[Change(22, "load store", added="alignment")])
