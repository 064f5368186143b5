"""Elementwise ops on tensors, as `linalg.generic` around the same ops on scalars."""

from collections.abc import Sequence

import refold.extend as ir
from refold.dialects import linalg, tensor


def _works_on_tensors(op: ir.Operation) -> bool:
    shaped = [type_ for type_ in op.operand_types if isinstance(type_, ir.ShapedType)]
    are_ranked = all(isinstance(type_, ir.RankedTensorType) for type_ in (*shaped, *op.result_types))
    return op.has_trait(ir.Elementwise) and bool(shaped and op.results) and are_ranked


conversion = ir.Conversion(
    "convert-elementwise-to-linalg",
    unknown=lambda op: not _works_on_tensors(op),
    summary="Replace each elementwise op on ranked tensors with a `linalg.generic`.",
)


@conversion.pattern
def elementwise_as_generic(op: ir.Operation, rw: ir.Rewriter) -> None:
    model = next(value for value in op.operands if isinstance(value.type, ir.ShapedType))

    def output_for(type_: ir.Type) -> ir.ValueLike:
        assert isinstance(type_, ir.RankedTensorType)
        if alike := [value for value in op.operands if value.type is type_]:
            return alike[0]
        unknown = [dim for dim, size in enumerate(type_.shape) if size == ir.DYNAMIC]
        return rw.value(
            tensor.Empty([linalg.index_value(rw, linalg.size_of(rw, model, dim)) for dim in unknown], type_)
        )

    def body(builder: ir.Builder, *elements: ir.Value) -> Sequence[ir.Value]:
        scalar = op.definition.create(elements[: len(op.uses)], [ir.element_type(type_) for type_ in op.result_types])
        return builder.insert(scalar.set_attributes(op.all_attributes())).results

    outputs = list(map(output_for, op.result_types))
    rw.replace(op, linalg.Generic.build(op.operands, outputs, body, location=op.location))
