"""Reads and writes of vectors that may be permuted, broadcast, masked and partly out of bounds."""

from collections.abc import Iterable, Sequence
from typing import Annotated, Self

import refold.extend as ir
from refold.dialects.tensor import DestinationStyle
from refold.dialects.vector.base import UNIT_DIM, Maskable, MaskVector, dialect, dims_of, vector_of
from refold.dialects.vector.memory import Indexable, verify_updated_tensor
from refold.dialects.vector.shapes import row_bits
from refold.extend import BOOL_CODEC, ArrayCodec, DefinedIf, Reference

BoolList = Annotated[tuple[bool, ...], ArrayCodec(BOOL_CODEC)]


def transfer_rank(base: ir.ShapedType, vector: ir.VectorType) -> int:
    """How many dimensions of `vector` index `base`, and not its elements."""
    return vector.rank - len(dims_of(base.element_type))


def default_permutation_map(base: ir.ShapedType, vector: ir.VectorType) -> ir.AffineMap:
    """The map that lays `vector` along the trailing dimensions of `base`."""
    if not 0 <= (rank := transfer_rank(base, vector)) <= base.rank:
        raise ValueError(f"expected a custom permutation_map to transfer '{vector}' with '{base}'")
    return ir.AffineMap.minor_identity(base.rank, rank)


def transfer_mask_type(vector: ir.VectorType, permutation_map: ir.AffineMap) -> ir.VectorType:
    """A mask has the dimensions that are not broadcast, in the order that they have in memory."""
    pairs = zip(permutation_map.dim_positions, dims_of(vector), strict=False)
    in_memory_order = sorted((position, dim) for position, dim in pairs if position is not None)
    return vector_of([dim for _, dim in in_memory_order] or [UNIT_DIM], ir.i1)


class _TransferFields:
    """Tells type checkers of the fields that both ops have. Each declares them itself, as their order differs."""

    __slots__ = ()

    base: ir.Operand[Indexable]
    indices: ir.Operands[ir.Index]
    mask: ir.OptionalOperand[MaskVector]
    permutation_map: ir.AffineMap
    in_bounds: BoolList


class Transfer(
    Maskable,
    DestinationStyle,
    ir.ConditionallySpeculatable,
    _TransferFields,
    traits=[DefinedIf(lambda op: op.stays_in_base)],
):
    """Either of the two ops. `permutation_map` gives the dimension of `base` that each one of the vector runs along."""

    @property
    def destinations(self) -> Sequence[ir.Use]:
        return (self.uses[1],) if self.results and isinstance(self.results[0].type, ir.TensorType) else ()

    @property
    def vector_type(self) -> ir.VectorType:
        raise NotImplementedError

    @property
    def transfer_rank(self) -> int:
        return len(self.permutation_map.results)

    @property
    def is_on_tensor(self) -> bool:
        return isinstance(self.base.type, ir.TensorType)

    def is_speculatable(self) -> bool:
        return self.is_on_tensor

    @property
    def stays_in_base(self) -> bool:
        """Whether constant indices show that no lane is before the base, nor an unchecked one past it."""
        lanes = zip(self.permutation_map.dim_positions, dims_of(self.vector_type), self.in_bounds, strict=False)
        along = {position: (dim, is_unchecked) for position, dim, is_unchecked in lanes}
        for position, (index, extent) in enumerate(zip(self.indices, self.base.type.shape, strict=True)):
            start, ((size, is_scalable), is_unchecked) = ir.constant(index), along.get(position, (UNIT_DIM, True))
            if start is None or start < 0 or (is_unchecked and (is_scalable or start + size > extent)):
                return False
        return True

    def expected_mask_type(self) -> ir.VectorType:
        return transfer_mask_type(self.vector_type, self.permutation_map)

    def verify_signature(self) -> None:
        base = self.base.type
        if len(self.indices) != base.rank:
            raise self.error(f"requires {base.rank} indices")
        if "masked" in self.attributes:
            raise self.error("masked attribute has been removed. Use in_bounds instead.")
        element_bits = row_bits(base.element_type)
        if element_bits and row_bits(self.vector_type) % element_bits:
            raise self.error("requires the bitwidth of the minor 1-D vector to be a multiple of that of the source's")
        self._verify_map()
        if self.mask is not None and isinstance(base.element_type, ir.VectorType):
            raise self.error("does not support masks with vector element type")
        if self.mask is not None and self.mask.type is not (expected := self.expected_mask_type()):
            raise self.error(
                f"inferred mask type ('{expected}') and mask operand type ('{self.mask.type}') don't match"
            )
        if len(self.in_bounds) != self.transfer_rank:
            raise self.error("expects the in_bounds attr of same rank as permutation_map results")

    def _verify_map(self) -> None:
        base, permutation = self.base.type, self.permutation_map
        if self.transfer_rank != transfer_rank(base, self.vector_type):
            raise self.error("requires a permutation_map with result dims of the same rank as the vector type")
        if permutation.num_symbols:
            raise self.error("requires permutation_map without symbols")
        if permutation.num_dims != base.rank:
            raise self.error("requires a permutation_map with input dims of the same rank as the source type")
        positions = [position for position in permutation.dim_positions if position is not None]
        if len(set(positions)) + len(permutation.broadcast_results) != self.transfer_rank:
            raise self.error("requires a permutation_map whose results are distinct dims or the constant 0")

    def print_attributes(self, p: ir.Printer) -> None:
        implied = {"permutation_map": self.permutation_map.is_minor_identity, "in_bounds": not any(self.in_bounds)}
        p.attr_dict(self, [name for name, is_implied in implied.items() if is_implied])


