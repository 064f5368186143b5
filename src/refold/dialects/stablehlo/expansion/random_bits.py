"""The generators Threefry and Philox, with the order of counters and outputs that XLA has."""

from collections.abc import Sequence
from math import prod

import refold.extend as ir
from refold.dialects import stablehlo as hlo
from refold.dialects.stablehlo.base import Shape, kind_of, unsigned, width_of
from refold.dialects.stablehlo.formulas import Formula, expands, joined

_WORD, _PAIR = unsigned(32), unsigned(64)
_THREEFRY_ROTATIONS = (13, 15, 26, 6), (17, 29, 16, 24)
_THREEFRY_PARITY = 0x1BD11BDA
_PHILOX_FACTORS = 0xD2511F53, 0xCD9E8D57
_PHILOX_KEY_STEPS = 0x9E3779B9, 0xBB67AE85


def _words(pair: Formula) -> list[Formula]:
    return [pair.to(_WORD), (pair >> 32).to(_WORD)]


def _pair(low: Formula, high: Formula) -> Formula:
    return low.to(_PAIR) | high.to(_PAIR) << 32


def _threefry(key: Formula, counters: Formula) -> list[Formula]:
    keys = _words(key)
    keys.append(keys[0] ^ keys[1] ^ _THREEFRY_PARITY)
    x, y = (word + part for word, part in zip(_words(counters), keys, strict=False))
    for turn in range(1, 6):
        for rotation in _THREEFRY_ROTATIONS[(turn - 1) % 2]:
            x += y
            y = x ^ (y << rotation | y >> 32 - rotation)
        x, y = x + keys[turn % 3], y + (keys[(turn + 1) % 3] + turn)
    return [x, y]


def _philox(key: Formula, low: Formula, high: Formula) -> list[Formula]:
    keys, x = _words(key), _words(low) + _words(high)
    for _ in range(10):
        first, second = (_words(word.to(_PAIR) * factor) for word, factor in zip(x[::2], _PHILOX_FACTORS, strict=True))
        x = [second[1] ^ x[1] ^ keys[0], second[0], first[1] ^ x[3] ^ keys[1], first[0]]
        keys = [part + step for part, step in zip(keys, _PHILOX_KEY_STEPS, strict=True)]
    return x


def _threefry_bits(state: Sequence[Formula], shape: Shape, is_wide: bool) -> tuple[list[Formula], Formula]:
    key, counter, *rest = state
    axis = next((axis for axis, size in enumerate(shape) if size % 2 == 0), shape.index(max(shape)))
    before, after, half = shape[:axis], shape[axis + 1 :], (shape[axis] + 1) // 2
    count = prod(shape) if is_wide else prod(before) * half * prod(after)
    words = _threefry(key, key.iota((count,), 0, _PAIR) + counter)
    if is_wide:
        return [key, counter + count, *rest], _pair(*words)
    both = joined([word.reshape((*before, half, 1, *after)) for word in words], axis + 1)
    return [key, counter + count, *rest], both.reshape((*before, 2 * half, *after)).part(axis, 0, shape[axis])


def _philox_bits(state: Sequence[Formula], shape: Shape, is_wide: bool) -> tuple[list[Formula], Formula]:
    key, low, high = (*state, state[0])[:3]  # a short state has the key as the upper half of its counter
    per_counter = 2 if is_wide else 4
    count = -(-prod(shape) // per_counter)

    def advanced(steps: Formula) -> list[Formula]:
        total = steps + low
        return [total, (total < low).to(_PAIR) + high]

    words = _philox(key, *advanced(key.iota((count, 1), 0, _PAIR)))
    bits = joined([_pair(*words[:2]), _pair(*words[2:])] if is_wide else words, 1).reshape((count * per_counter,))
    return [key, *advanced(low.like(count))][: len(state)], bits.part(0, 0, prod(shape))


@expands(hlo.RngBitGenerator)
def rng_bit_generator(op: hlo.RngBitGenerator, state: Formula) -> Sequence[Formula]:
    output = op.output.type
    if width_of(state.element) != 64 or state.shape not in ((2,), (3,)) or kind_of(output) == "f":
        raise ir.UnsupportedError("it needs a state of two or three 64-bit integers, and integers as its output")
    generate = _threefry_bits if op.rng_algorithm is hlo.RngAlgorithm.THREE_FRY else _philox_bits
    parts = [state.part(0, place, place + 1).reshape(()).to(_PAIR) for place in range(state.shape[0])]
    parts, bits = generate(parts, output.shape or (1,), width_of(output.element_type) > 32)
    return joined([part.reshape((1,)) for part in parts], 0), bits.reshape(output.shape)
