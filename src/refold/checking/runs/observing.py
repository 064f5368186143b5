"""One run of a function, all that shows of it, and how two runs differ."""

from collections.abc import Collection, Container, Iterable, Sequence
from contextlib import suppress
from functools import cache
from math import prod
from typing import Literal, NamedTuple

from refold.checking.prove.samples import scalar_text
from refold.checking.runs.accesses import Accesses
from refold.checking.runs.calling import Convention, is_alike
from refold.checking.runs.inputs import Source
from refold.checking.runs.pointers import Pool, differing_word
from refold.dialects import llvm
from refold.dialects.llvm.enums import ModRef
from refold.dialects.llvm.interpretation.address_space import AddressSpace
from refold.execution.faults import (
    AbortError,
    ExecutionError,
    LimitReachedError,
    UndefinedBehaviorError,
    UnsupportedError,
)
from refold.execution.handlers import find_library_function, handler_of
from refold.execution.interpreter import Interpreter
from refold.execution.memory import CONSTANT, MemRef, current_watcher
from refold.execution.refinement import member_type, refines, snapshot
from refold.execution.runtime_values import POISON, Aggregate, Array, RuntimeValue
from refold.interfaces.symbols import Function
from refold.ir.builtin.shaped import BaseMemRefType, element_type
from refold.ir.builtin.types import FunctionType, i8, i64, none
from refold.ir.core.base import Type
from refold.ir.core.operation import Operation
from refold.ir.queries.symbols import symbol_name
from refold.semantics.meaning import bit_width

_SHOWN_ELEMENTS = 12


def _refines_but_for_addresses(new: RuntimeValue, old: RuntimeValue, type_: Type) -> bool:
    if isinstance(old, Aggregate) and isinstance(new, Aggregate):
        types = (member_type(type_, number) for number in range(len(old.members)))
        return all(map(_refines_but_for_addresses, new.members, old.members, types))
    may_be_address = type_ is none or isinstance(element_type(type_), llvm.PointerType)
    return (may_be_address and isinstance(old, int)) or refines(new, old, type_)


class Observation(NamedTuple):
    """Something that shows of a run: a result, the memory that it leaves, or a call to the outside."""

    subject: str
    values: Sequence[RuntimeValue] = ()
    types: Sequence[Type] = ()

    def refines(self, before: "Observation") -> bool:
        if (self.subject, len(self.values)) != (before.subject, len(before.values)):
            return False
        return all(map(_refines_but_for_addresses, self.values, before.values, before.types))

    def __str__(self) -> str:
        return f"{self.subject} {', '.join(map(value_text, self.values, self.types))}".rstrip()


class Run(NamedTuple):
    """`raw_memory` is in bytes. `is_arbitrary` says that it chose among allowed values, as for a frozen poison.

    The last of the `observations` is how it ended. `globals` names those that it used and that may change. With
    `has_race` it depends on the order of a parallel loop, which is a fault unless it `has_atomics`.
    """

    end: Literal["defined", "undefined", "endless", "unknown"]
    observations: list[Observation]
    steps: int
    memory: dict[str, Observation] = {}
    raw_memory: dict[str, list[RuntimeValue]] = {}
    moving_addresses: range = range(0)
    pure_ops: frozenset[str] = frozenset()
    is_arbitrary: bool = False
    has_race: bool = False
    globals: frozenset[str] = frozenset()
    has_atomics: bool = False


def value_text(value: RuntimeValue, type_: Type, most: int = _SHOWN_ELEMENTS) -> str:
    if isinstance(value, Array | Aggregate):
        parts = value.elements if isinstance(value, Array) else value.members
        shown = [value_text(part, getattr(type_, "element_type", none)) for part in parts[:most]]
        return f"[{', '.join(shown)}{', ...' * (len(parts) > most)}]"
    is_scalar = isinstance(value, int) and bit_width(type_) > 0
    return scalar_text(type_, value) if is_scalar else str(value)


