"""Building loops and conditionals from Python."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager

import refold.extend as ir
from refold.dialects.scf.base import Yield
from refold.dialects.scf.conditionals import If
from refold.dialects.scf.loops import For
from refold.extend import as_value


class _Structure:
    def __init__(self, builder: ir.Builder, op: ir.Operation) -> None:
        self.builder = builder
        self.results: Sequence[ir.Value] = builder.insert(op).results

    def yield_(self, *values: ir.ValueLike) -> None:
        """End the current body with these values. A body without any need not call this."""
        self.builder.insert(Yield(values))

    @contextmanager
    def _inside(self, region: ir.Region, types: Sequence[ir.Type] = ()) -> Iterator[ir.Block]:
        with self.builder.keep_position():
            block = self.builder.create_block(region, types)
            yield block
            if not isinstance(block.last, Yield):
                if self.results:
                    raise ValueError(f"the body must end by yielding {len(self.results)} values")
                self.yield_()


class LoopBuilder(_Structure):
    """`index` and `carried` are for use in the body, and `results` after it."""

    index: ir.Value
    carried: Sequence[ir.Value]


@contextmanager
def loop(
    builder: ir.Builder,
    lower: ir.ValueLike | int,
    upper: ir.ValueLike | int,
    step: ir.ValueLike | int = 1,
    carrying: Sequence[ir.ValueLike] = (),
) -> Iterator[LoopBuilder]:
    """Insert an `scf.for`. Inside the `with`, the builder is in its body."""
    from refold.dialects import arith

    given = lower, upper, step
    counter = next((as_value(bound).type for bound in given if not isinstance(bound, int)), ir.index)
    first, end, stride = (arith.Constant.of(bound, counter) if isinstance(bound, int) else bound for bound in given)
    types = [as_value(value).type for value in carrying]
    op = For(first, end, stride, carrying, types, ir.Region())
    built = LoopBuilder(builder, op)
    with built._inside(op.region, [counter, *types]) as body:
        built.index, *built.carried = body.arguments
        yield built


class BranchBuilder(_Structure):
    def __init__(self, builder: ir.Builder, op: If) -> None:
        super().__init__(builder, op)
        self.op = op

    def then(self) -> AbstractContextManager[ir.Block]:
        return self._inside(self.op.then_region)

    def otherwise(self) -> AbstractContextManager[ir.Block]:
        return self._inside(self.op.else_region)


def branch(builder: ir.Builder, condition: ir.ValueLike, types: Sequence[ir.Type] = ()) -> BranchBuilder:
    """Insert an `scf.if`, to be filled in `with branch.then():` and `with branch.otherwise():`."""
    return BranchBuilder(builder, If(condition, types, ir.Region()))
