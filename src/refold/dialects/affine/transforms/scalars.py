"""Replacing affine loads by the values that they are known to read, and dropping stores that nothing reads."""

from collections.abc import Callable, Hashable
from typing import TypeAlias

import refold.extend as ir
from refold.dialects.affine.composition import compose
from refold.dialects.affine.control import Structured
from refold.dialects.affine.memory import Read, Write
from refold.dialects.affine.transforms.accesses import Nest

_Family: TypeAlias = tuple[ir.Value, Hashable]
"""A buffer, with the type and the subscripts of an access but for their constant terms."""
_Table: TypeAlias = dict[_Family, dict[tuple[int, ...], Read | Write]]
_MOST_COMPARISONS = 32
_MOST_FAMILIES = 128


def _address(op: Read | Write) -> tuple[_Family, tuple[int, ...]]:
    applied = compose(op.applied_map)
    bindings = applied.bindings
    variable: list[Hashable] = []
    offsets = []
    for result in applied.map.results:
        linear = ir.linear_terms(result)
        offsets.append(linear[1] if linear else 0)
        variable.append(
            frozenset((bindings[leaf], factor) for leaf, factor in linear[0].items())
            if linear
            else (result, *(bindings[leaf] for leaf in result.inputs()))
        )
    return (op.memref, (op.transferred.type, *variable)), tuple(offsets)


class _Replacer:
    def __init__(self, root: ir.Operation, rw: ir.Rewriter, aliasing: ir.Aliasing) -> None:
        self.rw = rw
        self.aliasing = aliasing
        self.accesses: dict[ir.Operation, list[ir.MemoryAccess]] = {}
        for access in Nest(root).accesses(aliasing):
            self.accesses.setdefault(access.op, []).append(access)
        self.addresses: dict[ir.Operation, tuple[_Family, tuple[int, ...]]]
        self.addresses = {op: _address(op) for op in self.accesses if isinstance(op, Read | Write)}
        self.forwarded: dict[ir.Value, None] = {}

    def forget(self, table: _Table, op: ir.Operation, matters: Callable[[ir.MemoryAccess], bool]) -> None:
        """Drop the entries whose elements an access in `op` may touch."""
        while len(table) > _MOST_FAMILIES:
            del table[next(iter(table))]
        for access in [each for inner in op.walk() for each in self.accesses.get(inner, ()) if matters(each)]:
            own = self.addresses.get(access.op) if access.element and access.op is op else None
            for family, entries in list(table.items()):
                if not self.aliasing.may_alias(family[0], access.buffer):
                    continue
                if own and own[0] == family and isinstance(op, Read | Write) and not op.is_vector():
                    entries.pop(own[1], None)
                    continue
                kept = list(entries.items())[-_MOST_COMPARISONS:] if family[0] is access.buffer else []
                table[family] = {key: entry for key, entry in kept if not self._may_meet(entry, access)}
                if not table[family]:
                    del table[family]

    def _may_meet(self, entry: ir.Operation, other: ir.MemoryAccess) -> bool:
        """In one iteration of the loops around `entry`, which are around `other` too."""
        (access,) = self.accesses[entry]
        depth = len(access.counters)
        same = ir.all_equal(ir.variables("i", depth), ir.variables("j", depth))
        return ir.dependence_between(access, other, same) is not None

    def forward(self, block: ir.Block, known: _Table) -> None:
        """`known` has the last access to each element whose contents are known."""
        for op in block.ops:
            family, offsets = self.addresses.get(op, (None, ()))
            if isinstance(op, Read) and family and (earlier := known.get(family, {}).get(offsets)):
                if isinstance(earlier, Write):
                    self.forwarded[op.memref] = None
                self.rw.replace(op, earlier.transferred)
                continue
            runs_once = isinstance(op, Structured) and not isinstance(op, ir.Loop)
            if not runs_once:
                self.forget(known, op, lambda access: access.writes)
            for region in op.regions:
                is_open = isinstance(op, Structured | ir.RegionBranch) and not op.definition.is_isolated
                for inner in region.blocks:
                    self.forward(inner, {key: dict(entries) for key, entries in known.items()} if is_open else {})
            if runs_once:
                self.forget(known, op, lambda access: access.writes)
            if isinstance(op, Read | Write) and family:
                known.setdefault(family, {})[offsets] = op

    def drop_overwritten(self, block: ir.Block) -> None:
        later: _Table = {}
        for op in reversed(block.ops):
            if not isinstance(op, Write):
                self.forget(later, op, lambda access: not access.writes)
                continue
            family, offsets = self.addresses[op]
            if later.setdefault(family, {}).setdefault(offsets, op) is not op:
                self.rw.erase(op)

    def drop_unread_buffers(self) -> None:
        for buffer in self.forwarded:
            users = buffer.users
            frees = [ir.Effect("free", buffer)]
            is_unread = all(
                user.value is not buffer
                if isinstance(user, Write)
                else ir.own_effects(user) == frees and not user.results
                for user in users
            )
            if (
                is_unread
                and buffer.defining_op is not None
                and ir.own_effects(buffer.defining_op) == [ir.Effect("allocate", buffer)]
            ):
                self.rw.erase_together([*users, buffer.defining_op])


def replace_scalars(root: ir.Operation, rw: ir.Rewriter, aliasing: ir.Aliasing | None = None) -> None:
    """In the function or other op `root`, remove needless loads and stores, and buffers that are only written then."""
    replacer = _Replacer(root, rw, aliasing or ir.Aliasing(root))
    for block in [block for region in root.regions for block in region.blocks]:
        replacer.forward(block, {})
    for block in [block for op in root.walk() for region in op.regions for block in region.blocks]:
        replacer.drop_overwritten(block)
    replacer.drop_unread_buffers()
