"""Replacing ops on tensors with launches of kernels, each of which chooses the layout of its results."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace

import refold.extend as ir
from refold.dialects import arith, linalg, tensor
from refold.targets.machine import Processor
from refold.targets.schedule.code import Code
from refold.targets.schedule.launches import PREFIX, Launch, is_kernel
from refold.targets.schedule.loops import write_loops
from refold.targets.schedule.nests import Nest, Read, Write, by_falling_stride
from refold.targets.schedule.packing import Panels, stored_elements
from refold.targets.schedule.products import Product, as_products, choose_tile, write_product
from refold.targets.schedule.reading import NoKernelError, Operands, Result, read_generic, read_pad
from refold.targets.schedule.sizes import Linear, Size

Shapes = Sequence[tuple[Sequence[Size], ir.Type]]
"""The sizes and the element type of each result."""

_FEWEST_POINTS = 64  # for which a kernel pays
_FEWEST_TO_SHARE = 100_000  # steps, for which threads pay
_VIEWS = tensor.ExpandShape, tensor.CollapseShape


def _takes_any_layout(value: ir.Value) -> bool:
    """Whether kernels are all that is likely to read it."""
    return all(
        _takes_any_layout(user.results[0])
        if isinstance(user, _VIEWS)
        else isinstance(user, linalg.Generic | tensor.Pad | tensor.Dim | Launch)
        for user in value.users
    )


def _best_product(nest: Nest, operands: Operands, is_free: bool, lanes: int) -> Product | None:
    """The choice of the packed factor that takes the fewest cycles, unless plain vector loops take fewer."""

    def cost(product: Product) -> float:
        read, columns = product.read(product.packed), nest.points(product.columns)
        multiplying = nest.points() / columns * -(-columns // lanes) / min(2, (1 + nest.points(product.rows)) / 3)
        packing = nest.points(nest.dependences[product.packed]) * (
            0.3 if read.at.strides[product.columns[-1]] == 1 else 1.5
        )
        is_in_order = product.order[: nest.parallel] == list(range(nest.parallel))
        transposing = 0 if is_in_order else nest.points(range(nest.parallel)) * (0.01 if is_free else 1)
        return multiplying + (0 if stored_elements(operands.values[read.buffer]) else packing) + transposing

    best = min(as_products(nest), key=cost, default=None)
    return best if best is not None and cost(best) < nest.points() * 2.5 / lanes else None


def _input_order(nest: Nest) -> list[int]:
    """The order of the loops in the first input that has them all."""
    loops = [loop for loop in range(nest.parallel) if nest.sizes[loop] != 1]
    reads = (step.at for step in nest.steps if isinstance(step, Read))
    whole = next((at for at in reads if all(at.strides[loop] != 0 for loop in loops)), None)
    return [*(sorted(loops, key=by_falling_stride(whole)) if whole else loops), *nest.reductions]


def _dimension_order(result: Result, order: Sequence[int]) -> list[int]:
    """The dimensions of a result as the loops in `order` go through them. Those without a loop stay in place."""
    moved = iter(result.loops.index(loop) for loop in order if loop in result.loops)
    return [next(moved) if loop in order else dim for dim, loop in enumerate(result.loops)]


class Kernels:
    """Those of one module."""

    def __init__(self, module: ir.Operation, processor: Processor) -> None:
        self.module, self.processor, self.rw = module, processor, ir.Rewriter()
        self._first = sum(map(is_kernel, module.regions[0].ops))
        self._known: dict[Hashable, Code] = {}

    def _launch(
        self, kind: str, nest: Nest, write: Callable[[Code], None], operands: Operands, results: Shapes
    ) -> Sequence[ir.Value]:
        if (code := self._known.get((kind, nest))) is None:
            code = self._known[kind, nest] = Code(f"{PREFIX}{kind}{self._first + len(self._known)}", self.rw.location)
            write(code)
            ir.Builder(self.module).insert(code.function)
        shapes = [ir.split_indices([operands.index(size) for size in sizes]) for sizes, _ in results]
        types = [ir.RankedTensorType(shape, element) for (_, shape), (_, element) in zip(shapes, results, strict=True)]
        count, unused = max(-1, *code.operands) + 1, arith.Constant.of(0)
        inputs = [operands.values[number] if number in code.operands else unused for number in range(count)]
        # A failed check must unwind to Python, which only the calling thread can do.
        is_parallel = nest.points() * len(nest.steps) >= _FEWEST_TO_SHARE and not nest.checks
        sizes = [size for dynamic, _ in shapes for size in dynamic]
        return self.rw.insert(Launch(inputs, sizes, types, code.function.sym_name, is_parallel=is_parallel)).results

    def _loops(self, nest: Nest, operands: Operands, results: Shapes) -> Sequence[ir.Value]:
        kind = "reduction" if nest.accumulators else "map"
        return self._launch(kind, nest, lambda code: write_loops(code, nest, self.processor), operands, results)

    def _product(self, product: Product, operands: Operands, results: Shapes) -> Sequence[ir.Value]:
        tile = choose_tile(product, self.processor)
        panels = Panels(product, tile.width, operands)
        packed = panels.constant() or self._loops(panels.nest(), operands, [(panels.sizes, panels.element)])[0]
        product = product.reading(operands.number(packed), panels.layout)
        kind = f"product{tile.rows}x{tile.width}_{product.packed}_"
        return self._launch(
            kind, product.nest, lambda code: write_product(code, product, tile, self.processor), operands, results
        )

    def replace(
        self, op: linalg.Generic | tensor.Pad, epilogue: ir.Use | None = None, *, keeps_layout: bool = False
    ) -> bool:
        """Replace `op`, and the elementwise op that has the operand `epilogue`, with a launch. False if it cannot."""
        rw, last = self.rw, op if epilogue is None else epilogue.owner
        rw.position_before(last)
        rw.location = op.location
        operands = Operands(rw)
        try:
            nest, results = (
                read_pad(op, operands) if isinstance(op, tensor.Pad) else read_generic(op, epilogue, operands)
            )
        except NoKernelError:
            return False
        is_static = all(isinstance(size, int) for size in nest.sizes)
        if 0 in nest.sizes or (is_static and nest.points() < _FEWEST_POINTS):
            return False
        is_free = not keeps_layout and all(_takes_any_layout(result.value) for result in results)
        product = _best_product(nest, operands, is_free, self.processor.lanes(4))
        natural = [loop for loop in results[0].loops if loop is not None]
        order = product.order if product else _input_order(nest) if is_free else [*natural, *nest.reductions]

        orders = [_dimension_order(result, order) for result in results]
        kept = [[result.loops[dim] for dim in dims] for result, dims in zip(results, orders, strict=True)]
        shapes = [
            ([1 if loop is None else nest.sizes[loop] for loop in loops], ir.element_type(result.value.type))
            for result, loops in zip(results, kept, strict=True)
        ]
        at = Linear.dense(nest.sizes, [loop for loop in order if loop < nest.parallel])
        nest = replace(nest, writes=tuple(Write(write.step, at) for write in nest.writes)).reordered(order)
        values = (
            self._product(replace(product, nest=nest), operands, shapes)
            if product
            else self._loops(nest, operands, shapes)
        )
        rw.replace(last, [self._transposed(*each) for each in zip(values, orders, last.result_types, strict=True)])
        if last is not op:
            rw.erase(op)
        return True

    def _transposed(self, value: ir.Value, dims: list[int], type_: ir.Type) -> ir.Value:
        """`value` has the dimensions `dims` of a tensor of this type. Most readers will see through the copy."""
        if dims != sorted(dims):
            sizes = linalg.sizes_of(self.rw, value)
            empty = linalg.empty_tensor([sizes[dims.index(dim)] for dim in range(len(dims))], ir.element_type(type_))
            maps = ir.AffineMap.permutation(dims), ir.AffineMap.identity(len(dims))
            value = self.rw.insert(
                linalg.Generic.build([value], [empty], lambda _, x, __: x, maps, None, self.rw.location)
            ).results[0]
        return value if value.type is type_ else self.rw.value(tensor.Cast(value, type_))
