"""Stack slots, addresses, loads, stores and atomics."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Annotated, Self

import refold.extend as ir
from refold.dialects.llvm import types
from refold.dialects.llvm.attributes import DereferenceableAttr
from refold.dialects.llvm.base import dialect
from refold.dialects.llvm.constraints import Compatible, IntegerLike, Loadable, Pointer, PointerLike
from refold.dialects.llvm.data_layout import DataLayout
from refold.dialects.llvm.enums import AtomicBinOp, GEPFlags, Ordering
from refold.dialects.llvm.metadata import AccessGroup, AliasScope, TBAATag
from refold.dialects.llvm.types import ArrayType, StructType, TargetType, is_float, is_integer, is_pointer
from refold.extend import Reference

DYNAMIC_INDEX = -(1 << 31)
"""Stands among the constant indices of a GEP for one that is an operand."""

_CONSTANT_INDICES = range(-(1 << 28), 1 << 28)
_SCOPE = "(`syncscope` `(` $syncscope^ `)`)?"
_VOLATILE = "(`volatile` $is_volatile^)?"


class Alloca(ir.Expr, name=dialect / "alloca", traits=[ir.Allocates("res"), ir.PlainSyntax]):
    """Room on the stack for `array_size` values of `elem_type`."""

    array_size: ir.Operand[ir.SignlessInteger]
    elem_type: ir.Type
    res: ir.Result[Pointer] = ir.field(default=types.ptr)
    alignment: int | None = None
    inalloca: bool = False

    def verify_signature(self) -> None:
        if isinstance(self.elem_type, TargetType) and not self.elem_type.fits_memory:
            raise self.error("this target extension type cannot be used in alloca")

    @classmethod
    def parse(cls, p: ir.Parser) -> Self:
        inalloca, size = p.accept("inalloca"), p.operand()
        p.expect("x")
        element, attributes = p.type(), p.attr_dict()
        p.expect(":")
        start, signature = p.start, p.function_type()
        if len(signature.inputs) != 1 or len(signature.results) != 1:
            raise p.error("expected trailing function type with one argument and one result", start)
        if isinstance(alignment := attributes.get("alignment"), ir.IntegerAttr) and alignment.value == 0:
            del attributes["alignment"]
        op = cls(p.resolve(size, signature.inputs[0]), element, signature.results[0], inalloca=inalloca)
        return op.set_attributes(attributes)

    def print(self, p: ir.Printer) -> None:
        p.emit(" inalloca " if self.inalloca else " ", self.array_size, " x ", self.elem_type)
        p.attr_dict(self, ("elem_type", "inalloca", *(() if self.alignment else ("alignment",))))
        p.write(" : ")
        p.function_type(self.operand_types, self.result_types)


class GEPIndices:
    """Constants and operands in one list."""

    @staticmethod
    def parse(p: ir.Parser) -> tuple[list[Reference], list[int]]:
        operands = []

        def index() -> int:
            if not p.at_integer():
                operands.append(p.operand())
                return DYNAMIC_INDEX
            start, value = p.start, p.integer()
            if not DYNAMIC_INDEX < value < -DYNAMIC_INDEX:
                raise p.error("integer value too large", start)
            return value

        return operands, p.separated(index)

    @staticmethod
    def print(p: ir.Printer, operands: Sequence[ir.Value], constants: Sequence[int]) -> None:
        p.emit(_merged(operands, constants))


def _merged(dynamic: Sequence[ir.Value], constants: Sequence[int]) -> list[ir.Value | int]:
    remaining = iter(dynamic)
    return [next(remaining) if index == DYNAMIC_INDEX else index for index in constants]


def _split(indices: Sequence[ir.Value | int]) -> tuple[list[ir.Value], tuple[int, ...]]:
    constants = tuple([index if isinstance(index, int) else DYNAMIC_INDEX for index in indices])
    return [index for index in indices if not isinstance(index, int)], constants


@lru_cache(maxsize=1024)  # an importer leaves every index to fold, and few differ
def _with_constants(
    raw: tuple[int, ...], constants: tuple[ir.Attribute | None, ...]
) -> tuple[ir.DenseArrayAttr, list[int]]:
    """The constant indices once they take in the dynamic ones that fit, and the numbers of those that stay."""
    known = [
        each.signed if isinstance(each, ir.IntegerAttr) and each.signed in _CONSTANT_INDICES else DYNAMIC_INDEX
        for each in constants
    ]
    remaining = iter(known)
    merged = tuple([next(remaining) if index == DYNAMIC_INDEX else index for index in raw])
    return ir.DenseArrayAttr(ir.i32, merged), [number for number, index in enumerate(known) if index == DYNAMIC_INDEX]


class GEP(
    ir.Expr,
    name=dialect / "getelementptr",
    traits=[ir.Pure, ir.PlainSyntax],
    syntax="($no_wrap_flags^)? $base `[` custom<GEPIndices>($dynamic_indices, $raw_constant_indices) `]` attr-dict"
    " `:` functional-type(operands, results) `,` $elem_type",
    custom=[GEPIndices],
):
    """An address inside an array of `elem_type` at `base`. The first index picks the element, the rest its members."""

    base: ir.Operand[PointerLike]
    dynamic_indices: ir.Operands[IntegerLike]
    raw_constant_indices: ir.I32Array = ir.field(name="rawConstantIndices")
    elem_type: ir.Type = ir.field()
    res: ir.Result[PointerLike] = ir.field(default=types.ptr)
    no_wrap_flags: GEPFlags = ir.field(default=GEPFlags.none, name="noWrapFlags")

    @classmethod
    def of(
        cls, base: ir.Value, elem_type: ir.Type, indices: Sequence[ir.Value | int], flags: GEPFlags = GEPFlags.none
    ) -> Self:
        return cls(base, *_split(indices), elem_type, base.type, flags)

    @property
    def indices(self) -> list[ir.Value | int]:
        return _merged(self.dynamic_indices, self.raw_constant_indices)

    def set_indices(self, indices: Sequence[ir.Value | int]) -> None:
        self.dynamic_indices, self.raw_constant_indices = _split(indices)

    @property
    def pointee_type(self) -> ir.Type:
        """The type of what the result points to. Raises ValueError if the indices do not fit `elem_type`."""
        type_ = self.elem_type
        for number, index in enumerate(self.raw_constant_indices[1:], start=1):
            if isinstance(type_, StructType):
                if index == DYNAMIC_INDEX:
                    raise ValueError(f"expected index {number} indexing a struct to be constant")
                if not 0 <= index < len(type_.fields):
                    raise ValueError(f"index {number} indexing a struct is out of bounds")
                type_ = type_.fields[index]
            elif isinstance(type_, ArrayType | ir.VectorType):
                type_ = type_.element_type
            else:
                raise ValueError(f"type '{type_}' cannot be indexed (index #{number})")
        return type_

    def verify_signature(self) -> None:
        if self.raw_constant_indices.count(DYNAMIC_INDEX) != len(self.dynamic_indices):
            raise self.error("expected as many dynamic indices as specified in 'rawConstantIndices'")
        if self.no_wrap_flags is GEPFlags.inbounds_flag:
            raise self.error("'inbounds_flag' cannot be used directly.")
        _ = self.pointee_type

    def fold(self) -> ir.Folded:
        if len(self.uses) == 1:
            return self.base if self.raw_constant_indices == (0,) and self.base.type is self.type else None
        base, *dynamic = self.operands
        constants = tuple(map(ir.constant_attribute, dynamic))
        if not any(constants):
            return None
        raw, kept = _with_constants(self.raw_constant_indices, constants)
        if raw.values == (0,) and base.type is self.type:
            return base
        if len(kept) == len(dynamic):
            return None
        self.set_operands([base, *map(dynamic.__getitem__, kept)])
        self.set_property(self.definition.property_indices["rawConstantIndices"], raw)
        return self


class MemoryAccess(ir.Op):
    """An op that can say which other accesses it does not alias."""

    access_groups: tuple[AccessGroup, ...] | None = ir.field(default=None, kw_only=True)
    alias_scopes: tuple[AliasScope, ...] | None = ir.field(default=None, kw_only=True)
    noalias_scopes: tuple[AliasScope, ...] | None = ir.field(default=None, kw_only=True)
    tbaa: tuple[TBAATag, ...] | None = ir.field(default=None, kw_only=True)


class _Instruction(MemoryAccess):
    alignment: int | None = ir.field(default=None, kw_only=True)
    is_volatile: bool = ir.field(default=False, name="volatile_", kw_only=True)
    syncscope: str | None = ir.field(default=None, kw_only=True)

    def require_atomic_type(self, type_: ir.Type) -> None:
        is_scalar = is_integer(type_) or is_pointer(type_) or is_float(type_)
        bits = DataLayout.of(self).bit_size(type_) if is_scalar else 0
        if bits < 8 or bits.bit_count() != 1:
            raise self.error(f"unsupported type '{type_}' for atomic access")

    def require_monotonic(self, *orderings: Ordering) -> None:
        if any(ordering.value < Ordering.monotonic.value for ordering in orderings):
            raise self.error("ordering must be at least 'monotonic'")


_UNORDERED = Ordering.not_atomic, Ordering.unordered


class LoadOrStore(_Instruction):
    """A read or a write of one value."""

    nontemporal: bool = ir.field(default=False, kw_only=True)
    invariant_group: bool = ir.field(default=False, name="invariantGroup", kw_only=True)
    ordering: Ordering = ir.field(default=Ordering.not_atomic, kw_only=True)

    @property
    def is_plain(self) -> bool:
        """Neither volatile nor atomic."""
        return not self.is_volatile and self.ordering is Ordering.not_atomic

    def check_ordering(self, type_: ir.Type, unsupported: Ordering) -> None:
        if self.ordering in (unsupported, Ordering.acq_rel):
            raise self.error(f"unsupported ordering '{self.ordering.name}'")
        if self.ordering is Ordering.not_atomic:
            if self.syncscope is not None:
                raise self.error("expected syncscope to be null for non-atomic access")
            return
        self.require_atomic_type(type_)
        if self.alignment is None:
            raise self.error("expected alignment for atomic access")

    def with_synchronization(self, effect: ir.Effect) -> list[ir.Effect]:
        """A volatile or ordered access keeps its place among all others."""
        if self.is_volatile or self.ordering not in _UNORDERED:
            return [effect, ir.Effect("write"), ir.Effect("read")]
        return [effect]


class Load(
    ir.Expr,
    LoadOrStore,
    name=dialect / "load",
    traits=[ir.PlainEffects],
    syntax=f"{_VOLATILE} $addr (`atomic` {_SCOPE} $ordering^)? (`invariant` $invariant^)?"
    " (`invariant_group` $invariant_group^)? (`dereferenceable` `` $dereferenceable^)?"
    " attr-dict `:` qualified(type($addr)) `->` type($res)",
):
    """Reads a value."""

    addr: ir.Operand[Pointer]
    res: ir.Result[Loadable]
    invariant: bool = False
    dereferenceable: DereferenceableAttr | None = None

    def verify_signature(self) -> None:
        self.check_ordering(self.type, Ordering.release)
        if self.dereferenceable is not None and not is_pointer(self.type):
            raise self.error("expected op to return a single LLVM pointer type")

    def effects(self) -> Iterable[ir.Effect]:
        return self.with_synchronization(ir.Effect("read", self.addr))


class Store(
    LoadOrStore,
    name=dialect / "store",
    traits=[ir.PlainEffects],
    syntax=f"{_VOLATILE} $value `,` $addr (`atomic` {_SCOPE} $ordering^)? (`invariant_group` $invariant_group^)?"
    " attr-dict `:` type($value) `,` qualified(type($addr))",
):
    """Writes a value."""

    value: ir.Operand[Loadable]
    addr: ir.Operand[Pointer]

    def verify_signature(self) -> None:
        self.check_ordering(self.value.type, Ordering.acquire)

    def effects(self) -> Iterable[ir.Effect]:
        return self.with_synchronization(ir.Effect("write", self.addr))


class AtomicRMW(
    ir.Expr,
    _Instruction,
    name=dialect / "atomicrmw",
    traits=[ir.TypesMatch("val", "res")],
    syntax=f"{_VOLATILE} $bin_op $ptr `,` $val {_SCOPE} $ordering attr-dict `:` qualified(type($ptr)) `,` type($val)",
):
    """Combines a value in memory with `val` in one step, and gives what was there."""

    bin_op: AtomicBinOp
    ptr: ir.Operand[Pointer]
    val: ir.Operand[Compatible]
    ordering: Ordering
    res: ir.Result[Compatible] = ir.inferred()

    def verify(self) -> None:
        type_ = self.type
        if self.bin_op.name.startswith("f"):
            if not is_float(ir.element_type(type_)) or (isinstance(type_, ir.VectorType) and type_.is_scalable):
                raise self.error("expected LLVM IR floating point type, or a fixed vector of it")
        elif self.bin_op is AtomicBinOp.xchg:
            self.require_atomic_type(type_)
        elif type_ not in (ir.i8, ir.i16, ir.i32, ir.i64):
            raise self.error("expected LLVM IR integer type")
        self.require_monotonic(self.ordering)


_Exchangeable = Annotated[ir.Type, ir.Constraint("integer or pointer", lambda t: is_integer(t) or is_pointer(t))]


class AtomicCmpXchg(
    ir.Expr,
    _Instruction,
    name=dialect / "cmpxchg",
    traits=[ir.TypesMatch("cmp", "val"), ir.TypeFrom("res", "val", lambda t: StructType((t, ir.i1)))],
    syntax=f"(`weak` $weak^)? {_VOLATILE} $ptr `,` $cmp `,` $val {_SCOPE} $success_ordering $failure_ordering"
    " attr-dict `:` qualified(type($ptr)) `,` type($val)",
):
    """Writes `val` if memory holds `cmp`, in one step. Gives what was there, and whether it wrote."""

    ptr: ir.Operand[Pointer]
    cmp: ir.Operand[_Exchangeable]
    val: ir.Operand[_Exchangeable]
    success_ordering: Ordering
    failure_ordering: Ordering
    weak: bool = False
    res: ir.Result[Compatible] = ir.inferred()

    def verify(self) -> None:
        self.require_atomic_type(self.val.type)
        self.require_monotonic(self.success_ordering, self.failure_ordering)
        if self.failure_ordering in (Ordering.release, Ordering.acq_rel):
            raise self.error("failure ordering cannot be 'release' or 'acq_rel'")


class Fence(ir.Op, name=dialect / "fence", syntax=f"{_SCOPE} $ordering attr-dict"):
    """Orders the accesses before it and after it."""

    ordering: Ordering
    syncscope: str | None = None

    def verify_signature(self) -> None:
        if self.ordering.value < Ordering.acquire.value:
            raise self.error("can be given only acquire, release, acq_rel, and seq_cst orderings")


class VaArg(ir.Expr, name=dialect / "va_arg", syntax="$arg attr-dict `:` functional-type($arg, $res)"):
    """The next of a function's variadic arguments."""

    arg: ir.Operand[Pointer]
    res: ir.Result[Compatible]
