"""Proving a change to straight-line arithmetic: each value that took the place of another must refine it."""

from contextlib import suppress
from typing import NamedTuple

from refold.checking.monitor.records import Changes
from refold.checking.prove.claims import NARROW_INDEX, Claim, InexpressibleError, leaves_index_width_open, result_terms
from refold.checking.prove.prover import Answer, Prover
from refold.checking.symbolic.expressions import Definition, Refinement
from refold.interfaces.symbols import Function
from refold.ir.core.operation import Operation
from refold.ir.core.values import Value
from refold.rewriting.conversion.casts import CAST
from refold.semantics.terms import Term, index_width, term_for

_DEPTHS = (0, 1, 2, 3, 12)  # of unchanged ops to look through; the less context, the easier and more reusable a proof
_MOST_CHANGED_OPS = 150


class Finding(NamedTuple):
    """`inputs` are the values taken as unknown, and `context` the unchanged ops that were looked through.

    With `is_closed`, the inputs are the function's own and the ops always run, so the inputs can take any value.
    """

    answer: Answer
    inputs: dict[Value, Term]
    context: list[Operation]
    is_closed: bool


def prove_change(changes: Changes, replaced: set[Operation], prover: Prover) -> Finding:
    """`replaced` are the ops for whose results the rewriter was given others."""
    try:
        change = _Change(changes, replaced)
    except InexpressibleError as error:
        return Finding(Answer("not expressible", str(error)), {}, [], False)
    try:
        answer, terms = _settled(change, prover)
    except InexpressibleError as error:
        return Finding(_settled_by_running(change, prover) or Answer("not expressible", str(error)), {}, [], False)
    computing = [op for op in changes.removed + change.computed if not op.definition.is_constant]
    if answer.status == "proved" and leaves_index_width_open(computing):
        # A cast of an index has no meaning at that width: the conversion that made it has settled on another.
        with suppress(InexpressibleError), index_width(NARROW_INDEX):
            answer, terms = _settled(change, prover)
            answer = answer._replace(reason=f"with an index of {NARROW_INDEX} bits")
    if answer.status == "refuted" and change.is_rewired:
        answer = Answer("not expressible", "an op without semantics may do the same with other operands")
    sources = [value.defining_op for value in terms.inputs if value.defining_op is not None]
    if answer.status == "refuted" and any(op.definition.is_constant or op.name == CAST for op in sources):
        answer = Answer("not expressible", "more is known of an operand than terms can say")
    unit = changes.new.unit
    entry = unit.regions[0].first if isinstance(unit, Function) else None
    is_closed = entry is not None and change.blocks <= {entry} and set(terms.inputs) <= set(entry.arguments)
    return Finding(answer, terms.inputs, terms.context, is_closed)


def _settled_by_running(change: "_Change", prover: Prover) -> Answer | None:
    """A proof for ops that have handlers in place of `semantics`. Without context, a counterexample says nothing."""
    old = change.changes.old
    replaced = {change.definer(value) for value, _ in change.pairs}
    near = {change.definer(value) for op in replaced if op is not None and op in old for value in old[op].operands}

    def before(value: Value) -> Definition:
        op = change.definer(value)
        is_known = op is not None and op in old and (op in replaced or op in near or op.definition.is_constant)
        if op is None or not is_known or not _only_computes(op):
            return None
        return old[op].inert_op(op, old[op].operands), old[op].results

    def after(value: Value) -> Definition:
        op = value.defining_op
        return (op, op.results) if op is not None and op not in old else before(value)

    computed = [result for op in change.computed for result in op.results]
    with suppress(InexpressibleError):
        refinement = Refinement(list(change.pairs), before, after, computed=computed)
        if not change.in_place and refinement.settle(prover.steps).status == "proved":
            return Answer("proved")
    return None


def _settled(change: "_Change", prover: Prover) -> tuple[Answer, "_Terms"]:
    for depth in _DEPTHS:
        terms = _Terms(change, depth)
        answer = prover.settle(terms.claim()) if change.pairs or change.computed else Answer("proved")
        if answer.status in ("proved", "timed out") or not terms.is_cut_short:
            break
    return answer, terms


