"""Lowering the printing of a vector to loops that print its elements."""

import refold.extend as ir
from refold.conversions.vector_to_scf.rows import index
from refold.dialects import arith, scf, vector
from refold.dialects.vector.printing import Punctuation


def _with_whole_bytes(rw: ir.Rewriter, value: ir.Value, type_: ir.VectorType) -> ir.Value:
    """Integers are widened to a power of two of at least 8 bits, which every backend can extract."""
    element = type_.element_type
    if not isinstance(element, ir.IntegerType):
        return value
    width = 1 << (max(8, element.width) - 1).bit_length()
    value = rw.value(vector.BitCast(value, type_.with_element_type(ir.IntegerType(element.width))))
    if width != element.width:
        is_unsigned = element.width == 1 or element.signedness is ir.Signedness.UNSIGNED
        extend = arith.ExtUI if is_unsigned else arith.ExtSI
        value = rw.value(extend(value, type_.with_element_type(ir.IntegerType(width))))
    return rw.value(vector.BitCast(value, type_.with_element_type(ir.IntegerType(width, element.signedness))))


def _open_list(rw: ir.Rewriter, size: int, is_scalable: bool) -> ir.Value:
    """Build a loop that prints brackets and commas, move to where it is to print an item, and give its counter."""
    zero, count, one = index(rw, 0), index(rw, size), index(rw, 1)
    if is_scalable:
        count = rw.value(arith.MulI(count, vector.VScale()))
    last = rw.value(arith.SubI(count, one))
    rw.insert(vector.Print(None, Punctuation.open))
    body = rw.insert(scf.For.build(zero, count, one, location=rw.location)).region.entry
    rw.insert(vector.Print(None, Punctuation.close))
    rw.position_at_start(body)
    has_more = arith.CmpI(arith.CmpIPredicate.ult, body.arguments[0], last)
    rw.position_at_start(rw.insert(scf.If.build(has_more, location=rw.location)).then_block)
    rw.insert(vector.Print(None, Punctuation.comma))
    rw.position_at_start(body)
    return body.arguments[0]


@ir.pattern
def print_by_element(op: vector.Print, rw: ir.Rewriter) -> None:
    if op.source is None or not isinstance(type_ := op.source.type, ir.VectorType):
        return
    if type_.rank > 1 and type_.is_scalable:
        return
    flat, shape = _with_whole_bytes(rw, op.source, type_), type_.shape or (1,)
    if type_.rank != 1:
        flat = rw.value(vector.ShapeCast(flat, ir.VectorType((type_.element_count,), ir.element_type(flat.type))))
    counters = [_open_list(rw, size, type_.is_scalable) for size in shape]
    position: ir.Value | None = None
    stride = 1
    for counter, size in zip(counters[::-1], shape[::-1], strict=True):
        term = arith.MulI(index(rw, stride), counter)
        position = rw.value(term if position is None else arith.AddI(position, term))
        stride *= size
    assert position is not None
    rw.insert(vector.Print(vector.Extract.of(flat, [position]), Punctuation.no_punctuation))
    rw.replace(op, vector.Print(None, op.punctuation))
