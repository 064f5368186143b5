"""Evaluating terms on concrete bits."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Final, final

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
        self.kind = _KINDS.get(term.operator, _OPERATOR)
        self.mask = (1 << term.width) - 1
        self.function: Callable[..., int] | None = OPERATORS[term.operator] if self.kind == _OPERATOR else None
        self.number: int = term.detail if self.kind == _INPUT else constant_bits(term) if self.kind == _CONSTANT else 0


@final
class Outcome:
    """The unsigned bits of each result, which results are poison, and whether anything undefined was met."""

    def __init__(self) -> None:
        self.bits: list[int] = []
        self.poison: list[bool] = []
        self.is_undefined = False
        self.is_foldable = True


@final
class Program:
    """Computes `results`. Their "input" terms have, as their detail, a place in the list that `run` takes."""

    def __init__(self, results: Sequence[Term]) -> None:
        self.results = list(results)
        order = in_dependency_order(results)
        numbers = {id(term): number for number, term in enumerate(order)}
        self._steps = [_Step(term, [numbers[id(argument)] for argument in term.args]) for term in order]
        self._outputs = [numbers[id(term)] for term in results]

    def run(self, inputs: list[int], poisoned: list[bool] | None = None) -> Outcome:
        outcome = Outcome()
        bits: list[int] = []
        poison: list[bool] = []
        for step in self._steps:
            arguments, kind = step.arguments, step.kind
            if step.function is not None:
                if len(arguments) == 2:
                    value = step.function(step.term, bits[arguments[0]], bits[arguments[1]])
                    is_poison = poison[arguments[0]] or poison[arguments[1]]
                else:
                    value = step.function(step.term, *[bits[argument] for argument in arguments])
                    is_poison = any(poison[argument] for argument in arguments)
            elif kind == _INPUT:
                value, is_poison = inputs[step.number], poisoned is not None and poisoned[step.number]
            elif kind == _CONSTANT:
                value, is_poison = step.number, False
            elif kind == _SELECT:
                chosen = arguments[1 if bits[arguments[0]] else 2]
                value, is_poison = bits[chosen], poison[chosen] or poison[arguments[0]]
            else:
                value, is_poison = bits[arguments[0]], poison[arguments[0]]
                if bits[arguments[1]] or poison[arguments[1]]:
                    is_poison = is_poison or kind == _POISON_IF
                    outcome.is_undefined = outcome.is_undefined or kind == _UB_IF
                    outcome.is_foldable = outcome.is_foldable and kind == _POISON_IF
            bits.append(value & step.mask)
            poison.append(is_poison)
        outcome.bits = [bits[output] for output in self._outputs]
        outcome.poison = [poison[output] for output in self._outputs]
        return outcome
