"""Whether values refine others, where ops without regions compute them and handlers say how, as for vectors."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import count
from typing import Any

from refold.checking.prove.claims import InexpressibleError
from refold.checking.prove.prover import Answer
from refold.checking.runs.inputs import Source
from refold.checking.runs.observing import value_text
from refold.checking.symbolic.evaluator import SymbolicInterpreter
from refold.checking.symbolic.formulas import Formula, Formulas
from refold.checking.symbolic.paths import DeadEnd, Paths
from refold.checking.symbolic.solving import Model, Solver
from refold.checking.symbolic.values import Symbolic, bits_of, differs
from refold.execution.faults import ExecutionError, UndefinedBehaviorError
from refold.execution.interpreter import Frame, Interpreter
from refold.execution.lifting import run_on_scalars
from refold.execution.refinement import refines
from refold.execution.runtime_values import POISON, Array, RuntimeValue, symbolic_buffers
from refold.ir.builtin.shaped import BaseMemRefType, ShapedType, element_type
from refold.ir.core.base import Type
from refold.ir.core.operation import Operation
from refold.ir.core.values import Value
from refold.semantics.meaning import bit_width
from refold.semantics.program import Program, in_dependency_order
from refold.semantics.terms import Term

Definition = tuple[Operation, Sequence[Value]] | Term | None
"""An op with the values that stand for its results, a rule's literal, or None for a value that may be anything."""
Definer = Callable[[Value], Definition]

_MOST_ELEMENTS = 256
_STEPS = 20_000


class _Inputs(Source):
    """The same unknowns for both sides, or with a `model`, the numbers that it gives them."""

    most_elements = _MOST_ELEMENTS

    def __init__(self, paths: Paths, keys: dict[object, int], model: Model | None = None) -> None:
        super().__init__(0, {})
        self.paths, self.keys, self.model = paths, keys, model
        self.given: dict[object, RuntimeValue] = {}

    def of(self, key: object, type_: Type) -> RuntimeValue:
        """The key of a constant is its number; only other values may be poison."""
        is_open = isinstance(type_, ShapedType) and (not type_.has_static_shape or getattr(type_, "is_scalable", False))
        if is_open or isinstance(type_, BaseMemRefType) or bit_width(type_) <= 0:
            raise InexpressibleError(f"{type_} has no fixed number of bits")
        if key not in self.given:
            self._names = ((self.keys.setdefault(key, len(self.keys)), place) for place in count())
            self._may_be_poison = not isinstance(key, int)
            self.given[key] = self.value(type_, 0)
        return self.given[key]

    def scalar(self, type_: Type, place: int) -> RuntimeValue:
        formulas, name = self.paths.formulas, next(self._names)
        bits = formulas.variable(name, bit_width(type_))
        poison = formulas.variable((name, "poison"), 1) if self._may_be_poison else formulas.false
        if self.model is None:
            return Symbolic(self.paths, bits, poison)
        return POISON if self.model(poison) else self.model(bits)


class _Side:
    def __init__(self, definer: Definer, inputs: _Inputs, frame: Frame) -> None:
        self.definer, self.inputs, self.frame = definer, inputs, frame
        self.values: dict[Value, RuntimeValue] = {}

    def term(self, term: Term) -> RuntimeValue:
        leaves = {part.detail: part for part in in_dependency_order([term]) if part.operator == "input"}
        given = [
            self.inputs.of(n, leaves[n].scalar_type) if n in leaves else 0 for n in range(max(leaves, default=0) + 1)
        ]
        return run_on_scalars(Program([term]), given)[0]

    def __getitem__(self, value: Value) -> RuntimeValue:
        if value not in self.values:
            definition = self.definer(value)
            if definition is None:
                self.values[value] = self.inputs.of(value, value.type)
            elif isinstance(definition, Term):
                scalar, type_ = self.term(definition), value.type
                self.values[value] = Array.splat(type_.shape, scalar) if isinstance(type_, ShapedType) else scalar
            else:
                op, results = definition
                self.frame.values.update({operand: self[operand] for operand in op.operands})
                self.frame.run_op(op)
                self.values.update(zip(results, [self.frame.values[result] for result in op.results], strict=True))
        return self.values[value]


