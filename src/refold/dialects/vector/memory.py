"""Ops that load vectors from buffers and store them."""

from collections.abc import Sequence
from typing import Annotated, Self

import refold.extend as ir
from refold.dialects.vector.base import Maskable, MaskVector, RankedVector, dialect, mask_for
from refold.extend import IntegerCodec, row_major_strides

Alignment = Annotated[
    int, IntegerCodec(ir.i64, "64-bit integer that is a positive power of two", lambda n: n > 0 and n.bit_count() == 1)
]
FixedMask = Annotated[
    ir.VectorType,
    ir.Constraint("fixed-length vector of i1 values", lambda t: t.rank and t is mask_for(t) and not t.is_scalable),
]
IndexVector = Annotated[
    ir.VectorType,
    ir.Constraint(
        "vector of integer or index values",
        lambda t: t.rank and isinstance(t.element_type, ir.IntegerType | ir.IndexType),
    ),
]
StaticMemRef = Annotated[ir.MemRefType, ir.Constraint("statically shaped memref", lambda t: t.has_static_shape)]
Indexable = ir.MemRefType | ir.RankedTensorType


def has_contiguous_rows(memref: ir.MemRefType) -> bool:
    """Whether the last dimension has stride 1."""
    layout = memref.strides_and_offset()
    return layout is not None and layout[0][-1:] in ((), (1,))


def plain_access_fault(memref: ir.MemRefType, vector: ir.VectorType) -> str | None:
    """Why `vector.load` and `vector.store` cannot move `vector` to or from `memref`; None if they can."""
    if (vector.is_scalable or vector.element_count > 1) and not has_contiguous_rows(memref):
        return "most minor memref dim must have unit stride"
    if isinstance(memref.element_type, ir.VectorType):
        if memref.element_type is not vector:
            return "base memref and vector types should match"
    elif memref.element_type is not vector.element_type:
        return "base and vector element types should match"
    return "memref has lower rank than the vector" if memref.rank < vector.rank else None


def _verify_index_count(op: ir.Operation, base: ir.ShapedType, indices: Sequence[ir.Value]) -> None:
    if len(indices) != base.rank:
        raise op.error(f"requires {base.rank} indices")


def _verify_plain_access(op: "Load | Store", vector: ir.VectorType) -> None:
    if fault := plain_access_fault(op.base.type, vector):
        raise op.error(fault)
    _verify_index_count(op, op.base.type, op.indices)


def _verify_lanes(op: ir.Operation, base: ir.Value, vector: ir.Value, **others: ir.Value) -> None:
    """Raise unless `vector` holds elements of `base`, and `others` have a lane for each."""
    assert isinstance(vector.type, ir.VectorType)
    if ir.element_type(base.type) is not vector.type.element_type:
        raise op.error("base and vector element types should match")
    for name, other in others.items():
        assert isinstance(other.type, ir.VectorType)
        if other.type.shape != vector.type.shape:
            raise op.error(f"expected vector shape to match {name} shape")


class Load(
    ir.Expr,
    name=dialect / "load",
    traits=[ir.Reads("base")],
    syntax="$base `[` $indices `]` attr-dict `:` type($base) `,` type($result)",
):
    """Reads a slice of a buffer's trailing dimensions."""

    base: ir.Operand[ir.MemRefType]
    indices: ir.Operands[ir.Index]
    result: ir.Result[ir.VectorType]
    nontemporal: ir.BoolProperty = ir.field(default=False, stored=False)
    alignment: Alignment | None = None

    def verify_signature(self) -> None:
        _verify_plain_access(self, self.result.type)


class Store(
    ir.Op,
    name=dialect / "store",
    traits=[ir.Writes("base")],
    syntax="$value_to_store `,` $base `[` $indices `]` attr-dict `:` type($base) `,` type($value_to_store)",
):
    """Writes a slice of a buffer's trailing dimensions."""

    value_to_store: ir.Operand[ir.VectorType]
    base: ir.Operand[ir.MemRefType]
    indices: ir.Operands[ir.Index]
    nontemporal: ir.BoolProperty = ir.field(default=False, stored=False)
    alignment: Alignment | None = None

    def verify_signature(self) -> None:
        _verify_plain_access(self, self.value_to_store.type)


class LoadUnderMask(
    ir.Expr,
    traits=[ir.Reads("base"), ir.TypesMatch("pass_thru", "result")],
    syntax="$base `[` $indices `]` `,` $mask `,` $pass_thru attr-dict"
    " `:` type($base) `,` type($mask) `,` type($pass_thru) `into` type($result)",
):
    """Reads the lanes that the mask sets, and takes the others from `pass_thru`."""

    base: ir.Operand[ir.MemRefType]
    indices: ir.Operands[ir.Index]
    mask: ir.Operand[MaskVector]
    pass_thru: ir.Operand[RankedVector]
    alignment: Alignment | None = None
    result: ir.Result[RankedVector] = ir.inferred()

    def verify_signature(self) -> None:
        _verify_index_count(self, self.base.type, self.indices)
        _verify_lanes(self, self.base, self.result, mask=self.mask)


