"""Loads and stores whose type is not that of the slot, done on SSA values instead."""

import math

import refold.extend as ir
from refold.dialects import llvm
from refold.dialects.llvm.data_layout import DataLayout
from refold.dialects.llvm.types import is_float, is_integer, is_pointer


def insert_folded(op: ir.Expr, rw: ir.Rewriter) -> ir.Value:
    """Insert `op`, unless it folds to another value or a constant."""
    folded = ir.fold(rw.insert(op))
    if not folded:
        return op.results[0]
    found = folded[0]
    replacement = found if isinstance(found, ir.Value) else ir.materialize(llvm.dialect, found, op.type)
    if replacement is None:
        return op.results[0]
    rw.erase(op)
    return replacement if isinstance(replacement, ir.Value) else rw.insert(replacement).results[0]


def _is_plain_bits(type_: ir.Type, layout: DataLayout) -> bool:
    """Whether a cast turns the type into an integer that has its size in memory."""
    if isinstance(type_, ir.VectorType):
        element = type_.element_type
        if type_.is_scalable or not (is_integer(element) or is_float(element)):
            return False
        return math.prod(type_.shape) * layout.bit_size(element) == layout.bit_size(type_)
    return is_integer(type_) or is_float(type_) or is_pointer(type_)


def fits_in(part: ir.Type, whole: ir.Type, layout: DataLayout) -> bool:
    """Whether `extract` and `overwrite` can work on a `part` at the start of a `whole`."""
    if part is whole:
        return True
    if not _is_plain_bits(part, layout) or not _is_plain_bits(whole, layout):
        return False
    few, many = layout.bit_size(part), layout.bit_size(whole)
    if is_pointer(part) and is_pointer(whole):
        return few == many
    return 0 < few <= many and not (layout.is_big_endian and (few % 8 or many % 8))


class Reinterpreter:
    """Inserts the casts, shifts and masks."""

    def __init__(self, layout: DataLayout, rw: ir.Rewriter) -> None:
        self.layout, self.rw = layout, rw

    def extract(self, whole: ir.Value, type_: ir.Type) -> ir.Value:
        """What a load of `type_` reads from memory that holds `whole`."""
        spare = self._spare_bits(type_, whole.type)
        if not spare:
            return self._cast(whole, type_)
        bits = self._to_integer(whole)
        if self.layout.is_big_endian:
            bits = self._folded(llvm.LShr(bits, llvm.Constant.of(spare, bits.type)))
        return self._from_integer(self.rw.value(llvm.Trunc(bits, self._integer_type(type_))), type_)

    def overwrite(self, whole: ir.Value, part: ir.Value) -> ir.Value:
        """What memory that held `whole` holds after a store of `part`."""
        spare = self._spare_bits(part.type, whole.type)
        if not spare:
            return self._cast(part, whole.type)
        old = self._to_integer(whole)
        new = self._folded(llvm.ZExt(self._to_integer(part), old.type))
        mask = (1 << spare) - 1
        if self.layout.is_big_endian:
            new = self._folded(llvm.Shl(new, llvm.Constant.of(spare, old.type)))
        else:
            mask <<= self.layout.bit_size(part.type)
        kept = self._folded(llvm.And(old, llvm.Constant.of(mask, old.type)))
        return self._from_integer(self._folded(llvm.Or(kept, new)), whole.type)

    def _folded(self, op: ir.Expr) -> ir.Value:
        return insert_folded(op, self.rw)

    def _spare_bits(self, part: ir.Type, whole: ir.Type) -> int:
        return 0 if part is whole else self.layout.bit_size(whole) - self.layout.bit_size(part)

    def _integer_type(self, type_: ir.Type) -> ir.Type:
        return ir.IntegerType(self.layout.bit_size(type_))

    def _cast(self, value: ir.Value, type_: ir.Type) -> ir.Value:
        if value.type is type_:
            return value
        if is_pointer(value.type) and is_pointer(type_):
            return self._folded(llvm.AddrSpaceCast(value, type_))
        return self._from_integer(self._to_integer(value), type_)

    def _to_integer(self, value: ir.Value) -> ir.Value:
        if is_integer(value.type):
            return value
        cast = llvm.PtrToInt if is_pointer(value.type) else llvm.Bitcast
        return self._folded(cast(value, self._integer_type(value.type)))

    def _from_integer(self, bits: ir.Value, type_: ir.Type) -> ir.Value:
        if bits.type is type_:
            return bits
        cast = llvm.IntToPtr if is_pointer(type_) else llvm.Bitcast
        return self._folded(cast(bits, type_))
