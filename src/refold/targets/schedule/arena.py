"""Giving the temporary buffers of a function places in one block of memory, which later calls use again."""

from typing import NamedTuple

import refold.extend as ir
from refold.dialects import arith, builtin, llvm, memref
from refold.targets import pool
from refold.targets.schedule.code import byte_size
from refold.targets.schedule.reading import SCALARS

_FEWEST_BYTES = 1024  # LLVM may do without a smaller buffer


class _Temporary(NamedTuple):
    """A buffer, and the numbers of the first and the last op that need it."""

    allocation: memref.Alloc
    release: memref.Dealloc
    size: int
    first: int
    last: int


def _only_accesses(op: ir.Operation) -> bool:
    """Whether it reads or writes its buffers, and passes their addresses nowhere."""
    if any(isinstance(type_, ir.BaseMemRefType) for type_ in op.result_types):
        return False
    return isinstance(op, ir.DestinationStyle) or (not op.regions and bool(ir.own_effects(op)))


def _temporary(op: ir.Operation, numbers: dict[ir.Operation, int]) -> _Temporary | None:
    """`numbers` has each op in the block, and each op inside one with the number of that one."""
    if not isinstance(op, memref.Alloc) or op.uses or op.alignment != pool.ALIGNMENT:
        return None
    type_ = op.memref.type
    if type_.element_type not in SCALARS or type_ is not ir.MemRefType(type_.shape, type_.element_type):
        return None
    releases, last, pending = [], numbers[op], [op.results[0]]
    while pending:
        for user in pending.pop().users:
            if isinstance(user, memref.Dealloc):
                releases.append(user)
                continue
            last = max(last, numbers[user])
            if isinstance(user, ir.ViewLike) and len(user.results) == 1:
                pending += user.results
            elif not _only_accesses(user):
                return None
    size = -(-type_.element_count * byte_size(type_.element_type) // pool.ALIGNMENT) * pool.ALIGNMENT
    is_plain = len(releases) == 1 and releases[0].parent is op.parent and size >= _FEWEST_BYTES
    return _Temporary(op, releases[0], size, numbers[op], last) if is_plain else None


def _places(temporaries: list[_Temporary]) -> list[int]:
    """Each takes the first gap that it fits, among those that are in use when it begins."""
    places, used = [], list[tuple[int, _Temporary]]()
    for new in temporaries:
        used, place = sorted((each for each in used if each[1].last >= new.first), key=lambda each: each[0]), 0
        for start, other in used:
            if start - place >= new.size:
                break
            place = start + other.size
        used.append((place, new))
        places.append(place)
    return places


def plan_buffers(function: ir.Operation, calls: pool.Calls) -> None:
    """Takes the buffers of static size that a function of one block allocates, frees, and shows to no other."""
    if not function.regions[0].has_one_block:
        return
    block = function.regions[0].entry
    numbers = {inner: number for number, op in enumerate(block.ops) for inner in op.walk()}
    temporaries = [found for op in block.ops if (found := _temporary(op, numbers))]
    if not temporaries:
        return
    places, rw = _places(temporaries), ir.Rewriter()
    size = max(place + each.size for place, each in zip(places, temporaries, strict=True))
    rw.position_at_start(block)
    rw.location = function.location
    borrow, give_back = calls.arena(size)
    address, row = rw.insert(borrow).results[0], llvm.ArrayType(1, ir.i64)
    descriptor = rw.value(llvm.Zero(llvm.StructType((llvm.ptr, llvm.ptr, ir.i64, row, row))))
    descriptor = rw.value(llvm.InsertValue(llvm.InsertValue(descriptor, address, (0,)), address, (1,)))
    [whole] = rw.insert(builtin.UnrealizedConversionCast([descriptor], [ir.MemRefType((size,), ir.i8)])).results
    rw.position_before(block.terminator)
    rw.insert(give_back)
    for place, each in zip(places, temporaries, strict=True):
        rw.erase(each.release)
        rw.position_before(each.allocation)
        rw.replace(each.allocation, memref.View(whole, arith.Constant.of(place), [], each.allocation.memref.type))
