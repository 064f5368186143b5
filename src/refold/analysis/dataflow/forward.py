"""A sparse, optimistic, forward dataflow solver across blocks, regions and calls."""

from __future__ import annotations

from abc import abstractmethod
from collections import deque
from collections.abc import Iterable, Sequence

from refold.analysis.dataflow.solver import Analysis, Fact
from refold.interfaces.control_flow import Branch, RegionBranch
from refold.interfaces.symbols import Call, Function
from refold.ir.core.base import Attribute
from refold.ir.core.operation import Block, Operation
from refold.ir.core.values import Value
from refold.ir.declare.traits import ReturnLike
from refold.ir.queries.edges import Edge


class ForwardAnalysis(Analysis[Fact]):
    """Finds the blocks that can run, `live`, and a fact for each value that they compute. Creating one solves it.

    A subclass gives the lattice, and what single ops do. A value has no fact until the solver finds that it can be
    computed.
    """

    @abstractmethod
    def transfer(self, op: Operation, operands: Sequence[Fact]) -> Sequence[Fact | Value] | None:
        """For each result of an op without regions, a fact or a value that it equals. None if nothing is known."""

    def produced(self, op: Operation, value: Value) -> Fact:
        """The fact of a value that a `RegionBranch` op makes by itself, such as a loop's counter.

        It is asked again whenever the fact of one of the op's operands changes.
        """
        return self.unknown

    def constant(self, fact: Fact) -> Attribute | None:
        """The one value that the fact allows, which may decide a branch."""
        return None

    def __init__(self, root: Operation) -> None:
        super().__init__(root)
        self.live: set[Block] = set()
        self._pending: deque[Operation] = deque()
        self._is_pending: set[Operation] = set()
        self._readers: dict[Value, dict[Operation, None]] = {}  # those that depend on a value without using it
        self._enter_regions(root)
        while self._pending:
            op = self._pending.popleft()
            self._is_pending.remove(op)
            self._visit(op)

    def fact(self, value: Value) -> Fact:
        """What holds of `value`; `unknown` if it is never computed."""
        return self.facts.get(value, self.unknown)

    # Recording what is found

    def _schedule(self, ops: Iterable[Operation]) -> None:
        is_pending = self._is_pending
        for op in ops:
            if op not in is_pending and op.parent in self.live:
                is_pending.add(op)
                self._pending.append(op)

    def _learn(self, value: Value, fact: Fact, is_merge: bool = False) -> None:
        if self._raise(value, fact, is_merge):
            self._schedule(value.users)
            if value in self._readers:
                self._schedule(self._readers[value])

    def _give_up(self, values: Iterable[Value]) -> None:
        for value in values:
            self._learn(value, self.unknown)

    def _flow(self, sources: Iterable[Value], targets: Iterable[Value]) -> None:
        for source, target in zip(sources, targets, strict=False):
            if source in self.facts:
                self._learn(target, self.facts[source], is_merge=True)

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
        if not op.results and not op.regions and op not in self._callees:
            return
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
        for value in defined:
            if value not in passed:
                self._learn(value, self.produced(op, value))
        if edge.target is not None and not edge.target.is_empty:
            self._reach(edge.target.entry)