class _TransferTail:
    """What follows the fixed operands of a transfer: its mask, attributes and types."""

    def __init__(self, p: ir.Parser, vector_first: bool) -> None:
        mask = p.operand() if p.accept(",") else None
        self.attributes = p.attr_dict()
        p.expect(":")
        start, types = p.start, p.types()
        if len(types) != 2:
            raise p.error("requires two types", start)
        vector, base = types if vector_first else types[::-1]
        if not isinstance(base, Indexable):
            raise p.error("requires memref or ranked tensor type", start)
        if not isinstance(vector, ir.VectorType):
            raise p.error("requires vector type", start)
        self.base_type, self.vector_type = base, vector
        stated = self.attributes.pop("permutation_map", None)
        permutation = stated or p.checked(start, lambda: default_permutation_map(base, vector))
        if not isinstance(permutation, ir.AffineMap):
            raise p.error("expected an affine map as permutation_map", start)
        self.permutation_map = permutation
        self.in_bounds = (False,) * len(permutation.results)
        self.mask = None if mask is None else p.resolve(mask, transfer_mask_type(vector, permutation))


def _parse_place(p: ir.Parser) -> tuple[Reference, list[Reference]]:
    return p.operand(), p.operands("[")


class TransferRead(Transfer, ir.Expr, name=dialect / "transfer_read"):
    """Reads a vector from a buffer or a tensor. Lanes that are out of bounds or masked off get `padding`."""

    supports_passthru = True

    base: ir.Operand[Indexable]
    indices: ir.Operands[ir.Index]
    padding: ir.Operand
    vector: ir.Result[ir.VectorType]
    permutation_map: ir.AffineMap
    in_bounds: BoolList
    mask: ir.OptionalOperand[MaskVector] = ir.field(default=None)

    @classmethod
    def of(
        cls,
        base: ir.Value,
        indices: Sequence[ir.ValueLike],
        padding: ir.ValueLike,
        type_: ir.VectorType,
        permutation_map: ir.AffineMap | None = None,
        in_bounds: Sequence[bool] | None = None,
        mask: "ir.ValueLike | None" = None,
    ) -> Self:
        """By default along the trailing dimensions, none of which is known to be in bounds."""
        return cls(base, indices, padding, type_, *_layout(base, type_, permutation_map, in_bounds), mask)

    @property
    def vector_type(self) -> ir.VectorType:
        return self.vector.type

    def effects(self) -> Iterable[ir.Effect]:
        return [] if self.is_on_tensor else [ir.Effect("read", self.base)]

    def verify_signature(self) -> None:
        element = self.base.type.element_type
        if self.padding.type is not element:
            raise self.error("requires formal padding and source of the same elemental type")
        if not isinstance(element, ir.VectorType):
            ir.VectorType((), element)  # raises for what a vector cannot hold

    @classmethod
    def parse(cls, p: ir.Parser) -> Self:
        base, indices = _parse_place(p)
        p.expect(",")
        padding, tail = p.operand(), _TransferTail(p, vector_first=False)
        place = p.resolve(base, tail.base_type), p.resolve_all(indices, ir.index)
        filler = p.resolve(padding, tail.base_type.element_type)
        op = cls(*place, filler, tail.vector_type, tail.permutation_map, tail.in_bounds, tail.mask)
        return op.set_attributes(tail.attributes)

    def print(self, p: ir.Printer) -> None:
        p.emit(" ", self.base, "[", self.indices, "], ", self.operands[1 + len(self.indices) :])
        self.print_attributes(p)
        p.emit(" : ", self.base.type, ", ", self.type)


