"""Building affine loops from Python."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TypeAlias

import refold.extend as ir
from refold.dialects.affine.applied_map import AppliedMap
from refold.dialects.affine.control import Yield
from refold.dialects.affine.loop import For
from refold.dialects.affine.scopes import is_valid_symbol

Bound: TypeAlias = "AppliedMap | ir.Value | int"
_ONE_DIM, _ONE_SYMBOL = ir.AffineMap.identity(1), ir.AffineMap.symbol_identity()


def as_bound(bound: Bound) -> AppliedMap:
    if isinstance(bound, int):
        return AppliedMap(ir.AffineMap.constant(bound), [])
    if isinstance(bound, ir.Value):
        return AppliedMap(_ONE_SYMBOL if is_valid_symbol(bound) else _ONE_DIM, [bound])
    return bound


def new_loop(lower: Bound, upper: Bound, step: int, location: ir.Location, inits: Sequence[ir.Value] = ()) -> For:
    """A loop whose body only yields what it carries."""
    types = [value.type for value in inits]
    body = ir.Block([ir.index, *types], location)
    body.append(Yield(body.arguments[1:]).at(location))
    return For(*as_bound(lower), *as_bound(upper), step, inits, types, ir.Region(body)).at(location)


class LoopBuilder:
    """`index` and `carried` are for use in the body, and `results` after it."""

    def __init__(self, builder: ir.Builder, op: For) -> None:
        self.builder = builder
        self.op = op
        self.index: ir.Value = op.induction_variables[0]
        self.carried = op.iter_args
        self.results: Sequence[ir.Value] = op.results

    def yield_(self, *values: ir.ValueLike) -> None:
        """End the body with these values. A body without any need not call this."""
        self.builder.insert(Yield(values))


@contextmanager
def loop(
    builder: ir.Builder,
    lower: AppliedMap | ir.ValueLike | int,
    upper: AppliedMap | ir.ValueLike | int,
    step: int = 1,
    carrying: Sequence[ir.ValueLike] = (),
) -> Iterator[LoopBuilder]:
    """Insert an `affine.for`. Inside the `with`, the builder is in its body."""
    if step < 1:
        raise ValueError(f"the step must be positive, but is {step}")
    first, end = (bound if isinstance(bound, AppliedMap | int) else builder.value(bound) for bound in (lower, upper))
    inits = [builder.value(value) for value in carrying]
    op = builder.insert(new_loop(first, end, step, builder.current_location(), inits))
    op.body.terminator.erase()
    built = LoopBuilder(builder, op)
    with builder.keep_position():
        builder.position_at_end(op.body)
        yield built
        if not isinstance(op.body.last, Yield):
            if inits:
                raise ValueError(f"the body must end by yielding {len(inits)} values")
            built.yield_()