def call_text(function: Operation, signature: FunctionType, source: Source, most: int = _SHOWN_ELEMENTS) -> str:
    arguments, texts = source.arguments(signature.inputs), []
    for number, (value, type_) in enumerate(zip(arguments, signature.inputs, strict=True)):
        text = f"made-up memory #{source.seed}" if type_ is llvm.ptr else value_text(snapshot(value), type_, most)
        if isinstance(value, Array | MemRef) and len(value.shape) > 1 and not getattr(type_, "has_static_shape", True):
            text += f" of sizes {'x'.join(map(str, value.shape))}"
        if isinstance(value, MemRef) and source.extents.is_spread and getattr(type_, "layout", None) is not None:
            text += f" with the strides {list(value.strides)} and the offset {value.offset}"
        for starts in source.sharing:
            if number in starts and number != (first := min(starts)):
                distance = starts[number] - starts[first]
                text += f" in the buffer of %arg{first}" + f", {distance} elements on" * bool(distance)
        texts.append(f"%arg{number}={text}")
    scale = f" with a vscale of {source.extents.vscale}" * (source.extents.vscale > 1 and is_scalable(function))
    return f"@{symbol_name(function)}({', '.join(texts)}){scale}"


def is_scalable(root: Operation) -> bool:
    """Whether anything in it depends on `vscale`."""
    ops = root.walk()
    types = {type_ for op in ops for type_ in (*op.operand_types, *op.result_types)}
    types.update(root.signature.inputs if isinstance(root, Function) else ())
    scalable = (getattr(part, "is_scalable", False) for type_ in types for part in (type_, element_type(type_)))
    return any(op.name.endswith(".vscale") for op in ops) or any(scalable)


