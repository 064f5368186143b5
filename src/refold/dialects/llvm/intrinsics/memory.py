"""Intrinsics that copy and fill memory, or say something about it."""

import refold.extend as ir
from refold.dialects.llvm.calls import WithParameterAttributes
from refold.dialects.llvm.constraints import I8, DefaultPointer, Pointer
from refold.dialects.llvm.intrinsics.family import intrinsic
from refold.dialects.llvm.memory import MemoryAccess
from refold.dialects.llvm.metadata import AliasScope


class MemoryIntrinsic(MemoryAccess, WithParameterAttributes, traits=[ir.Writes("dst")]):
    """Writes `len` bytes at `dst`."""

    dst: ir.Operand[Pointer]
    is_volatile: ir.BoolProperty = ir.field(name="isVolatile", kw_only=True)


class Transfer(MemoryIntrinsic, traits=[ir.Reads("src")]):
    """Copies bytes."""

    src: ir.Operand[Pointer]


class Memcpy(Transfer, name=intrinsic("memcpy")):
    """Copies bytes between places that do not overlap."""

    len: ir.Operand[ir.SignlessInteger]


class MemcpyInline(Transfer, name=intrinsic("memcpy.inline")):
    """A `memcpy` that never becomes a call."""

    len: ir.IntegerAttr


class Memmove(Transfer, name=intrinsic("memmove")):
    """Copies bytes between places that may overlap."""

    len: ir.Operand[ir.SignlessInteger]


class Fill(MemoryIntrinsic):
    """Writes one byte many times."""

    val: ir.Operand[I8]


class Memset(Fill, name=intrinsic("memset")):
    """Fills memory with a byte."""

    len: ir.Operand[ir.SignlessInteger]


class MemsetInline(Fill, name=intrinsic("memset.inline")):
    """A `memset` that never becomes a call."""

    len: ir.IntegerAttr


class _OnPointer(ir.Op, syntax="$ptr attr-dict `:` qualified(type($ptr))"):
    ptr: ir.Operand[Pointer]


class LifetimeStart(_OnPointer, name=intrinsic("lifetime.start")):
    """Before this, a stack slot holds nothing."""


class LifetimeEnd(_OnPointer, name=intrinsic("lifetime.end")):
    """After this, a stack slot holds nothing."""


class _Barrier(ir.Expr, _OnPointer, traits=[ir.SameType]):
    res: ir.Result[Pointer] = ir.inferred()


class LaunderInvariantGroup(_Barrier, name=intrinsic("launder.invariant.group")):
    """The same address in a new invariant group."""


class StripInvariantGroup(_Barrier, name=intrinsic("strip.invariant.group")):
    """The same address in no invariant group."""


class InvariantStart(
    ir.Expr, name=intrinsic("invariant.start"), syntax="$size `,` $ptr attr-dict `:` qualified(type($ptr))"
):
    """Promises that `size` bytes stay as they are."""

    size: int
    ptr: ir.Operand[Pointer]
    res: ir.Result[DefaultPointer] = ir.inferred()


class InvariantEnd(
    ir.Op, name=intrinsic("invariant.end"), syntax="$start `,` $size `,` $ptr attr-dict `:` qualified(type($ptr))"
):
    """Ends the promise of an `invariant.start`."""

    start: ir.Operand[DefaultPointer]
    size: int
    ptr: ir.Operand[Pointer]


class NoAliasScopeDecl(ir.Op, name=intrinsic("experimental.noalias.scope.decl"), syntax="$scope attr-dict"):
    """Where an alias scope begins."""

    scope: AliasScope
