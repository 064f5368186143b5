"""Running a region on scalars, or on tensors without dimensions, for many lanes at once."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from math import prod
from typing import final

import numpy as np

from refold.execution.bulk.programs import run_program_in_bulk
from refold.execution.bulk.values import Bulk
from refold.execution.faults import ExecutionError, UndefinedBehaviorError
from refold.execution.handlers import InterpretedInBulk
from refold.execution.interpreter import Frame
from refold.execution.runtime_values import Array, RuntimeValue, symbolic_buffers
from refold.ir.builtin.shaped import RankedTensorType, ShapedType, element_type
from refold.ir.core.base import Type
from refold.ir.core.operation import Operation, Region
from refold.ir.core.values import Value
from refold.ir.queries.effects import is_effect_free
from refold.semantics.meaning import program_of


def _fits_lane(type_: Type) -> bool:
    return not isinstance(type_, ShapedType) or (isinstance(type_, RankedTensorType) and not type_.shape)


def _lane_type(type_: Type) -> Type:
    return element_type(type_) if _fits_lane(type_) else type_


def _varying_ops(region: Region, given: Iterable[Value]) -> set[Operation] | None:
    """The ops whose results may differ from lane to lane. None if one of them cannot run in bulk."""
    varying = {*region.arguments, *given}
    if not region.has_one_block or not all(_fits_lane(value.type) for value in varying):
        return None
    ops = set()
    for op in region.entry.ops[:-1]:
        is_given = not varying.isdisjoint(op.results)
        if is_given or (not op.regions and varying.isdisjoint(op.operands) and is_effect_free(op)):
            continue
        has_model = InterpretedInBulk.model_of(op) is not None
        is_scalar = all(map(_fits_lane, (*op.operand_types, *op.result_types)))
        if not (has_model or (is_scalar and program_of(op))) or not all(map(_fits_lane, op.result_types)):
            return None
        ops.add(op)
        varying.update(op.results)
    return ops if all(map(_fits_lane, region.entry.terminator.operand_types)) else None


@final
class Lanes:
    """The values of a region in many runs at once. They broadcast against one another, as NumPy's arrays do.

    A value that is the same in all runs is in `frame`, as usual.
    """

    def __init__(self, frame: Frame) -> None:
        self.frame = frame
        self.values: dict[Value, Bulk] = {}

    def __getitem__(self, value: Value) -> Bulk:
        return self.values[value] if value in self.values else self.frame.bulk(value)

    def all(self, values: Iterable[Value]) -> list[Bulk]:
        return [self[value] for value in values]

    def defined(self, value: Value) -> Bulk:
        """For an operand that must not be poison in any lane."""
        found = self[value]
        if found.poison is not None and found.poison.any():
            raise UndefinedBehaviorError(f"it depends on a poison value of type '{value.type}'")
        return found

    def run_op(self, op: Operation) -> list[Bulk]:
        """The results of an op that implements `InterpretedInBulk`, or else has `semantics`."""
        if (model := InterpretedInBulk.model_of(op)) is not None:
            returned = model.interpret_in_bulk(self)
            return [returned] if isinstance(returned, Bulk) else list(returned or ())
        program = program_of(op)
        assert program is not None
        return run_program_in_bulk(program, self.all(op.operands), [element_type(type_) for type_ in op.result_types])

    def is_in_bulk(self, region: Region, given: Iterable[Value] = ()) -> bool:
        """Whether `run` takes the lanes all at once, and so in no order."""
        return self._plan(region, given) is not None

    def _plan(self, region: Region, given: Iterable[Value]) -> set[Operation] | None:
        plans: dict[Region, set[Operation] | None] = self.frame.interpreter.state.setdefault(Lanes, {})
        if region not in plans:
            plans[region] = None if symbolic_buffers.get() else _varying_ops(region, given)
        return plans[region]

    def run(self, region: Region, arguments: Sequence[Bulk], given: Mapping[Value, Bulk] | None = None) -> list[Bulk]:
        """What the region yields in each lane. Ops that cannot run in bulk make it take the lanes in row-major order.

        `given` has the results of ops in the region that only the caller knows, such as the number of the iteration.
        The handler of such an op gives what `frame` has for its result.
        """
        given = given or {}
        shape = np.broadcast_shapes(*{bulk.shape for bulk in (*arguments, *given.values())})
        plan = self._plan(region, given)
        if plan is None or not prod(shape):
            return self._run_each(region, arguments, given, shape)
        self.values.update(zip(region.arguments, arguments, strict=True))
        self.values.update(given)
        *ops, terminator = region.entry.ops
        self.frame.interpreter.spend_on_lanes(prod(shape) * (len(ops) + 1))
        for op in ops:
            try:
                if op in plan:
                    self.values.update(zip(op.results, self.run_op(op), strict=True))
                elif not any(result in given for result in op.results):
                    self.frame.run_op(op)
            except ExecutionError as error:
                error.happened_at(op)
                raise
        return [self[value].broadcast(shape) for value in terminator.operands]

    def _run_each(
        self, region: Region, arguments: Sequence[Bulk], given: Mapping[Value, Bulk], shape: tuple[int, ...]
    ) -> list[Bulk]:
        def in_lanes(bulk: Bulk, value: Value) -> list[RuntimeValue]:
            elements = bulk.broadcast(shape).elements()
            return elements if _lane_type(value.type) is value.type else [Array((), [each]) for each in elements]

        columns = [in_lanes(*pair) for pair in zip(arguments, region.arguments, strict=True)]
        preset = {value: in_lanes(bulk, value) for value, bulk in given.items()}
        types = next(block.terminator for block in region.blocks if not block.terminator.successors).operand_types
        outputs: list[list[RuntimeValue]] = [[] for _ in types]
        for lane in range(prod(shape)):
            self.frame.values.update({value: column[lane] for value, column in preset.items()})
            yielded = self.frame.run(region, [column[lane] for column in columns])
            for output, each, type_ in zip(outputs, yielded, types, strict=True):
                output.append(each if _lane_type(type_) is type_ else each.elements[0])
        return [
            Bulk.of_elements(output, shape, _lane_type(type_)) for output, type_ in zip(outputs, types, strict=True)
        ]
