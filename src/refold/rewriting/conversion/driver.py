"""The conversion driver: rewrites ops until the target accepts them, and says why it could not.

Every rewrite takes effect at once and none is undone. Casts join converted ops to those that still have old types.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Final, final

from refold.ir.core.diagnostics import DiagnosticError
from refold.ir.core.operation import Operation
from refold.ir.definitions.definition import OpDefinition
from refold.ir.editing.listeners import Listener, Origin
from refold.ir.editing.rewriter import Replacement, Rewriter
from refold.ir.queries.symbols import SymbolTables
from refold.rewriting.conversion.casts import CAST, Materialization, materialize_casts, reconcile_casts
from refold.rewriting.conversion.target import ConversionTarget
from refold.rewriting.conversion.types import TypeConverter
from refold.rewriting.conversion.values import Converted
from refold.rewriting.fold.single_op import IN_PLACE, Folding, folding_of, values_of
from refold.rewriting.rules.pattern import Matcher, Pattern, matchers_for

_LONGEST_CHAIN: Final = 1000  # of rewrites that each work on what the last one made
_SETTLING: Final = Origin("settling casts")


@final
class ConversionPattern(Pattern):
    """A function `(op, new)` that returns a replacement in the new types, or None.

    `convert` is called in place of `function`, to wrap it. `roots` are the classes to match, if not those annotated.
    """

    def __init__(
        self,
        function: Any,
        convert: Callable[[Any, Converted], Replacement | None] | None = None,
        roots: tuple[Any, ...] = (),
    ) -> None:
        super().__init__(function, None)
        self.convert: Callable[[Any, Converted], Replacement | None] = function if convert is None else convert
        self.roots = roots

    def compile(self) -> list[Matcher]:
        return [_RootMatcher(self, self.roots or self.parameters()[0])]


@final
class _RootMatcher(Matcher):
    def __init__(self, pattern: Pattern, roots: Any) -> None:
        super().__init__(pattern, 1)
        self.roots = roots

    def is_rooted_at(self, definition: OpDefinition) -> bool:
        return issubclass(definition.cls, self.roots)


@final
class ConversionRules:
    """All that one conversion is made of.

    With `full`, ops of which the target says nothing are illegal. With `backward`, a block is worked from its end,
    which keeps patterns that split blocks linear. With `fold`, an op is folded before patterns are tried.
    """

    def __init__(self, full: bool = False, backward: bool = False, fold: bool = True) -> None:
        self.target = ConversionTarget()
        self.types = TypeConverter()
        self.patterns: list[Pattern] = []
        self.materializations: list[Materialization] = []
        self.full = full
        self.backward = backward
        self.fold = fold


def apply_conversion(root: Operation, rules: ConversionRules, listener: Listener | None = None) -> None:
    """Convert what is inside `root`. Raises an error that lists each op that is left illegal."""
    _Driver(root, rules, listener).run()


@final
class _Kind:
    """How ops of one kind are treated."""

    def __init__(self, definition: OpDefinition, rules: ConversionRules) -> None:
        self.legality: Any = rules.target.legality(definition)
        self.is_always_legal: bool = self.legality is True
        self.is_recursively_legal = rules.target.is_recursively_legal(definition)
        self.matchers: list[Matcher] = [] if self.is_always_legal else matchers_for(definition, rules.patterns)
        folds = rules.fold and not self.is_always_legal and not definition.is_constant
        self.folding: Folding | None = folding_of(definition) if folds else None


@final
class _Step:
    """The rewrite that made or changed an op, the name of the op that it worked on, and the step that made that one."""

    def __init__(self, origin: Origin, source: str, earlier: _Step | None) -> None:
        self.origin = origin
        self.source = source
        self.earlier = earlier
        self.length: int = 1 if earlier is None else earlier.length + 1


@final
class _Insertions(Listener):
    def __init__(self) -> None:
        self.ops: list[Operation] = []

    def inserted(self, op: Operation) -> None:
        self.ops.append(op)


@final
class _Driver:
    def __init__(self, root: Operation, rules: ConversionRules, listener: Listener | None) -> None:
        self.root = root
        self.rules = rules
        self.is_cut_short = False  # by an observer, such as a limit on rewrites
        self.insertions = _Insertions()
        self.rewriter = Rewriter(self.insertions) if listener is None else Rewriter(self.insertions, listener)
        self.kinds: dict[OpDefinition, _Kind] = {}
        self.pending: list[Operation] = []
        self.scheduled: set[Operation] = set()
        self.made_by: dict[Operation, _Step] = {}
        self.casts: list[Operation] = []
        self.symbols = SymbolTables()
        self.refusals: dict[Operation, list[str]] = {}

    def run(self) -> None:
        while self.sweep():
            pass
        if self.casts and self.rewriter.begin(_SETTLING, self.root):
            casts = reconcile_casts([cast for cast in self.casts if cast.is_live], self.rewriter)
            materialize_casts(casts, self.rules.materializations, self.rewriter)
            self.rewriter.end()
        if not self.is_cut_short:
            self.report()

    def sweep(self) -> bool:
        """Visit every op, each before those inside it. Says whether anything changed, as that can unblock others."""
        before = self.rewriter.changes
        self.scheduled.clear()
        self.refusals.clear()
        self.schedule_children(self.root)
        while self.pending:
            op = self.pending.pop()
            if op.is_erased:
                continue
            kind = self.kind_of(op)
            if op.regions and not kind.is_recursively_legal:
                self.schedule_children(op)
            if not self.is_legal(op):
                self.convert(op, kind)
        return self.rewriter.changes != before

    def schedule_children(self, op: Operation) -> None:
        start = len(self.pending)
        for region in op.regions:
            for child in region.ops:
                self.schedule(child)
        self.put_in_order(start)

    def needs_visit(self, op: Operation) -> bool:
        if op.is_erased or (not op.regions and self.kind_of(op).is_always_legal):
            return False
        return op not in self.scheduled

    def schedule(self, op: Operation) -> None:
        if self.needs_visit(op):
            self.scheduled.add(op)
            self.pending.append(op)

    def put_in_order(self, start: int) -> None:
        if not self.rules.backward:
            self.pending[start:] = self.pending[start:][::-1]

    def kind_of(self, op: Operation) -> _Kind:
        kind = self.kinds.get(op.definition)
        if kind is None:
            kind = _Kind(op.definition, self.rules)
            self.kinds[op.definition] = kind
        return kind

    def is_legal(self, op: Operation) -> bool:
        kind = self.kind_of(op)
        if kind.is_always_legal or kind.legality is None or kind.legality is False:
            return kind.is_always_legal
        return bool(kind.legality(op, self.rules.types))

    def convert(self, op: Operation, kind: _Kind) -> None:
        rewriter = self.rewriter
        if op.name == CAST:
            self.refusals[op] = []  # patterns may still need it, so it is settled last
            return
        if kind.folding is not None and rewriter.begin(kind.folding.origin, op):
            self.fold(op, kind.folding)
            if rewriter.end():
                self.follow_up(op, kind.folding.origin)
                return
        refusals: list[str] = []
        for matcher in kind.matchers:
            if not rewriter.begin(matcher.pattern, op):
                self.is_cut_short = True
                return
            rewriter.position_before(op)
            rewriter.location = op.location
            rewriter.reason = ""
            self.apply(op, matcher)
            if rewriter.end():
                self.follow_up(op, matcher.pattern)
                return
            refusals.append(f"{matcher.pattern!r} declined: {rewriter.reason or 'it does not match'}")
        self.refusals[op] = refusals

    def apply(self, op: Operation, matcher: Matcher) -> None:
        if not isinstance(matcher.pattern, ConversionPattern):
            matcher.apply(op, self.rewriter)
            return
        new = Converted(op, self.rewriter, self.rules.types, self.casts, self.symbols)
        replacement = matcher.pattern.convert(op, new)
        if replacement is not None:
            new.replace(op, replacement)

    def fold(self, op: Operation, folding: Folding) -> None:
        """A fold to constants counts only if those are legal."""
        folded = folding.fold(op, self.rewriter.current)
        if folded is None:
            return
        if folded is IN_PLACE:
            self.rewriter.modified(op)
            return
        values = values_of(op, folded)
        if values is None:
            return
        made = [value.defining_op for value in values if value.defining_op is not None]
        if all(constant.is_live or self.is_legal(constant) for constant in made):
            self.rewriter.replace(op, values)

    def follow_up(self, op: Operation, origin: Origin) -> None:
        """Have what a rewrite of `op` made converted next."""
        step = _Step(origin, op.name, self.made_by.get(op))
        if step.length > _LONGEST_CHAIN:
            raise DiagnosticError(op.location, f"the conversion does not end: {' -> '.join(_cycle(step))}")
        start = len(self.pending)
        self.scheduled.discard(op)
        self.insertions.ops.append(op)
        made = [inserted for inserted in self.insertions.ops if self.needs_visit(inserted)]
        self.insertions.ops.clear()
        nested: set[Operation] = set()
        holders = list(made)
        while holders:
            holder = holders.pop()
            self.made_by[holder] = step
            for region in holder.regions:
                children = [child for child in region.ops if self.needs_visit(child) and child not in nested]
                nested.update(children)
                holders += children
        for outermost in made:
            if outermost not in nested:
                self.schedule(outermost)
        self.put_in_order(start)

    def report(self) -> None:
        left = {op for op in self.refusals if not op.is_erased and self.must_go(op)}
        error: DiagnosticError | None = None
        for op in self.root.walk() if left else []:
            if op in left:
                message = f"failed to legalize operation '{op.name}'"
                error = DiagnosticError(op.location, message) if error is None else error.also(op.location, message)
                for note in self.explain(op):
                    error.note(op.location, note)
        if error is not None:
            raise error

    def must_go(self, op: Operation) -> bool:
        """Casts are what lets conversions be chained, so they may stay unless the target lists them as illegal."""
        if op.name == CAST:
            return self.rules.target.has_entry(op.definition)
        return self.rules.full or self.kind_of(op).legality is not None

    def explain(self, op: Operation) -> list[str]:
        step = self.made_by.get(op)
        notes = [] if step is None else [f"it comes from '{step.source}' by {step.origin!r}"]
        if op.name == CAST:
            sources, targets = [", ".join(map(str, types)) for types in (op.operand_types, op.result_types)]
            return [*notes, f"no materialization casts ({sources}) to ({targets})"]
        return notes + (self.refusals[op] or ["no pattern converts it"])


def _cycle(last: _Step) -> list[str]:
    """The rewrites that lead from one like `last` back to `last`."""
    origins = [last.origin]
    step = last.earlier
    while step is not None and origins.count(last.origin) < 2:
        origins.append(step.origin)
        step = step.earlier
    return [repr(origin) for origin in reversed(origins)]
