"""What dialects tell the inliner. Declared ops may be inlined, and into one another, unless they say otherwise."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping, Sequence

from refold.interfaces.symbols import Call, Function
from refold.ir.core.base import Type
from refold.ir.core.operation import Block, Operation, Region
from refold.ir.core.values import Value
from refold.ir.declare.interface import Interface
from refold.ir.declare.op import Op
from refold.ir.editing.rewriter import Rewriter


class InlinableFunction(Function):
    """A function whose body can take the place of a call. Its `ReturnLike` terminators give the call's results."""

    def can_inline_at(self, call: Call) -> bool:
        return True

    def prepare_inlining(self, call: Call, body: Region, rewriter: Rewriter) -> None:
        """Called just before `body`, which is this function's or a copy of it, takes the place of `call`."""

    def branch(self, target: Block, values: Sequence[Value]) -> Operation | None:
        """A new terminator to stand for a return. Without one, only a body of a single block is inlined."""
        return None


class CastingCall(Call):
    """A call whose types may differ from its callee's. Inlining puts casts between them."""

    def can_cast(self, source: Type, target: Type) -> bool:
        return True

    @abstractmethod
    def cast(self, value: Value, target: Type) -> Operation:
        """A new op whose one result is `value` in the type `target`."""
        raise NotImplementedError


class RestrictsInlining(Op, Interface):
    """An op that is not valid everywhere, or in whose regions not everything is."""

    def can_inline_into(self, region: Region, arguments: Mapping[Value, Value]) -> bool:
        """Whether this op, at any depth of a callee, stays valid when the callee's body moves to a call in `region`.

        `arguments` maps the callee's arguments to the call's operands.
        """
        return True

    def adapt_to_caller(self) -> None:
        """Called once the op is in its new place, for changes to its own operands and properties."""

    def accepts_inlined(self, body: Region) -> bool:
        """Whether a callee's body may replace a call that is directly inside this op."""
        return True
