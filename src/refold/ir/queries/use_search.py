"""Finding the uses of a value that lie in some blocks."""

from __future__ import annotations

from collections.abc import Collection
from typing import Final

from refold.ir.core.operation import Block, Operation, next_in_walk
from refold.ir.core.values import Use, Value

_FEW_USES: Final = 8


def uses_in(value: Value, blocks: Collection[Block], outside: Block | None, nested: bool) -> list[tuple[Use, Block]]:
    """Each use with its block, newest first. With `nested`, at any depth; no block holds the block `outside`.

    Either the use list or the blocks may be huge, so this reads both until one ends.
    """
    around: dict[Block, Block | None] = {block: block for block in blocks}
    listed: list[tuple[Use, Block]] = []
    walked: list[tuple[Use, Block]] = []
    unread = [block for block in blocks if block.first is not None][::-1]
    top: Operation | None = None
    op: Operation | None = None
    use, count = value.first_use, 0
    while use is not None:
        parent = use.owner.parent
        if parent is not None and (parent is not outside or not nested):
            found = _block_around(parent, around, outside) if nested else around.get(parent)
            if found is not None:
                listed.append((use, found))
        use, count = use.next, count + 1
        if count <= _FEW_USES:
            continue
        op = None if op is None or top is None else next_in_walk(op, top, nested)
        if op is None:
            top = None if top is None else top.next
            top = op = unread.pop().first if top is None and unread else top
        if op is None or top is None or top.parent is None:
            return walked[::-1]
        for operand in op.uses:
            if operand.value is value:
                walked.append((operand, top.parent))
    return listed


def _block_around(start: Block, around: dict[Block, Block | None], outside: Block | None) -> Block | None:
    """`around` gains the blocks on the way up, so that no path is climbed twice."""
    path: list[Block] = []
    block: Block | None = start
    while block is not None and block is not outside and block not in around:
        path.append(block)
        owner = block.parent_op
        block = None if owner is None else owner.parent
    found = None if block is None else around.get(block)
    for passed in path:
        around[passed] = found
    return found
