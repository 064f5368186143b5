"""Made-up arguments: seeded edge cases, which may share a buffer."""

import random
from collections.abc import Mapping, Sequence
from itertools import combinations
from math import prod
from typing import NamedTuple

from refold.checking.prove.samples import edge_bits
from refold.execution.faults import UnsupportedError
from refold.execution.memory import Buffer, MemRef
from refold.execution.runtime_values import POISON, Aggregate, Array, RuntimeValue, static_shape
from refold.ir.builtin.shaped import DYNAMIC, BaseMemRefType, MemRefType, ShapedType
from refold.ir.builtin.types import ComplexType, FloatType, index
from refold.ir.core.base import Type
from refold.ir.core.operation import Operation
from refold.semantics.meaning import MAX_FOLDED_WIDTH, bit_width

_MOST_SHARINGS = 12
_MOST_ELEMENTS = 8192  # in all that is made up for one run
# Loops, shapes and affine maps take for granted that no index overflows.
_INDICES = [0, 1, 2, 3, 4, 7, 8, 31, 100, -1, -2, -7]

Sharing = Sequence[Mapping[int, int]]
"""For each shared buffer, the arguments in it, by place, and the element at which each starts."""


class Extents(NamedTuple):
    """What types leave open. Dynamic dimensions take `sizes` in turn; `is_spread` leaves gaps where a layout may."""

    sizes: tuple[int, ...]
    is_spread: bool = False
    vscale: int = 1


# Most ops want some sizes to be equal, so most runs have them all alike.
_EXTENTS = (
    Extents((4,)),
    Extents((5,)),
    Extents((3, 4), is_spread=True, vscale=2),
    Extents((8,)),
    Extents((4,), is_spread=True, vscale=2),
    Extents((4, 3, 2)),
    Extents((1,)),
    Extents((16,), vscale=4),
)


