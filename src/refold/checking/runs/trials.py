"""Testing a function: running it on seeded edge cases, and comparing that with what a later version does."""

from collections.abc import Container, Iterator
from typing import NamedTuple

from refold.checking.prove.latitude import differ_in_zeros
from refold.checking.runs.calling import Convention
from refold.checking.runs.inputs import Source, likely_sharings
from refold.checking.runs.observing import Run, Runner, call_text, difference, is_lowered_call
from refold.interfaces.symbols import Function
from refold.ir.builtin.shaped import element_type
from refold.ir.core.base import Type
from refold.ir.core.operation import Operation
from refold.ir.queries.constants import value_of_constant
from refold.semantics.meaning import scalar_bits

_SEEDS, _SEEDS_FOR_A_SHARING = 32, 4
_ENOUGH = ((16, 0), (4, 1500), (2, 10_000), (1, 20_000))  # so many trials, once they take so many steps together
_FIRST_STEP_LIMIT, _STEP_LIMIT = 30_000, 2000
_ENDLESS = 300_000  # steps beyond ten times as many as before, for a function of the same size


class Mismatch(NamedTuple):
    seed: int
    message: str
    is_in_zeros: bool


def sources_for(function: Function, seeds: int = _SEEDS) -> tuple[list[Source], list[Source]]:
    """Those whose arguments are apart, and those in which some share a buffer. Both favour the function's constants."""
    constants: dict[Type, list[int]] = {}
    for op in function.walk():
        bits = scalar_bits(value_of_constant(op)) if op.definition.is_constant else None
        if bits is not None:
            constants.setdefault(element_type(op.results[0].type), []).extend((bits, bits, bits - 1, bits + 1))
    sharings = [likely_sharings(function, function.signature.inputs, n >= 2) for n in range(_SEEDS_FOR_A_SHARING)]
    shared = [sharing for variants in zip(*sharings, strict=True) for sharing in variants]
    apart = [Source(seed, constants) for seed in range(seeds)]
    return apart, [Source(seed, constants, sharing) for seed, sharing in enumerate(shared, seeds)]


def step_limit_after(before: Run, growth: int) -> int:
    """One op may be lowered to very many, so a function that is `growth` times as large may take longer still."""
    return 10 * max(growth, 1) * before.steps + _ENDLESS


class Trials:
    """What a function does on those seeds for which it is defined. A proved rewrite leaves them good."""

    def __init__(self, function: Operation, pure: Container[str] = ()) -> None:
        assert isinstance(function, Function)
        self.signature, self.size, self.pure = function.signature, len(function.walk()), pure
        self.runs: dict[Source, Run] = {}
        runner, (apart, shared) = Runner(function, self.signature, pure), sources_for(function)
        limit, useful, wasted = _FIRST_STEP_LIMIT, 0, 0
        for source in [] if function.is_declaration else apart:
            run = runner.run(source, limit)
            if run.end == "defined" and not run.is_arbitrary:
                self.runs[source], useful = run, useful + run.steps + source.elements
            else:
                wasted += run.steps + source.elements + _STEP_LIMIT * (run.end == "unknown" or run.is_arbitrary)
            limit = max([_STEP_LIMIT, *(2 * kept.steps for kept in self.runs.values())])
            has_enough = any(len(self.runs) >= count and useful >= steps for count, steps in _ENOUGH)
            takes_input = self.signature.inputs or len(run.observations) > 1
            if has_enough or wasted > _FIRST_STEP_LIMIT + 4 * _STEP_LIMIT or not takes_input:
                break
        spent = 0
        for source in shared if self.runs else []:
            run = runner.run(source, limit)
            if run.end == "defined" and not run.is_arbitrary:
                self.runs[source] = run
            spent += run.steps + source.elements
            if spent > _FIRST_STEP_LIMIT:
                break

    def fits(self, function: Function) -> bool:
        """Whether it can be called with the same values, which a lowering may have given other types."""
        try:
            Convention(self.signature, function)
        except ValueError:
            return False
        return True

    def _reruns(self, function: Operation, only: int | None) -> Iterator[tuple[Source, Run, Run]]:
        assert isinstance(function, Function)
        runner, growth = Runner(function, self.signature, self.pure), len(function.walk()) // self.size
        for source, before in self.runs.items():
            if only in (None, source.seed):
                after = runner.run(source, step_limit_after(before, growth), before.globals)
                if after.end != "unknown" and not after.is_arbitrary:
                    yield source, before, after

    def repeat(self, function: Operation, only: int | None = None) -> Mismatch | int:
        """Run the changed function, on all seeds or `only` one. Gives a difference, or how many runs agreed."""
        agreed = 0
        in_zeros: Mismatch | None = None
        for source, before, after in self._reruns(function, only):
            found = difference(before, after)
            if found is not None and before.has_race:
                continue
            if found is not None and not is_lowered_call(*found):
                old, new = map(str, found)
                message = f"{call_text(function, self.signature, source)} {old} before, and {new} after"
                mismatch = Mismatch(source.seed, message, differ_in_zeros(old, new))
                if not mismatch.is_in_zeros:
                    return mismatch
                in_zeros = in_zeros or mismatch  # which may be allowed, so look on for one that is not
            agreed += 1
        return in_zeros or agreed
