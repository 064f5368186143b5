"""The casts that join old and new types while a conversion is under way, and how they go again."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Final, TypeAlias

from refold.ir.core.base import Type
from refold.ir.core.operation import Operation
from refold.ir.core.values import Value
from refold.ir.definitions.definition import find_definition
from refold.ir.editing.rewriter import Replacement, Rewriter

CAST: Final = "builtin.unrealized_conversion_cast"

Materialization: TypeAlias = Callable[[Sequence[Value], Sequence[Type]], "Replacement | None"]


def new_cast(inputs: Sequence[Value], types: Sequence[Type]) -> Operation:
    definition = find_definition(CAST)
    assert definition is not None
    return definition.create(inputs, types)


def cast_sources(values: Sequence[Value], types: Sequence[Type]) -> list[Value] | None:
    """The nearest values of `types` from which a chain of casts makes `values`."""
    current, wanted = list(values), list(types)
    passed: set[Operation] = set()
    while [value.type for value in current] != wanted:
        cast = current[0].defining_op if current else None
        if cast is None or cast.name != CAST or cast in passed or list(cast.results) != current:
            return None
        passed.add(cast)
        current = cast.operands
    return current


def reconcile_casts(casts: list[Operation], rewriter: Rewriter) -> list[Operation]:
    """Bypass the casts that lead back to the types that they started from, erase unused ones, and return the rest."""
    for cast in casts:
        sources = cast_sources(cast.operands, cast.result_types)
        if sources is not None and not any(source.defining_op is cast for source in sources):
            rewriter.replace(cast, sources)
    left = {cast for cast in casts if not cast.is_erased}
    needed = {cast for cast in left if any(user not in left for result in cast.results for user in result.users)}
    pending = list(needed)
    while pending:
        for value in pending.pop().operands:
            source = value.defining_op
            if source is not None and source in left and source not in needed:
                needed.add(source)
                pending.append(source)
    rewriter.erase_together([cast for cast in casts if cast not in needed])
    return [cast for cast in casts if cast in needed]


def materialize_casts(casts: list[Operation], materializations: list[Materialization], rewriter: Rewriter) -> None:
    """Replace each cast with what the last function that takes it makes."""
    for cast in casts:
        for materialization in reversed(materializations):
            replacement = materialization(cast.operands, cast.result_types)
            if replacement is not None:
                rewriter.replace(cast, replacement)
                break
