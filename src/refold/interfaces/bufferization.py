"""How an op on tensors uses the buffers that they get, and how it becomes ops on those."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

from refold.interfaces.control_flow import RegionBranch
from refold.interfaces.destinations import DestinationStyle
from refold.interfaces.loops import Loop
from refold.interfaces.symbols import Function
from refold.ir.builtin.shaped import BaseMemRefType, MemRefLayout, MemRefType, ShapedType, TensorType
from refold.ir.core.base import Attribute
from refold.ir.core.operation import Operation, Region
from refold.ir.core.values import Use, Value
from refold.ir.declare.interface import Interface
from refold.ir.editing.rewriter import Rewriter
from refold.ir.queries.symbols import SymbolTables

ShapedValue = Value[Any]
"""A tensor, or the memref that has taken its place."""


class BufferAlias(NamedTuple):
    """`value` shares the buffer of an operand that is used in place.

    With `is_whole` it has all of that buffer, and with `is_certain` it does on every run.
    """

    value: Value
    is_whole: bool = True
    is_certain: bool = True


class TensorFacts(Protocol):
    """What the in-place analysis knows, for a `Bufferizable` to ask."""

    symbols: SymbolTables

    def is_read(self, tensor: Value) -> bool:
        """Whether anything reads the elements, directly or through views."""

    def is_written(self, tensor: Value) -> bool:
        """Whether anything updates its buffer in place."""

    def is_writable(self, tensor: Value) -> bool:
        """Whether its buffer may be updated."""

    def may_alias(self, first: Value, second: Value) -> bool:
        """Whether the two may share memory."""

    def are_equivalent(self, first: Value, second: Value) -> bool:
        """Whether the two are known to get the same buffer."""

    def aliases_of(self, tensor: Value) -> Sequence[Value]:
        """All that may share memory with it, itself among them."""

    def has_analyzed(self, function: Operation) -> bool:
        """Whether the answers about the values in `function` are final."""


class BufferBuilder(Protocol):
    """What a `Bufferizable` builds its replacement with. `rewriter` stands before the op."""

    rewriter: Rewriter
    symbols: SymbolTables
    alignment: int | None

    def buffer(self, tensor: Value) -> ShapedValue:
        """The memref for an operand. One that is no tensor, or no longer one, stands for itself."""

    def buffer_type(self, tensor: Value) -> BaseMemRefType:
        """The type that `buffer` gives, or will give."""

    def plain_type(self, type_: ShapedType, like: Value | None = None) -> BaseMemRefType:
        """A memref of this shape with no layout, in the memory space of `like` or else in the default one."""

    def boundary_type(self, type_: ShapedType, layout: MemRefLayout | None = None) -> BaseMemRefType:
        """The memref that stands for this tensor in a function's signature."""

    def allocate(self, type_: BaseMemRefType, dynamic_sizes: Sequence[Value]) -> ShapedValue:
        """A new buffer."""

    def copy_of(self, buffer: Value) -> ShapedValue:
        """A new buffer with no layout, and the contents of `buffer`."""

    def constant(self, user: Operation, value: Attribute, type_: MemRefType) -> Value:
        """A read-only buffer that holds `value`."""

    def replace(self, op: Operation, values: Sequence[Value]) -> None:
        """Erase `op`. Each of its tensor results becomes a buffer among `values`."""

    def retype(self, tensor: Value, type_: BaseMemRefType) -> None:
        """Make a result or a block argument a buffer where it stands."""

    def convert_operand(self, use: Use, type_: BaseMemRefType) -> None:
        """Make an operand its buffer, cast or copied to `type_`."""


class Bufferizable(Interface):
    """An op that `one-shot-bufferize` can turn into ops on buffers.

    By default an op reads all its tensor operands. One in `DestinationStyle` also writes its destinations, and its
    results are their buffers; the results of any other are new buffers. The pass copies an operand where that use of
    it would change what something else reads.
    """

    models_topic = "bufferization"

    @abstractmethod
    def bufferize(self, buffers: BufferBuilder) -> None:
        """Replace the op. Its operands may be memrefs already; the ops in its regions come afterwards."""

    def buffer_type(self, tensor: ShapedValue, buffers: BufferBuilder) -> BaseMemRefType:
        """The type that `bufferize` will give to one of the op's results or block arguments."""
        if isinstance(self.op, DestinationStyle) and tensor.defining_op is self.op:
            return buffers.buffer_type(self.op.destinations[tensor.index].value)
        return buffers.plain_type(tensor.type)

    # What the op does to each operand

    def reads_operand(self, use: Use, facts: TensorFacts) -> bool:
        """Whether its elements matter. Leaving some of a destination as they are counts."""
        return True

    def writes_operand(self, use: Use, facts: TensorFacts) -> bool:
        return isinstance(self.op, DestinationStyle) and use in self.op.destinations

    def operand_aliases(self, use: Use, facts: TensorFacts) -> Sequence[BufferAlias]:
        """The results or block arguments that share its buffer."""
        if isinstance(self.op, DestinationStyle):
            pairs = zip(self.op.destinations, self.op.results, strict=False)
            return [BufferAlias(result) for destination, result in pairs if destination is use]
        return ()

    def must_be_in_place(self, use: Use) -> bool:
        """Whether a copy of the operand will not do."""
        return False

    def is_elementwise_on(self, first: Use, second: Use) -> bool:
        """Whether the op is done with each position of the one before it writes that position of the other."""
        return False

    def inserted_part(self) -> tuple[Use, Use] | None:
        """For an op that only puts one operand in a part of another: the source and the destination."""
        return None

    def is_inserted_part(self, tensor: Value) -> bool:
        """Whether `tensor` is a view of just that part of the destination."""
        return False

    # Its results and regions

    def has_contents(self, result: Value) -> bool:
        """False if the elements are unspecified, so that they need no copy."""
        return True

    def is_writable(self, tensor: Value, facts: TensorFacts) -> bool:
        """Whether others may update the buffer of one of its results or block arguments."""
        return tensor.defining_op is not None

    def shared_results(self, facts: TensorFacts) -> Sequence[tuple[Value, Value]]:
        """Pairs of results that may share a buffer whatever happens to the operands."""
        return ()

    def repeats(self, region: Region) -> bool:
        """Whether the region may run more than once."""
        return may_repeat(self.op)

    def is_parallel(self, region: Region) -> bool:
        """Whether it may run several times at once."""
        return False

    def operands_to_copy(self, facts: TensorFacts) -> Sequence[Use]:
        """Once all is decided: operands, also of ops inside, that must be copied for `operand_aliases` to be true."""
        return ()

    def reallocated_operands(self, facts: TensorFacts) -> Sequence[Use]:
        """For a loop: what it yields that is not in the buffer with which the iteration began."""
        return ()


def may_repeat(op: Operation) -> bool:
    """Whether the regions of an op, for all that its structure says, may run more than once."""
    return isinstance(op, Loop) or not isinstance(op, RegionBranch | Function)


def is_tensor(value: Value) -> bool:
    """Whether bufferization has yet to give the value a buffer."""
    return isinstance(value.type, TensorType)
