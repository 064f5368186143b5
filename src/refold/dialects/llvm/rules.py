"""Canonicalizations."""

import refold.extend as ir
from refold.dialects.llvm.aggregates import ExtractValue, InsertValue

_Position = tuple[int, ...]
_Write = tuple[int, ir.Value]  # how far along the chain, and the aggregate after it


@ir.canonical_pattern
def skip_unrelated_insertions(op: ExtractValue, rw: ir.Rewriter) -> None:
    """Point each reader of a long chain at the last insertion that touches its member, in one pass for all."""
    last = op.container.defining_op
    if not isinstance(last, InsertValue) or all(a == b for a, b in zip(last.position, op.position, strict=False)):
        return
    if (start := _start_of_chain(op.container)) is None:
        return
    at: dict[_Position, list[_Write]] = {}
    within: dict[_Position, list[_Write]] = {}
    moves: list[tuple[ExtractValue, ir.Value]] = []
    pending: list[tuple[ir.Use, int] | list[list[_Write]]] = [(use, 0) for use in start.uses]
    while pending:  # a chain may fork, so each write is undone after all that follows it
        step = pending.pop()
        if isinstance(step, list):
            for writes in step:
                writes.pop()
            continue
        use, depth = step
        user = use.owner
        if isinstance(user, ExtractValue):
            touching = [within.get(user.position), *map(at.get, _prefixes(user.position))]
            _, source = max((writes[-1] for writes in touching if writes), key=lambda w: w[0], default=(0, start))
            if source is not use.value:
                moves.append((user, source))
        elif isinstance(user, InsertValue) and use.index == 0:
            logs = [at.setdefault(user.position, []), *(within.setdefault(p, []) for p in _prefixes(user.position))]
            for writes in logs:
                writes.append((depth, user.res))
            pending += logs, *((later, depth + 1) for later in user.res.uses)
    for reader, source in moves:
        rw.update(reader, container=source)


def _prefixes(position: _Position) -> list[_Position]:
    return [position[:length] for length in range(len(position) + 1)]


def _start_of_chain(aggregate: ir.Value) -> ir.Value | None:
    """None for a cycle, as in unreachable code."""
    seen = set()
    while isinstance(insertion := aggregate.defining_op, InsertValue):
        if insertion in seen:
            return None
        seen.add(insertion)
        aggregate = insertion.container
    return aggregate
