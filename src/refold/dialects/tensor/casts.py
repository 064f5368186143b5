"""Ops that give a tensor another type."""

from typing import Annotated

import refold.extend as ir
from refold.dialects.common.definedness import states_nothing_new
from refold.dialects.tensor.base import NamedResult, Tensor, dialect
from refold.extend import DefinedIf, compatible_shapes

NumberTensor = Annotated[
    ir.TensorType,
    ir.Constraint(
        "tensor of integer or floating-point values",
        lambda t: isinstance(t, ir.TensorType) and isinstance(t.element_type, ir.IntegerType | ir.FloatType),
    ),
]


class _Conversion(ir.Expr, traits=[ir.Pure], syntax="$source attr-dict `:` type($source) `to` type($dest)"):
    def element_types_fit(self, source: ir.Type, dest: ir.Type) -> bool:
        return source is dest

    def verify_signature(self) -> None:
        source, dest = self.operand(0).type, self.type
        if not compatible_shapes(source, dest) or not self.element_types_fit(*map(ir.element_type, (source, dest))):
            raise self.error(f"operand type '{source}' and result type '{dest}' are cast incompatible")

    def fold(self) -> ir.Folded:
        return self.operand(0) if self.operand(0).type is self.type else None


class Cast(
    _Conversion,
    NamedResult,
    name=dialect / "cast",
    traits=[DefinedIf(lambda op: states_nothing_new(op.source.type, op.type))],
):
    """The same tensor, with more or fewer of its sizes in its type."""

    source: ir.Operand[Tensor]
    dest: ir.Result[Tensor]

    result_name = "cast"


class Bitcast(_Conversion, name=dialect / "bitcast"):
    """The same bits as elements of another type of the same width."""

    source: ir.Operand[NumberTensor]
    dest: ir.Result[NumberTensor]

    def element_types_fit(self, source: ir.Type, dest: ir.Type) -> bool:
        assert isinstance(source, ir.IntegerType | ir.FloatType)
        assert isinstance(dest, ir.IntegerType | ir.FloatType)
        return source.width == dest.width


def is_as_precise(type_: ir.Type, other: ir.Type) -> bool:
    """Whether both are ranked tensors of one kind, and `type_` states every size that `other` does."""
    return (
        isinstance(type_, ir.RankedTensorType)
        and isinstance(other, ir.RankedTensorType)
        and (type_.element_type, type_.rank, type_.encoding) == (other.element_type, other.rank, other.encoding)
        and all(
            ours != ir.DYNAMIC or theirs == ir.DYNAMIC for ours, theirs in zip(type_.shape, other.shape, strict=True)
        )
    )


def before_vague_cast(value: ir.Value) -> "ir.Value[ir.RankedTensorType] | None":
    """The source of the cast that defines `value`, if that cast only forgets sizes."""
    cast = value.defining_op
    if isinstance(cast, Cast) and is_as_precise(cast.source.type, cast.type):
        return cast.source  # type: ignore[return-value]  # just found to be ranked
    return None


def skip_vague_casts(op: ir.Operation) -> bool:
    """For folds: make `op` use the sources of the casts that only forget sizes. Returns whether any did."""
    changes = [(use, source) for use in op.uses if (source := before_vague_cast(use.value)) not in (None, use.value)]
    for use, source in changes:
        assert source is not None
        use.set(source)
    return bool(changes)


def cast_to(value: ir.Value, type_: ir.Type) -> ir.Value:
    """`value` as a tensor of `type_`: itself, or the result of a new cast."""
    return value if value.type is type_ else Cast(value, type_).dest
