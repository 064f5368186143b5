"""Running both versions of a function on the same unknown inputs, for a condition under which they differ."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from typing import NamedTuple
from zlib import crc32

from refold.checking.runs.accesses import Accesses
from refold.checking.runs.inputs import Extents, Sharing, Source, unaliased_arguments
from refold.checking.runs.observing import Runner
from refold.checking.symbolic.evaluator import SymbolicInterpreter
from refold.checking.symbolic.formulas import Formula, Formulas
from refold.checking.symbolic.paths import DeadEnd, Either, Paths
from refold.checking.symbolic.solving import Model
from refold.checking.symbolic.values import Symbolic, bits_of, differs, poison_of
from refold.execution.faults import UnsupportedError
from refold.execution.memory import CONSTANT, MemRef, current_watcher
from refold.execution.refinement import member_type
from refold.execution.runtime_values import POISON, Aggregate, Array, RuntimeValue, symbolic_buffers
from refold.interfaces.symbols import Function
from refold.ir.builtin.shaped import BaseMemRefType, element_type
from refold.ir.builtin.types import FunctionType, i8, i64, index, none
from refold.ir.core.base import Type
from refold.ir.core.operation import Operation
from refold.semantics.meaning import bit_width

_MOST_ELEMENTS, _SHOWN_IN_A_STEP = 4096, 8
_PLACE = "place"

_Entry = tuple[tuple[object, object], tuple[RuntimeValue, Type]]


class Scene(NamedTuple):
    """What a symbolic run takes as given: how far loops go, what types leave open, and the arguments in one buffer.

    If they are `exposed`, the outside may read and write the memrefs among them whenever it is called.
    """

    bound: int
    extents: Extents
    sharing: Sharing = ()
    exposed: bool = False


class _Unknowns(Source):
    """A variable for each scalar, in order; with `numbers`, those in their place."""

    most_elements = _MOST_ELEMENTS

    def __init__(self, scene: Scene, paths: Paths | None, numbers: Sequence[int] = ()) -> None:
        self.paths, self.numbers = paths, numbers
        super().__init__(0, {}, scene.sharing)
        self.extents = scene.extents

    def restart(self) -> None:
        super().restart()
        self.variables: list[tuple[Formula, Type]] = []
        self._places = count()

    def scalar(self, type_: Type, place: int) -> RuntimeValue:
        number = next(self._places)
        if self.paths is None:
            return self.numbers[number] & (1 << bit_width(type_)) - 1 if number < len(self.numbers) else 0
        formulas = self.paths.formulas
        self.variables.append((formulas.variable(number, bit_width(type_)), type_))
        return Symbolic(self.paths, self.variables[-1][0], formulas.false)


class SymbolicRun(Runner):
    """One side. `shown` has each scalar that it returns or leaves in memory, by a name that the other side uses too."""

    def __init__(
        self, function: Function, signature: FunctionType, pure: Container[str], paths: Paths, scene: Scene
    ) -> None:
        super().__init__(function, signature, pure)
        self.paths, self.scene, self.unknowns = paths, scene, _Unknowns(scene, paths)
        self.accesses, self.calls_outside = Accesses(paths.is_certain), False
        self._exposed: list[tuple[MemRef, Type]] = []
        self.interpreter = SymbolicInterpreter(
            paths, vscale=scene.extents.vscale, on_unsupported=self.unknown_op, on_external_call=self.external_call
        )
        self.interpreter.write = lambda text: paths.act(f"prints {text}", [])
        self.shown: dict[tuple[object, object], tuple[RuntimeValue, Type]] = {}
        self._layout: list[tuple[tuple[object, object], Type]] | None = None  # of `shown`, on every way
        self.replies: list[tuple[Formula, Formula]] = []  # where each is given, and its bits
        self.has_made_up_globals = False

    def external_call(self, callee: Operation, arguments: list[RuntimeValue]) -> list[RuntimeValue] | None:
        self.has_made_up_globals |= not isinstance(callee, Function)
        return super().external_call(callee, arguments)

    def leave(
        self, subject: str, given: Sequence[RuntimeValue], types: Sequence[Type], wanted: Sequence[Type], is_pure: bool
    ) -> list[RuntimeValue]:
        paths, formulas = self.paths, self.paths.formulas
        if any(bit_width(type_) <= 0 or isinstance(type_, BaseMemRefType) for type_ in (*types, *wanted)):
            raise UnsupportedError(f"what it {subject.partition(' with')[0].removesuffix(' on')} may do to memory")
        operands: list[Formula] = []
        exposed = [] if is_pure else [(view, type_) for view, type_ in self._exposed if view.buffer.is_live]
        for value, type_ in (*zip(given, types, strict=True), *exposed):
            for scalar, kind in self._scalars(value, type_).values():
                bits, poison = bits_of(paths, scalar, bit_width(kind)), poison_of(paths, scalar)
                operands += poison, formulas.select(poison, formulas.constant(0, bits.width), bits)
        if not is_pure:
            paths.act(subject, operands)
            self.calls_outside = True
        written = _Replies(self, "writes", [paths.world], is_pure=True)
        for view, type_ in exposed:
            view.fill(Array(view.shape, [written.value(element_type(type_), -1) for _ in view.places()]))
        replies = _Replies(self, subject, operands if is_pure else [paths.world], is_pure)
        return [replies.value(type_, 0) for type_ in wanted]

    @contextmanager
    def _watched(self) -> Iterator[None]:
        tokens = symbolic_buffers.set(self.paths.watch), current_watcher.set(self.accesses)
        try:
            yield
        finally:
            symbolic_buffers.reset(tokens[0])
            current_watcher.reset(tokens[1])

    def set_up(self, symbols: Iterable[Operation]) -> None:
        """All of them before the run, so that no way through the function does it."""
        with self._watched():
            super().set_up(symbols)
        self.paths.buffers = {buffer: None for buffer in self.paths.buffers if buffer.storage != CONSTANT}

    def evaluate(self, globals_: Container[str]) -> None:
        paths = self.paths
        with self._watched(), suppress(DeadEnd):
            self.accesses.give(arguments := self.unknowns.arguments(self.signature.inputs))
            if self.scene.exposed:
                self._expose(arguments)
            values = paths.run(lambda: self._shown(arguments, globals_), may_write_first=True)
            self.shown = {key: (value, type_) for (key, type_), value in zip(self._layout or (), values, strict=True)}
        if self.interpreter.made_arbitrary_choice and not paths.may_pick:
            raise UnsupportedError("it has values that are not defined, as frozen poison is")

    def _expose(self, arguments: list[RuntimeValue]) -> None:
        if self.convention.takes_descriptors:
            raise UnsupportedError("what the outside may do to the memory of a descriptor")
        private = unaliased_arguments(self.function)
        given = enumerate(zip(arguments, self.signature.inputs, strict=True))
        self._exposed = [(view, type_) for n, (view, type_) in given if isinstance(view, MemRef) and n not in private]

    def _places(self, results: list[RuntimeValue], held: list[tuple[str, RuntimeValue, Type]]) -> Iterator[_Entry]:
        """Of each memref among the results: whose buffer it is in, if anyone's, and where."""
        homes = {value.buffer: name for name, value, _ in reversed(held) if isinstance(value, MemRef)}
        for number, (value, type_) in enumerate(zip(results, self.signature.results, strict=True)):
            if isinstance(type_, BaseMemRefType):
                view, place = self.paths.settled(value), 0
                if isinstance(view, MemRef) and view.buffer in homes:
                    place = crc32(f"{homes[view.buffer]}{list(view.places())}".encode()) + 1
                elif isinstance(view, MemRef):
                    homes[view.buffer] = f"#{number}"
                yield (_PLACE, number), (place, i64)

    def _shown(self, arguments: list[RuntimeValue], globals_: Container[str]) -> list[RuntimeValue]:
        results, memory = self.convention.call(self.interpreter, arguments), self.held_memory(arguments, globals_)
        held = [*zip(count(), results, self.signature.results), *memory]
        shown: dict[tuple[object, object], tuple[RuntimeValue, Type]] = dict(self._places(results, memory))
        shown |= {(name, key): each for name, value, type_ in held for key, each in self._scalars(value, type_).items()}
        layout = [(key, type_) for key, (_, type_) in shown.items()]
        if self._layout is not None and self._layout != layout:
            raise UnsupportedError("results whose shapes depend on the values of its arguments")
        self._layout = layout
        return [value for value, _ in shown.values()]

    def _scalars(self, value: RuntimeValue, type_: Type) -> dict[object, tuple[RuntimeValue, Type]]:
        if isinstance(value, Either):
            value = self.paths.settled(value)
        if isinstance(value, MemRef):
            value, type_ = value.contents() if value.buffer.is_live else POISON, i8 if type_ is none else type_
        if isinstance(value, Array):
            self.interpreter.spend(len(value.elements) // _SHOWN_IN_A_STEP)
            parts = [((value.shape, n), each, element_type(type_)) for n, each in enumerate(value.elements)]
        elif isinstance(value, Aggregate):
            parts = [(n, each, member_type(type_, n)) for n, each in enumerate(value.members)]  # type: ignore[misc]
        elif value is POISON or value is None or bit_width(type_) > 0:
            return {(): (POISON if value is None else value, type_)}
        else:
            raise UnsupportedError(f"a value of type '{type_}', which shows outside")
        return {(key, inner): entry for key, each, kind in parts for inner, entry in self._scalars(each, kind).items()}


class _Replies(Source):
    """Results of which it is known only that they follow from `operands`."""

    def __init__(self, run: SymbolicRun, subject: str, operands: list[Formula], is_pure: bool) -> None:
        super().__init__(0, {})
        self.run, self.subject, self.operands, self.is_pure = run, subject, operands, is_pure
        self._places = count()

    def scalar(self, type_: Type, place: int) -> RuntimeValue:
        paths, formulas = self.run.paths, self.run.paths.formulas
        bits = formulas.function((self.subject, next(self._places)), bit_width(type_), self.operands)
        self.run.replies += [(formulas.all(*paths.guard), bits)] * (not self.is_pure)
        return Symbolic(paths, bits, formulas.false)


class Outcome:
    """`fault` holds where `after` may not stand for `before`, and `cut` where that is not known.

    `moves` holds where a memref that they return is in another place.
    """

    def __init__(self, before: SymbolicRun, after: SymbolicRun, scene: Scene) -> None:
        self.before, self.after, self.scene = before, after, scene
        formulas, old, new = before.paths.formulas, before.paths, after.paths
        self.formulas = formulas
        shows = formulas.any(formulas.not_(formulas.equal(old.world, new.world)), *self._differences())
        at_abort = formulas.not_(formulas.equal(old.world_at_abort, new.world_at_abort))
        wrong = formulas.select(
            old.aborted, formulas.any(formulas.not_(new.aborted), at_abort), formulas.any(new.aborted, shows)
        )
        is_defined, is_cut = formulas.not_(old.undefined), formulas.any(old.cut, new.cut)
        # A call may never return, so undefined behaviour after it is no reason to leave it out.
        has_acted = formulas.not_(formulas.equal(old.world_at_undefined, old.first_world))
        must_act = formulas.all(has_acted, formulas.not_(new.undefined))
        acts = [formulas.all(here, formulas.equal(world, old.world_at_undefined)) for here, world in new.acts]
        self.cut = formulas.any(formulas.all(is_defined, is_cut), formulas.all(must_act, new.cut))
        self.is_defined = formulas.all(is_defined, formulas.not_(is_cut))
        self.fault = formulas.any(
            formulas.all(self.is_defined, formulas.any(new.undefined, wrong)),
            formulas.all(must_act, formulas.not_(formulas.any(new.cut, *acts))),
        )
        self.moves = formulas.all(self.is_defined, formulas.not_(old.aborted), formulas.any(*self._differences(True)))
        self.cut_reasons = list(old.cut_reasons | new.cut_reasons)

    def _differences(self, of_places: bool = False) -> Iterator[Formula]:
        names = {name for name, _ in self.after.shown}
        for key, (was, type_) in self.before.shown.items():
            has_gone = key[0] not in names and str(key[0]).startswith("@")
            if was is not POISON and not has_gone and (key[0] == _PLACE) == of_places:
                yield differs(self.before.paths, was, self.after.shown.get(key, (POISON,))[0], type_)

    def has_small_indices(self) -> Formula:
        formulas = self.formulas
        indices = [variable for variable, type_ in self.before.unknowns.variables if type_ is index]
        shifted = [formulas.sum([(variable, 1)], variable.width, 1 << 31) for variable in indices]
        return formulas.all(*(formulas.integer("ult", n, formulas.constant(1 << 32, n.width)) for n in shifted))

    def source(self, model: Model) -> Source:
        """The inputs of a model, and then what the outside replies to the first version."""
        numbers = [model(variable) for variable, _ in self.before.unknowns.variables]
        return _Unknowns(
            self.scene, None, numbers + [model(bits) for guard, bits in self.before.replies if model(guard)]
        )


def new_paths(bound: int) -> tuple[Paths, Paths]:
    """For the first version, which may pick among the results that it leaves open, and the second, which may not."""
    formulas = Formulas()
    return Paths(formulas, bound, may_pick=True), Paths(formulas, bound, may_pick=False)
