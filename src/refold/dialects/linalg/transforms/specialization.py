"""Recognizing the named op that a `linalg.generic` spells out."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import refold.extend as ir
from refold.dialects.linalg.base import TypeFn, shape_of
from refold.dialects.linalg.formulas import maps_of, parsed
from refold.dialects.linalg.generic import Generic
from refold.dialects.linalg.named import Named, Windowed
from refold.dialects.linalg.primitives import Broadcast, Transpose
from refold.dialects.linalg.sizes import empty_tensor
from refold.dialects.linalg.structured import Structured
from refold.dialects.linalg.table import NAMED_OPS, Copy, Fill

# The elementwise ops that mlir-opt recognizes, by the op in their bodies.
_ELEMENTWISE = {"math.exp": "exp", "arith.addf": "add", "arith.subf": "sub", "arith.mulf": "mul", "arith.divf": "div"}
_WINDOWED = [cls for name, cls in NAMED_OPS.items() if issubclass(cls, Windowed) or name.startswith("conv_")]


def specialize(op: Generic, rw: ir.Rewriter) -> Structured | None:
    """Replace `op` with a named op that means the same, if one is found."""
    if len(op.outputs) != 1:
        return None
    named = _as_movement(op) if op.body.first is op.body.last else next(_matching_candidates(op), None)
    if named is not None:
        rw.replace(op, named)
    return named


def _as_movement(op: Generic) -> Structured | None:
    """For a body that only yields."""
    (value,), (output,), maps = op.yielded, op.outputs, op.indexing_maps
    if not op.is_all_parallel or not maps[-1].is_identity:
        return None
    if not op.inputs:
        is_constant = ir.constant_attribute(value) is not None
        return Fill.build([value], [output], op.location) if is_constant else None
    source = op.inputs[0]
    if len(op.inputs) != 1 or value is not op.body.arguments[0] or not maps[0].is_projected_permutation():
        return None
    read = [loop for loop in maps[0].dim_positions if loop is not None]
    if maps[0].is_identity:
        return Copy.build([source], [output], op.location)
    if source.type is value.type:
        return Fill.build([source], [output], op.location)
    if shape_of(source.type) != tuple(output.type.shape[loop] for loop in read):
        return None
    if len(read) == op.loop_count:
        return Transpose.build(source, output, [read.index(loop) for loop in range(len(read))], op.location)
    added = sorted(maps[0].unused_dims())
    return Broadcast.build(source, output, added, op.location) if read == sorted(read) else None


def _matching_candidates(op: Generic) -> Iterator[Named]:
    for find in _elementwise_candidates, _product_candidates, _windowed_candidates:
        for cls, inputs, properties in find(op):
            with suppress(ValueError):  # the op has no body for these element types
                named = cls.build([op.operand(number) for number in inputs], op.outputs, op.location, **properties)
                arguments = [*(op.body.arguments[number] for number in inputs), op.body.arguments[-1]]
                if len(op.body.ops) == len(named.body.ops) and _is_same(named.yielded[0], op.yielded[0], arguments):
                    yield named
                named.erase()


def _is_same(model: ir.Value, value: ir.Value, arguments: list[ir.BlockArgument]) -> bool:
    """Whether `value` is computed from `arguments` as `model` is from those of its block, but for optional flags."""
    wanted, step = model.defining_op, value.defining_op
    if wanted is None:
        return value is arguments[model.index]
    if step is None or step.name != wanted.name or value.type is not model.type or step.attribute("roundingmode"):
        return False
    orders = [step.operands, step.operands[::-1]] if step.definition.is_commutative else [step.operands]
    return any(all(_is_same(*pair, arguments) for pair in zip(wanted.operands, each, strict=True)) for each in orders)


_Candidate = tuple[type[Named], list[int], dict[str, Any]]
"""A named op with the maps of the generic, the numbers of the inputs that it would take, and its properties."""


def _elementwise_candidates(op: Generic) -> Iterator[_Candidate]:
    step = op.body.ops[0]
    is_elementwise = op.loop_count and op.is_all_parallel and all(map_.is_identity for map_ in op.indexing_maps)
    reads_each_once = len(step.uses) == len(op.inputs) and set(step.operands) == set(op.body.arguments[:-1])
    if is_elementwise and reads_each_once and step.name in _ELEMENTWISE:
        yield NAMED_OPS[_ELEMENTWISE[step.name]], [value.index for value in step.operands], {}


def _product_candidates(op: Generic) -> Iterator[_Candidate]:
    maps, name = op.indexing_maps, {3: "matmul", 4: "batch_matmul"}.get(op.loop_count)
    if name is None or len(maps) != 3 or not all(map_.is_projected_permutation() for map_ in maps):
        return
    loops = [*maps[2].results, *map(ir.AffineDim, maps[2].unused_dims())]
    renamed = dict(zip(loops, ir.affine_dims(len(loops)), strict=True))
    maps = tuple(map_.substitute(renamed, len(loops), 0) for map_ in maps)
    for map_, usual in zip(maps, maps_of(NAMED_OPS[name].formula), strict=True):
        if map_.results[:-2] != usual.results[:-2] or set(map_.results) != set(usual.results):
            return
    if not set(maps[:2]) & set(maps_of(NAMED_OPS[name].formula)):  # as in mlir-opt, at most one is transposed
        return
    for cast in None, TypeFn.cast_unsigned:
        yield NAMED_OPS[name], [0, 1], {"indexing_maps": maps, "cast": cast}


def _windowed_candidates(op: Generic) -> Iterator[_Candidate]:
    maps = tuple(map_.simplified() for map_ in op.indexing_maps)
    for cls in _WINDOWED if not op.is_all_parallel else ():
        if maps[1:] != maps_of(cls.formula)[1:] or len(indices := parsed(cls.formula).subscripts[0]) != len(
            maps[0].results
        ):
            continue
        sums = [(expr, loops) for expr, loops in zip(maps[0].results, indices, strict=True) if len(loops) > 1]
        strides, dilations = (
            tuple(_factor(expr, loops[side], op.loop_count) for expr, loops in sums) for side in (0, 1)
        )
        steps = {"strides": strides, "dilations": dilations} if issubclass(cls, Windowed) else {}
        if min(*strides, *dilations) > 0 and maps == maps_of(cls.formula, *steps.values()):
            yield cls, list(range(len(op.inputs))), steps


def _factor(expr: ir.AffineExpr, loop: int, loop_count: int) -> int:
    """The coefficient of a loop, if `expr` is linear."""
    try:
        return expr.evaluate([int(other == loop) for other in range(loop_count)]) or 0
    except ir.UndefinedAffineValueError:
        return 0


@ir.pattern
def generic_as_named_op(op: Generic, rw: ir.Rewriter) -> None:
    specialize(op, rw)


@ir.pattern
def separate_movements(op: Generic, rw: ir.Rewriter) -> None:
    """Leave it to ops of their own to transpose and broadcast the inputs of an elementwise op."""
    maps, count = op.indexing_maps, len(op.inputs)
    if not op.is_all_parallel or count == len(op.outputs) == 1 or op.body.first is op.body.last:
        return
    if not all(isinstance(type_, ir.RankedTensorType) and type_.has_static_shape for type_ in op.operand_types):
        return
    if not all(map_.is_projected_permutation() for map_ in maps) or all(map_.is_identity for map_ in maps[:count]):
        return
    sizes, inputs = op.static_loop_sizes, []
    for value, map_ in zip(op.inputs, maps, strict=False):
        element, loops = ir.element_type(value.type), [loop for loop in map_.dim_positions if loop is not None]
        if loops != (ordered := sorted(loops)):
            empty = empty_tensor([sizes[loop] for loop in ordered], element)
            value = rw.insert(Transpose.build(value, empty, [loops.index(n) for n in ordered], op.location)).results[0]
        if added := sorted(map_.unused_dims()):
            value = rw.insert(Broadcast.build(value, empty_tensor(sizes, element), added, op.location)).results[0]
        inputs.append(value)
    maps = (ir.AffineMap.identity(len(sizes)),) * count + maps[count:]
    rw.replace(op, Generic.build(inputs, op.outputs, op.region.take_blocks(), maps, op.iterator_types))


class SpecializeGenericOps(ir.Pass, name="linalg-specialize-generic-ops"):
    """Replace each `linalg.generic` that spells out a named op with that op."""

    def run(self, op: ir.Operation) -> None:
        ir.apply_greedily(op, [generic_as_named_op, separate_movements], top_down=False, region_simplify="aggressive")
