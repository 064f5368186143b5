"""The steps of a nest as code, for a run of consecutive points of one loop at a time."""

from collections.abc import Iterable, Iterator, Mapping
from copy import copy
from functools import reduce
from typing import Self

import refold.extend as ir
from refold.dialects import arith, llvm, math, vector
from refold.dialects.math.approximations import approximation, domain_limit
from refold.dialects.vector.reductions import CombiningKind
from refold.targets.machine import LINE
from refold.targets.schedule.code import Code, Int, Values, byte_size, lanes_of, stored_type, widened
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

    def along(self, loop: int, start: Int, lanes: int, count: Int | None = None) -> Self:
        """A point further in that has lanes, of which `count` are on. By default those that the loop has are."""
        inner, size = self.at({loop: start}), self.nest.sizes[loop]
        if count is None:
            rest = self.code.subtract(self.code.size(size), start)
            count = lanes if divides(lanes, size) else self.code.least(rest, lanes)
        inner.loop, inner.lanes, inner.remaining = loop, lanes, count
        inner.mask = None if count == lanes else self.code.first_lanes(count, lanes)
        return inner

    def whole_vectors(self, loop: int, lanes: int) -> tuple[Int, Int]:
        """Where they end in a loop, and how many points are left."""
        code, size = self.code, self.code.size(self.nest.sizes[loop])
        if divides(lanes, self.nest.sizes[loop]):
            return size, 0
        end = code.multiply(code.divide(size, lanes), lanes)
        return end, code.subtract(size, end)

    def sweep(self, loop: int, start: Int, length: Int, lanes: int) -> Iterator[Self]:
        """Go along a loop for up to `length` points. Only its very end has a mask, in code of its own.

        `start` is a multiple of `lanes`, and so is `length` unless it reaches the end.
        """
        code, (whole, left) = self.code, self.whole_vectors(loop, lanes)
        end = code.least(code.add(start, length), code.size(self.nest.sizes[loop]))
        if whole != 0:
            with code.loop(start, code.least(end, whole), lanes) as index:
                yield self.along(loop, index, lanes, lanes)
        if left != 0:
            with code.loop(whole, end, lanes):
                yield self.along(loop, whole, lanes, left)

    def prefetch(self, distance: int) -> None:
        """Fetch what lies so many bytes further on, for the reads that go through their buffers once and in order."""
        for step in self.nest.steps:
            if isinstance(step, Read) and step.type and self._stride(step.at) == 1 and 0 not in step.at.strides:
                address = self._address(self.code.operand(step.buffer), step.type, step.at)
                for line in range(0, (self.lanes or 1) * byte_size(step.type), LINE):
                    self.code.prefetch(self.code.address(address, ir.i8, distance + line))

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
            case Read():
                return self._read(step, step.type)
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

    def _load(self, address: ir.Value, element: ir.Type) -> ir.Value:
        """Each lane that is on."""
        if self.lanes and self.mask and not lanes_of(address):
            return self.code.load_first(address, element, self.remaining, range(self.lanes))
        return self.code.load(address, element, self.lanes, self.mask)

    def _read(self, step: Read, element: ir.Type) -> ir.Value:
        code, stride = self.code, self._stride(step.at)
        if self.lanes and isinstance(stride, int) and stride in SHORT_STRIDES:  # reading the gaps beats a gather
            first = code.address(code.operand(step.buffer), element, code.position(step.at, self.indices))
            span = code.add(code.multiply(self.remaining, stride), 1 - stride)
            return code.load_first(first, element, span, range(0, self.lanes * stride, stride))
        address = self._address(code.operand(step.buffer), element, step.at)
        return code.load(address, element, None) if stride == 0 else self._load(address, element)

    def _guarded_read(self, step: Read, element: ir.Type) -> ir.Value:
        """Most vectors lie wholly inside, and need no mask."""
        code, inside, varies = self.code, [], False
        for number, limit in zip(step.operands, step.limits, strict=False):
            count = self.nest.steps[number]
            assert isinstance(count, Count)
            first, stride = code.position(count.at, self.indices), self._stride(count.at)
            ends = [first, code.add(first, code.multiply(stride, code.add(self.remaining, -1)))]
            inside += [code.is_below(end, code.size(limit)) for end in ends[: 1 + (stride != 0)]]
            varies |= stride != 0

        def otherwise() -> Values:
            inner = self.at({})
            filler = code.spread(inner[step.operands[-1]], self.lanes)
            return [inner._masked_read(step, element, filler) if varies else filler]

        is_inside = reduce(lambda a, b: code(arith.AndI(a, b)), inside)
        return code.choose(is_inside, lambda: [code.spread(self._read(step, element), self.lanes)], otherwise)[0]

    def _masked_read(self, step: Read, element: ir.Type, filler: ir.Value) -> ir.Value:
        code, lanes = self.code, self.lanes or 1
        mask = code.first_lanes(code.opaque(self.remaining), lanes)  # as in `load_first`
        for number, limit in zip(step.operands, step.limits, strict=False):
            end = code.spread(code.opaque(code.size(limit)), lanes_of(self[number]))
            mask = code(arith.AndI(mask, code.spread(code.is_below(code.to_stored(self[number]), end), lanes)))
        address = self._address(code.operand(step.buffer), element, step.at)
        if self._stride(step.at) == 0:
            address = code.address(address, element, code.ramp(0, 0, lanes))
        return code(arith.Select(mask, code.load(address, element, lanes, mask), filler))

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
        return self._load(address, element) if varying else code.load(address, element, None)

    def apply(self, step: Apply, operands: Values) -> ir.Value:
        """The op of `step`, on vectors if any operand is one."""
        code, lanes = self.code, max((lanes_of(value) or 0 for value in operands), default=0) or None
        assert step.type is not None
        spread = [code.spread(value, lanes) for value in operands]
        if step.may_fail and lanes and self.mask:  # the lanes that are off must not divide by 0
            spread[1] = code(arith.Select(self.mask, spread[1], code.constant(1, step.type, lanes)))
        type_ = widened(step.type, lanes)

        def plain() -> ir.Operation:
            op = step.definition.create(spread, [type_], [], [], code.builder.location)
            op.properties = step.properties
            return code.builder.insert(op)

        if (formula := approximation(code.builder, op := plain())) is None:
            return op.results[0]
        op.erase()
        if (limit := domain_limit(op.name)) is None or step.type is ir.f16:
            return formula
        is_beyond = code(
            arith.CmpF(arith.CmpFPredicate.ogt, math.AbsF(spread[0]), code.constant(limit, step.type, lanes))
        )
        is_needed = code(vector.Reduction(CombiningKind.or_, is_beyond, ir.i1)) if lanes else is_beyond
        return code.choose(
            is_needed, lambda: [code(arith.Select(is_beyond, plain().results[0], formula))], lambda: [formula]
        )[0]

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
            address = self._address(self.code.result(number), ir.element_type(value.type), at)
            if self.mask and not lanes_of(address):
                self.code.store_first(value, address, self.remaining)
            else:
                self.code.store(value, address, self.mask)