class _Change:
    """`pairs` are the old and new values to compare. The results of an op changed `in_place` are on both sides."""

    def __init__(self, changes: Changes, replaced: set[Operation]) -> None:
        old, new = changes.old, changes.new
        if changes.is_reordered or len(changes.added) + len(changes.removed) > _MOST_CHANGED_OPS:
            raise InexpressibleError("the change is not local")
        if not all(map(_only_computes, changes.added + changes.removed)):
            raise InexpressibleError("it changes effects or control flow")
        self.changes, self.replaced = changes, replaced
        self.definers = {result: op for op in changes.removed for result in old[op].results}
        self.in_place: list[Operation] = []
        self.pairs: dict[tuple[Value, Value], None] = {}
        self.is_rewired = False
        for op in changes.modified:
            self._pair(op)
        self.computed = [op for op in changes.added if not op.definition.is_constant] + self.in_place
        # What is undefined in one block may excuse nothing in another, which need not run along with it.
        definers = [self.definer(before) for before, _ in self.pairs]
        sources = [op for op in definers if op is not None and not op.definition.is_constant]
        self.blocks = {new[op].parent for op in self.computed} | {old[op].parent for op in sources}
        if len(self.blocks) > 1:
            raise InexpressibleError("the change spans blocks")

    def definer(self, value: Value) -> Operation | None:
        return self.definers.get(value) or value.defining_op

    def _pair(self, op: Operation) -> None:
        old, new = self.changes.old[op], self.changes.new[op]
        pairs = [(a, b) for a, b in zip(old.operands, new.operands, strict=False) if a is not b]
        is_user = old.differs_only_in_operands(new) and all(a.type is b.type for a, b in pairs)
        has_meaning = op.definition.semantics_hook is not None or op.definition.is_constant
        is_rewired = not all(self.definers.get(before) in self.replaced for before, _ in pairs)
        if is_user and not (has_meaning and is_rewired):
            self.is_rewired |= is_rewired
            self.pairs.update(dict.fromkeys(pairs))
        elif has_meaning and (old.parent, old.results, old.result_types) == (new.parent, new.results, new.result_types):
            self.in_place.append(op)
            self.pairs.update(dict.fromkeys((result, result) for result in op.results))
        else:
            raise InexpressibleError(f"{op.name} has no semantics")


def _only_computes(op: Operation) -> bool:
    definition = op.definition
    if op.regions or definition.is_terminator or definition.is_symbol or definition.effects_hook is not None:
        return False
    return definition.has_known_effects and all(kind == "read" for kind, _ in definition.declared_effects)


class _Terms:
    """A value that outlives the change has its old term on both sides: its new one can only refine that."""

    def __init__(self, change: _Change, depth: int) -> None:
        self.change, self.depth = change, depth
        self.inputs: dict[Value, Term] = {}
        self.context: list[Operation] = []
        self.is_cut_short = False
        self._old: dict[Value, Term] = {}
        self._new: dict[Value, Term] = {}
        self._open: set[Operation] = set()
        self._expanded = self._within_reach()

    def _within_reach(self) -> set[Operation]:
        change, old = self.change, self.change.changes.old
        changed = {*change.changes.removed, *change.in_place}
        values = [value for pair in change.pairs for value in pair] + [v for op in change.computed for v in op.operands]
        reached: set[Operation] = set()
        for level in range(self.depth + 1):
            further: list[Value] = []
            while values:
                op = change.definer(values.pop())
                if op is None or op in reached or op not in old or not _only_computes(op):
                    continue
                if op in changed or op.definition.is_constant:
                    reached.add(op)
                    values += old[op].operands
                elif level < self.depth and len(reached) < _MOST_CHANGED_OPS:
                    reached.add(op)
                    further += old[op].operands
                else:
                    self.is_cut_short = True
            values = further
        return reached

    def claim(self) -> Claim:
        for op in self.change.computed:
            self._compute_new(op)
        before = [self._old_term(value) for value, _ in self.change.pairs]
        after = [self._new_term(value) for _, value in self.change.pairs]
        return Claim(before, after + list(self._new.values()), len(before))

    def _compute_new(self, op: Operation) -> None:
        self._new.update(zip(op.results, result_terms(op, list(map(self._new_term, op.operands))), strict=True))

    def _new_term(self, value: Value) -> Term:
        op = value.defining_op
        if value not in self._new and op is not None and op not in self.change.changes.old:
            if not op.definition.is_constant:
                raise InexpressibleError("an op uses a later one")
            self._compute_new(op)
        return self._new[value] if value in self._new else self._old_term(value)

    def _old_term(self, value: Value) -> Term:
        op = self.change.definer(value)
        if value not in self._old and op is not None and op in self._expanded:
            self._compute_old(op)
        if value not in self._old:
            self._old[value] = self.inputs[value] = term_for(value.type, "input", detail=len(self.inputs))
            if not self._old[value].width:
                raise InexpressibleError(f"{value.type} has no bits")
        return self._old[value]

    def _compute_old(self, op: Operation) -> None:
        if op in self._open:
            raise InexpressibleError("an op depends on itself")
        self._open.add(op)
        state, is_kept = self.change.changes.old[op], op in self.change.changes.new and op not in self.change.in_place
        was = state.inert_op(op, state.operands)
        try:
            result_terms(was, [term_for(type_, "input", detail=0) for type_ in was.operand_types])
        except InexpressibleError:
            if not is_kept:
                raise
            self._expanded.remove(op)  # its results are unknowns
            return
        self._old.update(zip(state.results, result_terms(was, list(map(self._old_term, state.operands))), strict=True))
        self.context += [op] * is_kept
