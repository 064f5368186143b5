"""Intrinsics on whole vectors: reductions, masked and predicated ops, and matrices."""

from typing import Any

import refold.extend as ir
from refold.dialects.llvm.arithmetic import WithFastMath
from refold.dialects.llvm.calls import WithParameterAttributes
from refold.dialects.llvm.constraints import (
    AnyFloat,
    Compatible,
    FloatVector,
    IntegerVector,
    Mask,
    Pointer,
    PointerVector,
    Vector,
)
from refold.dialects.llvm.intrinsics.family import CALL_SYNTAX, LIST_SYNTAX, family, intrinsic
from refold.extend import I32, I32Property, MayBeUndefined, Operand, Pure, Result, SignlessInteger

_VECTOR, _INTEGERS, _FLOATS, _MASK = Operand[Vector], Operand[IntegerVector], Operand[FloatVector], Operand[Mask]
_POINTER, _INTEGER, _FLOAT, _ANY = Operand[Pointer], Operand[SignlessInteger], Operand[AnyFloat], Result[Compatible]
_INTEGER_REDUCTIONS = "add and mul or smax smin umax umin xor"
_MAX_BITS = 1 << 17


def _each(prefix: str, names: str) -> str:
    return " ".join(prefix + name for name in names.split())


# Building vectors

family("vscale", res=_ANY)
family("stepvector", traits=[Pure], syntax="attr-dict `:` type($res)", res=Result[IntegerVector])
family("vector.deinterleave2", traits=[Pure], vec=_VECTOR, res=_ANY)
family(
    "vector.interleave2",
    traits=[Pure, ir.TypesMatch("a", "b"), ir.TypeFrom("res", "a", lambda t: t.replace(shape=(2 * t.shape[0],)))],
    a=_VECTOR,
    b=_VECTOR,
    res=_ANY,
)
family(
    "get.active.lane.mask",
    traits=[Pure],
    syntax="$base `,` $n attr-dict `:` type($base) `,` type($n) `to` type($res)",
    base=_INTEGER,
    n=_INTEGER,
    res=_ANY,
)


def _check_slice(part: ir.VectorType, whole: ir.VectorType) -> None:
    if any(type_.shape[0] * getattr(type_.element_type, "width", 0) > _MAX_BITS for type_ in (part, whole)):
        raise ValueError("failed to verify that vectors are not bigger than 2^17 bits.")
    if part.is_scalable and not whole.is_scalable:
        raise ValueError("failed to verify that a scalable vector is not part of a fixed-length one")


class VectorExtract(
    ir.Expr,
    name=intrinsic("vector.extract"),
    traits=[Pure],
    syntax="$source `[` $pos `]` attr-dict `:` type($res) `from` type($source)",
):
    """The elements from `pos` on."""

    source: ir.Operand[Vector]
    pos: int
    res: ir.Result[Vector]

    def verify_signature(self) -> None:
        _check_slice(self.res.type, self.source.type)


class VectorInsert(
    ir.Expr,
    name=intrinsic("vector.insert"),
    traits=[Pure, ir.TypesMatch("target", "res")],
    syntax="$source `,` $target `[` $pos `]` attr-dict `:` type($source) `into` type($res)",
):
    """A vector with the elements from `pos` on replaced."""

    target: ir.Operand[Vector]
    source: ir.Operand[Vector]
    pos: int
    res: ir.Result[Vector] = ir.inferred()

    def verify_signature(self) -> None:
        _check_slice(self.source.type, self.target.type)


# Reductions

_REDUCES = [Pure, ir.SameElementType]

family(_each("vector.reduce.", _INTEGER_REDUCTIONS), traits=_REDUCES, vec=_INTEGERS, res=_ANY)
family(_each("vector.reduce.", "fadd fmul"), WithFastMath, traits=_REDUCES, start=_FLOAT, vec=_FLOATS, res=_ANY)
family(
    _each("vector.reduce.", "fmax fmaximum fmin fminimum"),
    WithFastMath,
    traits=_REDUCES,
    syntax=CALL_SYNTAX,
    vec=_FLOATS,
    res=_ANY,
)

# Masked memory


class MaskedLoad(ir.Expr, name=intrinsic("masked.load"), syntax=LIST_SYNTAX):
    """Reads the elements that the mask picks, and takes the others from `pass_thru`."""

    data: ir.Operand[Pointer]
    mask: ir.Operand[Mask]
    pass_thru: ir.OptionalOperand[Vector]
    res: ir.Result[Vector]
    alignment: I32Property
    nontemporal: bool = False


def _verify_one_pointer_each(op: Any) -> None:
    values = op.result_types[0] if op.results else op.operand_types[0]
    if op.ptrs.type is not values.replace(element_type=op.ptrs.type.element_type):
        raise op.error(f"expected one pointer for each element of '{values}'")


