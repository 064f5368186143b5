"""A sparse backward dataflow solver: from what the uses of a value need to what its operands must give."""

from __future__ import annotations

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Sequence

from refold.analysis.dataflow.solver import Analysis, Fact
from refold.interfaces.control_flow import Branch, RegionBranch
from refold.interfaces.symbols import Call, Function
from refold.ir.core.operation import Operation
from refold.ir.core.values import Value
from refold.ir.declare.traits import ReturnLike


class BackwardAnalysis(Analysis[Fact]):
    """Finds for each value the join of what its uses need, as liveness and demanded bits do. Creating one solves it.

    A value that is only passed on, by a branch, a region's edge, a call or a return, needs what its receiver does.
    """

    unused: Fact
    """The fact of a value that nothing needs."""

    @abstractmethod
    def transfer(self, op: Operation, results: Sequence[Fact]) -> Sequence[Fact] | None:
        """What an op that does not pass control needs of each operand, given its results' facts; None for `unknown`."""

    def steering(self, op: Operation, operand: Value) -> Fact:
        """What an op that passes control needs of an operand that it does not pass on, such as a condition."""
        return self.unknown

    def __init__(self, root: Operation) -> None:
        super().__init__(root)
        self._sources: defaultdict[Value, list[Value]] = defaultdict(list)
        self._computing: set[Operation] = set()
        self._pending: list[Value] = []
        ops = root.walk()[1:]
        for op in ops:
            self._connect(op)
        for function, returned in self._returned.items():
            for value in () if function in self._only_called else returned:
                self._need(value, self.unknown)
        for op in reversed(ops):
            self._visit(op)
        while self._pending:
            value = self._pending.pop()
            for source in self._sources.get(value, ()):
                self._need(source, self.facts[value], is_merge=True)
            if value.defining_op is not None:
                self._visit(value.defining_op)

    def fact(self, value: Value) -> Fact:
        """What the uses of `value` need."""
        return self.facts.get(value, self.unused)

    def _need(self, value: Value, fact: Fact, is_merge: bool = False) -> None:
        if self._raise(value, fact, is_merge):
            self._pending.append(value)

    def _visit(self, op: Operation) -> None:
        if op in self._computing:
            needs = self.transfer(op, [self.fact(result) for result in op.results])
            for operand, fact in zip(op.operands, needs or [self.unknown] * len(op.uses), strict=True):
                self._need(operand, fact)

    def _connect(self, op: Operation) -> None:
        groups = self._passed_on(op)
        if groups is None:
            self._computing.add(op)
            return
        for pairs in groups:
            for source, target in pairs:
                self._sources[target].append(source)
        operands = op.operands
        if operands:
            passed = self._count_passed(op, groups)
            for operand in operands:
                passed[operand] = passed.get(operand, 0) - 1
                if passed[operand] == -1:
                    self._need(operand, self.steering(op, operand))

    def _count_passed(self, op: Operation, groups: list[list[tuple[Value, Value]]]) -> dict[Value, int]:
        """Each successor has operands of its own, whereas the edges of a region share theirs."""
        total: dict[Value, int] = {}
        for pairs in groups:
            passed = total if op.successors else {}
            for source, _ in pairs:
                passed[source] = passed.get(source, 0) + 1
                total[source] = max(total.get(source, 0), passed[source])
        return total

    def _passed_on(self, op: Operation) -> list[list[tuple[Value, Value]]] | None:
        """For each way that control may go, the values that go along and those that they become."""
        parent = op.parent_op
        if isinstance(op, Branch):
            return [_pairs(op.successor_operands(n), block.arguments) for n, block in enumerate(op.successors)]
        if isinstance(op, Call) and op in self._callees:
            callee = self._callees[op]
            for returned, result in _pairs(self._returned[callee], op.results):
                self._sources[result].append(returned)
            return [_pairs(op.call_arguments, callee.regions[0].arguments)]
        is_exit = op.definition.is_terminator and not op.successors
        owner = op if isinstance(op, RegionBranch) else parent if is_exit and parent in self._inside else None
        if isinstance(owner, RegionBranch):
            return [_pairs(op.operands[edge.start :], edge.inputs) for edge in owner.edges(op)]
        if op.has_trait(ReturnLike) and isinstance(parent, Function) and parent in self._returned:
            return [_pairs(op.operands, self._returned[parent])]
        return [] if is_exit else None


def _pairs(sources: Iterable[Value], targets: Iterable[Value]) -> list[tuple[Value, Value]]:
    return list(zip(sources, targets, strict=False))
