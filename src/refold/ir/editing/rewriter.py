"""The rewriter, through which passes change IR so that listeners hear of it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeAlias, final

from refold.ir.core.operation import Block, Operation, Region
from refold.ir.core.values import Use, Value, ValueSource
from refold.ir.declare.op import ValueLike
from refold.ir.editing.builder import Builder
from refold.ir.editing.listeners import Attempt, Listener, Origin, current_observers

__all__ = ["Listener", "Replacement", "Rewriter"]

Replacement: TypeAlias = "Operation | ValueLike | Sequence[ValueLike | None]"
"""What takes the place of an op: another op, a value, or a value for each result."""


@final
class Rewriter(Builder):
    """`changes` counts what was done, so a pattern need not report success."""

    def __init__(self, *listeners: Listener) -> None:
        super().__init__()
        self.is_for_user = False
        self.observers = list(current_observers.get())
        self.listeners: list[Listener] = [*listeners, *self.observers]
        self.changes = 0
        self.reason = ""
        self.current: Attempt | None = None  # only while there are observers
        self._changes_at_start = 0

    def begin(self, origin: Origin, op: Operation) -> bool:
        """A driver calls this before it tries a rewrite of `op`, and then, unless this is False, `end`."""
        self._changes_at_start = self.changes
        if self.observers:
            attempt = Attempt(origin, op)
            if not all(observer.allows(attempt) for observer in self.observers):
                return False
            self.current = attempt
            self.reason = ""
            for observer in self.observers:
                observer.before(attempt)
        return True

    def end(self) -> bool:
        """Whether anything changed since `begin`."""
        applied = self.changes != self._changes_at_start
        attempt = self.current
        if attempt is not None:
            self.current = None
            attempt.applied = applied
            attempt.reason = self.reason
            for observer in self.observers:
                observer.after(attempt)
        return applied

    def decline(self, reason: str) -> None:
        """Say why the pattern does not apply: `return rw.decline("...")`."""
        self.reason = reason

    # Changing ops

    def inserted(self, op: Operation) -> None:
        self.changes += 1
        for listener in self.listeners:
            listener.inserted(op)

    def modified(self, op: Operation) -> None:
        """Report that `op`, or the arguments of its blocks, changed in place."""
        self.changes += 1
        for listener in self.listeners:
            listener.modified(op)

    def update(self, op: Operation, **fields: object) -> None:
        """Assign to fields of `op`. New ops among the operands are inserted before it."""
        for name, value in fields.items():
            if name not in op.definition.fields_by_name:
                raise TypeError(f"{op.name} has no field '{name}'")
            op.definition.fields_by_name[name].write(op, value)
        with self.keep_position():
            self.position_before(op)
            for value in op.operands:
                self.value(value)
        self.modified(op)

    def set_operand(self, use: Use, value: ValueLike) -> None:
        use.set(self.value(value))
        self.modified(use.owner)

    def move_before(self, op: Operation, anchor: Operation) -> None:
        self.move(op, anchor.parent, anchor)

    def move_after(self, op: Operation, anchor: Operation) -> None:
        self.move(op, anchor.parent, anchor.next)

    def move(self, op: Operation, block: Block | None, before: Operation | None = None) -> None:
        """Move `op` into `block`, before `before` or to the end."""
        if block is None:
            raise ValueError(f"cannot move {op!r} next to an op that is in no block")
        op.require_not_around(block)
        block.insert(op, before)
        self.inserted(op)

    # Replacing and erasing

    def replace_uses(self, old: Value, new: ValueLike, where: Callable[[Use], bool] | None = None) -> None:
        """Make the uses of `old`, or those for which `where` holds, use `new`. A new op keeps its own use of `old`."""
        uses = old.uses
        value = self.value(new)
        if value is old:
            return
        for use in uses:
            if where is None or where(use):
                use.set(value)
                self.modified(use.owner)

    def replace(self, op: Operation, replacement: Replacement) -> None:
        """Replace the results of `op` with a value, values, or the results of another op, and erase it.

        New ops are inserted before `op` and take its location. None may stand for a result that has no uses.
        """
        block, before, location = self.block, self.before, self.location
        self.position_before(op)
        self.location = op.location
        values = self._values_of(replacement)
        self.block = block
        self.before = before
        self.location = location
        if len(values) != len(op.results):
            raise ValueError(f"{op!r} has {len(op.results)} results, but its replacement has {len(values)}")
        for listener in self.listeners:
            listener.replacing(op, values)
        for index, value in enumerate(values):
            result = op.results[index]
            while value is not None and value is not result and (use := result.first_use) is not None:
                use.set(value)
                self.modified(use.owner)
        self.erase(op)

    def _values_of(self, replacement: Replacement) -> list[Value | None]:
        if isinstance(replacement, Operation):
            results = (replacement if replacement.is_live else self.insert(replacement)).results
            return [results[0]] if len(results) == 1 else list(results)
        if isinstance(replacement, (Value, ValueSource)):
            return [self.value(replacement)]
        return [None if item is None else self.value(item) for item in replacement]

    def erase(self, op: Operation) -> None:
        """Delete `op`, whose results must be unused, with all that it holds."""
        op.require_unused()
        if op.regions:
            self.erase_together([op])
        else:
            self._discard(op)

    def erase_together(self, ops: Sequence[Operation]) -> None:
        """Delete ops that only one another use."""
        for op in ops:
            for inner in op.walk()[::-1]:
                if not inner.is_erased:
                    self._discard(inner)

    def _discard(self, op: Operation) -> None:
        self.changes += 1
        for listener in self.listeners:
            listener.erasing(op)
        if self.before is op:
            self.block = op.parent
            self.before = op.next
        op.discard()

    # Blocks and regions

    def erase_block(self, block: Block) -> None:
        self.erase_together(block.ops[::-1])
        block.detach()
        self.changes += 1

    def inline_block(self, source: Block, target: Block | Operation, arguments: Sequence[ValueLike] = ()) -> None:
        """Move the ops of `source` before an op or to a block's end, and delete it. `arguments` replace its own."""
        if len(arguments) != len(source.arguments):
            raise ValueError(f"the block has {len(source.arguments)} arguments, but {len(arguments)} were given")
        for index, argument in enumerate(arguments):
            self.replace_uses(source.arguments[index], argument)
        for op in source.ops:
            if isinstance(target, Block):
                self.move(op, target)
            else:
                self.move_before(op, target)
        self.erase_block(source)

    def split_block(self, block: Block, before: Operation | None) -> Block:
        """Move the ops from `before` on to a new block after `block`, and return that."""
        if block.parent is None:
            raise ValueError("cannot split a block that is in no region")
        rest = Block()
        block.parent.insert(rest, block.next)
        moved = []
        while before is not None:
            moved.append(before)
            before = before.next
        for op in reversed(moved):
            self.move(op, rest, rest.first)
        self.changes += 1
        return rest

    def inline_region(self, source: Region, target: Region, before: Block | None = None) -> None:
        """Move all blocks of `source` into `target`, before `before` or to the end."""
        for block in source.blocks:
            target.insert(block, before)
        self.changes += 1
