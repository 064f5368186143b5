"""Deciding which tensor operands can be used in place."""

import random
from collections.abc import Sequence
from itertools import combinations

import refold.extend as ir
from refold.dialects.bufferization.one_shot.alias_sets import AliasSet
from refold.dialects.bufferization.one_shot.conflicts import Conflict, ConflictFinder
from refold.dialects.bufferization.one_shot.options import Options
from refold.dialects.bufferization.one_shot.tensor_flow import TensorFlow, owner_of, tensor_uses, tensors_of
from refold.dialects.bufferization.ops import ToTensor


class InPlaceAnalysis:
    """Tries each operand in place, and keeps that unless a read would then see other elements.

    `conflicts` has the operands that are not in place. It serves as the `TensorFacts` of the ops' models.
    """

    def __init__(self, options: Options) -> None:
        self.options = options
        self.symbols = ir.SymbolTables()
        self.flow = TensorFlow(options, self)
        self.conflicts: dict[ir.Use, Conflict] = {}
        self._sets: dict[ir.Value, AliasSet] = {}
        self._equivalent: dict[ir.Value, ir.Value] = {}  # to the earliest tensor with the same buffer
        self._analyzed: set[ir.Operation] = set()

    # Answers

    def is_read(self, tensor: ir.Value) -> bool:
        return self.flow.is_read(tensor)

    def is_written(self, tensor: ir.Value) -> bool:
        return bool(self._sets[tensor].writes)

    def is_writable(self, tensor: ir.Value) -> bool:
        return not self._sets[tensor].read_only

    def may_alias(self, first: ir.Value, second: ir.Value) -> bool:
        return self._sets[first] is self._sets[second]

    def are_equivalent(self, first: ir.Value, second: ir.Value) -> bool:
        return self._equivalent.get(first, first) is self._equivalent.get(second, second)

    def aliases_of(self, tensor: ir.Value) -> Sequence[ir.Value]:
        return self._sets[tensor].members

    def has_analyzed(self, function: ir.Operation) -> bool:
        return function in self._analyzed

    # Finding them

    def copy_before_writes(self, root: ir.Operation) -> None:
        """Decide without looking: every write gets a buffer of its own."""
        for use in self._record(root.walk_post_order()):
            if use in self.flow.writes and not self.flow.model(use.owner).must_be_in_place(use):
                self.conflicts[use] = Conflict("every write is to a copy", use.value, use)

    def analyze(self, root: ir.Operation) -> None:
        """Decide for all in `root`. The functions that it calls are best analyzed before."""
        ops = root.walk_post_order()
        uses = self._record(ops)
        if any(map(tensors_of, ops)):
            finder = ConflictFinder(root, self.flow)
            for op in ops:
                self._start_sets(op, finder)
            forced = {use: None for use in uses if self.flow.model(use.owner).must_be_in_place(use)}
            for use in forced:
                if conflict := self._try_in_place(use, finder):
                    raise explained(use.owner.error("not bufferizable under the given constraints"), conflict)
            for op in self._in_order(ops):
                for use in tensor_uses(op):
                    if use not in forced and (conflict := self._try_in_place(use, finder)):
                        self.conflicts[use] = conflict
            for op in ops:
                self._find_equivalents(op)
        self._analyzed.add(root)

    def _record(self, ops: list[ir.Operation]) -> list[ir.Use]:
        uses = [use for op in ops for use in tensor_uses(op)]
        for use in uses:
            self.flow.record(use)
        return uses

    def _start_sets(self, op: ir.Operation, finder: ConflictFinder) -> None:
        if isinstance(op, ToTensor) and not op.restrict and op.has_uses():
            raise op.error("to_tensor ops without `restrict` are not supported by One-Shot Analysis")
        tensors = tensors_of(op)
        for tensor in tensors:
            aliases = self._sets[tensor] = AliasSet(tensor)
            if not self.flow.model(op).is_writable(tensor, self):
                aliases.read_only.append(tensor)
            for use in filter(self.flow.leads_to_read, tensor.uses):
                aliases.is_read = True
                if self.flow.definitions(tensor):
                    aliases.add_read(*finder.span(use), use)
        for pair in self.flow.model(op).shared_results(self) if len(tensors) > 1 else ():
            self._join(self._sets_of(pair))

    def _in_order(self, ops: list[ir.Operation]) -> list[ir.Operation]:
        if seed := self.options.analysis_fuzzer_seed:
            return random.Random(seed).sample(ops, len(ops))
        if self.options.analysis_heuristic == "top-down":
            return ops
        first: dict[ir.Operation, None] = {}
        if self.options.analysis_heuristic == "bottom-up-from-terminators":
            for end in (op for op in ops if op.has_trait(ir.ReturnLike)):
                pending = [end]
                while pending:
                    if (op := pending.pop()) not in first and end.parent_op and end.parent_op.contains(op):
                        first[op] = None
                        sources = [use for value in op.operands for use, _ in self.flow.sources.get(value, ())]
                        pending += [use.owner for use in sources]
        return [*first, *(op for op in reversed(ops) if op not in first)]

    def _sets_of(self, tensors: Sequence[ir.Value]) -> list[AliasSet]:
        return list({id(self._sets[tensor]): self._sets[tensor] for tensor in tensors}.values())

    def _try_in_place(self, use: ir.Use, finder: ConflictFinder) -> Conflict | None:
        sets = self._sets_of([use.value, *(alias.value for alias in self.flow.aliases[use])])
        if use in self.flow.writes:
            sets.append(write := AliasSet())
            write.add_write(finder.last[use.owner], use)
            write.race = finder.race(use) if self.options.check_parallel_regions else None
        sets.sort(key=len, reverse=True)
        for larger, smaller in combinations(sets, 2):
            if conflict := larger.conflicts_with(smaller, finder):
                return conflict
        self._join(sets)
        return None

    def _join(self, sets: list[AliasSet]) -> None:
        largest = max(sets, key=len)
        for other in sets:
            if other is not largest:
                largest.absorb(other)
                self._sets.update(dict.fromkeys(other.members, largest))

    def _find_equivalents(self, op: ir.Operation) -> None:
        for result in op.results:
            # Asked anew, as what a loop's result is depends on the equivalences inside it.
            sources = [
                (use.value, alias.is_whole and use not in self.conflicts, alias.is_certain)
                for use, _ in self.flow.sources.get(result, ())
                for alias in self.flow.model(use.owner).operand_aliases(use, self)
                if alias.value is result
            ]
            same = [source for source, is_same, is_certain in sources if is_same and is_certain]
            if all(is_same and self.are_equivalent(source, sources[0][0]) for source, is_same, _ in sources):
                same += [source for source, _, _ in sources]
            if same:
                self._equivalent[result] = self._equivalent.get(same[0], same[0])


def explained(error: ir.DiagnosticError, conflict: Conflict) -> ir.DiagnosticError:
    """`error`, with notes that point at the parts of the conflict."""
    write, read = conflict.write, conflict.read
    error.note(write.owner.location, f"{conflict.reason}: '{write.owner.name}' writes its operand #{write.index}")
    if read is not None:
        error.note(read.owner.location, f"'{read.owner.name}' reads its operand #{read.index}")
    return error.note(conflict.definition.location, f"the tensor comes from '{owner_of(conflict.definition).name}'")