class TransferWrite(Transfer, name=dialect / "transfer_write"):
    """Writes a vector to a buffer, or gives an updated tensor. Lanes out of bounds or masked off are dropped."""

    value_to_store: ir.Operand[ir.VectorType]
    base: ir.Operand[Indexable]
    indices: ir.Operands[ir.Index]
    permutation_map: ir.AffineMap
    in_bounds: BoolList
    mask: ir.OptionalOperand[MaskVector] = ir.field(default=None)
    result: ir.OptionalResult[ir.RankedTensorType] = ir.inferred()

    @classmethod
    def of(
        cls,
        value: ir.Value,
        base: ir.Value,
        indices: Sequence[ir.ValueLike],
        permutation_map: ir.AffineMap | None = None,
        in_bounds: Sequence[bool] | None = None,
        mask: "ir.ValueLike | None" = None,
    ) -> Self:
        """By default along the trailing dimensions, none of which is known to be in bounds."""
        assert isinstance(value.type, ir.VectorType)
        return cls(value, base, indices, *_layout(base, value.type, permutation_map, in_bounds), mask)

    @property
    def vector_type(self) -> ir.VectorType:
        return self.value_to_store.type

    def infer_types(self) -> Sequence[ir.Type]:
        return [self.base.type] if self.is_on_tensor else []

    def effects(self) -> Iterable[ir.Effect]:
        return [] if self.is_on_tensor else [ir.Effect("write", self.base)]

    def verify_signature(self) -> None:
        if self.permutation_map.broadcast_results:
            raise self.error("should not have broadcast dimensions")
        verify_updated_tensor(self, self.base)

    @classmethod
    def parse(cls, p: ir.Parser) -> Self:
        value = p.operand()
        p.expect(",")
        (base, indices), tail = _parse_place(p), _TransferTail(p, vector_first=True)
        stored = p.resolve(value, tail.vector_type)
        place = p.resolve(base, tail.base_type), p.resolve_all(indices, ir.index)
        return cls(stored, *place, tail.permutation_map, tail.in_bounds, tail.mask).set_attributes(tail.attributes)

    def print(self, p: ir.Printer) -> None:
        p.emit(" ", self.value_to_store, ", ", self.base, "[", self.indices, "]")
        if self.mask is not None:
            p.emit(", ", self.mask)
        self.print_attributes(p)
        p.emit(" : ", self.vector_type, ", ", self.base.type)


def _layout(
    base: ir.Value, vector: ir.VectorType, permutation_map: ir.AffineMap | None, in_bounds: Sequence[bool] | None
) -> tuple[ir.AffineMap, tuple[bool, ...]]:
    assert isinstance(base.type, ir.ShapedType)
    permutation = permutation_map or default_permutation_map(base.type, vector)
    return permutation, (False,) * len(permutation.results) if in_bounds is None else tuple(in_bounds)
