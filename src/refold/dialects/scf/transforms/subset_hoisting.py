"""Carrying a part of a tensor through a loop, instead of taking it out and putting it back in each iteration."""

from typing import NamedTuple

import refold.extend as ir
from refold.dialects import tensor, vector
from refold.dialects.common.loop_bodies import move_body
from refold.dialects.scf.base import Yield
from refold.dialects.scf.loops import For


class _Part(NamedTuple):
    """What an op takes from a tensor or, with `stored`, puts in. Equal keys mean the same elements and form."""

    op: ir.Operation
    stored: ir.Use | None
    starts: list[ir.MixedIndex]
    spans: list[int | None]
    key: object


def _part_of(use: ir.Use) -> _Part | None:
    op = use.owner
    writes = isinstance(op, tensor.InsertSlice | vector.TransferWrite)
    if use.index != writes:
        return None
    stored = op.uses[0] if writes else None
    form = op.operand(0).type if writes else op.result_types[:1] and op.result_types[0]
    if isinstance(op, tensor.ExtractSlice | tensor.InsertSlice):
        offsets, sizes, strides = ([_plain(entry) for entry in entries] for entries in op.window)
        spans = [
            (n - 1) * s + 1 if isinstance(n, int) and isinstance(s, int) and s > 0 else None
            for n, s in zip(sizes, strides, strict=True)
        ]
        return _Part(op, stored, offsets, spans, (form, offsets, sizes, strides))
    if isinstance(op, vector.TransferRead | vector.TransferWrite) and not op.vector_type.is_scalable:
        lanes = dict(zip(op.permutation_map.dim_positions, op.vector_type.shape, strict=False))
        starts = [_plain(index) for index in op.indices]
        # Lanes that are masked off or padded do not keep what was written to them.
        key = (form, starts, op.permutation_map) if op.mask is None and _has_no_padding(op, lanes) else op
        return _Part(op, stored, starts, [lanes.get(dim, 1) for dim in range(len(starts))], key)
    return None


def _plain(index: ir.MixedIndex) -> ir.MixedIndex:
    constant = ir.constant_index(index)
    return index if constant is None else constant


def _has_no_padding(op: vector.TransferRead | vector.TransferWrite, lanes: dict[int | None, int]) -> bool:
    return all(
        is_inside
        or (
            dim is not None
            and (start := ir.constant(op.indices[dim])) is not None
            and 0 <= start <= op.base.type.shape[dim] - lanes[dim]
        )
        for dim, is_inside in zip(op.permutation_map.dim_positions, op.in_bounds, strict=True)
    )


def _are_apart(first: _Part, second: _Part) -> bool:
    return any(
        isinstance(a, int) and isinstance(b, int) and ((n is not None and a + n <= b) or (m is not None and b + m <= a))
        for a, n, b, m in zip(first.starts, first.spans, second.starts, second.spans, strict=True)
    )


def _parts_in_turn(carried: ir.Carried) -> list[_Part] | None:
    """The ops on the tensor, if each version of it is only read in parts, and updated into the next or yielded."""
    parts: list[_Part] = []
    version = carried.argument
    while True:
        found = [_part_of(use) for use in version.uses if use is not carried.yielded]
        known = sorted(filter(None, found), key=lambda part: part.stored is not None)
        updates = [part for part in known if part.stored]
        is_last = carried.yielded is not None and carried.yielded.value is version
        if len(known) != len(found) or len(updates) != (not is_last):
            return None
        parts += known
        if is_last:
            return parts
        version = updates[0].op.results[0]


def _hoistable_pair(loop: For, carried: ir.Carried) -> tuple[_Part, _Part] | None:
    parts = _parts_in_turn(carried) or []
    for position, read in enumerate(parts):
        write = next((part for part in parts[position:] if part.stored and part.key == read.key), None)
        if read.stored or write is None or not (read.op.parent is write.op.parent is loop.body):
            continue
        operands = [*read.op.operands[1:], *write.op.operands[2:]]
        if any(loop.region.contains(value.region) for value in operands):
            continue
        is_alone = all(part is read or part is write or _are_apart(part, read) for part in parts)
        if is_alone and (loop.trip_count() or ir.can_speculate(read.op)):
            return read, write
    return None


def hoist_subsets(loop: For, rw: ir.Rewriter) -> For:
    """Move the read and the write of each invariant part of a carried tensor around the loop. Returns the new loop."""
    for index in range(len(loop.results)):
        while isinstance(loop.results[index].type, ir.TensorType) and (
            pair := _hoistable_pair(loop, loop.carried_values()[index])
        ):
            loop = _hoist(loop, index, pair[0].op, pair[1].op, rw)
    return loop


def _hoist(loop: For, index: int, read: ir.Operation, write: ir.Operation, rw: ir.Rewriter) -> For:
    rw.position_before(loop)
    rw.location = loop.location
    first = rw.insert(ir.clone(read, {read.operand(0): loop.init_args[index]})).results[0]
    wide = For.build(
        loop.lower_bound, loop.upper_bound, loop.step, [*loop.init_args, first], loop.unsigned_cmp, loop.location
    )
    rw.insert(wide.set_attributes(loop.attributes))
    last = ir.clone(write)
    last.set_operands([wide.results[-1], wide.results[index], *write.operands[2:]])
    rw.insert(last)
    rw.position_at_end(wide.body)
    rw.insert(Yield([*loop.body.terminator.operands, write.operand(0)]))
    move_body(loop.body, wide.body, wide.body.arguments, rw)
    rw.replace(read, wide.iter_args[-1])
    rw.replace(write, write.operand(1))
    rw.replace(loop, [last.results[0] if result.index == index else result for result in wide.results[:-1]])
    return wide
