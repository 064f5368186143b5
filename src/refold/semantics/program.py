"""Evaluating terms on concrete bits."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Final, final

from mypy_extensions import i64

from refold.semantics.operators import OPERATORS
from refold.semantics.terms import Term, constant_bits

_INPUT: Final = 0
_CONSTANT: Final = 1
_SELECT: Final = 2
_POISON_IF: Final = 3
_UB_IF: Final = 4
_UNFOLDED_IF: Final = 5
_OPERATOR: Final = 6
_KINDS: Final = {
    "input": _INPUT,
    "constant": _CONSTANT,
    "select": _SELECT,
    "poison_if": _POISON_IF,
    "ub_if": _UB_IF,
    "unfolded_if": _UNFOLDED_IF,
}


def in_dependency_order(roots: Sequence[Term]) -> list[Term]:
    """Each term under `roots` once, after its arguments."""
    order: list[Term] = []
    seen: set[int] = set()
    pending = [(root, False) for root in reversed(roots)]
    while pending:
        term, is_ready = pending.pop()
        if is_ready:
            order.append(term)
        elif id(term) not in seen:
            seen.add(id(term))
            pending.append((term, True))
            pending.extend([(argument, False) for argument in term.args])
    return order


@final
class _Step:
    def __init__(self, term: Term, arguments: list[int]) -> None:
        self.term = term
        self.arguments = arguments
        self.first: i64 = arguments[0] if arguments else 0
        self.second: i64 = arguments[1] if len(arguments) > 1 else 0
        self.kind = _KINDS.get(term.operator, _OPERATOR)
        self.mask = (1 << term.width) - 1
        self.function: Callable[..., int] | None = OPERATORS[term.operator] if self.kind == _OPERATOR else None
        self.number: int = term.detail if self.kind == _INPUT else constant_bits(term) if self.kind == _CONSTANT else 0


@final
class Outcome:
    """The unsigned bits of each result, which results are poison, and whether anything undefined was met."""

    def __init__(self, bits: list[int], poison: list[bool], is_undefined: bool, is_foldable: bool) -> None:
        self.bits = bits
        self.poison = poison
        self.is_undefined = is_undefined
        self.is_foldable = is_foldable


@final
class Program:
    """Computes `results`. Their "input" terms have, as their detail, a place in the list that `run` takes."""

    def __init__(self, results: Sequence[Term]) -> None:
        self.results = list(results)
        order = in_dependency_order(results)
        numbers = {id(term): number for number, term in enumerate(order)}
        self._steps = [_Step(term, [numbers[id(argument)] for argument in term.args]) for term in order]
        self._outputs = [numbers[id(term)] for term in results]
        self._makes_poison = any(step.kind == _POISON_IF for step in self._steps)
        self._zeros = [0] * len(order)
        self._no_poison = [False] * len(order)

    def run(self, inputs: list[int], poisoned: list[bool] | None = None) -> Outcome:
        bits = self._zeros.copy()
        tracks_poison = self._makes_poison or poisoned is not None
        poison = self._no_poison.copy() if tracks_poison else self._no_poison
        is_undefined, is_foldable = False, True
        for number, step in enumerate(self._steps):
            kind, is_poison = step.kind, False
            if step.function is not None:
                if len(step.arguments) == 2:
                    value = step.function(step.term, bits[step.first], bits[step.second])
                elif len(step.arguments) == 1:
                    value = step.function(step.term, bits[step.first])
                else:
                    value = step.function(step.term, *[bits[argument] for argument in step.arguments])
                if tracks_poison:
                    for argument in step.arguments:
                        is_poison = is_poison or poison[argument]
            elif kind == _INPUT:
                value, is_poison = inputs[step.number], poisoned is not None and poisoned[step.number]
            elif kind == _CONSTANT:
                value = step.number
            elif kind == _SELECT:
                chosen = step.arguments[1 if bits[step.first] else 2]
                value, is_poison = bits[chosen], poison[chosen] or poison[step.first]
            else:
                value, is_poison = bits[step.first], poison[step.first]
                if bits[step.second] or poison[step.second]:
                    is_poison = is_poison or kind == _POISON_IF
                    is_undefined = is_undefined or kind == _UB_IF
                    is_foldable = is_foldable and kind == _POISON_IF
            bits[number] = value if 0 <= value <= step.mask else value & step.mask
            if is_poison:
                poison[number] = True
        outputs = self._outputs
        return Outcome(
            [bits[output] for output in outputs], [poison[output] for output in outputs], is_undefined, is_foldable
        )
