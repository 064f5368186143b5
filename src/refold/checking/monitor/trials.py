"""Testing a function: running it on seeded edge cases, and comparing all that shows with an earlier run."""

import random
from collections.abc import Sequence
from itertools import combinations
from math import prod
from typing import Literal, NamedTuple

from refold.checking.prove.latitude import differ_in_zeros
from refold.checking.prove.samples import edge_bits, scalar_text
from refold.execution.faults import (
    AbortError,
    ExecutionError,
    LimitReachedError,
    UndefinedBehaviorError,
    UnsupportedError,
)
from refold.execution.interpreter import Interpreter
from refold.execution.memory import Buffer, MemRef
from refold.execution.refinement import refines, snapshot
from refold.execution.runtime_values import POISON, Aggregate, Array, RuntimeValue
from refold.interfaces.symbols import Function
from refold.ir.builtin.shaped import DYNAMIC, BaseMemRefType, MemRefType, ShapedType, element_type
from refold.ir.builtin.types import ComplexType, FloatType, index, none
from refold.ir.core.base import Type
from refold.ir.core.operation import Operation
from refold.ir.queries.constants import value_of_constant
from refold.ir.queries.symbols import symbol_name
from refold.semantics.meaning import MAX_FOLDED_WIDTH, bit_width, scalar_bits

_SEEDS = 32  # those beyond are for arguments that share a buffer
_MOST_SHARINGS, _SEEDS_FOR_A_SHARING = 12, 4
_ENOUGH = ((16, 0), (4, 1500), (2, 10_000), (1, 20_000))  # so many trials, once they take so many steps together
_FIRST_STEP_LIMIT, _STEP_LIMIT = 30_000, 2000
_ENDLESS = 300_000  # steps beyond ten times as many as before, for a function of the same size
_MOST_ELEMENTS = 8192  # in all that is made up for one run
_SHOWN_ELEMENTS = 12
_INDICES = [
    0,
    1,
    2,
    3,
    4,
    7,
    8,
    31,
    100,
    -1,
    -2,
    -7,
]  # loops, shapes and affine maps take for granted that none overflows


class Observation(NamedTuple):
    """Something that shows of a run: a result, the memory that it leaves, or a call to the outside."""

    subject: str
    values: Sequence[RuntimeValue] = ()
    types: Sequence[Type] = ()

    def refines(self, before: "Observation") -> bool:
        if (self.subject, len(self.values)) != (before.subject, len(before.values)):
            return False
        return all(
            (isinstance(old, int) and bit_width(type_) < 0) or refines(new, old, type_)  # addresses may differ
            for new, old, type_ in zip(self.values, before.values, before.types, strict=True)
        )

    def __str__(self) -> str:
        return f"{self.subject} {', '.join(map(value_text, self.values, self.types))}".rstrip()


class Run(NamedTuple):
    end: Literal["defined", "undefined", "endless", "unknown"]
    observations: list[Observation]
    memory: dict[str, Observation]
    steps: int


class Mismatch(NamedTuple):
    seed: int
    message: str
    is_in_zeros: bool


def value_text(value: RuntimeValue, type_: Type) -> str:
    if isinstance(value, Array | Aggregate):
        parts = value.elements if isinstance(value, Array) else value.members
        shown = [value_text(part, getattr(type_, "element_type", none)) for part in parts[:_SHOWN_ELEMENTS]]
        return f"[{', '.join(shown)}{', ...' * (len(parts) > _SHOWN_ELEMENTS)}]"
    is_scalar = isinstance(value, int) and bit_width(type_) > 0
    return scalar_text(type_, value) if is_scalar else str(value)


