"""The greedy driver: folds and applies patterns until nothing changes."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, Final, Literal, final

from mypy_extensions import i64

from refold.ir.core.diagnostics import DiagnosticError
from refold.ir.core.operation import Operation, Region, next_in_walk
from refold.ir.definitions.definition import OpDefinition
from refold.ir.editing.listeners import DEAD_OP, Attempt, Listener, Origin
from refold.ir.editing.rewriter import Rewriter
from refold.ir.queries.dominance import has_ssa_dominance
from refold.ir.queries.effects import would_be_dead
from refold.ir.support.stack import on_deep_stack
from refold.rewriting.fold.constant_pool import OperationFolder
from refold.rewriting.fold.single_op import IN_PLACE, Folding, folding_of, values_of
from refold.rewriting.greedy.worklist import Worklist
from refold.rewriting.regions import erase_dead_code, erase_unreachable_blocks, regions_in
from refold.rewriting.rules.operand_shapes import shape_of
from refold.rewriting.rules.pattern import Matcher, Pattern, matchers_for

RegionSimplify = Literal["disabled", "normal", "aggressive"]

# Rewrites in one iteration, for each op that it starts with. Past the first, ops that depend on themselves are left
# alone, as sound rules can unroll such a cycle for ever. Past the second, the rules themselves do not converge.
_SUSPICIOUS_REWRITES: Final = 8
_ENDLESS_REWRITES: Final = 100
_FEWEST_OPS: Final = 200
_ORDINARY_GROWTH: Final = 8  # of the worklist, by a rewrite that expands nothing

_GATHERING: Final = Origin("gathering constants")
_UNREACHABLE: Final = Origin("erasing unreachable blocks")
_DEAD_CODE: Final = Origin("erasing dead code")
_MERGING: Final = Origin("merging blocks")


@final
class GreedyOptions:
    """A limit of -1 is none. `max_rewrites` counts the patterns applied in one iteration.

    `watch_for_cycles=False` is for patterns that are known to end, but may expand one op into very many.
    """

    def __init__(
        self,
        *,
        top_down: bool = True,
        region_simplify: RegionSimplify = "normal",
        max_iterations: int = 10,
        max_rewrites: int = -1,
        fold: bool = True,
        hoist_constants: bool = True,
        discovery_order: bool = False,
        watch_for_cycles: bool = True,
        listener: Listener | None = None,
    ) -> None:
        self.top_down = top_down
        self.region_simplify = region_simplify
        self.max_iterations = max_iterations
        self.max_rewrites = max_rewrites
        self.fold = fold
        self.hoist_constants = hoist_constants
        self.discovery_order = discovery_order
        self.watch_for_cycles = watch_for_cycles
        self.listener = listener


@final
class GreedyResult:
    """`converged` is false if a limit ended the run while the IR was still changing."""

    def __init__(self, converged: bool, changed: bool) -> None:
        self.converged = converged
        self.changed = changed


@final
class _Rewrites:
    """All that can apply to one kind of op."""

    def __init__(self, folding: Folding | None, matchers: list[Matcher]) -> None:
        self.folding = folding
        self.matchers = matchers


PatternSource = Iterable[Pattern] | Callable[[OpDefinition], list[Pattern]]


def apply_greedily(op: Operation, patterns: PatternSource, **options: Any) -> GreedyResult:
    """Rewrite what is inside `op`. `patterns` may be a function of the kind of op; `options` are `GreedyOptions`."""
    listed = [] if callable(patterns) else list(patterns)
    source = patterns if callable(patterns) else lambda _: listed
    return on_deep_stack(lambda: _apply(op, source, GreedyOptions(**options)))


def _apply(op: Operation, source: Callable[[OpDefinition], list[Pattern]], settings: GreedyOptions) -> GreedyResult:
    rewrites: dict[OpDefinition, _Rewrites] = {}
    # Isolated ops cannot affect one another, so each is finished while it is in the processor's cache.
    levels = [[op]]
    while levels[-1] and settings.max_rewrites < 0:
        regions = [region for outer in levels[-1] for region in outer.regions]
        levels.append([inner for region in regions for inner in region.ops if inner.definition.is_isolated])
    finished: set[Operation] = set()
    results: list[GreedyResult] = []
    while levels:
        for unit in levels.pop():
            for region in unit.regions:
                if not region.is_empty:
                    results.append(_Driver(region, source, settings, rewrites, finished).run())
            finished.add(unit)
    return GreedyResult(all(result.converged for result in results), any(result.changed for result in results))


@final
class _Driver:
    def __init__(
        self,
        scope: Region,
        patterns: Callable[[OpDefinition], list[Pattern]],
        options: GreedyOptions,
        rewrites: dict[OpDefinition, _Rewrites],
        finished: set[Operation],
    ) -> None:
        self.scope = scope
        self.patterns = patterns
        self.options = options
        self.worklist = Worklist(scope)
        self.rewriter = (
            Rewriter(self.worklist) if options.listener is None else Rewriter(self.worklist, options.listener)
        )
        self.rewrites = rewrites
        self.finished = finished  # isolated ops whose insides need no more work
        self.branching: list[Region] = []
        self.has_graphs = False
        self.initial_size = 0
        self.skips_cyclic_ops = False
        self.is_endless = False
        self.recent: list[Origin] = []

    def run(self) -> GreedyResult:
        options, rewriter = self.options, self.rewriter
        iteration = 0
        try:
            while iteration != options.max_iterations:
                iteration += 1
                self.fill_worklist()
                before = rewriter.changes
                self.tidy(_UNREACHABLE, erase_unreachable_blocks, self.branching)
                self.drain()
                if options.region_simplify != "disabled" and (rewriter.changes != before or self.may_have_cycles()):
                    self.simplify_regions()
                self.worklist.clear()
                if rewriter.changes == before:
                    return GreedyResult(True, rewriter.changes > 0)
        finally:
            self.worklist.clear()
        return GreedyResult(False, rewriter.changes > 0)

    def may_have_cycles(self) -> bool:
        """If not, dead code ends in an unused op, which draining the worklist would have erased."""
        return (
            self.has_graphs or len(self.branching) > 1 or not self.scope.has_one_block or self.options.max_rewrites == 0
        )

    def simplify_regions(self) -> None:
        isolated: list[Operation] = []
        own = regions_in(self.scope, isolated)
        units = [regions_in(region) for op in isolated if op not in self.finished for region in op.regions]
        for regions in [*units, own]:
            self.tidy(_UNREACHABLE, erase_unreachable_blocks, regions)
            self.tidy(_DEAD_CODE, erase_dead_code, regions)
        if self.options.region_simplify == "aggressive":
            self.tidy(_MERGING, _merge_blocks, [self.scope])

    def tidy(self, origin: Origin, work: Callable[[list[Region], Rewriter], None], regions: list[Region]) -> None:
        owner = regions[0].parent if regions else None
        if owner is not None and self.rewriter.begin(origin, owner):
            work(regions, self.rewriter)
            self.rewriter.end()

    def fill_worklist(self) -> None:
        """Gather the constants, and put every op on the worklist so that the first in the walk is on top."""
        options, worklist, owner = self.options, self.worklist, self.scope.parent
        gathers = options.hoist_constants and owner is not None and self.rewriter.begin(_GATHERING, owner)
        folder = OperationFolder(self.rewriter, options.discovery_order)
        self.branching = [self.scope]
        self.has_graphs = not has_ssa_dominance(self.scope)
        gatherer = folder if gathers else None
        for top in self.scope.ops:
            if not top.regions or top in self.finished:
                self.enqueue(top, gatherer)
            elif options.top_down:
                op: Operation | None = top
                while op is not None:
                    following = next_in_walk(op, top, True)
                    self.enqueue(op, gatherer)
                    op = following
            else:
                for inner in top.walk_post_order():
                    self.enqueue(inner, gatherer)
        if options.top_down:
            worklist.ops.reverse()
        if gathers:
            self.rewriter.end()

    def enqueue(self, op: Operation, folder: OperationFolder | None) -> None:
        if folder is not None and op.definition.is_constant and not folder.adopt(op):
            return
        if self.options.top_down:
            self.worklist.push(op)
        else:
            self.worklist.push_with_ancestors(op)
        if op.regions and op not in self.finished:
            self.has_graphs = self.has_graphs or op.definition.has_graph_regions
            for region in op.regions:
                if region.first is not region.last:
                    self.branching.append(region)

    def drain(self) -> None:
        rewriter = self.rewriter
        self.initial_size = len(self.worklist.ops)
        size = max(self.initial_size, _FEWEST_OPS)
        steps = applied = 0
        # What unrolling a loop brings gets its own share of rewrites. Unrolling itself must end within the first share.
        spare_region_steps = size * _ENDLESS_REWRITES
        while applied != self.options.max_rewrites and (op := self.worklist.pop()) is not None:
            if self.worklist.dead_ops.is_trivially_dead(op):
                if rewriter.begin(DEAD_OP, op):
                    rewriter.erase(op)
                    rewriter.end()
                continue
            rewrites = self.rewrites.get(op.definition) or self.gather(op.definition)
            if rewrites.folding is None and not rewrites.matchers:
                continue
            if self.skips_cyclic_ops and not _is_in_order(op) and _depends_on_a_cycle(op):
                continue
            shape, waiting = shape_of(op), len(self.worklist.ops)
            culprit = None if rewrites.folding is None else self.fold(op, shape, rewrites.folding)
            if culprit is None:
                culprit = self.apply(op, shape, rewrites.matchers)
                applied += culprit is not None
            if culprit is not None:
                steps += 1
                if op.regions:
                    spare_region_steps -= 1
                    size += max(len(self.worklist.ops) - waiting - _ORDINARY_GROWTH, 0)
                self.skips_cyclic_ops = self.skips_cyclic_ops or steps > size * _SUSPICIOUS_REWRITES
                if self.options.watch_for_cycles and (
                    self.is_endless or spare_region_steps < 0 or steps > size * _ENDLESS_REWRITES
                ):
                    self.note_endless(op, culprit)

    def gather(self, definition: OpDefinition) -> _Rewrites:
        folding = folding_of(definition) if self.options.fold and not definition.is_constant else None
        matchers = matchers_for(definition, self.patterns(definition))
        self.rewrites[definition] = _Rewrites(folding if folding and folding.is_possible else None, matchers)
        return self.rewrites[definition]

    def fold(self, op: Operation, shape: i64, folding: Folding) -> Origin | None:
        """What folded the op, if anything."""
        rewriter = self.rewriter
        if not rewriter.begin(folding.origin, op):
            return None
        attempt = rewriter.current or (Attempt(folding.origin, op) if self.is_endless else None)
        folded = folding.fold_shaped(op, shape, attempt)
        if folded is IN_PLACE:
            rewriter.modified(op)
        elif folded is not None and (values := values_of(op, folded)) is not None:
            rewriter.replace(op, values)
        if not rewriter.end():
            return None
        return folding.origin if attempt is None else attempt.origin

    def apply(self, op: Operation, shape: i64, matchers: list[Matcher]) -> Pattern | None:
        """The pattern that applied, if any."""
        rewriter = self.rewriter
        for matcher in matchers:
            if not matcher.needs & ~shape and rewriter.begin(matcher.pattern, op):
                rewriter.position_before(op)
                rewriter.location = op.location
                matcher.apply(op, rewriter)
                if rewriter.end():
                    return matcher.pattern
        return None

    def note_endless(self, op: Operation, culprit: Origin) -> None:
        """Watch a little longer, to name all that take part."""
        if self.is_endless:
            self.recent.append(culprit)
        self.is_endless = True
        if len(self.recent) == _FEWEST_OPS:
            culprits = [repr(origin) for origin in dict.fromkeys(self.recent)]
            if _needed_ops(self.scope) > 2 * self.initial_size + _FEWEST_OPS:
                error = DiagnosticError(op.location, f"rewrites keep growing the IR: {', '.join(culprits)}")
                raise error.note(op.location, "if they do end, give apply_greedily watch_for_cycles=False")
            raise DiagnosticError(op.location, f"rewrites cycle: {' -> '.join([*culprits, self.recent[0].name])}")


def _needed_ops(scope: Region) -> int:
    """How many ops are not dead ones that a cycle has left, which may use one another."""
    leftovers: set[Operation] = set()
    ops = scope.walk()
    for op in reversed(ops):
        if would_be_dead(op) and all(user in leftovers for result in op.results for user in result.users):
            leftovers.add(op)
    return len(ops) - len(leftovers)


def _merge_blocks(regions: list[Region], rewriter: Rewriter) -> None:
    from refold.rewriting.block_merging import merge_blocks

    merge_blocks(regions[0], rewriter)


def _is_in_order(op: Operation) -> bool:
    """Whether all that `op` can use comes before it, as far as that shows cheaply."""
    block = op.parent
    while block is not None and block.is_entry and block.parent is not None and has_ssa_dominance(block.parent):
        owner = block.parent_op
        if owner is None or owner.definition.is_isolated:
            return True
        block = owner.parent
    return False


def _depends_on_a_cycle(op: Operation) -> bool:
    """Possible only in a graph region or in unreachable code."""
    on_path: dict[Operation, bool] = {}
    pending = [(op, False)]
    while pending:
        current, is_leaving = pending.pop()
        if is_leaving:
            on_path[current] = False
        elif on_path.get(current):
            return True
        elif current not in on_path and len(on_path) < _FEWEST_OPS:
            on_path[current] = True
            pending.append((current, True))
            pending.extend([(value.defining_op, False) for value in current.operands if value.defining_op is not None])
    return False
