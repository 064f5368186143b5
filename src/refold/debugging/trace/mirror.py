"""A copy of the IR's text and links, which catches up at a cost in proportion to what changed.

Listeners hear only of ops. Blocks and regions change silently, but always next to something that was reported, so
the mirror compares the reported ops, and goes on to the neighbours of whatever differs.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from refold.debugging.trace.text import StableText, Text
from refold.ir.core.operation import Block, Operation, Region

Node = Operation | Block | Region


class State(NamedTuple):
    parent: Node | None
    previous: Node | None
    next: Node | None
    first: Node | None
    holder: Operation  # the isolated op around it
    text: Text
    successors: tuple[Block, ...] = ()


class Change(NamedTuple):
    """None is for a node that is not in the IR, and for an empty region."""

    old: State | None
    new: State | None
    is_moved: bool


class Mirror:
    def __init__(self, root: Operation) -> None:
        self.root = root
        self.states: dict[Node, State] = {}
        self._text = StableText(root)
        self._keys: dict[Node, object] = {}

    def catch_up(self, suspects: Iterable[Node], placed: set[Operation]) -> dict[Node, Change]:
        """What differs at and around `suspects`. `placed` are the ops that were inserted or moved."""
        self._text.forget_nesting()
        changes: dict[Node, Change] = {}
        pending = deque(suspects)
        seen: set[Node] = set()
        while pending:
            node = pending.popleft()
            if node in seen:
                continue
            seen.add(node)
            old, new = self.states.get(node), self._state(node)
            if old == new:
                continue
            is_moved = old is not None and new is not None and (old.parent is not new.parent or node in placed)
            changes[node] = Change(old, new, is_moved)
            if new is None:
                del self.states[node]
                self._keys.pop(node, None)
            else:
                self.states[node] = new
            for state in old, new:
                pending.extend(_neighbours(state) if state else ())
        return changes

    def _state(self, node: Node) -> State | None:
        if isinstance(node, Operation):
            return self._op_state(node)
        region = node if isinstance(node, Region) else node.parent
        if region is None or region.is_empty or region.parent is None or region.parent.is_erased:
            return None
        if isinstance(node, Region):
            return State(region.parent, None, None, node.first, self._text.holder(region.parent.parent), ())
        label = () if node.is_entry else (self._text.label(node),)
        return State(region, node.previous, node.next, node.first, self._text.holder(node), label)

    def _op_state(self, op: Operation) -> State | None:
        if op.parent is None and op is not self.root:
            return None
        key = self._text.key(op)
        text = self.states[op].text if self._keys.get(op) == key else self._text.text(op)
        self._keys[op] = key
        return State(op.parent, op.previous, op.next, None, self._text.holder(op.parent), text, op.successors)


def _neighbours(state: State) -> Iterator[Node]:
    yield from (part for part in state.text if isinstance(part, Region))
    yield from (node for node in (state.first, state.previous, state.next, state.parent) if node is not None)
    yield from state.successors


def with_blocks(op: Operation) -> Iterator[Node]:
    """All that a change to `op` in place may concern."""
    yield op
    for region in op.regions:
        yield region
        yield from region.blocks