class _Source:
    """Values of any type. Even seeds give small integers, which make good indices; odd ones give edge cases."""

    def __init__(self, seed: int, constants: dict[Type, list[int]]) -> None:
        self.seed, self.constants = seed, constants
        self.chance = random.Random(seed)
        self.elements = 0
        self._pools: dict[Type, list[int]] = {index: _INDICES}

    def value(self, type_: Type, place: int) -> RuntimeValue:
        if not isinstance(type_, ShapedType):
            return self._scalar(type_, place)
        sizes = type_.shape if type_.has_rank else [DYNAMIC]
        shape = [4 + self.seed // 2 % 2 if size == DYNAMIC else size for size in sizes]
        self.elements += prod(shape)
        if self.elements > _MOST_ELEMENTS:
            raise UnsupportedError(f"'{type_}' is too large to try")
        contents = Array(shape, [self.value(type_.element_type, -1) for _ in range(prod(shape))])
        return MemRef.holding(type_, contents) if isinstance(type_, BaseMemRefType) else contents

    def _scalar(self, type_: Type, place: int) -> RuntimeValue:
        width = bit_width(type_)
        if isinstance(type_, ComplexType):
            return Aggregate([self._scalar(type_.element_type, -1) for _ in range(2)])
        if not 0 < width <= MAX_FOLDED_WIDTH:
            return POISON  # enough to run a function that only passes it on
        if width == 1 and place >= 0 and self.seed < 2:
            return self.seed
        if self.seed % 2 == 0 and not isinstance(type_, FloatType):
            return self.chance.randrange(4 if place >= 0 else 100) & (1 << width) - 1
        if type_ not in self._pools:
            self._pools[type_] = edge_bits(type_, self.chance)
        nearby = self.constants.get(type_) if self.chance.random() < 0.3 else None
        return self.chance.choice(nearby or self._pools[type_]) & (1 << width) - 1


def _sharings(function: Operation, types: Sequence[Type]) -> list[Sequence[int]]:
    """Groups of arguments, by place, that a caller may put in one buffer."""
    stated = getattr(function, "arg_attrs", None) or ()
    apart = {place for place, entry in enumerate(stated) if any(name == "llvm.noalias" for name, _ in entry.entries)}
    alike: dict[object, list[int]] = {}
    for place, type_ in enumerate(types):
        if isinstance(type_, BaseMemRefType) and place not in apart:
            alike.setdefault((type_.element_type, type_.memory_space), []).append(place)
    pairs = [pair for places in alike.values() for pair in combinations(places, 2)]
    return [*(places for places in alike.values() if len(places) > 2), *pairs][:_MOST_SHARINGS]


def _share_buffer(memrefs: list[MemRef], types: list[Type], seed: int) -> None:
    """They start at one place, or for some seeds one element apart where a type leaves its offset open."""
    cells = max((memref.buffer.cells for memref in memrefs), key=len)
    known = [cell for cell in cells if cell is not POISON] or [POISON]
    buffer = Buffer([known[place % len(known)] for place in range(len(cells) + 1)])
    may_shift = seed % _SEEDS_FOR_A_SHARING >= 2
    for memref, type_ in zip(memrefs, types, strict=True):
        memref.buffer = buffer
        layout = type_.strides_and_offset() if isinstance(type_, MemRefType) else None
        if may_shift and layout is not None and layout[1] == DYNAMIC:
            memref.offset, may_shift = memref.offset + 1, False


class _Runner:
    """Calls to the outside, and ops that nothing is known of, are observations whose results are made up."""

    def __init__(
        self,
        function: Operation,
        types: Sequence[Type],
        constants: dict[Type, list[int]],
        sharings: list[Sequence[int]],
    ) -> None:
        self.function, self.types, self.constants = function, types, constants
        self.sharings = sharings
        self.interpreter = Interpreter(on_unsupported=self._unknown_op, on_external_call=self._external_call)
        self.source = _Source(0, constants)
        self.observations: list[Observation] = []

    def arguments(self, seed: int) -> list[RuntimeValue]:
        self.source = _Source(seed, self.constants)
        arguments = [self.source.value(type_, place) for place, type_ in enumerate(self.types)]
        if seed >= _SEEDS:
            group = self.sharings[(seed - _SEEDS) // _SEEDS_FOR_A_SHARING]
            _share_buffer([arguments[place] for place in group], [self.types[place] for place in group], seed)
        return arguments

    def _leave(
        self, subject: str, given: Sequence[RuntimeValue], types: Sequence[Type], wanted: Sequence[Type]
    ) -> list[RuntimeValue]:
        self.observations.append(Observation(subject, list(map(self._seen, given)), types))
        return [self.source.value(type_, len(self.observations)) for type_ in wanted]

    def _seen(self, value: RuntimeValue) -> RuntimeValue:
        if isinstance(value, MemRef):
            self.interpreter.spend_on_elements(prod(value.shape))
        return snapshot(value)

    def _unknown_op(self, op: Operation, operands: list[RuntimeValue]) -> list[RuntimeValue] | None:
        if op.definition.is_registered or op.regions:
            return None
        return self._leave(f"runs '{op.name}' on", operands, op.operand_types, op.result_types)

    def _external_call(self, callee: Operation, arguments: list[RuntimeValue]) -> list[RuntimeValue] | None:
        if not isinstance(callee, Function) or len(arguments) != len(callee.signature.inputs):
            return None
        signature = callee.signature
        return self._leave(f"calls @{symbol_name(callee)} with", arguments, signature.inputs, signature.results)

    def run(self, seed: int, limit: int) -> Run:
        interpreter, function = self.interpreter, self.function
        assert isinstance(function, Function)
        interpreter.reset()
        interpreter.max_steps, interpreter.steps, self.observations = limit, 0, []
        memory: dict[str, Observation] = {}
        try:
            arguments = self.arguments(seed)
            results = interpreter.call(function, arguments)
            ending = Observation("returns", list(map(self._seen, results)), function.signature.results)
            held = [(f"%arg{number}", *pair) for number, pair in enumerate(zip(arguments, self.types, strict=True))]
            held += [(f"@{symbol_name(op)}", value, _global_type(op)) for op, value in interpreter.globals.items()]
            for name, value, type_ in held:
                if isinstance(value, MemRef):
                    memory[name] = Observation(f"leaves {name} as", [self._seen(value)], [type_])
        except AbortError:
            ending = Observation("aborts")
        except UndefinedBehaviorError as error:
            reason = Observation(f"has {error.diagnostics[0].message}")
            return Run("unknown" if interpreter.made_arbitrary_choice else "undefined", [reason], {}, interpreter.steps)
        except LimitReachedError:
            end = Observation(f"does not end within {limit} steps")
            return Run("endless" if interpreter.steps > limit else "unknown", [end], {}, interpreter.steps)
        except ExecutionError:
            return Run("unknown", [], {}, interpreter.steps)
        printed = [Observation(f"prints {''.join(interpreter.output)!r}")] if interpreter.output else []
        observations = [*self.observations, *printed, ending]
        return Run(
            "unknown" if interpreter.made_arbitrary_choice else "defined", observations, memory, interpreter.steps
        )


def _global_type(op: Operation) -> Type:
    types = (getattr(attribute, "value", None) for attribute in op.properties)
    return next((type_ for type_ in types if isinstance(type_, ShapedType)), none)


def _difference(before: Run, after: Run) -> tuple[Observation, Observation] | None:
    if after.end != "defined":
        return before.observations[-1], after.observations[0]
    pairs = list(zip(before.observations, after.observations, strict=False))  # each list ends as no other item does
    left = [(seen, after.memory[name]) for name, seen in before.memory.items() if name in after.memory]
    pairs += [(old, new) for old, new in left if (old.types[0] is none) == (new.types[0] is none)]  # lowered: bytes
    return next(((old, new) for old, new in pairs if not new.refines(old)), None)


def _listed(arguments: list[RuntimeValue], types: Sequence[Type]) -> str:
    texts = []
    for number, (value, type_) in enumerate(zip(arguments, types, strict=True)):
        earlier = arguments[:number] if isinstance(value, MemRef) else []
        twins = (f"%arg{n}" for n, other in enumerate(earlier) if getattr(other, "buffer", None) is value.buffer)
        twin = next(twins, None)
        texts.append(f"%arg{number}={value_text(snapshot(value), type_)}{f' in the buffer of {twin}' if twin else ''}")
    return ", ".join(texts)


def _are_alike(old: Sequence[Type], new: Sequence[Type]) -> bool:
    """Whether values of the ones serve as values of the others, as a conversion may leave them."""
    return len(old) == len(new) and all(
        a is b or (a is element_type(a) and b is element_type(b) and 0 < bit_width(a) == bit_width(b))
        for a, b in zip(old, new, strict=True)
    )


class Trials:
    """What a function does on those seeds for which it is defined. A proved rewrite leaves them good."""

    def __init__(self, function: Operation) -> None:
        assert isinstance(function, Function)
        self.signature = function.signature
        self.sharings = _sharings(function, self.signature.inputs)
        self.constants: dict[Type, list[int]] = {}
        ops = function.walk()
        self.size = len(ops)
        for op in ops:
            bits = scalar_bits(value_of_constant(op)) if op.definition.is_constant else None
            if bits is not None:
                self.constants.setdefault(element_type(op.results[0].type), []).extend((bits, bits, bits - 1, bits + 1))
        self.runs: dict[int, Run] = {}
        runner, limit, useful, wasted = self._runner(function), _FIRST_STEP_LIMIT, 0, 0
        for seed in range(0 if function.is_declaration else _SEEDS):
            run = runner.run(seed, limit)
            if run.end == "defined":
                self.runs[seed], useful = run, useful + run.steps + runner.source.elements
            else:
                wasted += run.steps + runner.source.elements + _STEP_LIMIT * (run.end == "unknown")
            limit = max([_STEP_LIMIT, *(2 * kept.steps for kept in self.runs.values())])
            has_enough = any(len(self.runs) >= count and useful >= steps for count, steps in _ENOUGH)
            takes_input = self.signature.inputs or len(run.observations) > 1
            if has_enough or wasted > _FIRST_STEP_LIMIT + 4 * _STEP_LIMIT or not takes_input:
                break
        spent = 0
        for seed in range(_SEEDS, _SEEDS + _SEEDS_FOR_A_SHARING * len(runner.sharings) * bool(self.runs)):
            run = runner.run(seed, limit)
            if run.end == "defined":
                self.runs[seed] = run
            spent += run.steps + runner.source.elements
            if spent > _FIRST_STEP_LIMIT:
                break

    def _runner(self, function: Operation) -> _Runner:
        return _Runner(function, self.signature.inputs, self.constants, self.sharings)

    def fits(self, function: Function) -> bool:
        old, new = self.signature, function.signature
        return _are_alike(old.inputs, new.inputs) and _are_alike(old.results, new.results)

    def repeat(self, function: Operation, only: int | None = None) -> Mismatch | int:
        """Run the changed function, on all seeds or `only` one. Gives a difference, or how many runs agreed."""
        runner, agreed = self._runner(function), 0
        in_zeros: Mismatch | None = None
        growth = max(len(function.walk()) // self.size, 1)  # one op may be lowered to very many
        for seed, before in self.runs.items():
            if only not in (None, seed):
                continue
            after = runner.run(seed, 10 * growth * before.steps + _ENDLESS)
            if after.end == "unknown":
                continue
            difference = _difference(before, after)
            if difference is not None:
                old, new = map(str, difference)
                call = f"@{symbol_name(function)}({_listed(runner.arguments(seed), self.signature.inputs)})"
                mismatch = Mismatch(seed, f"{call} {old} before, and {new} after", differ_in_zeros(old, new))
                if not mismatch.is_in_zeros:
                    return mismatch
                in_zeros = in_zeros or mismatch  # which may be allowed, so look on for one that is not
            agreed += 1
        return in_zeros or agreed
