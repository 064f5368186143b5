"""Memory for functions that take pointers. Nothing says what they point to, so it is made to pass for anything."""

import random
from functools import lru_cache

from refold.checking.runs.inputs import Source
from refold.dialects.llvm.interpretation.address_space import AddressSpace
from refold.execution.memory import HEAP
from refold.execution.runtime_values import RuntimeValue

_BUFFERS, _BYTES, _PATTERN_BYTES = 6, 1 << 15, 1 << 11
_WORD = 8
_EXPONENT = 0x7F80_0000


@lru_cache(maxsize=64)
def _pattern(seed: int, addresses: tuple[int, ...]) -> list[int]:
    """Words that point into the buffers. Their halves are small integers too. Some seeds have more plain data."""
    chance = random.Random(seed)

    def word() -> int:
        if chance.random() >= (0, 0.2, 0.5, 0.9)[seed // 2 % 4]:
            return chance.choice(addresses) + 16 * chance.choice((0, 0, 0, 1, 2, 4, 16))
        return chance.choice((0, 0, 1, chance.randrange(9) << 32 | chance.randrange(9), chance.getrandbits(64)))

    return list(b"".join(word().to_bytes(_WORD, "little") for _ in range(_PATTERN_BYTES // _WORD)))


class Pool:
    """The first allocations of a run, so that they have the same addresses before and after a change."""

    def __init__(self, space: AddressSpace, source: Source) -> None:
        steps, limit, space.interpreter.max_steps = space.interpreter.steps, space.interpreter.max_steps, 1 << 30
        self.allocations = [space.allocate(_BYTES, HEAP) for _ in range(_BUFFERS)]
        space.interpreter.steps, space.interpreter.max_steps = steps, limit
        self.addresses = tuple(allocation.address for allocation in self.allocations)
        for number, allocation in enumerate(self.allocations):
            allocation.buffer.cells = _pattern(source.seed + 8 * number, self.addresses) * (_BYTES // _PATTERN_BYTES)

    def pointer(self, place: int) -> int:
        return self.addresses[place % _BUFFERS]

    def seen(self, address: RuntimeValue) -> RuntimeValue:
        """Where other allocations lie depends on how many came before."""
        return min(address, self.addresses[-1] + _BYTES + 1) if isinstance(address, int) else address


def differing_word(before: list[RuntimeValue], after: list[RuntimeValue], moving: range) -> int | None:
    """Where bytes differ, other than in what held no value, in an address that may be `moving`, or in a NaN."""
    if before == after:
        return None
    for start in range(0, len(before), _WORD):
        old, new = before[start : start + _WORD], after[start : start + _WORD]
        if old == new or all(a == b for a, b in zip(old, new, strict=False) if isinstance(a, int)):
            continue
        if not all(isinstance(byte, int) for byte in old + new):
            return start
        words = [int.from_bytes(bytes(side), "little") for side in (old, new)]
        are_addresses = all(word in moving for word in words) and not (words[0] - words[1]) % (1 << 32)
        halves = [(words[0] >> shift, words[1] >> shift) for shift in (0, 32)]
        if not are_addresses and any((a ^ b) & 0xFFFF_FFFF and a & b & _EXPONENT != _EXPONENT for a, b in halves):
            return start
    return None