_OnePointerEach = ir.Trait("OnePointerEach", verify_signature=_verify_one_pointer_each)
_STORE_SYNTAX = "operands attr-dict `:` type($value) `,` type($mask) `into` qualified(type($ptrs))"

family("masked.store", syntax=_STORE_SYNTAX, value=_VECTOR, ptrs=_POINTER, mask=_MASK, alignment=I32Property)
family(
    "masked.scatter",
    traits=[_OnePointerEach],
    syntax=_STORE_SYNTAX,
    value=_VECTOR,
    ptrs=Operand[PointerVector],
    mask=_MASK,
    alignment=I32Property,
)
family(
    "masked.gather",
    traits=[_OnePointerEach],
    syntax=LIST_SYNTAX,
    ptrs=Operand[PointerVector],
    mask=_MASK,
    pass_thru=ir.Operands[Vector],
    alignment=I32Property,
    res=Result[Vector],
)
family("masked.compressstore", WithParameterAttributes, value=_VECTOR, ptr=_POINTER, mask=_MASK)
family("masked.expandload", WithParameterAttributes, ptr=_POINTER, mask=_MASK, pass_thru=_VECTOR, res=_ANY)

# Predicated ops, which end in a mask and the number of elements to look at


def _predicated(names: str, *traits: ir.Trait, **operands: Any) -> None:
    family(_each("vp.", names), traits=[Pure, *traits], **operands, mask=_MASK, evl=Operand[I32], res=_ANY)


_predicated("sdiv udiv srem urem", MayBeUndefined, a=_INTEGERS, b=_INTEGERS)
_predicated("add sub mul shl lshr ashr and or xor smax smin umax umin", a=_INTEGERS, b=_INTEGERS)
_predicated("fadd fsub fmul fdiv frem", a=_FLOATS, b=_FLOATS)
_predicated("fma fmuladd", a=_FLOATS, b=_FLOATS, c=_FLOATS)
_predicated("fneg fpext fptrunc fptosi fptoui", a=_FLOATS)
_predicated("trunc zext sext sitofp uitofp inttoptr", a=_INTEGERS)
_predicated("ptrtoint", a=Operand[PointerVector])
_predicated(_each("reduce.", _INTEGER_REDUCTIONS), start=_INTEGER, a=_INTEGERS)
_predicated(_each("reduce.", "fadd fmul fmax fmin"), start=_FLOAT, a=_FLOATS)
family("vp.merge vp.select", traits=[Pure], mask=_MASK, a=_VECTOR, b=_VECTOR, evl=Operand[I32], res=_ANY)
family("vp.load", ptr=_POINTER, mask=_MASK, evl=Operand[I32], res=_ANY)
family("vp.store", value=_VECTOR, ptr=_POINTER, mask=_MASK, evl=Operand[I32])
family("experimental.vp.strided.load", ptr=_POINTER, stride=_INTEGER, mask=_MASK, evl=Operand[I32], res=_ANY)
family("experimental.vp.strided.store", value=_VECTOR, ptr=_POINTER, stride=_INTEGER, mask=_MASK, evl=Operand[I32])

# Matrices, which are vectors in column-major order


class _Matrix(ir.Op):
    rows: I32Property
    columns: I32Property


_STRIDED = "$data `,` `<` `stride` `=` $stride `>` attr-dict `:`"
_STRIDED_TYPES = "qualified(type($data)) `stride` type($stride)"

family(
    "matrix.column.major.load",
    _Matrix,
    syntax=f"{_STRIDED} type($res) `from` {_STRIDED_TYPES}",
    data=_POINTER,
    stride=_INTEGER,
    isVolatile=ir.BoolProperty,
    res=Result[Vector],
)
family(
    "matrix.column.major.store",
    _Matrix,
    syntax=f"$matrix `,` {_STRIDED} type($matrix) `to` {_STRIDED_TYPES}",
    matrix=_VECTOR,
    data=_POINTER,
    stride=_INTEGER,
    isVolatile=ir.BoolProperty,
)
family(
    "matrix.transpose",
    _Matrix,
    syntax="$matrix attr-dict `:` type($matrix) `into` type($res)",
    matrix=_VECTOR,
    res=Result[Vector],
)
family(
    "matrix.multiply",
    syntax="$lhs `,` $rhs attr-dict `:` `(` type($lhs) `,` type($rhs) `)` `->` type($res)",
    lhs=_VECTOR,
    rhs=_VECTOR,
    lhs_rows=I32Property,
    lhs_columns=I32Property,
    rhs_columns=I32Property,
    res=Result[Vector],
)
