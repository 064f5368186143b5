"""Conversions between types."""

import refold.extend as ir
from refold.dialects.llvm.arithmetic import WithOverflow, folded_if_scalar, unfolded
from refold.dialects.llvm.attributes import DereferenceableAttr
from refold.dialects.llvm.base import dialect
from refold.dialects.llvm.constraints import FloatLike, IntegerLike, NonAggregate, PointerLike
from refold.dialects.llvm.types import PointerType
from refold.extend import Term

_TYPES = "attr-dict `:` type($arg) `to` type($res)"


class Cast(ir.Expr, traits=[ir.Pure], syntax=f"$arg {_TYPES}"):
    """Converts `arg` to the type of `res`."""


class _NonNegative(Cast, syntax=f"(`nneg` $non_neg^)? $arg {_TYPES}"):
    non_neg: bool = ir.field(default=False, name="nonNeg", kw_only=True)


class _Resize(Cast):
    arg: ir.Operand[IntegerLike]
    res: ir.Result[IntegerLike]


class _Extension(_Resize):
    def verify_signature(self) -> None:
        source, target = self.arg.type, self.type
        if ir.with_element_type(source, ir.i1) is not ir.with_element_type(target, ir.i1):
            raise self.error("input and output must be two integers or two vectors of the same shape")
        narrow, wide = ir.element_type(source), ir.element_type(target)
        assert isinstance(narrow, ir.IntegerType)
        assert isinstance(wide, ir.IntegerType)
        if wide.width <= narrow.width:
            raise self.error("the output type must be wider than the input type")


class ZExt(_Extension, _NonNegative, name=dialect / "zext"):
    """Widens an integer with zeros."""

    def semantics(self, a: ir.Bits) -> ir.Bits:
        return folded_if_scalar(a.zext(self.type).poison_if(a.slt(0) & self.non_neg))


class SExt(_Extension, name=dialect / "sext"):
    """Widens an integer with its sign."""

    def semantics(self, a: ir.Bits) -> ir.Bits:
        return unfolded(a.sext(self.type))


class Trunc(_Resize, WithOverflow, name=dialect / "trunc", syntax=f"$arg ($overflow_flags^)? {_TYPES}"):
    """Keeps the low bits of an integer."""

    def semantics(self, a: ir.Bits) -> ir.Bits:
        result = a.trunc(self.type)
        return unfolded(self.unless_wrapped(result, result.sext(a.width) != a, result.zext(a.width) != a))


class _IntegerToFloat(Cast):
    arg: ir.Operand[IntegerLike]
    res: ir.Result[FloatLike]


class SIToFP(_IntegerToFloat, name=dialect / "sitofp"):
    """The float nearest to a signed integer."""

    def semantics(self, a: ir.Bits) -> ir.Float:
        return unfolded(a.to_float(self.type, signed=True))


class UIToFP(_IntegerToFloat, _NonNegative, name=dialect / "uitofp"):
    """The float nearest to an unsigned integer."""

    def semantics(self, a: ir.Bits) -> ir.Float:
        return unfolded(a.to_float(self.type, signed=False).poison_if(a.slt(0) & self.non_neg))


class _FloatToInteger(Cast):
    arg: ir.Operand[FloatLike]
    res: ir.Result[IntegerLike]

    def semantics(self, a: ir.Float) -> ir.Bits:
        signed = isinstance(self, FPToSI)
        return unfolded(a.to_integer(self.type, signed=signed).poison_if(~a.fits_integer(self.type, signed=signed)))


class FPToSI(_FloatToInteger, name=dialect / "fptosi"):
    """A float rounded toward zero, as a signed integer."""


class FPToUI(_FloatToInteger, name=dialect / "fptoui"):
    """A float rounded toward zero, as an unsigned integer."""


class _FloatToFloat(Cast):
    arg: ir.Operand[FloatLike]
    res: ir.Result[FloatLike]

    def semantics(self, a: ir.Float) -> ir.Float:
        return unfolded(a.convert(self.type))


class FPExt(_FloatToFloat, name=dialect / "fpext"):
    """A float in a wider format."""


class FPTrunc(_FloatToFloat, name=dialect / "fptrunc"):
    """The nearest float of a narrower format."""


class PtrToInt(Cast, name=dialect / "ptrtoint"):
    """An address as an integer."""

    arg: ir.Operand[PointerLike]
    res: ir.Result[IntegerLike]


class IntToPtr(Cast, name=dialect / "inttoptr", syntax=f"$arg (`dereferenceable` `` $dereferenceable^)? {_TYPES}"):
    """An integer as an address."""

    arg: ir.Operand[IntegerLike]
    res: ir.Result[PointerLike]
    dereferenceable: DereferenceableAttr | None = None


class _Chainable(Cast):
    """A cast of which two in a row make one."""

    def fold(self) -> ir.Folded:
        source = self.operand(0)
        if source.type is self.type:
            return source
        inner = source.defining_op
        if inner is None or inner.definition is not self.definition or inner.operand(0) is source:
            return None
        if inner.operand(0).type is self.type:
            return inner.operand(0)
        self.set_operands(inner.operands)
        return self


class AddrSpaceCast(_Chainable, name=dialect / "addrspacecast"):
    """A pointer to the same place in another address space."""

    arg: ir.Operand[PointerLike]
    res: ir.Result[PointerLike]


class Bitcast(_Chainable, name=dialect / "bitcast"):
    """The same bits as another type."""

    arg: ir.Operand[NonAggregate]
    res: ir.Result[NonAggregate]

    def verify_signature(self) -> None:
        source, target = ir.element_type(self.arg.type), ir.element_type(self.type)
        if isinstance(source, PointerType) != isinstance(target, PointerType):
            raise self.error("can only cast pointers from and to pointers")
        if isinstance(source, PointerType):
            if isinstance(self.arg.type, ir.VectorType) != isinstance(self.type, ir.VectorType):
                raise self.error("cannot cast between a pointer and a vector of pointers")
            if source is not target:
                raise self.error("cannot cast pointers of different address spaces, use 'llvm.addrspacecast' instead")

    def semantics(self, a: Term) -> Term | None:
        result = a.bitcast(self.type)
        return unfolded(result) if result.type is self.type and result.width == a.width else None
