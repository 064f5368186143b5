"""Cutting a tensor into tiles that become its innermost dimensions, and putting it together again."""

from collections.abc import Sequence
from typing import ClassVar, Self

import refold.extend as ir
from refold.dialects.linalg.base import Ranked, dialect
from refold.dialects.tensor.base import splat_in_shape
from refold.extend import DynamicIndexList, MixedIndex

_LAYOUT = (
    " (`outer_dims_perm` `=` $outer_dims_perm^)? `inner_dims_pos` `=` $inner_dims_pos `inner_tiles` `=`"
    " custom<DynamicIndexList>($inner_tiles, $static_inner_tiles) `into` $dest"
    " attr-dict `:` type($source) `->` type($dest)"
)


class Relayout(
    ir.Expr,
    ir.DestinationStyle,
    ir.ConditionallySpeculatable,
    traits=[ir.NoMemoryEffect, ir.TypesMatch("dest", "result")],
    custom=[DynamicIndexList],
):
    """Moves elements between a plain tensor and a packed one.

    The packed one has a dimension that counts tiles for each plain one, in the order `outer_dims_perm`, and then a
    dimension of size `inner_tiles[i]` for each tiled dimension `inner_dims_pos[i]`.
    """

    result_name: ClassVar[str]

    source: ir.Operand[Ranked]
    dest: ir.Operand[Ranked]
    result: ir.Result[Ranked] = ir.inferred()
    inner_dims_pos: tuple[int, ...]
    static_inner_tiles: tuple[int, ...]
    outer_dims_perm: tuple[int, ...] = ir.field(default=(), stored=False, kw_only=True)

    @property
    def plain_type(self) -> ir.RankedTensorType:
        raise NotImplementedError

    @property
    def packed_type(self) -> ir.RankedTensorType:
        raise NotImplementedError

    @property
    def destinations(self) -> Sequence[ir.Use]:
        return self.uses[1:2]

    @property
    def mixed_tiles(self) -> list[MixedIndex]:
        count = self.static_inner_tiles.count(ir.DYNAMIC)
        return ir.merge_indices(self.static_inner_tiles, self.operands[len(self.uses) - count :])

    @property
    def outer_order(self) -> tuple[int, ...]:
        """The plain dimension that each outer dimension of the packed tensor stands for."""
        return self.outer_dims_perm or tuple(range(self.plain_type.rank))

    @property
    def is_static(self) -> bool:
        tiles = map(ir.constant_index, self.mixed_tiles)
        return None not in tiles and self.plain_type.has_static_shape and self.packed_type.has_static_shape

    def packed_shape(self) -> tuple[int, ...]:
        """The least shape that holds the plain tensor."""
        outer = list(self.plain_type.shape)
        for dim, tile in zip(self.inner_dims_pos, self.static_inner_tiles, strict=True):
            outer[dim] = ir.DYNAMIC if ir.DYNAMIC in (outer[dim], tile) else -(-outer[dim] // tile)
        return *(outer[dim] for dim in self.outer_order), *self.static_inner_tiles

    def has_layout_of(self, other: "Relayout") -> bool:
        return (self.inner_dims_pos, self.outer_order) == (other.inner_dims_pos, other.outer_order) and all(
            map(ir.same_index, self.mixed_tiles, other.mixed_tiles)
        )

    def is_speculatable(self) -> bool:
        return self.is_static

    def result_names(self) -> Sequence[str]:
        return (self.result_name,)

    def verify_layout(self, tile_operands: Sequence[ir.Value]) -> None:
        plain, packed, tiled, tiles = self.plain_type, self.packed_type, self.inner_dims_pos, self.static_inner_tiles
        ir.verify_index_list(self, "inner tile", len(tiled), tiles, tile_operands)
        if any(tile <= 0 and tile != ir.DYNAMIC for tile in tiles):
            raise self.error("tile factors must be positive")
        if len(set(tiled) & set(range(plain.rank))) != len(tiled):
            raise self.error("invalid inner_dims_pos vector")
        if sorted(self.outer_order) != list(range(plain.rank)):
            raise self.error("outer_dims_perm must be a permutation or empty")
        if packed.rank != plain.rank + len(tiled):
            raise self.error(f"packed rank != (unpacked rank + num tiling factors), got {packed.rank}")
        if plain.element_type is not packed.element_type:
            raise self.error("expected source and destination to have the same element type")
        for tile, size in zip(tiles, packed.shape[plain.rank :], strict=True):
            if tile != size and (tile == ir.DYNAMIC or size != ir.DYNAMIC):
                raise self.error("mismatch in inner tile sizes specified and shape of tiled dimension in packed type")
        if not ir.compatible_shapes(wanted := packed.replace(shape=self.packed_shape()), packed):
            raise self.error(f"expected '{wanted}' for the packed domain value, got '{packed}'")

    def fold(self) -> ir.Folded:
        return splat_in_shape(self.source, self.result.type)


class Pack(
    Relayout,
    name=dialect / "pack",
    syntax="$source (`padding_value` `(` $padding_value^ `:` type($padding_value) `)`)?" + _LAYOUT,
):
    """`source` in tiles. Unless there is a `padding_value` to complete them with, each tile divides its dimension."""

    padding_value: ir.OptionalOperand = ir.field(default=None)
    inner_tiles: ir.Operands[ir.Index] = ir.field(default=())

    result_name = "pack"

    @classmethod
    def of(
        cls,
        source: ir.ValueLike,
        dest: ir.ValueLike,
        dims: Sequence[int],
        tiles: Sequence[MixedIndex],
        outer_order: Sequence[int] = (),
        padding: ir.ValueLike | None = None,
    ) -> Self:
        dynamic, static = ir.split_indices(tiles)
        return cls(source, dest, tuple(dims), static, padding, dynamic, outer_dims_perm=tuple(outer_order))

    @property
    def plain_type(self) -> ir.RankedTensorType:
        return self.source.type

    @property
    def packed_type(self) -> ir.RankedTensorType:
        return self.dest.type

    @property
    def may_pad(self) -> bool:
        """False if the tiles are known to divide their dimensions."""
        shape = self.source.type.shape
        return any(
            tile is None or tile <= 0 or shape[dim] == ir.DYNAMIC or shape[dim] % tile
            for dim, tile in zip(self.inner_dims_pos, map(ir.constant_index, self.mixed_tiles), strict=True)
        )

    def verify_signature(self) -> None:
        self.verify_layout(self.inner_tiles)
        if self.padding_value is not None:
            if self.padding_value.type is not (element := self.source.type.element_type):
                raise self.error(f"expected padding_value has '{element}' but got: '{self.padding_value.type}'")
            return
        for dim, tile in zip(self.inner_dims_pos, self.static_inner_tiles, strict=True):
            size, count = self.source.type.shape[dim], self.dest.type.shape[self.outer_order.index(dim)]
            factor = count if tile == ir.DYNAMIC else tile
            if ir.DYNAMIC not in (size, factor) and (size % factor if factor else size):
                raise self.error("only full tiles are supported when padding_value is not set")

    def fold(self) -> ir.Folded:
        source, padding = ir.constant_attribute(self.source), self.padding_value
        if source is not None and padding is not None and self.may_pad:
            return super().fold() if ir.scalar_of(source) is ir.constant_attribute(padding) else None
        return super().fold()


class UnPack(Relayout, name=dialect / "unpack", syntax="$source" + _LAYOUT):
    """The tensor whose tiles `source` holds, cut to the sizes of `dest`."""

    inner_tiles: ir.Operands[ir.Index] = ir.field(default=())

    result_name = "unpack"

    @classmethod
    def of(
        cls,
        source: ir.ValueLike,
        dest: ir.ValueLike,
        dims: Sequence[int],
        tiles: Sequence[MixedIndex],
        outer_order: Sequence[int] = (),
    ) -> Self:
        dynamic, static = ir.split_indices(tiles)
        return cls(source, dest, tuple(dims), static, dynamic, outer_dims_perm=tuple(outer_order))

    @property
    def plain_type(self) -> ir.RankedTensorType:
        return self.dest.type

    @property
    def packed_type(self) -> ir.RankedTensorType:
        return self.source.type

    def verify_signature(self) -> None:
        self.verify_layout(self.inner_tiles)
