"""Computing a convolution as a product with a matrix of the image's patches."""

from collections.abc import Sequence
from math import prod
from typing import NamedTuple

import refold.extend as ir
from refold.dialects import tensor
from refold.dialects.linalg import scalars
from refold.dialects.linalg.base import element_of
from refold.dialects.linalg.generic import Generic
from refold.dialects.linalg.named import Windowed
from refold.dialects.linalg.sizes import empty_tensor, size_of, sizes_of
from refold.dialects.linalg.structured import Structured
from refold.dialects.linalg.transforms.tiling import start_before

_Group = tuple[int, ...]
"""Loops of the convolution that become one."""


class Img2Col(NamedTuple):
    """The op that gathers the patches, the product, and the op that gives its result the convolution's shape."""

    patches: Generic
    product: Generic
    result: tensor.ExpandShape


def _grouped(op: Structured, loops: Sequence[int | None], joined: _Group) -> list[_Group]:
    """The dimensions of an operand, with those of `joined` as one."""
    plain = [loop for loop in loops if loop is not None]
    start = plain.index(joined[0]) if joined and joined[0] in plain else 0
    if not joined or len(plain) != len(loops) or tuple(plain[start : start + len(joined)]) != joined:
        raise op.error("cannot become a product: the dimensions of its windows are not adjacent")
    return [joined if loop == joined[0] else (loop,) for loop in plain if loop not in joined[1:]]


def _collapsed(rw: ir.Rewriter, value: ir.Value, groups: Sequence[_Group]) -> tensor.CollapseShape:
    assert isinstance(value.type, ir.RankedTensorType)
    dims = iter(range(value.type.rank))
    parts = tuple(tuple(next(dims) for _ in group) for group in groups)
    type_ = value.type.replace(shape=ir.collapsed_shape(value.type.shape, parts))
    return rw.insert(tensor.CollapseShape(value, parts, type_))


def img2col(op: Structured, rw: ir.Rewriter) -> Img2Col:
    """Replace a named convolution, also a grouped or depthwise one, whose filter and output image have static sizes."""
    if not isinstance(op, Windowed) or "conv" not in op.name or len(op.inputs) != 2 or op.is_on_buffers:
        raise op.error("cannot become a product: it is not a convolution of two tensors")
    (image, weights), (output,), sizes = op.inputs, op.outputs, op.static_loop_sizes
    image_map, weight_loops, output_loops = op.indexing_maps[0], *(m.dim_positions for m in op.indexing_maps[1:])
    in_image = [loop for loop in range(op.loop_count) if loop not in image_map.unused_dims()]
    places = tuple(n for n in output_loops if n in in_image and n is not None and n not in image_map.dim_positions)
    patch = tuple(loop for loop in weight_loops if loop is not None and loop not in output_loops)
    outer, weight_groups = _grouped(op, output_loops, places), _grouped(op, weight_loops, patch)
    if any(sizes[loop] == ir.DYNAMIC for loop in places + patch):
        raise op.error("cannot become a product: the size of its filter or of its output image is not static")

    start_before(op, rw)
    matrix, flat_output = _collapsed(rw, weights, weight_groups), _collapsed(rw, output, outer)
    is_channels_last = outer[-1] != places
    columns = [group for group in outer if group[0] in in_image]
    columns.insert(len(columns) if is_channels_last else -1, patch)
    digits: dict[ir.AffineExpr, ir.AffineExpr] = {}
    for position, group in enumerate(columns):
        rest: ir.AffineExpr = ir.AffineDim(position)
        for number, loop in enumerate(group, 1):
            stride = prod(sizes[inner] for inner in group[number:])
            digits[ir.AffineDim(loop)], rest = rest // stride, rest % stride
    extents = [
        prod(sizes[loop] for loop in group)
        if group in (places, patch)
        else size_of(rw, output, output_loops.index(group[0]))
        for group in columns
    ]
    maps = [image_map.substitute(digits, len(columns), 0), ir.AffineMap.identity(len(columns))]
    empty = empty_tensor(extents, element_of(image.type))
    patches = rw.insert(Generic.build([image], [empty], lambda _, x, old: x, maps, location=op.location))

    def multiply_add(builder: ir.Builder, *elements: ir.Value) -> ir.Value:
        factors = [scalars.convert(builder, factor, elements[2].type, op.is_unsigned) for factor in elements[:2]]
        return scalars.apply(builder, "add", scalars.apply(builder, "mul", *factors), elements[2])

    loops = [*outer, patch]
    factors = [(patches.results[0], columns), (matrix.result, weight_groups)][:: 1 if is_channels_last else -1]
    layouts = [*(layout for _, layout in factors), outer]
    maps = [ir.AffineMap.projection(len(loops), map(loops.index, layout)) for layout in layouts]
    inputs = [value for value, _ in factors]
    product = rw.insert(Generic.build(inputs, [flat_output], multiply_add, maps, location=op.location))
    result = tensor.ExpandShape.of(product.results[0], flat_output.reassociation, output.type, sizes_of(rw, output))
    rw.replace(op, result)
    return Img2Col(patches, product, result)
