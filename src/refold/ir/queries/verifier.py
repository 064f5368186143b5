"""The verifier: structure, declarations, each op's own rules, dominance, isolation and symbols."""

from __future__ import annotations

from typing import final

from refold.ir.core.diagnostics import DiagnosticError
from refold.ir.core.operation import Block, Operation, Region, next_in_walk
from refold.ir.core.values import Use, Value
from refold.ir.definitions.signatures import returned_false, verify_count, verify_signature
from refold.ir.queries.dominance import Dominance
from refold.ir.queries.symbols import SymbolTables
from refold.ir.support.stack import on_deep_stack


def verify(root: Operation) -> None:
    """Raise a `DiagnosticError` for the first fault in `root` or the ops inside it."""
    on_deep_stack(lambda: _verify(root))  # types and attributes may be deep


def _verify(root: Operation) -> None:
    scopes = _Scopes(root)
    with_rules: list[Operation] = []
    with_symbols: list[Operation] = []
    op: Operation | None = root
    while op is not None:  # one pass over all ops, as a large module does not fit in the processor's cache
        definition = op.definition
        if definition.is_registered:
            verify_signature(op)
        _verify_structure(op)
        if definition.checks or definition.infer_hook is not None:
            with_rules.append(op)
        if definition.is_symbol_table or definition.symbol_checks:
            with_symbols.append(op)
        if op is not root:
            scopes.visit(op)
        op = next_in_walk(op, root, True)
    for checked in with_rules:
        _verify_own_rules(checked)
    if scopes.fault is not None:
        raise scopes.fault
    symbols = SymbolTables()
    for checked in with_symbols:
        if checked.definition.is_symbol_table:
            symbols.symbols(checked)
        for check in checked.definition.symbol_checks:
            if check(checked, symbols) is False:
                raise returned_false(checked, check)


def is_valid(root: Operation) -> bool:
    try:
        verify(root)
    except DiagnosticError:
        return False
    return True


def _verify_own_rules(op: Operation) -> None:
    for check in op.definition.checks:
        if check(op) is False:
            raise returned_false(op, check)
    if op.definition.infer_hook is not None:
        try:
            inferred = tuple(op.definition.infer_hook(op))
        except ValueError as error:
            raise op.error(str(error)) from None
        if inferred != op.result_types:
            expected, actual = [", ".join([f"'{t}'" for t in types]) for types in (inferred, op.result_types)]
            raise op.error(f"inferred type(s) {expected} are incompatible with return type(s) of operation {actual}")


def _verify_structure(op: Operation) -> None:
    definition = op.definition
    if definition.is_registered:
        if op.regions or definition.region_fields:
            verify_count(op, definition.region_fields, len(op.regions), "region")
        if op.successors or definition.successor_fields:
            verify_count(op, definition.successor_fields, len(op.successors), "successor")
    if op.next is not None:
        if op.successors:
            raise DiagnosticError(op.location, "operation with block successors must terminate its parent block")
        if definition.is_terminator:
            raise op.error("must be the last operation in the parent block")
    for successor in op.successors:
        if successor.parent is not op.parent_region:
            raise op.error("branching to block of a different region")
    for number, region in enumerate(op.regions):
        if region.first is not None:
            _verify_region(op, region, number)


def _verify_region(op: Operation, region: Region, number: int) -> None:
    definition = op.definition
    if region.first is not region.last:
        if definition.has_single_blocks:
            raise op.error(f"expects region #{number} to have 0 or 1 blocks")
        if definition.is_registered and definition.has_graph_regions:
            raise op.error(f"expects graph region #{number} to have 0 or 1 blocks")
    if region.entry.has_predecessors():
        raise DiagnosticError(op.location, "entry block of region may not have predecessors")
    if definition.needs_terminators or not region.has_one_block:
        block = region.first
        while block is not None:
            _verify_terminated(op, block)
            block = block.next


def _verify_terminated(op: Operation, block: Block) -> None:
    last = block.last
    if last is None:
        raise DiagnosticError(op.location, "empty block: expect at least a terminator")
    if last.definition.is_registered and not last.definition.is_terminator:
        raise DiagnosticError(last.location, f"block with no terminator, has '{last.name}'")


def _is_plainly_available(value: Value, user: Operation) -> bool:
    """Most values are defined earlier in their user's block, or in the entry block of its region."""
    home, block, definer = value.block, user.parent, value.defining_op
    if home is block:
        return definer is None or definer.is_before(user)
    return home is not None and block is not None and home.previous is None and home.parent is block.parent


@final
class _Scopes:
    """Checks that each operand is visible and dominates its use, in constant time however deep the use is."""

    def __init__(self, root: Operation) -> None:
        self.root = root
        self.dominance = Dominance()
        self.depths: dict[Region, int] = {}
        self.path: list[Operation] = []  # the current op and its ancestors below the root, by depth
        self.floors: list[int] = []  # for each depth, the least depth whose values are visible; -1 for outside
        self.block: Block | None = None
        self.depth = 0
        self.is_reachable = True
        self.fault: DiagnosticError | None = None  # the first, which is reported only if the ops' own rules hold

    def visit(self, op: Operation) -> None:
        """Takes all ops inside the root, in pre-order."""
        block = op.parent
        if block is not self.block and block is not None:
            self.block = block
            self.depth = self._enter(block)
            self.is_reachable = self.dominance.is_reachable(block)
        if self.depth == len(self.path):
            self.path.append(op)
        else:
            self.path[self.depth] = op
        for use in op.uses:
            if self.fault is None and not _is_plainly_available(use.value, op):
                try:
                    self._verify_use(use, self.depth, self.is_reachable)
                except DiagnosticError as error:
                    self.fault = error

    def _enter(self, block: Block) -> int:
        region, owner = block.parent, block.parent_op
        assert region is not None
        assert owner is not None
        outer = owner.parent_region
        depth = self.depths.get(region, -1)
        if depth < 0:
            depth = self.depths[region] = 0 if owner is self.root or outer is None else self.depths[outer] + 1
            floor = depth if owner.definition.is_isolated else self.floors[depth - 1] if depth else -1
            if depth == len(self.floors):
                self.floors.append(floor)
            else:
                self.floors[depth] = floor
        return depth

    def _verify_use(self, use: Use, depth: int, is_reachable: bool) -> None:
        value, op = use.value, use.owner
        region = value.region
        if region is None:
            raise op.error(f"operand #{use.index} is not defined in any region")
        home = self.depths.get(region, -1)
        is_around = 0 <= home <= depth and self.path[home].parent_region is region
        if self.floors[depth] > (home if is_around else -1):
            error = op.error("using value defined outside the region")
            isolated = self.path[self.floors[depth] - 1] if self.floors[depth] else self.root
            raise error.note(isolated.location, "required by region isolation constraints")
        available = self.dominance.precedes(value, self.path[home]) if is_around else self._is_outside(use)
        if not available and (is_reachable or not is_around):
            error = DiagnosticError(op.location, f"operand #{use.index} does not dominate this use")
            raise error.note(value.location, "operand defined here")

    def _is_outside(self, use: Use) -> bool:
        return self.root.parent is not None and self.dominance.is_available(use.value, self.root)
