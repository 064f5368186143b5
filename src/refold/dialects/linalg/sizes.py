"""Building the sizes of operands and loops, and empty tensors of given sizes."""

from collections.abc import Sequence

import refold.extend as ir
from refold.dialects import arith, memref, tensor
from refold.dialects.linalg.base import shape_of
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


def index_value(builder: ir.Builder, index: MixedIndex) -> ir.Value:
    """The value itself, or a constant for an integer."""
    return builder.value(arith.Constant.of(index)) if isinstance(index, int) else index


def empty_tensor(sizes: Sequence[MixedIndex], element: ir.Type, encoding: ir.Attribute | None = None) -> tensor.Empty:
    """A new `tensor.empty` that is dynamic where a size is a value."""
    dynamic, shape = ir.split_indices(sizes)
    return tensor.Empty(dynamic, ir.RankedTensorType(shape, element, encoding))
