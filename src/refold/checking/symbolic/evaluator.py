"""An interpreter and a frame for unknown values. Ops run by their `semantics` and their handlers, as on numbers."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

from refold.checking.symbolic.control_flow import BlockOrder
from refold.checking.symbolic.paths import DeadEnd, Either, Paths, Way
from refold.checking.symbolic.values import Symbolic
from refold.execution.faults import UnsupportedError
from refold.execution.interpreter import Frame, Interpreter, Step
from refold.execution.runtime_values import RuntimeValue
from refold.interfaces.symbols import Call
from refold.ir.core.operation import Block, Region
from refold.ir.core.values import Value
from refold.semantics.meaning import bit_width
from refold.semantics.operators import signed


class SymbolicInterpreter(Interpreter):
    def __init__(self, paths: Paths, **settings: Any) -> None:
        super().__init__(**settings)
        self.paths, paths.spend = paths, self.spend
        self.block_order = cache(BlockOrder)

    def new_frame(self) -> Frame:
        return _SymbolicFrame(self)


class _SymbolicFrame(Frame):
    def __init__(self, interpreter: SymbolicInterpreter) -> None:
        super().__init__(interpreter)
        self.paths, self.block_order = interpreter.paths, interpreter.block_order

    def __getitem__(self, value: Value) -> Any:
        return self.paths.settled(self.values[value])

    def all(self, values: Iterable[Value]) -> list[RuntimeValue]:
        return [self[value] for value in values]

    def defined(self, value: Value) -> Any:
        found, never = super().defined(value), self.paths.formulas.false
        if isinstance(found, Symbolic) and found.poison is not never:
            self.paths.undefined_if(found.poison)
            return found.bits.detail if found.bits.is_constant else Symbolic(self.paths, found.bits, never)
        return found

    def integer(self, value: Value | int) -> Any:
        """The compiled methods would insist on a true `int`."""
        return signed(self.defined(value), bit_width(value.type)) if isinstance(value, Value) else value

    def integers(self, values: Iterable[Value | int]) -> list[Any]:
        return list(map(self.integer, values))

    def release_stack(self, depth: int) -> None:
        for buffer in self.stack[depth:]:
            self.paths.buffers.pop(buffer, None)
        super().release_stack(depth)

    def run(self, region: Region, arguments: Sequence[RuntimeValue] = ()) -> list[RuntimeValue]:
        self.paths.fork.has_run_region = True
        if region.entry.successors:
            return self._run_graph(region, list(arguments))
        self.values.update(zip(region.entry.arguments, arguments, strict=True))
        return self._results(self._run_block(region.entry))

    def _results(self, last: Step | None) -> list[RuntimeValue]:
        if last is None:
            return []
        self.terminator = last.op
        return [self.values[operand] for operand in last.operands]

    def _run_block(self, block: Block) -> Step | None:
        """All but the terminator, which it gives."""
        steps = self.interpreter.steps_of(block)
        self.interpreter.spend(len(steps) or 1)
        for step in steps:
            if step.leaves_block:
                return step
            op = step.op
            results = self.paths.run(lambda: self._guarded(step), bool(op.regions) or isinstance(op, Call))  # noqa: B023
            self.values.update(zip(op.results, results, strict=True))
        if steps and not steps[-1].op.definition.is_registered:
            raise UnsupportedError(f"where '{steps[-1].op.name}' goes")
        return None

    def _guarded(self, step: Step) -> Any:
        """A handler that needs a true integer, as for a float's bits, cannot do with an unknown one."""
        try:
            if step.leaves_block:
                return step.handler(step.op, self)
            self.run_step(step)
            return [self.values[result] for result in step.results]
        except (TypeError, AttributeError, ValueError, LookupError):
            raise UnsupportedError(f"'{step.op.name}' on unknown values") from None

    def _run_graph(self, region: Region, arguments: list[RuntimeValue]) -> list[RuntimeValue]:
        paths, order, guard = self.paths, self.block_order(region), self.paths.guard
        waiting: dict[tuple[int, int, int], tuple[Block, list[Way]]] = {}
        exits: list[Way] = []
        rounds: Counter[Block] = Counter()
        guards: dict[Block, object] = {}
        block: Block | None = region.entry
        self.values.update(zip(region.entry.arguments, arguments, strict=True))
        while block is not None:
            rounds[block] += guards.get(block, paths.guard) != paths.guard
            guards[block] = paths.guard
            ways = self._leave(block, rounds[block], exits)
            if len(ways) == 1 and not waiting and not ways[0].memory and ways[0].guard is paths.guard:
                source, (block, passed) = block, ways[0].result
                self.values.update(passed)
                rounds[block] *= order.goes_back(source, block)
                continue
            shared = {value: self.values[value] for value in order.shared if value in self.values}
            for way in ways:
                target, passed = way.result
                kept = way if way.guard is not paths.guard or way.memory else paths.way(None)
                turn = order.turn(block, target)
                waiting.setdefault(turn, (target, []))[1].append(kept._replace(result=shared | passed))
            block = None
            if waiting:
                block, ways = waiting.pop(turn := min(waiting))
                paths.resume(joined := paths.join(ways, len(guard)))
                self.values.update(joined.result)
                rounds[block] *= turn[1]
        paths.guard = guard
        if not exits:
            raise DeadEnd
        paths.resume((joined := paths.join(exits, len(guard)))._replace(guard=guard))
        return list(joined.result)

    def _leave(self, block: Block, rounds: int, exits: list[Way]) -> list[Way]:
        """The ways on from a block. The result of each is the next block, and the values that it gives that."""
        paths = self.paths
        if rounds > paths.bound:
            paths.cut_at_bound()
            return []
        try:
            last = self._run_block(block)
        except DeadEnd:
            return []
        if last is None or not last.op.successors:
            exits.append(paths.way(self._results(last)))
            return []

        def branch() -> tuple[Block, dict[Value, RuntimeValue | Either]]:
            taken = int(self._guarded(last))
            target = last.op.successors[taken]
            return target, dict(zip(target.arguments, [self.values[v] for v in last.passed[taken]], strict=True))

        return paths.explore(branch, isinstance(last.op, Call))
