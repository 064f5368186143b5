"""Who reads and writes each tensor, and where its elements come from, whatever is decided to be in place."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import refold.extend as ir
from refold.dialects.bufferization.one_shot.options import Options
from refold.extend import BufferAlias, Bufferizable, is_tensor


def owner_of(value: ir.Value) -> ir.Operation:
    """The op that has `value` as a result or as a block argument."""
    owner = value.defining_op or (value.block.parent_op if value.block else None)
    assert owner is not None
    return owner


def tensors_of(op: ir.Operation) -> list[ir.Value]:
    """The tensors that `op` owns."""
    arguments = [argument for region in op.regions for block in region.blocks for argument in block.arguments]
    return [value for value in (*op.results, *arguments) if is_tensor(value)]


def tensor_uses(op: ir.Operation) -> list[ir.Use]:
    return [use for use in op.uses if is_tensor(use.value)]


class _Unknown(Bufferizable):
    """What must be assumed of an op without a model."""

    def bufferize(self, buffers: ir.BufferBuilder) -> None:
        """It keeps its tensors."""

    def writes_operand(self, use: ir.Use, facts: ir.TensorFacts) -> bool:
        return True

    def operand_aliases(self, use: ir.Use, facts: ir.TensorFacts) -> Sequence[BufferAlias]:
        return [BufferAlias(value, is_whole=False, is_certain=False) for value in tensors_of(self.op)]

    def is_writable(self, tensor: ir.Value, facts: ir.TensorFacts) -> bool:
        return False


class TensorFlow:
    """Asks each model once. `record` must have seen the ops that a question is about."""

    def __init__(self, options: Options, facts: ir.TensorFacts) -> None:
        self.options, self.facts = options, facts
        self.aliases: dict[ir.Use, Sequence[BufferAlias]] = {}
        self.sources: dict[ir.Value, list[tuple[ir.Use, BufferAlias]]] = defaultdict(list)
        self.writes: set[ir.Use] = set()
        self._models: dict[ir.Operation, Bufferizable] = {}
        self._reads: dict[ir.Use, bool] = {}
        self._is_read: dict[ir.Value, bool] = {}
        self._definitions: dict[ir.Value, list[ir.Value]] = {}
        self._is_definition: dict[ir.Value, bool] = {}

    def model(self, op: ir.Operation) -> Bufferizable:
        model = self._models.get(op)
        if model is None:
            if (model := self.options.model(op)) is None:
                model = _Unknown()  # type: ignore[abstract,unused-ignore]
                model.op = op
            self._models[op] = model
        return model

    def is_known(self, op: ir.Operation) -> bool:
        return not isinstance(self.model(op), _Unknown)

    def record(self, use: ir.Use) -> None:
        model = self.model(use.owner)
        self.aliases[use] = model.operand_aliases(use, self.facts)
        for alias in self.aliases[use]:
            self.sources[alias.value].append((use, alias))
        if model.writes_operand(use, self.facts):
            self.writes.add(use)

    # Forwards

    def reads(self, use: ir.Use) -> bool:
        if use not in self._reads:
            self._reads[use] = self.model(use.owner).reads_operand(use, self.facts)
        return self._reads[use]

    def leads_to_read(self, use: ir.Use) -> bool:
        """Whether it is a read, or makes a view that is read."""
        if self.reads(use):
            return True
        return use not in self.writes and any(self.is_read(alias.value) for alias in self.aliases[use])

    def is_read(self, tensor: ir.Value) -> bool:
        if tensor not in self._is_read:
            self._find_read(tensor)
        return self._is_read[tensor]

    def _find_read(self, tensor: ir.Value) -> None:
        """Settle the views on the way too, so that a long chain of them is walked once."""
        came_from: dict[ir.Value, ir.Value | None] = {tensor: None}
        pending = [tensor]
        while pending:
            value = pending.pop()
            uses = [] if value in self._is_read else value.uses
            if self._is_read.get(value) or any(map(self.reads, uses)):
                step: ir.Value | None = value
                while step is not None:
                    self._is_read[step], step = True, came_from[step]
                return
            for view in (alias.value for use in uses if use not in self.writes for alias in self.aliases[use]):
                if view not in came_from:
                    came_from[view] = value
                    pending.append(view)
        self._is_read.update(dict.fromkeys(came_from, False))

    # Backwards

    def trace(self, tensor: ir.Value, stops: Callable[[ir.Value], bool], *, whole: bool = False) -> list[ir.Value]:
        """Go back through aliases to the values that `stops` accepts, and to those that have no source.

        With `whole`, only through those that keep every element where it is.
        """
        ends, seen, pending = [], {tensor}, [tensor]
        while pending:
            value = pending.pop()
            sources = self.sources.get(value)
            if stops(value) or not sources or not self.is_known(owner_of(value)):
                ends.append(value)
                continue
            for use, alias in sources:
                if use.value not in seen and (not whole or (alias.is_whole and keeps_positions(use.value, value))):
                    seen.add(use.value)
                    pending.append(use.value)
        return ends

    def is_definition(self, tensor: ir.Value) -> bool:
        """Whether the tensor gets its elements where it is defined, unlike a view or an empty one."""
        if tensor not in self._is_definition:
            self._is_definition[tensor] = self._gets_elements(tensor)
        return self._is_definition[tensor]

    def _gets_elements(self, tensor: ir.Value) -> bool:
        op, sources = tensor.defining_op, self.sources.get(tensor)
        if op is None or not sources:
            return op is None or self.model(op).has_contents(tensor)
        if any(use in self.writes for use, _ in sources):
            return True
        inner = (self.definitions(use.value) for use, _ in sources if use.owner is not op)
        return any(op.contains(owner_of(definition)) for definitions in inner for definition in definitions)

    def definitions(self, tensor: ir.Value) -> list[ir.Value]:
        """Where its elements may last have been written. Empty if they are unspecified."""
        known = self._definitions
        if tensor not in known:
            ends = self.trace(tensor, lambda value: value in known or self.is_definition(value))
            found = (known.get(end, [end] if self.is_definition(end) else []) for end in ends)
            known[tensor] = list(dict.fromkeys(definition for group in found for definition in group))
        return known[tensor]

    def needs_contents(self, use: ir.Use) -> bool:
        """Whether a new buffer for this operand must start as a copy."""
        return self.leads_to_read(use) and bool(self.definitions(use.value))


def keeps_positions(source: ir.Value, view: ir.Value) -> bool:
    return source.type is view.type or (view.defining_op is not None and view.defining_op.name == "tensor.cast")
