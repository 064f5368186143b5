"""What ops do to memory, and which can be removed."""

from __future__ import annotations

from typing import NamedTuple

from refold.ir.core.operation import Operation, next_in_walk
from refold.ir.core.values import Value
from refold.ir.definitions.fields import SINGLE


class Effect(NamedTuple):
    """An effect on the memory behind `value`, or on any memory."""

    kind: str  # "read", "write", "allocate" or "free"
    value: Value | None = None


def own_effects(op: Operation) -> list[Effect] | None:
    """The effects of the op without those of its regions; None if they are unknown."""
    definition = op.definition
    if not definition.has_known_effects:
        return None
    if definition.effects_hook is not None:
        stated = definition.effects_hook(op)
        return None if stated is None else list(stated)
    effects = []
    for kind, field in definition.declared_effects:
        if field is None:
            effects.append(Effect(kind, None))
        else:
            effects.extend([Effect(kind, value) for value in field.values(op)])
    return effects


def effects_of(op: Operation) -> list[Effect] | None:
    """The effects of the op, with those of the regions that it runs; None if any is unknown."""
    effects: list[Effect] = []
    inner: Operation | None = op
    while inner is not None:
        if not _has_no_own_effects(inner):
            own = own_effects(inner)
            if own is None:
                return None
            effects.extend(own)
        inner = _next_to_run(inner, op)
    return effects


def _next_to_run(op: Operation, root: Operation) -> Operation | None:
    return next_in_walk(op, root, op.definition.has_recursive_effects)


def _has_no_own_effects(op: Operation) -> bool:
    definition = op.definition
    return definition.has_known_effects and definition.effects_hook is None and not definition.declared_effects


def _has_own_effects(op: Operation) -> bool:
    if op.definition.effects_hook is None:
        for _, field in op.definition.declared_effects:
            if field is None or field.arity == SINGLE:
                return True
    effects = own_effects(op)
    return effects is None or len(effects) > 0


def is_effect_free(op: Operation) -> bool:
    """Whether the op, with the regions that it runs, is known to touch no memory."""
    inner: Operation | None = op
    while inner is not None:
        if not _has_no_own_effects(inner) and _has_own_effects(inner):
            return False
        inner = _next_to_run(inner, op)
    return True


def would_be_dead(op: Operation) -> bool:
    """Whether the op could go if nothing used its results: it only reads, or allocates what it returns."""
    if op.definition.is_terminator or op.definition.is_symbol:
        return False
    inner: Operation | None = op
    while inner is not None:
        if not _has_no_own_effects(inner) and not _is_harmless(inner):
            return False
        inner = _next_to_run(inner, op)
    return True


def _is_harmless(op: Operation) -> bool:
    if op.definition.effects_hook is None and op.definition.has_known_effects:
        only_reads, allocates = True, False
        for kind, _ in op.definition.declared_effects:
            only_reads, allocates = only_reads and kind == "read", allocates or kind == "allocate"
        if not allocates:
            return only_reads
    effects = own_effects(op)
    if effects is None:
        return False
    own = [e.value for e in effects if e.kind == "allocate" and e.value is not None and e.value.defining_op is op]
    return all(effect.kind == "read" or effect.value in own for effect in effects)


def is_trivially_dead(op: Operation) -> bool:
    """Whether nothing uses the op's results, and it could go."""
    return not op.has_uses() and would_be_dead(op)
