"""What ops do to memory, and which can be removed."""

from __future__ import annotations

from typing import Final, NamedTuple, cast, final

from mypy_extensions import i64

from refold.ir.core.operation import Operation, next_in_walk
from refold.ir.core.values import Value
from refold.ir.definitions.fields import SINGLE
from refold.ir.definitions.signatures import PerSignature

# The kinds of effects that an op has, as bits.
READS: Final = 1
WRITES: Final = 2
ALLOCATES: Final = 4
OTHER: Final = 8
UNKNOWN: Final = READS | WRITES | OTHER

_SHALLOW_LEVELS: Final = 16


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


def _bit(kind: str) -> i64:
    return READS if kind == "read" else WRITES if kind == "write" else ALLOCATES if kind == "allocate" else OTHER


def _listed_kinds(op: Operation) -> int:
    effects = own_effects(op)
    if effects is None:
        return UNKNOWN
    kinds: i64 = 0
    for effect in effects:
        kinds |= _bit(effect.kind)
    return kinds


_plain_kinds: Final = PerSignature(_listed_kinds)


def own_effect_kinds(op: Operation) -> i64:
    """The bits for `own_effects`, mostly without listing those."""
    definition = op.definition
    if not definition.has_known_effects:
        return UNKNOWN
    if definition.effects_hook is not None:
        return cast(int, _plain_kinds.of(op)) if definition.has_plain_effects else _listed_kinds(op)
    kinds: i64 = 0
    for kind, field in definition.declared_effects:
        if field is None or field.arity == SINGLE or field.values(op):
            kinds |= _bit(kind)
    return kinds


def is_effect_free(op: Operation) -> bool:
    """Whether the op, with the regions that it runs, is known to touch no memory."""
    inner: Operation | None = op
    while inner is not None:
        if own_effect_kinds(inner):
            return False
        inner = _next_to_run(inner, op)
    return True


def would_be_dead(op: Operation) -> bool:
    """Whether the op could go if nothing used its results: it only reads, or allocates what it returns."""
    if op.definition.is_terminator or op.definition.is_symbol:
        return False
    inner: Operation | None = op
    while inner is not None:
        if not _is_harmless(inner):
            return False
        inner = _next_to_run(inner, op)
    return True


def _is_harmless(op: Operation) -> bool:
    kinds = own_effect_kinds(op)
    if not kinds & ALLOCATES:
        return not kinds & ~READS
    effects = own_effects(op) or []
    own = [e.value for e in effects if e.kind == "allocate" and e.value is not None and e.value.defining_op is op]
    return all(effect.kind == "read" or effect.value in own for effect in effects)


def is_trivially_dead(op: Operation) -> bool:
    """Whether nothing uses the op's results, and it could go."""
    return not op.has_uses() and would_be_dead(op)


@final
class DeadOpSearch:
    """`would_be_dead` for many ops of a nest. It remembers the deep ones, or the work would be quadratic in the depth.

    Unless the IR `is_frozen`, it remembers only that an op must stay, which does no harm if a change goes unreported.
    """

    def __init__(self, is_frozen: bool) -> None:
        self._is_frozen = is_frozen
        self._known: dict[Operation, bool] = {}

    def would_be_dead(self, op: Operation) -> bool:
        return not op.definition.is_terminator and not op.definition.is_symbol and self._is_harmless(op, 0)

    def is_trivially_dead(self, op: Operation) -> bool:
        return not op.has_uses() and self.would_be_dead(op)

    def _is_harmless(self, op: Operation, depth: i64) -> bool:
        if not _is_harmless(op):
            return False
        if not op.regions or not op.definition.has_recursive_effects:
            return True
        if self._known and op in self._known:
            return self._known[op]
        is_harmless = self._holds_only_harmless(op, depth + 1)
        if depth >= _SHALLOW_LEVELS and (self._is_frozen or not is_harmless):
            self._known[op] = is_harmless
        return is_harmless

    def _holds_only_harmless(self, op: Operation, depth: i64) -> bool:
        inner = next_in_walk(op, op, True)
        while inner is not None:
            if not self._is_harmless(inner, depth):
                return False
            inner = next_in_walk(inner, op, False)
        return True

    def forget(self, changed: Operation) -> None:
        if self._known:
            self._known.pop(changed, None)
            around = changed.parent_op
            while around is not None and self._known.pop(around, None) is not None:
                around = around.parent_op
