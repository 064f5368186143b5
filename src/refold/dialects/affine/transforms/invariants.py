"""Moving what is the same in every iteration, loads and stores too, out of affine loops."""

import refold.extend as ir
from refold.dialects.affine.control import Structured
from refold.dialects.affine.loop import For
from refold.dialects.affine.memory import Read, Write
from refold.dialects.affine.transforms.bounds import runs_at_least


class _Users:
    """The ops of a loop's body that touch each buffer."""

    def __init__(self, loop: For, aliasing: ir.Aliasing) -> None:
        self.aliasing = aliasing
        self.by_effect: dict[tuple[ir.Value | None, bool], list[ir.Operation]] = {}
        for op, (kind, buffer) in aliasing.all_effects(loop):
            if kind != "allocate":
                self.by_effect.setdefault((buffer, kind != "read"), []).append(op)

    def is_undisturbed(self, op: Read | Write) -> bool:
        """Whether no other op writes its buffer or, if `op` writes, reads it."""
        return all(
            ops == [op] or not (writes or isinstance(op, Write)) or not self.aliasing.may_alias(buffer, op.memref)
            for (buffer, writes), ops in self.by_effect.items()
        )


def hoist_invariants(loop: For, rw: ir.Rewriter, aliasing: ir.Aliasing | None = None) -> None:
    """What touches memory or may be undefined leaves only a loop that is sure to get to it."""
    users: _Users | None = None
    is_reached: bool | None = None
    may_stop = False
    aliasing = aliasing or ir.Aliasing(loop)
    for op in loop.body.ops[:-1]:
        inside = op.walk()
        if all(use.value.block is not loop.body for inner in inside for use in inner.uses) and all(
            map(_can_move, inside)
        ):
            accesses = [inner for inner in inside if isinstance(inner, Read | Write)]
            if accesses:
                users = users or _Users(loop, aliasing)
            is_harmless = not accesses and ir.can_speculate(op)
            if not is_harmless and is_reached is None:
                is_reached = runs_at_least(loop, 1)
            if is_harmless or (
                is_reached and not may_stop and all(users and users.is_undisturbed(a) for a in accesses)
            ):
                rw.move_before(op, loop)
                continue
        may_stop = may_stop or any(map(_may_stop, inside))


def _can_move(op: ir.Operation) -> bool:
    return isinstance(op, Structured | Read | Write) or (not op.regions and ir.is_effect_free(op))


def _may_stop(op: ir.Operation) -> bool:
    """A call or an assertion may end the program before the next op would have gone wrong."""
    effects = ir.own_effects(op)
    return op.definition.is_registered and (effects is None or any(effect.value is None for effect in effects))
