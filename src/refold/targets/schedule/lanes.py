"""The steps of a nest as code, for a run of consecutive points of one loop at a time."""

from collections.abc import Iterable, Mapping
from copy import copy
from typing import Self

import refold.extend as ir
from refold.dialects import arith, llvm, vector
from refold.dialects.math.approximations import approximation
from refold.dialects.vector.reductions import CombiningKind
from refold.targets.schedule.code import Code, Int, Values, lanes_of, stored_type, widened
from refold.targets.schedule.nests import CARRIED, Apply, Count, Given, Lookup, Nest, Read
from refold.targets.schedule.sizes import Linear, divides

SHORT_STRIDES = 2, 3, 4


class Point:
    """A place in a kernel where some loops have indices. What is the same in all lanes stays a scalar."""

    def __init__(self, code: Code, nest: Nest) -> None:
        self.code, self.nest = code, nest
        self.indices: dict[int, Int] = {}
        self.values: dict[int, ir.Value] = {}
        self.loop: int | None = None
        """The loop along which the lanes lie."""
        self.lanes: int | None = None
        self.mask: ir.Value | None = None
        self.remaining: Int = 0
        """The number of lanes that are on."""

    def at(self, indices: Mapping[int, Int], values: Mapping[int, ir.Value] | None = None) -> Self:
        """A point further in, where these steps have these values."""
        inner = copy(self)
        inner.indices, inner.values = {**self.indices, **indices}, {**self.values, **(values or {})}
        return inner

    def along(self, loop: int, start: Int, lanes: int) -> Self:
        """A point further in that has lanes. `start` is a multiple of their number."""
        inner, size = self.at({loop: start}), self.nest.sizes[loop]
        inner.loop, inner.lanes, inner.remaining = loop, lanes, lanes
        if not divides(lanes, size):
            inner.remaining = self.code.least(self.code.subtract(self.code.size(size), start), lanes)
            inner.mask = self.code.first_lanes(inner.remaining, lanes)
        return inner

    def hoist(self, roots: Iterable[int]) -> None:
        """Compute here what these steps need, as far as the loops further in do not change it and it cannot fail."""
        for number in self.nest.needed_for(roots):
            step, loops = self.nest.steps[number], self.nest.dependences[number]
            may_fail = isinstance(step, Lookup) or (isinstance(step, Apply) and step.may_fail)
            is_ready = CARRIED not in loops and loops <= self.indices.keys()
            if is_ready and not may_fail and all(operand in self.values for operand in step.operands):
                self[number]

    def __getitem__(self, number: int) -> ir.Value:
        if number not in self.values:
            self.values[number] = self._compute(number)
        return self.values[number]

    def _compute(self, number: int) -> ir.Value:
        code, step = self.code, self.nest.steps[number]
        assert step.type is not None
        match step:
            case Given():
                return code.from_stored(code.operand(step.number, stored_type(step.type)), step.type)
            case Count():
                start, stride = code.position(step.at, self.indices), self._stride(step.at)
                counted = code.ramp(start, stride, self.lanes) if self.lanes and stride != 0 else code.integer(start)
                return code.from_stored(counted, ir.index)
            case Read() if step.limits:
                return self._guarded_read(step, step.type)
            case Read() if self.lanes and self.loop is not None and step.at.strides[self.loop] in SHORT_STRIDES:
                return self._spaced_read(step, step.type, self.lanes)
            case Read():
                lanes = None if self._stride(step.at) == 0 else self.lanes
                address = self._address(code.operand(step.buffer), step.type, step.at)
                return code.load(address, step.type, lanes, self.mask if lanes else None)
            case Lookup():
                return self._lookup(step, step.type)
        assert isinstance(step, Apply)
        return self.apply(step, [self[operand] for operand in step.operands])

    def _stride(self, at: Linear) -> Int:
        return 0 if self.loop is None else self.code.size(at.strides[self.loop])

    def _address(self, base: ir.Value, element: ir.Type, at: Linear) -> ir.Value:
        """That of the first lane, or that of each if they are apart."""
        first, stride = self.code.address(base, element, self.code.position(at, self.indices)), self._stride(at)
        if self.lanes is None or stride in (0, 1):
            return first
        return self.code.address(first, element, self.code.ramp(0, stride, self.lanes))

    def _spaced_read(self, step: Read, element: ir.Type, lanes: int) -> ir.Value:
        """Reading the gaps too is faster than a gather. Nothing after the last lane is read."""
        code, stride = self.code, self._stride(step.at)
        assert isinstance(stride, int)
        first = code.address(code.operand(step.buffer), element, code.position(step.at, self.indices))
        span = code.add(code.multiply(self.remaining, stride), 1 - stride)
        width = lanes << (stride - 1).bit_length()
        whole = code.load(first, element, width, code.first_lanes(span, width))
        return code(vector.Shuffle(whole, whole, tuple(range(0, lanes * stride, stride))))

    def _guarded_read(self, step: Read, element: ir.Type) -> ir.Value:
        code, lanes = self.code, self.lanes or 1
        *counts, filler = (self[operand] for operand in step.operands)
        mask = self.mask or code.constant(1, ir.i1, lanes)
        for count, limit in zip(counts, step.limits, strict=True):
            end = code.spread(code.integer(code.size(limit)), lanes_of(count))
            is_inside = code(arith.CmpI(arith.CmpIPredicate.ult, code.to_stored(count), end))
            mask = code(arith.AndI(mask, code.spread(is_inside, lanes)))
        address = self._address(code.operand(step.buffer), element, step.at)
        if self._stride(step.at) == 0:
            address = code.address(address, element, code.ramp(0, 0, lanes))
        value = code(arith.Select(mask, code.load(address, element, lanes, mask), code.spread(filler, lanes)))
        return value if self.lanes else code(vector.Extract.of(value, [0]))

    def _lookup(self, step: Lookup, element: ir.Type) -> ir.Value:
        code = self.code
        address = code.address(code.operand(step.buffer), element, code.size(step.layout.offset))
        varying = [operand for operand in step.operands if lanes_of(self[operand])]
        for operand, stride in zip(step.operands, step.layout.strides, strict=True):
            source = self.nest.steps[operand]
            if varying == [operand] and isinstance(source, Count) and stride == 1 == self._stride(source.at):
                distance = code.position(source.at, self.indices)  # the lanes are neighbours
            else:
                index = code.to_stored(self[operand])
                distance = code(llvm.Mul(index, code.spread(code.integer(code.size(stride)), lanes_of(index))))
            address = code.address(address, element, distance)
        return code.load(address, element, self.lanes, self.mask) if varying else code.load(address, element, None)

    def apply(self, step: Apply, operands: Values) -> ir.Value:
        """The op of `step`, on vectors if any operand is one."""
        code, lanes = self.code, max((lanes_of(value) or 0 for value in operands), default=0) or None
        assert step.type is not None
        spread = [code.spread(value, lanes) for value in operands]
        if step.may_fail and lanes and self.mask:  # the lanes that are off must not divide by 0
            spread[1] = code(arith.Select(self.mask, spread[1], code.constant(1, step.type, lanes)))
        op = step.definition.create(spread, [widened(step.type, lanes)], [], [], code.builder.location)
        op.properties = step.properties
        code.builder.insert(op)
        if (formula := approximation(code.builder, op)) is None:
            return op.results[0]
        op.erase()
        return formula

    def _check(self, step: Apply) -> None:
        code, holds = self.code, self[step.operands[0]]
        if lanes := lanes_of(holds):
            holds = code(arith.Select(self.mask, holds, code.constant(1, ir.i1, lanes))) if self.mask else holds
            holds = code(vector.Reduction(CombiningKind.and_, holds, ir.i1))
        op = step.definition.create([holds], [], [], [], step.location)
        op.properties = step.properties
        code.builder.insert(op)

    def finish(self) -> None:
        """Run the checks, each before the lookups that it guards, and write the results."""
        for number in self.nest.checks:
            step = self.nest.steps[number]
            assert isinstance(step, Apply)
            self._check(step)
        for number, (written, at) in enumerate(self.nest.writes):
            value = self.code.spread(self[written], self.lanes)
            self.code.store(value, self._address(self.code.result(number), ir.element_type(value.type), at), self.mask)
