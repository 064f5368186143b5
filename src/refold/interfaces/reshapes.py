"""Reassociations: how `expand_shape` and `collapse_shape` group the dimensions of the higher rank."""

from collections.abc import Sequence
from itertools import accumulate, chain, pairwise
from math import prod
from typing import Annotated, Self, TypeAlias

from refold.interfaces.index_lists import DynamicIndexList, MixedIndex, merge_indices, split_indices
from refold.ir.builtin.dense import DenseElementsAttr
from refold.ir.builtin.shaped import DYNAMIC, MemRefType, ShapedType
from refold.ir.core.base import Type
from refold.ir.core.values import Value
from refold.ir.declare.op import Expr, Folded, Operand, Operands, Result, ValueLike
from refold.ir.declare.speculation import DefinedIf
from refold.ir.declare.traits import Pure
from refold.ir.definitions.constraints import Index
from refold.ir.definitions.properties import I64_CODEC, ArrayCodec
from refold.ir.queries.constants import constant_attribute

Reassociation: TypeAlias = tuple[tuple[int, ...], ...]
"""For each collapsed dimension, the run of expanded dimensions that it stands for."""


def groups_of(lengths: Sequence[int]) -> Reassociation:
    """The reassociation whose groups have these lengths."""
    return tuple(tuple(range(start, end)) for start, end in pairwise(accumulate(lengths, initial=0)))


def collapsed_size(sizes: Sequence[int]) -> int:
    return DYNAMIC if DYNAMIC in sizes else prod(sizes)


def collapsed_shape(expanded: Sequence[int], reassociation: Reassociation) -> tuple[int, ...]:
    """The product of the sizes of each group."""
    return tuple(collapsed_size([expanded[dim] for dim in group]) for group in reassociation)


def compose_reassociations(first: Reassociation, second: Reassociation) -> Reassociation | None:
    """One reassociation for two that both collapse or both expand; None if either keeps the rank."""
    if len(first) == len(second):
        return None
    fine, coarse = sorted((first, second), key=len, reverse=True)
    if coarse and sum(map(len, coarse)) != len(fine):
        return None
    return tuple(tuple(dim for group in groups for dim in fine[group]) for groups in coarse)


def reassociation_for_collapse(expanded: Sequence[int], collapsed: Sequence[int]) -> Reassociation | None:
    """How `expanded` collapses to the lower rank of `collapsed`; None if there is no way, or it is ambiguous."""
    if len(expanded) <= len(collapsed):
        return None
    if not collapsed:
        return () if all(size in (1, DYNAMIC) for size in expanded) else None
    forward, backward = _group_lengths(expanded, collapsed), _group_lengths(expanded[::-1], collapsed[::-1])
    if forward is None or backward is None:
        return None
    for one, other in zip(groups_of(forward), groups_of(backward[::-1]), strict=True):
        if any(expanded[dim] != 1 for dim in set(one) ^ set(other)):
            return None
    return groups_of(forward)


def _group_lengths(expanded: Sequence[int], collapsed: Sequence[int]) -> list[int] | None:
    """Gives each group the fewest dimensions, from the left. Those left over join a dynamic group or the last."""
    ends: list[int] = []
    for number, size in enumerate(collapsed):
        start = ends[-1] if ends else 0
        follows_dynamic = number > 0 and collapsed[number - 1] == DYNAMIC
        if size == DYNAMIC:
            if DYNAMIC not in expanded[start:]:
                return None
            ends.append(expanded.index(DYNAMIC, start) + 1)
            continue
        runs = (
            (first, end)
            for first in (range(start, len(expanded)) if follows_dynamic else [start])
            for end in range(first + 1, len(expanded) + 1)
            if collapsed_size(expanded[first:end]) == size
        )
        if (run := next(runs, None)) is None:
            return None
        if follows_dynamic:
            ends[-1] = run[0]
        ends.append(run[1])
    if collapsed[-1] != DYNAMIC and any(size != 1 for size in expanded[ends[-1] :]):
        return None
    return [end - start for start, end in pairwise([0, *ends[:-1], len(expanded)])]