class Runner:
    """Calls a function as one of `signature`. Raises ValueError if it cannot be called so.

    Calls to the outside, and ops that nothing is known of, are observations whose results are made up. The ops named
    in `pure` give the same results for the same operands, and nothing else.
    """

    def __init__(self, function: Function, signature: FunctionType, pure: Container[str] = ()) -> None:
        self.function, self.signature, self.pure = function, signature, pure
        self.convention = Convention(signature, function)
        self._interpreter_for = cache(  # each remembers the shapes of its constants
            lambda n: Interpreter(vscale=n, on_unsupported=self.unknown_op, on_external_call=self.external_call)
        )
        self._subject_of = cache(_subject_of)
        self.interpreter, self.accesses = self._interpreter_for(1), Accesses()
        self.source = Source(0, {})
        self.observations: list[Observation] = []
        self._pure_ops: set[str] = set()
        self._pool: Pool | None = None

    def leave(
        self, subject: str, given: Sequence[RuntimeValue], types: Sequence[Type], wanted: Sequence[Type], is_pure: bool
    ) -> list[RuntimeValue]:
        seen = self._observation(subject, given, types)
        if is_pure:
            self._pure_ops.add(f"{subject} {seen.values}")
        else:
            self.observations.append(seen)
        return self._with_pointers(self.source.reply(subject, seen.values, wanted, is_pure), wanted)

    def _with_pointers(self, values: list[RuntimeValue], types: Sequence[Type]) -> list[RuntimeValue]:
        pool, first = self._pool, len(self.observations)
        return [pool.pointer(first + n) if pool and types[n] is llvm.ptr else value for n, value in enumerate(values)]

    def _observation(self, subject: str, values: Sequence[RuntimeValue], types: Sequence[Type]) -> Observation:
        seen, kinds = [], []
        for value, type_ in zip(values, types, strict=True):
            if isinstance(value, MemRef):
                self.interpreter.spend_on_elements(prod(value.shape))
            pool = self._pool if type_ is llvm.ptr else None
            seen.append(pool.seen(value) if pool else snapshot(value))
            kinds.append(i64 if pool else type_)
        return Observation(subject, seen, kinds)

    def unknown_op(self, op: Operation, operands: list[RuntimeValue]) -> list[RuntimeValue] | None:
        if op.definition.is_registered or op.regions:
            return None
        return self.leave(self._subject_of(op), operands, op.operand_types, op.result_types, op.name in self.pure)

    def external_call(self, callee: Operation, arguments: list[RuntimeValue]) -> list[RuntimeValue] | None:
        name = symbol_name(callee) or ""
        if not isinstance(callee, Function):
            return self.source.reply(name, [], [_type_of_global(callee)], is_pure=True)
        if known := find_library_function(callee, name):
            with suppress(UnsupportedError):  # it only has the name of that function
                return list(known(callee, self.interpreter, arguments))
        types = (*callee.signature.inputs, *[none] * len(arguments))[: len(arguments)]  # it may be variadic
        return self.leave(f"calls @{name} with", arguments, types, callee.signature.results, _is_pure(callee))

    def run(self, source: Source, limit: int, globals_: Collection[str] = ()) -> Run:
        """The `globals_` are observed even if it does not use them."""
        self.interpreter = interpreter = self._interpreter_for(source.extents.vscale)
        self.source, self.accesses = source, Accesses()
        interpreter.reset()
        interpreter.max_steps, interpreter.steps, self.observations, self._pure_ops = limit, 0, [], set()
        token = current_watcher.set(self.accesses)
        try:
            run = self._call(globals_)
        except AbortError:  # a lowered assertion prints its message
            run = Run("defined", [*self.observations, Observation("aborts")], 0)
        except UndefinedBehaviorError as error:
            run = Run("undefined", [*self.observations, Observation(f"has {error.diagnostics[0].message}")], 0)
        except ExecutionError as error:
            is_endless = isinstance(error, LimitReachedError) and interpreter.steps > limit
            reason = f"does not end within {limit} steps" if is_endless else error.diagnostics[0].message
            run = Run("endless" if is_endless else "unknown", [Observation(reason)], 0)
        finally:
            current_watcher.reset(token)
        return run._replace(
            steps=interpreter.steps,
            pure_ops=frozenset(self._pure_ops),
            is_arbitrary=interpreter.made_arbitrary_choice,
            has_race=self.accesses.has_race,
            has_atomics=self.accesses.has_race and self.has_atomics(),
            globals=self.mutable_globals(),
        )

    def _call(self, globals_: Collection[str]) -> Run:
        interpreter, (inputs, results) = self.interpreter, (self.signature.inputs, self.signature.results)
        self._pool = Pool(AddressSpace.of(self.function, interpreter), self.source) if llvm.ptr in inputs else None
        arguments = self._with_pointers(self.source.arguments(inputs), inputs)
        self.accesses.give(arguments)
        ending = self._observation("returns", self.convention.call(interpreter, arguments), results)
        self.set_up(filter(None, (interpreter.symbols.lookup(self.function, name) for name in sorted(globals_))))
        memory: dict[str, Observation] = {}
        raw = {f"buffer {n}": held.buffer.cells for n, held in enumerate(self._pool.allocations if self._pool else ())}
        for name, value, type_ in self.held_memory(arguments, globals_):
            if type_ is none:
                raw[name] = value.buffer.cells
            else:
                memory[name] = self._observation(f"leaves {name} as", [value], [type_])
        printed = [Observation(f"prints {''.join(interpreter.output)!r}")] if interpreter.output else []
        space = interpreter.state.get(AddressSpace)
        later = space.allocations[len(self._pool.allocations) if self._pool else 0 :] if space else []
        moving = range(later[0].address, later[-1].address + later[-1].size + 1) if later else range(0)
        return Run("defined", [*self.observations, *printed, ending], 0, memory, raw, moving)

    def set_up(self, symbols: Iterable[Operation]) -> None:
        """Running a global gives it its initial value, unless it has a value."""
        for symbol in symbols:
            if not isinstance(symbol, Function) and handler_of(symbol) is not None:
                self.interpreter.new_frame().run_op(symbol)

    def has_atomics(self) -> bool:
        return any("atomic" in op.name for block in self.interpreter.prepared for op in block.ops)

    def mutable_globals(self) -> frozenset[str]:
        views = self.interpreter.globals.items()
        return frozenset(symbol_name(op) or "" for op, view in views if view.buffer.storage != CONSTANT)

    def held_memory(
        self, arguments: Sequence[RuntimeValue], globals_: Container[str]
    ) -> list[tuple[str, RuntimeValue, Type]]:
        """What outlasts a call and may have changed, by name. The type of a global that is only bytes is `none`."""
        given = enumerate(zip(arguments, self.signature.inputs, strict=True))
        held = [(f"%arg{number}", value, type_) for number, (value, type_) in given if isinstance(value, MemRef)]
        for op, view in self.interpreter.globals.items():
            if view.buffer.storage != CONSTANT or symbol_name(op) in globals_:
                type_ = none if isinstance(op, llvm.Global) else _type_of_global(op)
                is_value = type_ is not none and not isinstance(type_, BaseMemRefType)
                held.append((f"@{symbol_name(op)}", view[()] if is_value else view, type_))
        return held


