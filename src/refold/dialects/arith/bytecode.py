"""How bytecode from earlier releases of MLIR differs."""

from refold.extend import Change, DialectEncoding

ENCODING = DialectEncoding(
    history=[Change(21, "trunci", added="overflowFlags"), Change(22, "shrui shrsi divui divsi", added="isExact")]
)
