"""What ops do to memory, and which can be removed."""

from __future__ import annotations

from typing import Literal, NamedTuple

from refold.ir.core import Operation
from refold.ir.values import Value


class Effect(NamedTuple):
    """An effect on the memory behind `value`, or on any memory."""

    kind: Literal["read", "write", "allocate", "free"] | str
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
    pending = [op]
    while pending:
        own = own_effects(_next_effector(pending))
        if own is None:
            return None
        effects.extend(own)
    return effects


def _next_effector(pending: list[Operation]) -> Operation:
    op = pending.pop()
    if op.definition.has_recursive_effects:
        for region in op.regions:
            pending.extend(region.ops)
    return op


def _has_no_own_effects(op: Operation) -> bool:
    definition = op.definition
    return definition.has_known_effects and definition.effects_hook is None and not definition.declared_effects


def is_effect_free(op: Operation) -> bool:
    if not op.regions and _has_no_own_effects(op):
        return True
    pending = [op]
    while pending:
        inner = _next_effector(pending)
        if not _has_no_own_effects(inner) and own_effects(inner) != []:
            return False
    return True


def would_be_dead(op: Operation) -> bool:
    """Whether the op could go if nothing used its results: it only reads, or allocates what it returns."""
    if op.definition.is_terminator or op.definition.is_symbol or not op.definition.has_known_effects:
        return False
    if not op.regions and _has_no_own_effects(op):
        return True
    pending = [op]
    while pending:
        inner = _next_effector(pending)
        if not _has_no_own_effects(inner) and not _is_harmless(inner):
            return False
    return True


def _is_harmless(op: Operation) -> bool:
    if op.definition.effects_hook is None and op.definition.has_known_effects:
        kinds = [kind for kind, _ in op.definition.declared_effects if kind != "read"]
        if "allocate" not in kinds:
            return not kinds
    effects = own_effects(op)
    if effects is None:
        return False
    own = [e.value for e in effects if e.kind == "allocate" and e.value is not None and e.value.defining_op is op]
    return all(effect.kind == "read" or effect.value in own for effect in effects)


def is_trivially_dead(op: Operation) -> bool:
    return not op.has_uses() and would_be_dead(op)
