"""What the rules of all themes are written with."""

from collections.abc import Callable, Iterator

import refold.extend as ir
from refold.dialects.arith import ExtSI, ExtUI, Overflow, XOrI
from refold.extend import Bit, Bits, Rewrite, lit, rewrite

# The text must agree with mlir-opt's, which matches operands only in the order written.
fold = ir.fold_rule(commute=False)
rule = ir.canonical_rule(commute=False, benefit=1)

EXTENSIONS = (ExtUI, ExtSI)


def not_(x: ir.ValueLike) -> XOrI:
    return XOrI(x, lit(-1))


def is_scalar(x: ir.Value) -> bool:
    return not isinstance(x.type, ir.ShapedType)


def merge_constants(
    source: ir.Op,
    target: Callable[[Bits, Overflow], ir.Op],
    operator: Callable[[Bits, Bits], Bits],
    a: Bits,
    b: Bits,
    flags: Overflow,
) -> Iterator[Rewrite]:
    """Replace a scalar `source` with the `target` for `operator(a, b)`. It keeps `flags` unless that constant wraps."""
    merged, applies = operator(a, b), Bit.of(is_scalar(source.results[0]))
    yield rewrite(source, to=target(merged, flags), when=applies & ~flags.broken_by(operator, a, b))
    yield rewrite(source, to=target(merged, Overflow.none), when=applies)