class StoreUnderMask(
    ir.Op,
    traits=[ir.Writes("base")],
    syntax="$base `[` $indices `]` `,` $mask `,` $value_to_store attr-dict"
    " `:` type($base) `,` type($mask) `,` type($value_to_store)",
):
    """Writes the lanes that the mask sets."""

    base: ir.Operand[ir.MemRefType]
    indices: ir.Operands[ir.Index]
    mask: ir.Operand[MaskVector]
    value_to_store: ir.Operand[RankedVector]
    alignment: Alignment | None = None

    def verify_signature(self) -> None:
        _verify_index_count(self, self.base.type, self.indices)
        _verify_lanes(self, self.base, self.value_to_store, mask=self.mask)


class MaskedLoad(LoadUnderMask, name=dialect / "maskedload"):
    """Reads each lane that is set from its own place."""


class MaskedStore(StoreUnderMask, name=dialect / "maskedstore"):
    """Writes each lane that is set to its own place."""


class ExpandLoad(LoadUnderMask, name=dialect / "expandload"):
    """Reads consecutive elements into the lanes that are set."""

    mask: ir.Operand[FixedMask]


class CompressStore(StoreUnderMask, name=dialect / "compressstore"):
    """Writes the lanes that are set to consecutive places."""

    mask: ir.Operand[FixedMask]


def verify_updated_tensor(op: ir.Operation, base: ir.Value) -> None:
    """Raise unless a write to a tensor gives the new tensor, and one to a buffer gives nothing."""
    if op.result_types != ((base.type,) if isinstance(base.type, ir.TensorType) else ()):
        raise op.error("expected a result of the base's type if that is a tensor, and otherwise none")


class IndexedAccess(ir.Op):
    """An access at `offsets`, with each lane's index added to the last."""

    base: ir.Operand[Indexable]
    offsets: ir.Operands[ir.Index]
    indices: ir.Operand[IndexVector]
    mask: ir.Operand[MaskVector]

    def verify_signature(self) -> None:
        _verify_index_count(self, self.base.type, self.offsets)


class Gather(
    IndexedAccess,
    Maskable,
    ir.Expr,
    name=dialect / "gather",
    traits=[ir.Reads("base"), ir.TypesMatch("pass_thru", "result")],
    syntax="$base `[` $offsets `]` `[` $indices `]` `,` $mask `,` $pass_thru attr-dict"
    " `:` type($base) `,` type($indices) `,` type($mask) `,` type($pass_thru) `into` type($result)",
):
    """Reads each lane that is set at its index, and takes the others from `pass_thru`."""

    pass_thru: ir.Operand[RankedVector]
    alignment: Alignment | None = None
    result: ir.Result[RankedVector] = ir.inferred()

    def expected_mask_type(self) -> ir.VectorType:
        return mask_for(self.indices.type)

    def verify_signature(self) -> None:
        _verify_lanes(self, self.base, self.result, indices=self.indices, mask=self.mask)


class Scatter(
    IndexedAccess,
    name=dialect / "scatter",
    traits=[ir.Writes("base")],
    syntax="$base `[` $offsets `]` `[` $indices `]` `,` $mask `,` $value_to_store attr-dict"
    " `:` type($base) `,` type($indices) `,` type($mask) `,` type($value_to_store) (`->` type($result)^)?",
):
    """Writes each lane that is set at its index."""

    value_to_store: ir.Operand[RankedVector]
    result: ir.OptionalResult[ir.RankedTensorType] = ir.field(default=None)
    alignment: Alignment | None = None

    def verify_signature(self) -> None:
        _verify_lanes(self, self.base, self.value_to_store, indices=self.indices, mask=self.mask)
        if self.results:
            verify_updated_tensor(self, self.base)


def _scalar_view(memref: ir.MemRefType) -> tuple[tuple[int, ...], ir.Type]:
    """The shape and the element type, with those of a vector element spread out."""
    element = memref.element_type
    if isinstance(element, ir.VectorType):
        return memref.shape + element.shape, element.element_type
    return memref.shape, element


class TypeCast(
    ir.Expr,
    name=dialect / "type_cast",
    traits=[ir.Pure],
    syntax="$memref attr-dict `:` type($memref) `to` type($result)",
):
    """Views the trailing dimensions of a buffer as those of its vector elements, or the reverse."""

    memref: ir.Operand[StaticMemRef]
    result: ir.Result[ir.MemRefType]

    @classmethod
    def of(cls, memref: ir.Value) -> Self:
        """A view of the whole buffer as one vector."""
        assert isinstance(memref.type, ir.MemRefType)
        vector = ir.VectorType(*_scalar_view(memref.type))
        return cls(memref, ir.MemRefType((), vector, None, memref.type.memory_space))

    def verify_signature(self) -> None:
        source, result = self.memref.type, self.result.type
        for noun, type_ in (("operand", source), ("result", result)):
            if type_.strides_and_offset() != (row_major_strides(type_.shape), 0):
                raise self.error(f"expects {noun} to be a memref with identity layout")
        if source.memory_space is not result.memory_space:
            raise self.error("expects result in same memory space")
        if _scalar_view(source) != _scalar_view(result):
            raise self.error("expects operand and result to have the same scalar type and concatenated shape")