class Reshape(Expr, traits=[Pure]):
    """Either of the two ops. A dialect declares `src` and `result` again, to constrain their types."""

    src: Operand[ShapedType]
    reassociation: Annotated[Reassociation, ArrayCodec(ArrayCodec(I64_CODEC))]
    result: Result[ShapedType]

    def verify_groups(self, expanded: ShapedType, collapsed: ShapedType) -> None:
        groups = self.reassociation
        if expanded.rank < collapsed.rank:
            raise self.error(
                f"expected the expanded type, '{expanded}' to have a higher (or same) rank "
                f"than the collapsed type, '{collapsed}'"
            )
        if len(groups) != collapsed.rank:
            raise self.error(
                f"expected collapsed rank ({collapsed.rank}) to equal the number of reassociation maps ({len(groups)})"
            )
        if not groups:
            allowed = (1,) if isinstance(expanded, MemRefType) else (1, DYNAMIC)
            if any(size not in allowed for size in expanded.shape):
                raise self.error("rank 0 can only be extended/collapsed with/from ones")
            return
        if not all(groups) or list(chain(*groups)) != list(range(expanded.rank)):
            raise self.error(f"reassociation indices must be contiguous, and cover the expanded rank ({expanded.rank})")
        for dim, size in enumerate(collapsed_shape(expanded.shape, groups)):
            if size != collapsed.shape[dim]:
                wanted = "dynamic" if size == DYNAMIC else f"static value of {size}"
                raise self.error(f"expected dimension {dim} of collapsed type to be {wanted}")

    def undone_source(self) -> Value | None:
        """The value that this op gives back: its source, or that of the inverse op before it."""
        if self.src.type is self.type:
            return self.src
        inverse = self.src.defining_op
        if not isinstance(inverse, Reshape) or isinstance(inverse, type(self)) or inverse.src.type is not self.type:
            return None
        shape = self.result.type.shape
        if shape.count(DYNAMIC) < 2:
            return inverse.src
        if self.reassociation != inverse.reassociation:
            return None
        is_determined = len(shape) < self.src.type.rank or all(
            sum(shape[dim] == DYNAMIC for dim in group) < 2 for group in self.reassociation
        )
        return inverse.src if is_determined else None

    def fold(self) -> Folded:
        if (undone := self.undone_source()) is not None:
            return undone
        elements = constant_attribute(self.src)
        if isinstance(elements, DenseElementsAttr) and self.result.type.has_static_shape:
            return elements.reshape(self.result.type)
        return None


class Collapse(Reshape, syntax="$src $reassociation attr-dict `:` type($src) `into` type($result)"):
    """Merges each group of dimensions into one."""

    def verify_signature(self) -> None:
        self.verify_groups(self.src.type, self.result.type)

    def result_names(self) -> Sequence[str]:
        return ("collapse_shape" if isinstance(self.type, MemRefType) else "collapsed",)


class Expand(
    Reshape,
    syntax="$src $reassociation `output_shape` custom<DynamicIndexList>($output_shape, $static_output_shape) "
    "attr-dict `:` type($src) `into` type($result)",
    custom=[DynamicIndexList],
    traits=[DefinedIf(lambda op: op.src.type.has_static_shape and not op.output_shape)],
):
    """Splits each dimension into a group."""

    output_shape: Operands[Index]
    static_output_shape: tuple[int, ...]

    @classmethod
    def of(cls, src: ValueLike, groups: Reassociation, type_: Type, sizes: Sequence[MixedIndex]) -> Self:
        return cls(src, groups, type_, *split_indices(sizes))

    @property
    def mixed_output_shape(self) -> list[MixedIndex]:
        return merge_indices(self.static_output_shape, self.output_shape)

    def verify_signature(self) -> None:
        result, static = self.result.type, self.static_output_shape
        self.verify_groups(result, self.src.type)
        if len(static) != result.rank:
            raise self.error(
                "expected number of static shape dims to be equal to the output rank "
                f"({result.rank}) but found {len(static)} inputs instead"
            )
        if static.count(DYNAMIC) != len(self.output_shape):
            raise self.error(
                "mismatch in dynamic dims in output_shape and static_output_shape: static_output_shape has "
                f"{static.count(DYNAMIC)} dynamic dims while output_shape has {len(self.output_shape)} values"
            )

    def result_names(self) -> Sequence[str]:
        return ("expand_shape" if isinstance(self.type, MemRefType) else "expanded",)
