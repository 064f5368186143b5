"""Running a schedule: what its handles stand for, and how its ops are applied."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias, TypeVar

import refold.extend as ir
from refold.dialects.transform.base import ScheduleType
from refold.dialects.transform.declaration import Step
from refold.dialects.transform.ops.control import NamedSequence, Yield

Item: TypeAlias = ir.Operation | ir.Value | ir.Attribute
Lists: TypeAlias = Sequence[Sequence[Item]]
Kind = TypeVar("Kind")

_DEEPEST_INCLUSION = 200


class ScheduleError(ir.DiagnosticError):
    """A fault of the schedule itself. Unlike a refusal or a failed match, it cannot be suppressed."""


class Transformation(ir.Interface):
    """An op that a schedule can run."""

    models_topic = "steps"

    @abstractmethod
    def apply(self, schedule: "Schedule") -> Lists | None:
        """Change the payload through `schedule.rewriter`, and give the items of each result. Raise to refuse."""
        raise NotImplementedError


class _Successors(ir.Listener):
    """Lets a handle follow an op that another of the same name replaces."""

    def __init__(self) -> None:
        self.of: dict[Item, Item] = {}

    def replacing(self, op: ir.Operation, values: list[ir.Value | None]) -> None:
        self.of.update((old, new) for old, new in zip(op.results, values, strict=True) if new is not None)
        new = values[0].defining_op if values and values[0] is not None else None
        while new is not None and new.name == "tensor.cast" != op.name:
            new = new.operand(0).defining_op
        if new is not None and new is not op and new.name == op.name:
            self.of[op] = new

    def current(self, item: Item | None) -> Item | None:
        while item is not None and (home := _home(item)) is not None and home.is_erased:
            item = self.of.get(item)
        return item


def _home(item: Item) -> ir.Operation | None:
    if isinstance(item, ir.Value):
        return item.defining_op or (item.block and item.block.parent_op)
    return item if isinstance(item, ir.Operation) else None


class Schedule:
    """One run of a schedule on the payload `root`."""

    def __init__(self, root: ir.Operation) -> None:
        self.root = root
        self.listener = _Successors()
        self.rewriter = ir.Rewriter(self.listener)
        self.complete_loops: set[ir.Operation] = set()
        """The parallel loops that tiling has made, and that write each element of their results once."""
        self._items: dict[ir.Value, Sequence[Item]] = {}
        self._consumers: dict[ir.Value, ir.Operation] = {}
        self._symbols = ir.SymbolTables()
        self._depth = 0

    def items(self, handle: ir.Value) -> list[Item]:
        """What a handle or a parameter stands for. Ops that were erased drop out."""
        return [item for item in map(self.listener.current, self._items[handle]) if item is not None]

    def given(self, handle: ir.Value) -> Sequence[Item]:
        """What a handle stood for when it was defined."""
        return self._items[handle]

    def ops(self, handle: ir.Value) -> list[ir.Operation]:
        return [item for item in self.items(handle) if isinstance(item, ir.Operation)]

    def one(self, handle: ir.Value, kind: type[Kind], step: ir.Operation) -> Kind:
        """The only op of a handle, which must be of this class."""
        items = self.items(handle)
        if len(items) != 1:
            raise step.error(f"needs a handle to exactly one op, but has {len(items)}")
        only: Kind = require(items[0], kind, step)
        return only

    def bind(self, handle: ir.Value, items: Sequence[Item]) -> None:
        for item in items:
            if isinstance(handle.type, ScheduleType) and not handle.type.holds(item):
                what = f"'{item.name}'" if isinstance(item, ir.Operation) else str(item)
                raise ScheduleError(handle.location, f"a value of type '{handle.type}' cannot stand for {what}")
        self._items[handle] = list(items)
        self._consumers.pop(handle, None)

    @contextmanager
    def changing(self, step: ir.Operation, target: ir.Operation) -> Iterator[bool]:
        """Brackets a change, so that traces show it and checks follow it. Gives False if it is to be skipped."""
        origin = ir.PassStep(self.changing)
        origin.name, origin.location = step.name, step.location
        is_allowed = self.rewriter.begin(origin, target)
        try:
            yield is_allowed
        finally:
            if is_allowed:
                self.rewriter.end()

    def call(self, caller: ir.Operation, name: ir.SymbolRefAttr, arguments: Lists, suppress: bool = False) -> Lists:
        """Run the named sequence that `caller` refers to."""
        sequence = self._symbols.lookup(caller, name)
        if not isinstance(sequence, NamedSequence) or sequence.is_declaration:
            raise ScheduleError(caller.location, f"the sequence {name} has no body")
        if self._depth > _DEEPEST_INCLUSION:
            raise ScheduleError(caller.location, f"the sequence {name} includes itself")
        self._depth += 1
        try:
            return self.run(sequence.body.entry, arguments, suppress)
        finally:
            self._depth -= 1

    def run(self, block: ir.Block, arguments: Lists, suppress: bool = False) -> Lists:
        """Apply the ops of a block, and give what it yields. With `suppress`, one that refuses has empty results."""
        if len(arguments) != len(block.arguments):
            assert block.parent_op is not None
            message = f"the sequence takes {len(block.arguments)} arguments, but is given {len(arguments)}"
            raise ScheduleError(block.parent_op.location, message)
        for argument, items in zip(block.arguments, arguments, strict=True):
            self.bind(argument, items)
        for step in block.ops:
            self._require_valid_handles(step)
            if isinstance(step, Yield):
                return [self.items(value) for value in step.values]
            try:
                results = self._apply(step)
            except ir.DiagnosticError as error:
                if not suppress or isinstance(error, ScheduleError):
                    raise
                results = [[] for _ in step.results]
            for result, items in zip(step.results, results, strict=True):
                self.bind(result, items)
        return []

    def _apply(self, step: ir.Operation) -> Lists:
        model = Transformation.model_of(step)
        if model is None:
            raise ScheduleError(step.location, f"'{step.name}' is not an op that a schedule can run")
        stale = self._handles_into(step.consumed) if isinstance(step, Step) else []
        try:
            results = model.apply(self) or []
        except ir.DiagnosticError as error:
            if error.diagnostics[0].location is not step.location and not step.regions:
                error.note(step.location, f"while applying '{step.name}'")
            raise
        self._consumers.update(dict.fromkeys(stale, step))
        if len(results) != len(step.results):
            raise ScheduleError(step.location, f"'{step.name}' gives {len(results)} handles, not {len(step.results)}")
        return results

    def _handles_into(self, consumed: Sequence[ir.Value]) -> list[ir.Value]:
        """The handles to what may change when these are consumed."""
        changing = {inner for handle in consumed for op in self.ops(handle) for inner in op.walk()}
        live = (handle for handle in self._items if handle not in self._consumers) if changing else ()
        return [*consumed, *(handle for handle in live if not changing.isdisjoint(map(_home, self.items(handle))))]

    def _require_valid_handles(self, step: ir.Operation) -> None:
        for use in step.uses:
            if use.value not in self._items:
                raise ScheduleError(step.location, f"operand #{use.index} of '{step.name}' is not a handle")
            if (consumer := self._consumers.get(use.value)) is not None:
                error = ScheduleError(step.location, f"'{step.name}' uses a handle that is no longer valid")
                error.note(use.value.location, f"operand #{use.index} is defined here")
                raise error.note(consumer.location, "this op consumed its ops, or one that holds them")


def require(item: Item, kind: Any, step: ir.Operation) -> Any:
    """`item`, if it is of a kind that `step` applies to."""
    if not isinstance(item, kind):
        error = step.error(f"does not apply to '{item.name if isinstance(item, ir.Operation) else item}'")
        raise error.note(item.location, "this is the op") if isinstance(item, ir.Operation) else error
    return item


Apply = TypeVar("Apply", bound=Callable[[Any, Schedule], Lists | None])


def runs(name: str) -> Callable[[Apply], Apply]:
    """Decorates the function `(step, schedule)` that applies `transform.<name>`."""
    return ir.implements(Transformation, f"transform.{name}")


Made: TypeAlias = Sequence[ir.Operation | Sequence[ir.Operation] | None] | None


def on_each(name: str, kind: Any = ir.Operation) -> Callable[[Callable[[Any, Any, Schedule], Made]], None]:
    """Decorates the function `(target, step, schedule)` that transforms one op of the step's first handle.

    It gives what that adds to each result: an op, several, or None.
    """

    def register(transform: Callable[[Any, Any, Schedule], Made]) -> None:
        @runs(name)
        def apply(step: Step, schedule: Schedule) -> Lists:
            results: list[list[ir.Operation]] = [[] for _ in step.results]
            for target in schedule.ops(step.operand(0)):
                if target.is_erased:
                    raise ScheduleError(step.location, "a target was erased when an earlier one was transformed")
                if target.contains(step):
                    raise ScheduleError(step.location, f"'{step.name}' cannot transform the op that holds the schedule")
                with schedule.changing(step, target) as is_allowed:
                    made = transform(require(target, kind, step), step, schedule) or () if is_allowed else ()
                if is_allowed and len(made) != len(results):
                    raise ScheduleError(step.location, f"'{step.name}' gives {len(made)} handles, not {len(results)}")
                for result, ops in zip(results, made, strict=False):
                    result += [ops] if isinstance(ops, ir.Operation) else ops or []
            return results

    return register
