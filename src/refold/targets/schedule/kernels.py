"""Replacing ops on tensors with launches of kernels, each of which chooses the layout of its results."""

from collections.abc import Sequence

import refold.extend as ir
from refold.dialects import arith, linalg, tensor
from refold.targets.machine import Processor
from refold.targets.schedule.code import Code
from refold.targets.schedule.groups import Group, join_launches
from refold.targets.schedule.launches import PREFIX, Launch, is_kernel
from refold.targets.schedule.layouts import Copy, Panels
from refold.targets.schedule.loops import Loops
from refold.targets.schedule.nests import Kernel, Nest, Read, by_falling_stride
from refold.targets.schedule.products.choice import best_product, product_kernel
from refold.targets.schedule.reading import NoKernelError, Operands, Result, read_concat, read_generic, read_pad
from refold.targets.schedule.sizes import Linear, Size

Candidate = linalg.Generic | tensor.Pad | tensor.Concat
Shapes = Sequence[tuple[Sequence[Size], ir.Type]]
"""The sizes and the element type of each result."""

_FEWEST_POINTS = 64  # for which a kernel pays
_FEWEST_TO_SHARE = 100_000  # steps, for which threads pay
_VIEWS = tensor.ExpandShape, tensor.CollapseShape, tensor.ExtractSlice


def _takes_any_layout(value: ir.Value) -> bool:
    """Whether kernels are all that is likely to read it."""
    return all(
        _takes_any_layout(user.results[0])
        if isinstance(user, _VIEWS)
        else isinstance(user, Candidate | tensor.Dim | Launch)
        for user in value.users
    )


def _read(op: Candidate, epilogue: ir.Use | None, operands: Operands) -> tuple[Nest, list[Result]]:
    if isinstance(op, linalg.Generic):
        return read_generic(op, epilogue, operands)
    return read_pad(op, operands) if isinstance(op, tensor.Pad) else read_concat(op, operands)


def _with_constants_in_order(nest: Nest, operands: Operands) -> Nest:
    """Each has the last parallel loop for its last dimension, so that the vectors along it need not be gathered."""
    last = nest.parallel - 1
    for number, read in enumerate(nest.steps if nest.parallel else ()):
        if isinstance(read, Read) and not read.limits and read.at.strides[last] not in (0, 1):
            loops = [*sorted(nest.dependences[number] - {last}), last]
            start, end = nest.reach(read.at)
            if nest.points(loops) <= end - start and (copy := Copy.of(read, nest.sizes, loops, operands).constant()):
                buffer = operands.number(operands.builder.value(copy))
                nest = nest.reading(number, buffer, Linear.dense(nest.sizes, loops))
    return nest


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
        self._launched: dict[Launch, Kernel] = {}
        self._names: dict[Kernel | Group, str] = {}

    def _launch(self, kernel: Kernel, operands: Operands, results: Shapes) -> Sequence[ir.Value]:
        nest = kernel.nest
        shapes = [ir.split_indices([operands.index(size) for size in sizes]) for sizes, _ in results]
        types = [ir.RankedTensorType(shape, element) for (_, shape), (_, element) in zip(shapes, results, strict=True)]
        unused = arith.Constant.of(0)
        inputs = [
            unused if isinstance(value.type, ir.ShapedType) and number not in nest.buffers else value
            for number, value in enumerate(operands.values)
        ]
        # A failed check must unwind to Python, which only the calling thread can do.
        is_parallel = nest.work >= _FEWEST_TO_SHARE and not nest.checks
        sizes = [size for dynamic, _ in shapes for size in dynamic]
        launch = self.rw.insert(Launch(inputs, sizes, types, "", is_parallel=is_parallel))
        self._launched[launch] = kernel
        return launch.results

    def _name(self, kernel: Kernel | Group, location: ir.Location) -> str:
        """That of its function, which is written if it is new."""
        if kernel not in self._names:
            self._names[kernel] = name = f"{PREFIX}{kernel.name}{self._first + len(self._names)}"
            code = Code(name, location)
            if isinstance(kernel, Group):
                kernel.write(code, lambda member: self._name(member, location))
            else:
                kernel.write(code, self.processor)
            for function in code.functions:
                ir.Builder(self.module).insert(function)
        return self._names[kernel]

    def write(self) -> None:
        """Join the launches so far that gain by it, and write the kernels."""
        kernels = dict[Launch, Kernel | Group](self._launched)
        for block in dict.fromkeys(launch.parent for launch in self._launched):
            kernels |= join_launches(block, self._launched, self.processor) if block else {}
        for launch, kernel in kernels.items():
            if launch.parent is not None:
                launch.kernel = self._name(kernel, launch.location)
        self._launched.clear()

    def replace(self, op: Candidate, epilogue: ir.Use | None = None, *, keeps_layout: bool = False) -> bool:
        """Replace `op`, and the elementwise op that has the operand `epilogue`, with a launch. False if it cannot."""
        rw, last = self.rw, op if epilogue is None else epilogue.owner
        rw.position_before(last)
        rw.location = op.location
        operands = Operands(rw)
        try:
            nest, results = _read(op, epilogue, operands)
        except NoKernelError:
            return False
        if 0 in nest.sizes or (nest.is_static and nest.points() < _FEWEST_POINTS):
            return False
        is_free = not keeps_layout and all(_takes_any_layout(result.value) for result in results)
        natural = [loop for loop in results[0].loops if loop is not None]
        choice = best_product(nest, operands, None if is_free else natural, self.processor)
        order = choice.layout if choice else _input_order(nest) if is_free else [*natural, *nest.reductions]

        orders = [_dimension_order(result, order) for result in results]
        kept = [[result.loops[dim] for dim in dims] for result, dims in zip(results, orders, strict=True)]
        shapes = [
            ([1 if loop is None else nest.sizes[loop] for loop in loops], ir.element_type(result.value.type))
            for result, loops in zip(results, kept, strict=True)
        ]

        def make(copy: Copy | Panels) -> int:
            if constant := copy.constant():
                return operands.number(rw.value(constant))
            return operands.number(self._launch(Loops(copy.nest()), operands, [(copy.sizes, copy.element)])[0])

        nest = nest.writing_in(order)
        kernel = (
            product_kernel(choice, nest, operands, make)
            if choice
            else Loops(_with_constants_in_order(nest.reordered(order), operands))
        )
        values = self._launch(kernel, operands, shapes)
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
