"""Claims that one computation refines another, and trying them on concrete bits."""

import itertools
import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from refold.checking.prove.samples import edge_bits, is_same_scalar, scalar_text
from refold.ir.builtin.types import FloatType, IntegerType
from refold.ir.core.operation import Operation
from refold.ir.queries.constants import value_of_constant
from refold.rewriting.conversion.casts import CAST
from refold.semantics.meaning import MAX_FOLDED_WIDTH, apply_semantics, scalar_bits
from refold.semantics.program import Outcome, Program, in_dependency_order
from refold.semantics.terms import Bits, Term, constant_bits, term_for, term_width

Inputs = Mapping[int, int | None]
"""The bits of each "input" term, by its detail; None is poison."""

NARROW_INDEX = 32
_MOST_CHOICES = 8


class InexpressibleError(Exception):
    """Something that has no formula."""


def leaves_index_width_open(ops: Iterable[Operation]) -> bool:
    """The index dialect is for all targets. Other dialects compute with an index as with the 64 bits that store it."""
    return any(op.definition.prefix == "index" for op in ops)


def result_terms(op: Operation, operands: Sequence[Term]) -> list[Term]:
    """What `op` computes. A conversion's cast between types of one width keeps the bits."""
    widths = [term_width(type_) for type_ in op.result_types]
    if all(0 < width <= MAX_FOLDED_WIDTH for width in widths):
        if op.name == CAST and widths and widths == [operand.width for operand in operands]:
            return [term_for(t, "bitcast", operand) for t, operand in zip(op.result_types, operands, strict=True)]
        value = value_of_constant(op) if op.definition.is_constant else None
        if value is not None and (value.is_poison or scalar_bits(value) is not None):
            bits = Bits("constant", IntegerType(widths[0]), detail=scalar_bits(value) or 0)
            return [term_for(op.results[0].type, "bitcast", bits).poison_if(value.is_poison)]
    typed = [term_for(type_, "bitcast", term) for type_, term in zip(op.operand_types, operands, strict=True)]
    results = apply_semantics(op, typed)
    if results is None:
        raise InexpressibleError(f"{op.name} has no semantics")
    return results


class Counterexample(NamedTuple):
    inputs: Inputs
    before: str
    after: str

    def describe(self, names: Mapping[str, Term]) -> str:
        """`names` has the "input" terms to mention."""
        given = ", ".join(
            f"{name}={scalar_text(term.scalar_type, self.inputs[term.detail], term.width)}"
            for name, term in names.items()
            if term.detail in self.inputs
        )
        return f"{given or 'it'} gives {self.before} before and {self.after} after"


class Claim:
    """Where `guards` hold and `before` is defined, `after` is defined and its first `compared` terms are no different.

    Any value may replace poison. The inputs whose details are in `constants` are never poison.
    Those in `choices` are bits that `before` is free to pick: the claim holds if it does for one way to pick them.
    """

    def __init__(
        self,
        before: Sequence[Term],
        after: Sequence[Term],
        compared: int,
        guards: Sequence[Term] = (),
        constants: frozenset[int] = frozenset(),
        choices: tuple[int, ...] = (),
    ) -> None:
        self.choices = choices
        self.before, self.after, self.compared, self.guards, self.constants = before, after, compared, guards, constants
        self.terms = in_dependency_order([*guards, *before, *after])
        self.inputs: dict[int, Term] = {term.detail: term for term in self.terms if term.operator == "input"}
        self._programs: list[Program] = []

    def key(self) -> tuple[object, ...]:
        """Equal for claims that differ only in the names of their types."""
        numbers = {id(term): number for number, term in enumerate(self.terms)}
        steps = [
            (
                term.operator,
                term.scalar_type if isinstance(term.scalar_type, FloatType) else term.width,
                constant_bits(term) if term.operator == "constant" else term.detail,
                *[numbers[id(argument)] for argument in term.args],
            )
            for term in self.terms
        ]
        roots = [tuple(numbers[id(term)] for term in terms) for terms in (self.guards, self.before, self.after)]
        return self.compared, self.constants, self.choices, *roots, *steps

    def samples(self, count: int) -> Iterator[Inputs]:
        """Edge cases, the same on every call."""
        chance = random.Random(0)
        pools = {number: edge_bits(term.scalar_type, chance) for number, term in sorted(self.inputs.items())}
        for _ in range(count if pools else 1):
            yield {number: chance.choice(pool) for number, pool in pools.items()}

    def evaluate(self, inputs: Inputs) -> tuple[Outcome, Outcome] | None:
        """What comes out before and after; None if the claim says nothing of these inputs."""
        self._programs = self._programs or [Program(terms) for terms in (self.guards, self.before, self.after)]
        given = [inputs.get(number, 0) for number in range(max(self.inputs, default=-1) + 1)]
        bits, poisoned = [value or 0 for value in given], [value is None for value in given]
        guards, before, after = (program.run(bits, poisoned) for program in self._programs)
        return (before, after) if all(guards.bits) and not before.is_undefined else None

    def counterexample(self, inputs: Inputs) -> Counterexample | None:
        """If `inputs` break the claim, whatever `before` picks."""
        if len(self.choices) > _MOST_CHOICES:
            return None
        first = None
        for picks in itertools.product((0, 1), repeat=len(self.choices)):
            found = self._fault({**inputs, **dict(zip(self.choices, picks, strict=True))})
            if found is None:
                return None
            first = first or found
        return first

    def _fault(self, inputs: Inputs) -> Counterexample | None:
        outcomes = self.evaluate(inputs)
        if outcomes is None:
            return None
        before, after = outcomes
        for number, term in enumerate(self.before[: self.compared]):
            is_same = not after.poison[number] and is_same_scalar(
                term.scalar_type, before.bits[number], after.bits[number]
            )
            if not (is_same or before.poison[number]):
                return Counterexample(inputs, self._text(before), self._text(after))
        return Counterexample(inputs, self._text(before), self._text(after)) if after.is_undefined else None

    def _text(self, outcome: Outcome) -> str:
        if outcome.is_undefined:
            return "undefined behaviour"
        compared = zip(self.before[: self.compared], outcome.bits, outcome.poison, strict=False)
        texts = [scalar_text(term.scalar_type, None if poison else bits, term.width) for term, bits, poison in compared]
        return ", ".join(texts) or "nothing"
