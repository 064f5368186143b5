"""A sparse, optimistic, forward dataflow solver across blocks, regions and calls."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Iterable, Sequence
from typing import Generic, TypeVar

from refold.ir.base import Attribute
from refold.ir.core import Block, Operation
from refold.ir.edges import Edge
from refold.ir.interfaces import Branch, Call, Function, RegionBranch
from refold.ir.symbols import SymbolTables
from refold.ir.traits import ReturnLike
from refold.ir.values import Value
from refold.passes.call_graph import callee_of, internal_symbols, referenced_symbols

Fact = TypeVar("Fact")


class ForwardAnalysis(Generic[Fact]):
    """Finds the blocks that can run, and a fact for each value that they compute.

    A subclass gives the lattice, which must have no endless rising chain, and what single ops do. A value has no fact
    until the solver finds that it can be computed.
    """

    unknown: Fact
    """The fact that holds of every value."""

    def join(self, first: Fact, second: Fact) -> Fact:
        """A fact that holds where either does: `first` itself if it already does."""
        raise NotImplementedError

    def transfer(self, op: Operation, operands: Sequence[Fact]) -> Sequence[Fact | Value] | None:
        """For each result of an op without regions, a fact or a value that it equals. None if nothing is known."""
        raise NotImplementedError

    def constant(self, fact: Fact) -> Attribute | None:
        """The one value that the fact allows, which may decide a branch."""
        return None

    def __init__(self, root: Operation) -> None:
        """Solve for all that is inside `root`."""
        self.facts: dict[Value, Fact] = {}
        self.live: set[Block] = set()
        self._pending: deque[Operation] = deque()
        self._is_pending: set[Operation] = set()
        self._readers: dict[Value, dict[Operation, None]] = {}  # those that depend on a value without using it
        self._callees: dict[Call, Function] = {}
        self._returned: dict[Function, list[Value]] = {}  # stand-ins between a function's returns and its calls
        ops = root.walk()
        self._inside = set(ops[1:])
        # Otherwise all callees are outside, and a run on each function must not index all the others.
        has_symbols = any(op.definition.is_symbol for op in ops[1:])
        self._only_called = self._resolve_calls(root) if has_symbols else set()
        self._enter_regions(root)
        while self._pending:
            op = self._pending.popleft()
            self._is_pending.remove(op)
            self._visit(op)

    def _resolve_calls(self, root: Operation) -> set[Operation]:
        """Returns the symbols that are used by nothing but the calls found."""
        tables = SymbolTables()
        other_uses: Counter[Operation] = Counter()
        for op in root.walk():
            other_uses.update(referenced_symbols(op, tables))
            if isinstance(op, Function):
                self._returned[op] = [Value(type_) for type_ in op.signature.results]
            elif isinstance(op, Call) and (callee := callee_of(op, tables)) and _fits(op, callee, root):
                self._callees[op] = callee
                other_uses[callee] -= 1
        return {symbol for symbol in internal_symbols(root) if not other_uses[symbol]}

    # Recording what is found

    def _schedule(self, ops: Iterable[Operation]) -> None:
        for op in ops:
            if op not in self._is_pending and op.parent in self.live:
                self._is_pending.add(op)
                self._pending.append(op)

    def _learn(self, value: Value, fact: Fact) -> None:
        if value in self.facts:
            fact = self.join(self.facts[value], fact)
            if fact is self.facts[value]:
                return
        self.facts[value] = fact
        self._schedule(value.users)
        self._schedule(self._readers.get(value, ()))

    def _give_up(self, values: Iterable[Value]) -> None:
        for value in values:
            self._learn(value, self.unknown)

    def _flow(self, sources: Iterable[Value], targets: Iterable[Value]) -> None:
        for source, target in zip(sources, targets, strict=False):
            if source in self.facts:
                self._learn(target, self.facts[source])

    def _equate(self, source: Value, result: Value, op: Operation) -> None:
        self._readers.setdefault(source, {})[op] = None
        self._flow([source], [result])

    def _reach(self, block: Block) -> None:
        if block not in self.live:
            self.live.add(block)
            self._schedule(block.ops)

    def _enter_blindly(self, blocks: Iterable[Block]) -> None:
        for block in blocks:
            self._give_up(block.arguments)
            self._reach(block)

    def _enter_regions(self, op: Operation) -> None:
        self._enter_blindly(region.entry for region in op.regions if not region.is_empty)

    # Visiting ops

    def _visit(self, op: Operation) -> None:
        if op.successors or op.definition.is_terminator or op.next is None:
            self._visit_end(op)
        if isinstance(op, RegionBranch):
            self._take_edges(op, op)
            return
        if op.regions and not (isinstance(op, Function) and op in self._only_called):
            self._enter_regions(op)
        if isinstance(op, Call) and op in self._callees:
            self._visit_call(op, self._callees[op])
        elif op.regions or isinstance(op, Call):
            self._give_up(op.results)
        elif op.results and (operands := self._operand_facts(op)) is not None:
            for result, item in zip(
                op.results, self.transfer(op, operands) or [self.unknown] * len(op.results), strict=True
            ):
                if isinstance(item, Value):
                    self._equate(item, result, op)
                else:
                    self._learn(result, item)

    def _operand_facts(self, op: Operation) -> list[Fact] | None:
        """None while one has no fact."""
        facts = []
        for value in op.operands:
            if value not in self.facts and not self._comes_from_outside(value):
                return None
            facts.append(self.facts.setdefault(value, self.unknown))
        return facts

    def _comes_from_outside(self, value: Value) -> bool:
        block = value.block
        return block is not None and block.first not in self._inside

    def _constants(self, op: Operation) -> list[Attribute | None] | None:
        facts = self._operand_facts(op)
        return None if facts is None else [self.constant(fact) for fact in facts]

    def _visit_call(self, call: Call, callee: Function) -> None:
        entry = callee.regions[0].entry
        self._flow(call.call_arguments, entry.arguments)
        self._reach(entry)
        for returned, result in zip(self._returned[callee], call.results, strict=True):
            self._equate(returned, result, call)

    def _visit_end(self, op: Operation) -> None:
        parent = op.parent_op
        if isinstance(op, Branch):
            self._visit_branch(op)
        elif op.successors:
            self._enter_blindly(op.successors)
        elif isinstance(parent, Function) and parent in self._returned:
            if op.has_trait(ReturnLike):
                self._flow(op.operands, self._returned[parent])
            else:
                self._give_up(self._returned[parent])
        elif isinstance(parent, RegionBranch) and parent in self._inside:
            if op.definition.is_registered:
                self._take_edges(parent, op)
            else:
                self._enter_regions(parent)
                self._give_up(parent.results)

    def _visit_branch(self, branch: Branch) -> None:
        constants = self._constants(branch)
        if constants is None:
            return
        taken = branch.taken_successor(constants)
        for index, successor in enumerate(branch.successors):
            if taken is None or taken is successor:
                self._flow(branch.successor_operands(index), successor.arguments)
                self._reach(successor)

    def _take_edges(self, op: RegionBranch, source: Operation) -> None:
        constants = self._constants(source)
        for edge in () if constants is None else op.edges_given(source, constants):
            self._take_edge(op, source, edge)

    def _take_edge(self, op: RegionBranch, source: Operation, edge: Edge) -> None:
        self._flow(source.operands[edge.start :], edge.inputs)
        passed = set(edge.inputs[: len(source.uses) - edge.start])
        defined: Sequence[Value] = op.results if edge.target is None else edge.target.arguments
        self._give_up(value for value in defined if value not in passed)
        if edge.target is not None and not edge.target.is_empty:
            self._reach(edge.target.entry)


def _fits(call: Call, callee: Function, root: Operation) -> bool:
    """Whether values pass one to one between the call and a callee that is being analysed."""
    passed = tuple(value.type for value in call.call_arguments)
    is_alike = passed == callee.regions[0].entry.argument_types and call.result_types == callee.signature.results
    return is_alike and root.contains(callee)
