"""What the forward and the backward solver share: the lattice, widening, and which calls can be followed."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import Counter
from typing import Generic, TypeVar

from refold.analysis.call_graph import callee_of, internal_symbols, referenced_symbols
from refold.interfaces.symbols import Call, Function
from refold.ir.core.operation import Operation
from refold.ir.core.values import Value
from refold.ir.queries.symbols import SymbolTables

Fact = TypeVar("Fact")

_MOST_CHANGES = 1000


class Analysis(ABC, Generic[Fact]):
    """A lattice of facts about values. Facts are immutable, and compared with `==`.

    A fact that has risen 1,000 times becomes `unknown`, so a solver ends even on a lattice without `widen`.
    """

    unknown: Fact
    """The fact that holds of every value."""
    changes_before_widening = 3
    follows_open_calls = True
    """Whether facts pass through calls of a function that has other uses, or that is visible outside."""

    @abstractmethod
    def join(self, first: Fact, second: Fact) -> Fact:
        """The best fact that holds where either does."""

    def widen(self, previous: Fact, joined: Fact) -> Fact:
        """A fact at or above `joined`, for a value where paths meet that keeps rising, as a loop's counter does."""
        return joined

    def __init__(self, root: Operation) -> None:
        self.facts: dict[Value, Fact] = {}
        self._changes: Counter[Value] = Counter()
        self._callees: dict[Call, Function] = {}
        self._returned: dict[Function, list[Value]] = {}  # stand-ins between a function's returns and its calls
        ops = root.walk()
        self._inside = set(ops[1:])
        # Otherwise all callees are outside, and a run on each function must not index all the others.
        has_symbols = any(op.definition.is_symbol for op in ops[1:])
        self._only_called = self._resolve_calls(root) if has_symbols else set()
        if not self.follows_open_calls:
            self._callees = {call: callee for call, callee in self._callees.items() if callee in self._only_called}

    def _resolve_calls(self, root: Operation) -> set[Operation]:
        """Returns the symbols that are used by nothing but the calls found."""
        tables = SymbolTables()
        other_uses: Counter[Operation] = Counter()
        for op in root.walk():
            for symbol in referenced_symbols(op, tables):
                other_uses[symbol] += 1
            if isinstance(op, Function):
                self._returned[op] = [Value(type_) for type_ in op.signature.results]
            elif isinstance(op, Call) and (callee := callee_of(op, tables)) and _fits(op, callee, root):
                self._callees[op] = callee
                other_uses[callee] -= 1
        return {symbol for symbol in internal_symbols(root) if not other_uses[symbol]}

    def _raise(self, value: Value, fact: Fact, is_merge: bool) -> bool:
        """Join `fact` into that of `value`, and say whether that changed."""
        if value in self.facts:
            previous = self.facts[value]
            if fact is previous:
                return False
            fact = self.join(previous, fact)
            if fact is previous or fact == previous or self._changes[value] > _MOST_CHANGES:
                return False
            self._changes[value] += 1
            if self._changes[value] > _MOST_CHANGES:
                fact = self.unknown
            elif is_merge and self._changes[value] > self.changes_before_widening:
                fact = self.widen(previous, fact)
        self.facts[value] = fact
        return True


def _fits(call: Call, callee: Function, root: Operation) -> bool:
    """Whether values pass one to one between the call and a callee that is being analysed."""
    passed = tuple(value.type for value in call.call_arguments)
    is_alike = passed == callee.regions[0].entry.argument_types and call.result_types == callee.signature.results
    return is_alike and root.contains(callee)
