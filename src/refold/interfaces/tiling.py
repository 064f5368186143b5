"""Ops that can be computed piece by piece."""

from abc import abstractmethod
from collections.abc import Collection, Sequence
from typing import NamedTuple

from refold.interfaces.destinations import DestinationStyle
from refold.interfaces.index_lists import MixedIndex
from refold.interfaces.slices import Window
from refold.ir.core.operation import Operation
from refold.ir.core.values import Value
from refold.ir.declare.interface import Interface
from refold.ir.editing.builder import Builder


class Tile(NamedTuple):
    """A box of iterations or of elements."""

    offsets: Sequence[MixedIndex]
    sizes: Sequence[MixedIndex]

    @property
    def window(self) -> Window:
        return Window(self.offsets, self.sizes, [1] * len(self.sizes))


class ComputedTile(NamedTuple):
    """The op that computes a tile, and the part of each result that comes of it."""

    op: Operation
    parts: Sequence[Value]


class Tiling(Interface):
    """An op that stands for a nest of loops from 0, and can compute any tile of their iterations on its own."""

    models_topic = "tiling"

    @abstractmethod
    def parallel_loops(self) -> Sequence[bool]:
        """For each loop, whether its iterations write different elements of every result."""
        raise NotImplementedError

    @abstractmethod
    def loop_sizes(self, builder: Builder) -> Sequence[MixedIndex]:
        """The number of iterations of each loop."""
        raise NotImplementedError

    @abstractmethod
    def compute_tile(self, builder: Builder, tile: Tile, outputs: Sequence[Value]) -> ComputedTile:
        """Build the ops for some iterations. `outputs` are the whole outputs, as earlier tiles have left them."""
        raise NotImplementedError

    def initial_outputs(self, builder: Builder) -> Sequence[Value]:
        """The tensors or buffers that the tiles update. By default, the destinations of a `DestinationStyle` op."""
        if not isinstance(self.op, DestinationStyle):
            raise self.op.error("cannot be tiled: it has no destinations, and does not say where its tiles go")
        return [use.value for use in self.op.destinations]

    def result_tile(self, builder: Builder, number: int, tile: Tile) -> Tile:
        """The part of a result that these iterations write. By default its dimensions are the loops."""
        return tile

    def iterations_for(self, builder: Builder, number: int, part: Tile) -> Tile | None:
        """All iterations that write this part of a result, and no other part. None keeps the op from being fused."""
        return None

    def obstacle(self, cut: Collection[int]) -> str | None:
        """Why tiles that split these loops would change the meaning, if they would."""
        return None
