"""Lowering ops that work lane by lane, and carrying their flags over."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache

import refold.extend as ir
from refold.conversions.to_llvm.emitter import Emitter, Index, Lowerings
from refold.dialects import arith, llvm
from refold.dialects.llvm.types import is_float


@cache
def fast_math(flags: arith.FastMath | None) -> llvm.FastMath:
    """The two enums number their flags differently."""
    return llvm.FastMath(sum(llvm.FastMath[str(flag.name)].value for flag in flags or ()))


def flags_of(op: ir.Operation) -> dict[str, object]:
    """The fields for the llvm op that does the work of `op`."""
    fields: dict[str, object] = {}
    if overflow := getattr(op, "overflow", None):
        fields["overflow_flags"] = llvm.Overflow(overflow.value)
    if getattr(op, "exact", False):
        fields["is_exact"] = True
    if flags := getattr(op, "fastmath", None):
        fields["fastmath"] = fast_math(flags)
    return fields


def declines_floats(emit: Emitter) -> bool:
    """Whether the op computes on floats that are lowered to integers. If so, that is noted as the reason to decline."""
    for type_ in map(ir.element_type, emit.op.operand_types + emit.op.result_types):
        if isinstance(type_, ir.FloatType) and not is_float(type_):
            emit.decline(f"LLVM cannot compute on '{type_}'")
            return True
    return False


def one_to_one(conversion: Lowerings, table: Mapping[type[ir.Operation], str], **fixed: object) -> None:
    """Lower each op of `table` to the llvm op that it names, on the same operands and with the fields `fixed`."""

    @conversion.lower(*table)
    def lower_one_to_one(op: ir.Operation, emit: Emitter) -> list[ir.Value] | None:
        if declines_floats(emit):
            return None
        name = next(table[kind] for kind in type(op).__mro__ if kind in table)
        result, fields = emit.row_type(op.result_types[0]), flags_of(op) | fixed
        return emit.by_row(lambda *row: emit.create(name, row, result, **fields).set_attributes(op.attributes).results)


def lane(emit: Emitter, vector: ir.Value, position: Index) -> ir.Value:
    return emit(llvm.ExtractElement(vector, emit.index(position)))


def from_lanes(emit: Emitter, type_: ir.Type, lanes: Iterable[ir.Value]) -> ir.Value:
    vector = emit(llvm.Poison(type_))
    for position, value in enumerate(lanes):
        vector = emit(llvm.InsertElement(vector, value, emit.index(position)))
    return vector


def by_lane(emit: Emitter, compute: Callable[..., ir.Value]) -> Callable[..., ir.Value]:
    """Extends a function of scalars to vectors. Its result has the type of its first operand."""

    def compute_row(*row: ir.Value) -> ir.Value:
        type_ = row[0].type
        if not isinstance(type_, ir.VectorType):
            return compute(*row)
        if type_.is_scalable:
            raise emit.op.error("is lowered lane by lane, so it cannot work on a scalable vector")
        return from_lanes(emit, type_, (compute(*(lane(emit, x, n) for x in row)) for n in range(type_.shape[0])))

    return compute_row
