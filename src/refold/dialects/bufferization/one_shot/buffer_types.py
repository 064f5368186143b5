"""The memref type that each tensor gets."""

from collections.abc import Callable

import refold.extend as ir
from refold.dialects.bufferization.one_shot.options import Layouts, Options
from refold.dialects.bufferization.one_shot.tensor_flow import owner_of, tensors_of
from refold.dialects.common.value_flow import blocks_in_order, flows_in, ops_in_order


def memref_like(type_: ir.ShapedType, space: ir.Attribute | None, *, any_layout: bool = False) -> ir.BaseMemRefType:
    """A memref of the same shape and elements, with no layout or with one that says nothing."""
    if not type_.has_rank:
        return ir.UnrankedMemRefType(type_.element_type, space)
    layout = ir.StridedLayoutAttr((ir.DYNAMIC,) * type_.rank, ir.DYNAMIC) if any_layout else None
    return ir.MemRefType(type_.shape, type_.element_type, layout, space)


def joined_type(user: ir.Operation, first: ir.BaseMemRefType, second: ir.BaseMemRefType) -> ir.BaseMemRefType:
    """A type to which both can be cast."""
    if first.memory_space is not second.memory_space:
        raise user.error(f"inconsistent memory spaces: it joins '{first}' and '{second}'")
    return first if first is second else memref_like(first, first.memory_space, any_layout=True)


class BufferTypes:
    """Predicts types, because a loop's arguments need theirs before its body is bufferized."""

    def __init__(self, options: Options, ask: Callable[[ir.Bufferizable, ir.Value], ir.BaseMemRefType]) -> None:
        self.options, self._ask = options, ask
        self._known: dict[ir.Value, ir.BaseMemRefType] = {}

    def default(self, type_: ir.ShapedType, layouts: Layouts, user: ir.Location) -> ir.BaseMemRefType:
        """For a tensor whose buffer comes from nowhere that tells more."""
        if self.options.must_infer_memory_space:
            raise ir.DiagnosticError(user, "could not infer memory space")
        space = getattr(type_, "encoding", None) if self.options.use_encoding_for_memory_space else None
        try:
            return memref_like(type_, space, any_layout=layouts != "identity-layout-map")
        except ValueError as error:
            raise ir.DiagnosticError(user, f"no memref can stand for '{type_}': {error}") from None

    def of(self, value: ir.ShapedValue) -> ir.BaseMemRefType:
        if isinstance(value.type, ir.BaseMemRefType):
            return value.type
        if value not in self._known:
            owner = owner_of(value)
            model = self.options.model(owner)
            if model is None:
                self._known[value] = self.default(value.type, self.options.unknown_type_conversion, value.location)
            elif not self._settle(owner, value):
                self._known[value] = self._ask(model, value)
        return self._known[value]

    def _settle(self, op: ir.Operation, wanted: ir.Value) -> bool:
        """Find the types of all that control flow passes around in `op`, if `wanted` is among that."""
        incoming: dict[ir.Value, list[ir.Value]] = {}
        for use, target in flows_in(op) if op.regions else ():
            if ir.is_tensor(target):
                incoming.setdefault(target, []).append(use.value)
        if wanted not in incoming:
            return False
        blocks = [block for region in op.regions for block in blocks_in_order(region)]
        inner = {block: [t for each in ops_in_order(block) for t in tensors_of(each)] for block in blocks}
        pending = {*incoming, *(tensor for tensors in inner.values() for tensor in tensors)}

        def widen(target: ir.ShapedValue) -> bool:
            before = self._known.get(target)
            sources = [source for source in incoming[target] if source in self._known or source not in pending]
            type_ = before or (None if sources else self.default(target.type, "infer-layout-map", op.location))
            for source in sources:
                type_ = joined_type(op, type_ or self.of(source), self.of(source))
            assert type_ is not None
            self._known[target] = type_
            return before not in (None, type_)

        while True:
            for stale in pending.difference(incoming):
                self._known.pop(stale, None)
            for block in blocks:
                for argument in filter(incoming.__contains__, block.arguments):
                    widen(argument)
                for tensor in inner[block]:
                    self.of(tensor)
            if sum(map(widen, incoming)) == 0:
                return True