def _subject_of(op: Operation) -> str:
    stated = [*filter(None, op.properties), *(f"{name} = {value}" for name, value in sorted(op.attributes.items()))]
    stated.append(f": {FunctionType(tuple(op.operand_types), tuple(op.result_types))}")
    return f"runs '{op.name}' {''.join(f'{entry} ' for entry in stated)}on"


def _is_pure(callee: Function) -> bool:
    """Whether it is declared to do nothing but compute numbers from numbers."""
    if not (isinstance(callee, llvm.Func) and callee.will_return and callee.no_unwind and callee.memory_effects):
        return False
    effects, types = callee.memory_effects, (*callee.signature.inputs, *callee.signature.results)
    touches = {effects.other, effects.inaccessible_mem, effects.errno_mem} != {ModRef.none}
    return not touches and all(bit_width(type_) > 0 for type_ in types)


def _type_of_global(symbol: Operation) -> Type:
    stated = (getattr(attribute, "value", None) for attribute in symbol.properties)
    return next((type_ for type_ in stated if isinstance(type_, Type)), none)


def difference(before: Run, after: Run) -> tuple[Observation, Observation] | None:
    """The first thing in which `after` may not stand for `before`.

    If that is undefined, the calls that it made first still count, as any of them may never return.
    """
    pairs = list(zip(before.observations, after.observations, strict=False))  # each list ends as no other item does
    if before.end == "undefined":
        pairs = pairs[: len(before.observations) - 1] if after.end == "defined" else []
    elif after.end != "defined":
        return before.observations[-1], after.observations[-1]
    pairs += [(seen, after.memory[name]) for name, seen in before.memory.items() if name in after.memory]
    moving = max(before.moving_addresses, after.moving_addresses, key=lambda addresses: addresses.stop)
    for name in sorted(before.raw_memory.keys() & after.raw_memory.keys()):
        sides = before.raw_memory[name], after.raw_memory[name]
        if len(sides[0]) == len(sides[1]) and (start := differing_word(*sides, moving)) is not None:
            words = [[POISON if byte is None else byte for byte in side[start : start + 8]] for side in sides]
            old, new = (Observation(f"leaves {name} from byte {start} as", word, [i8] * len(word)) for word in words)
            pairs.append((old, new))
    if after.has_race and not (before.has_race or after.has_atomics) and before.end == "defined":
        pairs.append((before.observations[-1], Observation("has a race between the iterations of a parallel loop")))
    return next(((old, new) for old, new in pairs if not new.refines(old)), None)


def is_lowered_call(old: Observation, new: Observation) -> bool:
    """Whether these are calls of one function, whose arguments a lowering has given other types."""
    are_alike = len(old.types) == len(new.types) and all(map(is_alike, old.types, new.types))
    return old.subject == new.subject and old.subject.startswith("calls") and not are_alike
