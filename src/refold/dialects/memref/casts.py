"""Casts, and folding them into the ops that use them."""

from typing import Any, TypeVar

import refold.extend as ir
from refold.dialects.common.definedness import states_nothing_new
from refold.dialects.memref.base import Named, could_be_equal, dialect
from refold.extend import DefinedIf, ViewLike, compatible_shapes

AnyOp = TypeVar("AnyOp", bound=ir.Operation)


def _layout_pairs(source: ir.MemRefType, result: ir.MemRefType) -> list[tuple[int, int]] | None:
    """The offsets of both types, and then their strides; None unless both are strided."""
    first, second = source.strides_and_offset(), result.strides_and_offset()
    if first is None or second is None:
        return None
    return [(first[1], second[1]), *zip(first[0], second[0], strict=True)]


def are_cast_compatible(source: ir.BaseMemRefType, result: ir.BaseMemRefType) -> bool:
    """Whether a `memref.cast` can go from one to the other."""
    if source.element_type is not result.element_type or source.memory_space is not result.memory_space:
        return False
    if not isinstance(source, ir.MemRefType) or not isinstance(result, ir.MemRefType):
        return source.has_rank or result.has_rank
    if not compatible_shapes(source, result):
        return False
    if source.layout is result.layout:
        return True
    pairs = _layout_pairs(source, result)
    return pairs is not None and all(could_be_equal(*pair) for pair in pairs)


class _Conversion(Named, ViewLike, traits=[ir.Pure], syntax="$source attr-dict `:` type($source) `to` type($dest)"):
    source: ir.Operand[ir.BaseMemRefType]
    dest: ir.Result[ir.BaseMemRefType]

    def incompatible(self) -> ir.DiagnosticError:
        return self.error(f"operand type '{self.source.type}' and result type '{self.type}' are cast incompatible")


class Cast(
    _Conversion, name=dialect / "cast", traits=[DefinedIf(lambda op: states_nothing_new(op.source.type, op.type))]
):
    """The same memref, with more or less of its rank, sizes and layout in the type."""

    result_name = "cast"

    def verify_signature(self) -> None:
        if not are_cast_compatible(self.source.type, self.dest.type):
            raise self.incompatible()

    @property
    def only_erases_information(self) -> bool:
        """Whether both types are strided, and the source's has all that the result's has."""
        source, result = self.source.type, self.dest.type
        if not isinstance(source, ir.MemRefType) or not isinstance(result, ir.MemRefType):
            return False
        pairs = _layout_pairs(source, result)
        return pairs is not None and all(
            before != ir.DYNAMIC or after == ir.DYNAMIC
            for before, after in [*pairs, *zip(source.shape, result.shape, strict=True)]
        )

    def fold(self) -> ir.Folded:
        if self.source.type is self.type:
            return self.source
        inner = self.source.defining_op
        is_valid = isinstance(inner, Cast) and are_cast_compatible(inner.source.type, self.dest.type)
        return fold_casts(self) if is_valid else None


class MemorySpaceCast(_Conversion, name=dialect / "memory_space_cast"):
    """The same memory, seen from another memory space."""

    result_name = "memspacecast"

    def verify_signature(self) -> None:
        if self.source.type.replace(memory_space=self.dest.type.memory_space) is not self.type:
            raise self.incompatible()

    def fold(self) -> ir.Folded:
        if self.source.type is self.type:
            return self.source
        inner = self.source.defining_op
        if not isinstance(inner, MemorySpaceCast) or inner.source is self.source:
            return None
        self.source = inner.source
        return self


def fold_casts(op: AnyOp, keep: ir.Value | None = None) -> AnyOp | None:
    """Make `op` use the ranked sources of the casts among its operands, other than `keep`.

    This is a whole `fold`: it returns the op if that changed, and otherwise None.
    """
    folded = None
    for use in op.uses:
        cast = use.value.defining_op
        if type(cast) is Cast and use.value is not keep and cast.source.type.has_rank and cast.source is not use.value:
            use.set(cast.source)
            folded = op
    return folded


def precise_source(value: ir.Value) -> ir.Value[ir.MemRefType] | None:
    """The source of the cast that defines `value`, if that cast only erases information."""
    cast = value.defining_op
    if not isinstance(cast, Cast) or not cast.only_erases_information or cast.source is value:
        return None
    source: ir.Value[Any] = cast.source
    return source
