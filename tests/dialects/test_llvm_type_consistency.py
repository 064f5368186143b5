"""--llvm-type-consistency leaves the same bytes in memory, at alignments that are true, for random nested types."""

import random

import pytest

import refold as ir
from refold.dialects import llvm

SCALARS = ["i8", "i8", "i16", "i32", "f32", "i64", "f64", "vector<2xi16>", "!llvm.ptr", "i24"]
SLOT_ALIGNMENT = 16


def random_type(rng: random.Random, kinds: list[str], depth: int) -> str:
    if depth == 0 or (depth < 3 and rng.random() < 0.5):
        return rng.choice(kinds)
    if rng.random() < 0.3:
        return f"!llvm.array<{rng.randint(depth == 3, 4)} x {random_type(rng, kinds, depth - 1)}>"
    fields = ", ".join(random_type(rng, kinds, depth - 1) for _ in range(rng.randint(2, 4)))
    return f"!llvm.struct<{rng.choice(['', 'packed '])}({fields})>"


def random_program(seed: int) -> str:
    """One store of a constant, somewhere in a stack slot."""
    rng = random.Random(seed)
    slot, room = "", 0
    while room < 2:
        slot = random_type(rng, rng.sample(SCALARS, 2), 3)
        room = llvm.DataLayout().size(ir.parse_type(slot))
    size = rng.choice([n for n in (2, 3, 4, 4, 6, 8, 8, 12, 16) if n <= room])
    offset = rng.randint(0, room - size) & -rng.choice([1, 2, 4, 4])
    step = rng.choice([n for n in (0, 0, 1, 2, 4, 8) if not n or size % n == 0])
    stored = f"vector<{size // step}xi{8 * step}>" if step else f"i{8 * size}"
    bits, first = int.from_bytes(rng.randbytes(size)), rng.randint(0, offset)
    alignment = min(SLOT_ALIGNMENT, offset & -offset or SLOT_ALIGNMENT)
    return f"""
    module attributes {{dlti.dl_spec = #dlti.dl_spec<"dlti.endianness" = "{rng.choice(["big", "little"])}">}} {{
      llvm.func @f() -> !llvm.ptr {{
        %one = llvm.mlir.constant(1 : i32) : i32
        %slot = llvm.alloca %one x {slot} {{alignment = {SLOT_ALIGNMENT}}} : (i32) -> !llvm.ptr
        %bits = llvm.mlir.constant({bits} : i{8 * size}) : i{8 * size}
        %value = llvm.bitcast %bits : i{8 * size} to {stored}
        %part = llvm.getelementptr %slot[{first}] : (!llvm.ptr) -> !llvm.ptr, i8
        %address = llvm.getelementptr %part[{offset - first}] : (!llvm.ptr) -> !llvm.ptr, i8
        llvm.store %value, %address {{alignment = {alignment}}} : {stored}, !llvm.ptr
        llvm.return %slot : !llvm.ptr
      }}
    }}"""


def written_bytes(text: str) -> dict[int, int]:
    """Run a program in which a pointer is an offset, and any other value is its bytes as they lie in memory."""
    addresses: dict[ir.Value, int] = {}
    values: dict[ir.Value, bytes] = {}
    memory: dict[int, int] = {}
    for op in ir.parse(text).walk():
        layout = llvm.DataLayout.of(op)
        order = "big" if layout.is_big_endian else "little"
        match op:
            case llvm.Alloca():
                addresses[op.res] = 0
            case llvm.GEP():
                type_, (element, *path) = op.elem_type, op.raw_constant_indices
                addresses[op.res] = addresses[op.base] + element * layout.stride(type_)
                for index in path:
                    addresses[op.res] += layout.member_offset(type_, index)
                    type_ = llvm.types.member_type(type_, [index])
            case llvm.Constant():
                values[op.res] = op.value.unsigned.to_bytes(layout.size(op.type), order)
            case llvm.Bitcast():
                values[op.res] = values[op.arg]
            case llvm.LShr() | llvm.Trunc():
                number = int.from_bytes(values[op.operand(0)], order)
                number >>= ir.constant(op.rhs) if isinstance(op, llvm.LShr) else 0
                values[op.res] = (number % (1 << op.type.width)).to_bytes(layout.size(op.type), order)
            case llvm.ExtractElement():
                size = layout.size(op.type)
                values[op.res] = values[op.vector][ir.constant(op.position) * size :][:size]
            case llvm.Store():
                assert addresses[op.addr] % op.alignment == 0
                memory.update(enumerate(values[op.value], start=addresses[op.addr]))
    return memory


@pytest.mark.parametrize("batch", range(2))
def test_memory_stays_the_same(batch: int) -> None:
    split = 0
    for seed in range(100 * batch, 100 * batch + 100):
        before = random_program(seed)
        after = ir.opt(before, "llvm-type-consistency")
        assert written_bytes(after) == written_bytes(before), before
        split += after.count("llvm.store") > 1
    assert split > 10