class Source:
    """Values of any type. Even seeds give small integers, which make good indices; odd ones give edge cases."""

    most_elements = _MOST_ELEMENTS

    def __init__(self, seed: int, constants: Mapping[Type, list[int]], sharing: Sharing = ()) -> None:
        self.seed, self.constants, self.sharing = seed, constants, sharing
        self.extents = _EXTENTS[seed // 2 % len(_EXTENTS)]
        self.restart()

    def restart(self) -> None:
        """Give the same values again."""
        self.chance = random.Random(self.seed)
        self.elements = 0
        self._pools: dict[Type, list[int]] = {index: _INDICES}

    def arguments(self, types: Sequence[Type]) -> list[RuntimeValue]:
        self.restart()
        arguments = [self.value(type_, place) for place, type_ in enumerate(types)]
        for starts in self.sharing:
            cells = [POISON] * max(start + len(arguments[place].buffer.cells) for place, start in starts.items())
            for place, start in starts.items():
                for number, cell in enumerate(arguments[place].buffer.cells, start):
                    cells[number] = cells[number] if cell is POISON else cell
            buffer = Buffer(cells)
            for place, start in starts.items():
                arguments[place].buffer, arguments[place].offset = buffer, arguments[place].offset + start
        return arguments

    def value(self, type_: Type, place: int) -> RuntimeValue:
        """`place` is that of an argument, or -1 for an element."""
        if isinstance(type_, ComplexType):
            return Aggregate([self.value(type_.element_type, -1) for _ in range(2)])
        if not isinstance(type_, ShapedType):
            return self.scalar(type_, place) if 0 < bit_width(type_) <= MAX_FOLDED_WIDTH else self._without_bits(type_)
        sizes, open_sizes = (
            static_shape(type_, self.extents.vscale) if type_.has_rank else [DYNAMIC],
            self.extents.sizes,
        )
        shape = [open_sizes[dim % len(open_sizes)] if size == DYNAMIC else size for dim, size in enumerate(sizes)]
        self.elements += prod(shape)
        if self.elements > self.most_elements:
            raise UnsupportedError(f"'{type_}' is too large to try")
        contents = Array(shape, [self.value(type_.element_type, -1) for _ in range(prod(shape))])
        return self.buffer_for(type_, contents) if isinstance(type_, BaseMemRefType) else contents

    def _without_bits(self, type_: Type) -> RuntimeValue:
        """Poison is enough to run a function that only passes such a value on."""
        name, sizes = str(type_), (1, *self.extents.sizes)
        if name == "!shape.shape":
            extents: list[RuntimeValue] = [self.chance.choice(sizes) for _ in range(self.chance.randrange(4))]
            return Array([len(extents)], extents)
        return self.chance.choice(sizes) if name == "!shape.size" else 1 if name == "!shape.witness" else POISON

    def buffer_for(self, type_: BaseMemRefType, contents: Array) -> MemRef:
        view = MemRef.allocate(type_, contents.shape)
        layout = type_.strides_and_offset() if isinstance(type_, MemRefType) and type_.layout is not None else None
        if layout is not None and self.extents.is_spread:
            view.strides = tuple(
                n * (1 + (stated == DYNAMIC)) for n, stated in zip(view.strides, layout[0], strict=True)
            )
            view.offset += 3 * (layout[1] == DYNAMIC)
            view.buffer.cells = [POISON] * (max(view.places(), default=0) + 1)
        view.fill(contents)
        return view

    def scalar(self, type_: Type, place: int) -> RuntimeValue:
        width = bit_width(type_)
        if width == 1 and place >= 0 and self.seed < 2:
            return self.seed
        if self.seed % 2 == 0 and not isinstance(type_, FloatType):
            return self.chance.randrange(4 if place >= 0 else 100) & (1 << width) - 1
        if type_ not in self._pools:
            self._pools[type_] = edge_bits(type_, self.chance)
        nearby = self.constants.get(type_) if self.chance.random() < 0.3 else None
        return self.chance.choice(nearby or self._pools[type_]) & (1 << width) - 1

    def reply(
        self, subject: str, given: Sequence[RuntimeValue], wanted: Sequence[Type], is_pure: bool
    ) -> list[RuntimeValue]:
        """The results of a call to the outside, or of an op that nothing is known of."""
        if not is_pure:
            return [self.value(type_, 0) for type_ in wanted]
        source = Source(random.Random(f"{self.seed}{subject}{given}").getrandbits(32) | 1, {})
        return [source.value(type_, 0) for type_ in wanted]


def unaliased_arguments(function: Operation) -> set[int]:
    stated = getattr(function, "arg_attrs", None) or ()
    return {place for place, entry in enumerate(stated) if any(name == "llvm.noalias" for name, _ in entry.entries)}


def may_alias(function: Operation, types: Sequence[Type]) -> list[list[int]]:
    """The groups of arguments, by place, that a caller may put in one buffer."""
    apart = unaliased_arguments(function)
    alike: dict[object, list[int]] = {}
    for place, type_ in enumerate(types):
        if isinstance(type_, BaseMemRefType) and place not in apart:
            alike.setdefault((type_.element_type, type_.memory_space), []).append(place)
    return [places for places in alike.values() if len(places) > 1]


def likely_sharings(function: Operation, types: Sequence[Type], is_shifted: bool) -> list[Sharing]:
    """They start at one place, or if `is_shifted`, one element apart where a type leaves its offset open."""
    groups = may_alias(function, types)
    sharings: list[Sharing] = []
    for group in [*(places for places in groups if len(places) > 2), *(p for g in groups for p in combinations(g, 2))]:
        movable = [place for place in group if is_shifted and has_open_offset(types[place])]
        sharings.append([{place: int(place in movable[:1]) for place in group}])
    return sharings[:_MOST_SHARINGS]


def has_open_offset(type_: Type) -> bool:
    layout = type_.strides_and_offset() if isinstance(type_, MemRefType) else None
    return layout is not None and layout[1] == DYNAMIC
