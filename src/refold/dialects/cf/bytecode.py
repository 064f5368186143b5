"""How bytecode from earlier releases of MLIR differs."""

from refold.extend import Change, DialectEncoding

ENCODING = DialectEncoding(history=[Change(21, "cond_br", added="branch_weights")])
