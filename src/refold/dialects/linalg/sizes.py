"""Building the sizes of operands and loops, and empty tensors of given sizes."""

from collections.abc import Sequence
from math import prod

import refold.extend as ir
from refold.dialects import affine, arith, memref, tensor
from refold.dialects.linalg.base import shape_of
from refold.dialects.linalg.composites import Softmax
from refold.dialects.linalg.structured import Structured
from refold.extend import MixedIndex


def folded(builder: ir.Builder, op: ir.Expr) -> ir.Value:
    """The value that the new `op` folds to, or else its result, once inserted."""
    value = op.fold()
    return value if isinstance(value, ir.Value) else builder.value(op)


def size_of(builder: ir.Builder, value: ir.Value, dim: int) -> MixedIndex:
    """The size of one dimension of a tensor or a memref: an integer where its type has one."""
    if (size := shape_of(value.type)[dim]) != ir.DYNAMIC:
        return size
    query = tensor.Dim if isinstance(value.type, ir.TensorType) else memref.Dim
    return folded(builder, query(value, builder.value(arith.Constant.of(dim))))


def sizes_of(builder: ir.Builder, value: ir.Value) -> list[MixedIndex]:
    """`size_of` each dimension."""
    return [size_of(builder, value, dim) for dim in range(len(shape_of(value.type)))]


def loop_sizes(builder: ir.Builder, op: Structured) -> list[MixedIndex]:
    """The number of iterations of each loop. All start at 0 and step by 1."""
    sources = op.loop_sources
    sizes = {(number, dim): size_of(builder, op.operand(number), dim) for number, dim in sorted(sources)}
    return [sizes[source] for source in sources]


def result_size(builder: ir.Builder, result: ir.Value, dim: int) -> MixedIndex | None:
    """The size of a dimension of `result` in terms of its op's operands; None if the op is of no kind that tells."""
    op, static = result.defining_op, shape_of(result.type)[dim]
    if static != ir.DYNAMIC:
        return static
    match op:
        case Structured():
            use = op.destinations[result.index]
            loop = op.indexing_maps[use.index].dim_positions[dim]
            number, dim = (use.index, dim) if loop is None else op.loop_sources[loop]
            return size_of(builder, op.operand(number), dim)
        case Softmax():
            return size_of(builder, op.input, dim)
        case ir.DestinationStyle():
            return size_of(builder, op.destinations[result.index].value, dim)
        case tensor.Empty():
            return ir.merge_indices(op.result.type.shape, op.dynamic_sizes)[dim]
        case tensor.ExpandShape():
            return op.mixed_output_shape[dim]
        case tensor.ExtractSlice():
            return op.sizes[op.part.shape[:dim].count(ir.DYNAMIC)] if _keeps_dynamic_sizes(op) else None
        case tensor.CollapseShape():
            factors = [size_of(builder, op.src, source) for source in op.reassociation[dim]]
            product = prod(ir.affine_symbols(len(factors)), start=ir.AffineConstant(1))
            return affine.composed_apply(builder, ir.AffineMap.of(product), factors)
        case tensor.Pad():
            terms = [size_of(builder, op.source, dim), op.mixed_low[dim], op.mixed_high[dim]]
            inner, low, high = ir.affine_dims(3)
            return affine.composed_apply(builder, ir.AffineMap.of(inner + low + high), terms)
    return None


def _keeps_dynamic_sizes(op: tensor.ExtractSlice) -> bool:
    return len(op.sizes) == op.part.shape.count(ir.DYNAMIC)


def result_sizes(builder: ir.Builder, result: ir.Value) -> list[MixedIndex]:
    """`result_size` of each dimension, for an op that tells."""
    sizes = [result_size(builder, result, dim) for dim in range(len(shape_of(result.type)))]
    return [size for size in sizes if size is not None]


def index_value(builder: ir.Builder, index: MixedIndex) -> ir.Value:
    """The value itself, or a constant for an integer."""
    return builder.value(arith.Constant.of(index)) if isinstance(index, int) else index


def empty_tensor(sizes: Sequence[MixedIndex], element: ir.Type, encoding: ir.Attribute | None = None) -> tensor.Empty:
    """A new `tensor.empty` that is dynamic where a size is a value."""
    dynamic, shape = ir.split_indices(sizes)
    return tensor.Empty(dynamic, ir.RankedTensorType(shape, element, encoding))
