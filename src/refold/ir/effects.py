"""What ops do to memory, and which can be removed."""

from __future__ import annotations

from typing import NamedTuple

from refold.ir.core import Block, Operation
from refold.ir.values import Value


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


def _first_op(owner: Operation, first_region: int, block: Block | None) -> Operation | None:
    """The first op from `block` on, or else in the regions of `owner` from `first_region` on."""
    while True:
        while block is not None:
            if block.first is not None:
                return block.first
            block = block.next
        if first_region >= len(owner.regions):
            return None
        block = owner.regions[first_region].first
        first_region += 1


def _next_to_run(op: Operation, root: Operation) -> Operation | None:
    """The op after `op` in a pre-order walk of `root` that enters only ops with `RecursiveEffects`."""
    following = _first_op(op, 0, None) if op.definition.has_recursive_effects else None
    while following is None and op is not root:
        block, owner = op.parent, op.parent_op
        if op.next is not None or block is None or owner is None:
            return op.next
        following = _first_op(
            owner, 1 if len(owner.regions) == 1 else owner.regions.index(block.parent) + 1, block.next
        )
        op = owner
    return following


def _has_no_own_effects(op: Operation) -> bool:
    definition = op.definition
    return definition.has_known_effects and definition.effects_hook is None and not definition.declared_effects


def is_effect_free(op: Operation) -> bool:
    inner: Operation | None = op
    while inner is not None:
        if not _has_no_own_effects(inner) and own_effects(inner) != []:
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