class Refinement:
    """The claim that where `guards` hold, the second value of each pair refines the first.

    `old` and `new` say what defines a value on each side. The values `computed` must be defined on the new one too.
    """

    def __init__(
        self,
        pairs: Sequence[tuple[Value, Value]],
        old: Definer,
        new: Definer,
        guards: Sequence[Term] = (),
        computed: Sequence[Value] = (),
    ) -> None:
        self.pairs, self.definers, self.guards, self.computed = pairs, (old, new), guards, computed
        self.formulas = Formulas()
        self._keys: dict[object, int] = {}

    def _evaluate(self, side: _Side, number: int) -> list[RuntimeValue]:
        return [side[value] for value in (*(pair[number] for pair in self.pairs), *(self.computed if number else ()))]

    def _symbolic(self, number: int) -> tuple[Paths, list[RuntimeValue], Formula]:
        paths = Paths(self.formulas, 0, may_pick=not number)
        side = _Side(
            self.definers[number], _Inputs(paths, self._keys), SymbolicInterpreter(paths, max_steps=_STEPS).new_frame()
        )
        token = symbolic_buffers.set(paths.watch)
        try:
            applies = self.formulas.all(*[bits_of(paths, side.term(guard), 1) for guard in self.guards])
            values = paths.run(lambda: self._evaluate(side, number), may_write_first=False)
        except (DeadEnd, ExecutionError, RecursionError):
            raise InexpressibleError(next(iter(paths.cut_reasons), "it is never defined")) from None
        except IndexError:  # NumPy takes only known indices
            raise InexpressibleError("it slices at unknown offsets") from None
        finally:
            symbolic_buffers.reset(token)
        if side.frame.interpreter.made_arbitrary_choice or paths.aborted is not self.formulas.false:
            raise InexpressibleError("it may abort, or choose a value")
        return paths, values, applies

    def settle(self, steps: int, names: Callable[[Any], str] = str) -> Answer:
        """A refutation's reason has the inputs, by their `names`. Raises `InexpressibleError`."""
        formulas = self.formulas
        (new, after, _), (old, before, applies) = self._symbolic(1), self._symbolic(0)
        faults = [new.undefined]
        for (value, _), was, now in zip(self.pairs, before, after, strict=False):
            if not all(isinstance(each, Array | Symbolic | int) or each is POISON for each in (was, now)):
                raise InexpressibleError(f"{value.type} has no fixed number of bits")
            elements = [getattr(each, "elements", [each]) for each in (was, now)]
            faults += [differs(old, a, b, element_type(value.type)) for a, b in zip(*elements, strict=True)]
        holds = formulas.all(applies, formulas.not_(old.undefined))
        solver, is_cut = Solver(formulas, steps), formulas.any(old.cut, new.cut)
        answer = solver.find(formulas.all(holds, formulas.not_(is_cut), formulas.any(*faults)))
        if callable(answer):
            return self._confirmed(_Inputs(old, self._keys, answer), names)
        if solver.find(formulas.all(holds, is_cut)) != "never" or not callable(solver.find(holds)):
            raise InexpressibleError(next(iter(old.cut_reasons | new.cut_reasons), "its guard never holds"))
        return Answer("proved" if answer == "never" else "timed out")

    def _confirmed(self, inputs: _Inputs, names: Callable[[Any], str]) -> Answer:
        old, new = (_Side(definer, inputs, Interpreter().new_frame()) for definer in self.definers)
        types = [value.type for value, _ in self.pairs]
        try:
            before = self._evaluate(old, 0)
            try:
                after = self._evaluate(new, 1)
                text = "" if all(map(refines, after, before, types)) else ", ".join(map(value_text, after, types))
            except UndefinedBehaviorError:
                text = "undefined behaviour"
        except ExecutionError:
            text = ""
        if not text:
            raise InexpressibleError("the solver found a difference that a run does not show")
        shown = (
            f"{names(key)}={value_text(value, getattr(key, 'type', types[0]))}" for key, value in inputs.given.items()
        )
        return Answer(
            "refuted", f"{', '.join(shown)} gives {', '.join(map(value_text, before, types))} before and {text} after"
        )
