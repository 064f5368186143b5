"""Comparisons of floats."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import refold.extend as ir
from refold.dialects.arith import CmpF, CmpFPredicate, CmpI, CmpIPredicate, Constant, SIToFP, UIToFP
from refold.dialects.arith.rules.common import fold, is_scalar
from refold.extend import MAX_FOLDED_WIDTH, FloatLit, Rewrite, Value, bit_width, lit, rewrite

if TYPE_CHECKING:
    from fractions import Fraction


@fold
def compare_with_nan(predicate: CmpFPredicate, x: Value, c: FloatLit) -> Iterator[Rewrite]:
    for source in CmpF(predicate, x, c), CmpF(predicate, c, x):
        yield rewrite(source, to=lit(int(predicate.holds_for_nan)), when=is_scalar(x) and c.is_nan())


_RELATIONS = {"=": "eq", "<>": "ne", "<": "lt", "<=": "le", ">": "gt", "=>": "ge"}


@ir.canonical_pattern
def compare_before_conversion(op: CmpF, rw: ir.Rewriter) -> None:
    """Compares an integer itself, rather than its nearest float, with a constant."""
    conversion = op.lhs.defining_op
    if not isinstance(conversion, SIToFP | UIToFP):
        return
    constant, integer, is_signed = ir.constant_attribute(op.rhs), conversion.input, isinstance(conversion, SIToFP)
    width = bit_width(integer.type)
    if not isinstance(constant, ir.FloatAttr) or not 0 < width <= MAX_FOLDED_WIDTH:
        return
    low, high = (-1 << width - 1, (1 << width - 1) - 1) if is_signed else (0, (1 << width) - 1)
    bound = _bound_for_integers(constant, width, width - is_signed)
    if bound is None:
        rw.decline("rounding the integer may change the outcome")
        return
    orderings, whole = op.predicate.orderings, int(bound)
    if not low <= bound <= high:
        rw.replace(op, Constant.of(("<" if bound > high else ">") in orderings, ir.i1))
        return
    if whole != bound:  # nothing equals the bound, and `whole` falls on the side of it where zero is
        side = "<" if bound > 0 else ">"
        orderings = "".join(ordering for ordering in "<=>" if (side if ordering == "=" else ordering) in orderings)
    if orderings in _RELATIONS:
        relation = _RELATIONS[orderings]
        predicate = CmpIPredicate[relation if relation in ("eq", "ne") else "us"[is_signed] + relation]
        rw.replace(op, CmpI(predicate, integer, Constant.of(whole, integer.type)))
    else:
        rw.replace(op, Constant.of(bool(orderings), ir.i1))


def _bound_for_integers(constant: ir.FloatAttr, width: int, magnitude_bits: int) -> "Fraction | None":
    """A number that integers compare with as their nearest floats do with `constant`; None if there may be none."""
    from fractions import Fraction  # slow to import, and rarely needed

    format_, bits = constant.type.format, constant.bits
    may_overflow = magnitude_bits > format_.max_exponent
    if format_.is_nan(bits) or not format_.has_zero or (may_overflow and not format_.has_inf):
        return None
    if format_.is_inf(bits):
        return None if may_overflow else Fraction((-2 if format_.is_negative(bits) else 2) << width)
    is_negative, significand, exponent = format_.decode(bits)
    magnitude = significand * Fraction(2) ** exponent
    if width > format_.precision and 1 << format_.precision <= magnitude < 2 << magnitude_bits:
        return None
    return -magnitude if is_negative else magnitude
