"""Seeing a nest as a sum of products."""

from collections.abc import Iterator
from dataclasses import dataclass

import refold.extend as ir
from refold.targets.schedule.loops import combiner
from refold.targets.schedule.nests import Apply, Nest, Read, by_falling_stride

_SUMS_OF_PRODUCTS = {"arith.addf": "arith.mulf", "arith.addi": "arith.muli"}


@dataclass(frozen=True)
class Product:
    """A nest that sums `scalar * packed`. Each is a step that converts one read, or is one."""

    nest: Nest
    scalar: int
    packed: int

    def source(self, factor: int) -> int:
        return self.nest.needed_for([factor])[0]

    def read(self, factor: int) -> Read:
        step = self.nest.steps[self.source(factor)]
        assert isinstance(step, Read)
        return step

    def element(self, factor: int) -> ir.Type:
        """As it is stored."""
        type_ = self.read(factor).type
        assert type_ is not None
        return type_

    def _only_in(self, factor: int, other: int) -> list[int]:
        loops = self.nest.dependences[factor] - self.nest.dependences[other]
        return [loop for loop in range(self.nest.parallel) if loop in loops]

    @property
    def rows(self) -> list[int]:
        return self._only_in(self.scalar, self.packed)

    @property
    def columns(self) -> list[int]:
        return self._only_in(self.packed, self.scalar)

    @property
    def outer(self) -> list[int]:
        """The loops around a whole product of matrices, whose columns are the last parallel loop."""
        return [loop for loop in range(self.nest.parallel - 1) if loop not in self.rows]

    @property
    def order(self) -> list[int]:
        """The best order for the loops, and so for the dimensions of the result."""
        inner = [*self.rows, *self.columns]
        sums = sorted(self.nest.reductions, key=by_falling_stride(self.read(self.scalar).at))
        return [*(loop for loop in range(self.nest.parallel) if loop not in inner), *inner, *sums]

    @property
    def sum_type(self) -> ir.Type:
        type_ = self.nest.steps[self.scalar].type
        assert type_ is not None
        return ir.f32 if type_ in (ir.f16, ir.bf16) else type_


def as_products(nest: Nest) -> Iterator[Product]:
    """The ways to see a nest as a product."""
    found = combiner(nest, nest.accumulators[0]) if len(nest.accumulators) == 1 else None
    if (
        not nest.reductions
        or found is None
        or not isinstance(term := nest.steps[found[1]], Apply)
        or term.type is ir.i1
    ):
        return
    if term.definition.name != _SUMS_OF_PRODUCTS.get(found[0].definition.name):
        return
    for factor in term.operands:
        first, *conversions = (nest.steps[number] for number in nest.needed_for([factor]))
        if not isinstance(first, Read) or any(not isinstance(s, Apply) or len(s.operands) != 1 for s in conversions):
            return
    for scalar, packed in (term.operands, term.operands[::-1]):
        if (candidate := Product(nest, scalar, packed)).columns:
            yield candidate
