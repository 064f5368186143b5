"""Replacing affine loads by the values that they are known to read, and dropping stores that nothing reads."""

from collections.abc import Hashable
from typing import TypeAlias, final

import refold.extend as ir
from refold.dialects.affine.composition import compose
from refold.dialects.affine.control import Structured
from refold.dialects.affine.memory import Read, Write
from refold.dialects.affine.transforms.accesses import accesses_in
from refold.dialects.affine.transforms.conditions import terms_of
from refold.extend import Aliasing, Distances, MemoryAccess, dependence_between

_Family: TypeAlias = tuple[ir.Value, Hashable]
"""A buffer, with the type and the subscripts of an access but for their constant terms."""
_Table: TypeAlias = dict[_Family, dict[tuple[int, ...], Read | Write]]
_MOST_COMPARISONS = 32
_MOST_FAMILIES = 128


def _address(op: Read | Write) -> tuple[_Family, tuple[int, ...]]:
    variable: list[Hashable] = [op.transferred.type]
    offsets: list[int] = []
    for axis, term in enumerate(terms_of(op.map, op.map_operands)):
        linear = None if term is None else term.sum
        if linear is not None and linear.divisor == 1:
            variable.append(frozenset(linear.terms.items()))
            offsets.append(linear.constant)
        else:
            applied = compose(op.applied_map)
            result, bindings = applied.map.results[axis], applied.bindings
            variable.append((result, tuple([bindings[leaf] for leaf in result.inputs()])))
            offsets.append(0)
    return (op.memref, tuple(variable)), tuple(offsets)


@final
class _Replacer:
    def __init__(self, root: ir.Operation, rw: ir.Rewriter, aliasing: Aliasing) -> None:
        self.rw = rw
        self.aliasing = aliasing
        self.accesses: dict[ir.Operation, list[MemoryAccess]] = {}
        for access in accesses_in(root, aliasing):
            self.accesses.setdefault(access.op, []).append(access)
        self.addresses: dict[ir.Operation, tuple[_Family, tuple[int, ...]]]
        self.addresses = {op: _address(op) for op in self.accesses if isinstance(op, (Read, Write))}
        self.forwarded: dict[ir.Value, None] = {}

    def forget(self, table: _Table, op: ir.Operation, writes: bool) -> None:
        """Drop the entries whose elements a write in `op`, or else a read, may touch."""
        if not table:
            return
        while len(table) > _MOST_FAMILIES:
            del table[next(iter(table))]
        for access in [each for inner in op.walk() for each in self.accesses.get(inner, ()) if each.writes == writes]:
            own = self.addresses.get(access.op) if access.element and access.op is op else None
            for family, entries in list(table.items()):
                if not self.aliasing.may_alias(family[0], access.buffer):
                    continue
                if own and own[0] == family and isinstance(op, (Read, Write)) and not op.is_vector():
                    entries.pop(own[1], None)
                    continue
                kept = list(entries.items())[-_MOST_COMPARISONS:] if family[0] is access.buffer else []
                table[family] = {key: entry for key, entry in kept if not self._may_meet(entry, access)}
                if not table[family]:
                    del table[family]

    def _may_meet(self, entry: ir.Operation, other: MemoryAccess) -> bool:
        """In one iteration of the loops around `entry`, which are around `other` too."""
        (access,) = self.accesses[entry]
        return dependence_between(access, other, Distances.zero(range(len(access.counters)))) is not None

    def forward(self, block: ir.Block, known: _Table) -> None:
        """`known` has the last access to each element whose contents are known."""
        for op in block.ops:
            if isinstance(op, (Read, Write)):
                self._transfer(op, known)
                continue
            if not op.regions and op not in self.accesses:
                continue
            runs_once = isinstance(op, Structured) and not isinstance(op, ir.Loop)
            if not runs_once:
                self.forget(known, op, writes=True)
            for region in op.regions:
                is_open = isinstance(op, (Structured, ir.RegionBranch)) and not op.definition.is_isolated
                for inner in region.blocks:
                    self.forward(inner, {key: dict(entries) for key, entries in known.items()} if is_open else {})
            if runs_once:
                self.forget(known, op, writes=True)

    def _transfer(self, op: Read | Write, known: _Table) -> None:
        family, offsets = self.addresses[op]
        if isinstance(op, Read) and (earlier := known.get(family, {}).get(offsets)) is not None:
            if isinstance(earlier, Write):
                self.forwarded[op.memref] = None
            self.rw.replace(op, earlier.transferred)
        else:
            self.forget(known, op, writes=True)
            known.setdefault(family, {})[offsets] = op

    def drop_overwritten(self, block: ir.Block) -> None:
        later: _Table = {}
        for op in reversed(block.ops):
            if not isinstance(op, Write):
                self.forget(later, op, writes=False)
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


def replace_scalars(root: ir.Operation, rw: ir.Rewriter, aliasing: Aliasing | None = None) -> None:
    """In the function or other op `root`, remove needless loads and stores, and buffers that are only written then."""
    replacer = _Replacer(root, rw, aliasing or Aliasing(root))
    for block in [block for region in root.regions for block in region.blocks]:
        replacer.forward(block, {})
    for block in [block for op in root.walk() for region in op.regions for block in region.blocks]:
        replacer.drop_overwritten(block)
    replacer.drop_unread_buffers()
