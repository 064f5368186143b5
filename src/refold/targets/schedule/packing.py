"""Copying a factor of a product into panels: when compiling if it is a constant, and else by a kernel."""

import numpy as np

import refold.extend as ir
from refold.dialects import arith
from refold.targets.schedule.code import byte_size
from refold.targets.schedule.nests import Count, Nest, Read, Write
from refold.targets.schedule.products import Product
from refold.targets.schedule.reading import Operands, Reader
from refold.targets.schedule.sizes import Linear, Size


def stored_elements(value: ir.Value) -> ir.DenseElementsAttr | None:
    """Those of a constant tensor, if it has the bytes of each."""
    attribute = ir.constant_attribute(value)
    if isinstance(attribute, ir.DenseResourceAttr):
        try:
            attribute = attribute.as_dense()
        except ValueError:
            return None  # lowering reports it
    if not isinstance(attribute, ir.DenseElementsAttr) or attribute.is_splat or attribute.type.element_type is ir.i1:
        return None
    return attribute


class Panels:
    """The packed factor as `[outer loops..., panel, reduction loops..., column in the panel]`, padded with zeros."""

    def __init__(self, product: Product, width: int, operands: Operands) -> None:
        nest, self.source, self.operands = product.nest, product.read(product.packed), operands
        assert self.source.type is not None
        last, strides, self.element = nest.parallel - 1, self.source.at.strides, self.source.type
        self.columns, self.width = nest.sizes[last], width
        loops = [*(loop for loop in product.outer if strides[loop] != 0), last, *nest.reductions]
        self.axis = loops.index(last)
        self.sizes = [*(operands.quotient(self.columns, width) if n == last else nest.sizes[n] for n in loops), width]
        self.strides = [*(strides[n] * width if n == last else strides[n] for n in loops), strides[last]]
        self.dense = Linear.dense(self.sizes, range(len(self.sizes)))
        own = dict(zip(loops, self.dense.strides, strict=False))
        self.layout = Linear(0, tuple(own.get(loop, 0) for loop in range(len(nest.sizes))))
        """In the loops of the product, with the panel in the place of the column."""

    def constant(self) -> ir.Value | None:
        elements, offset = stored_elements(self.operands.values[self.source.buffer]), self.source.at.offset
        sizes, strides = ([n for n in numbers if isinstance(n, int)] for numbers in (self.sizes, self.strides))
        if elements is None or not isinstance(offset, int) or not len(sizes) == len(strides) == len(self.sizes):
            return None
        assert isinstance(self.columns, int)
        size = byte_size(self.element)
        packed, steps = np.zeros(sizes, f"u{size}"), [stride * size for stride in strides]
        for panel in range(sizes[self.axis]):
            part = packed[
                (slice(None),) * self.axis + (slice(panel, panel + 1), ..., slice(self.columns - panel * self.width))
            ]
            part[...] = np.ndarray(
                part.shape, part.dtype, elements.data, offset * size + panel * steps[self.axis], steps
            )
        type_ = ir.RankedTensorType(tuple(sizes), self.element)
        return self.operands.builder.value(
            arith.Constant(ir.DenseResourceAttr(type_, ir.Resource("packed", packed.tobytes())))
        )

    def nest(self) -> Nest:
        reader, count = Reader(self.operands, self.sizes), len(self.sizes)
        steps: list[Size] = [self.width if loop == self.axis else 0 for loop in range(count - 1)]
        column = reader.add(Count(ir.index, (), Linear(0, (*steps, 1))))
        zero = reader.scalar(self.operands.builder.value(arith.Constant.of(0, self.element)))
        at = Linear(self.source.at.offset, tuple(self.strides))
        read = reader.add(Read(self.element, (column, zero), at, self.source.buffer, (self.columns,)))
        return Nest(reader.sizes, count, tuple(reader.steps), (), (Write(read, self.dense),))
