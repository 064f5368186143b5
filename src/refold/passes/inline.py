"""Inlining calls, callees first."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Final, NamedTuple

from refold.ir.cloning import clone_region
from refold.ir.core import Block, Operation, Region
from refold.ir.inlining import InlinableFunction, RestrictsInlining
from refold.ir.interfaces import Call, Function
from refold.ir.locations import UNKNOWN_LOCATION, CallSiteLoc, Location
from refold.ir.symbols import SymbolTables, nearest_symbol_table, symbol_references
from refold.ir.traits import ReturnLike
from refold.ir.values import Value
from refold.passes.base import Pass
from refold.passes.call_graph import (
    CallGraph,
    callee_of,
    internal_symbols,
    ops_with_tables,
    referenced_symbols,
    require_symbol_table,
)
from refold.passes.pipeline import Pipeline
from refold.passes.pipeline_syntax import Nested, PipelineError, parse_steps
from refold.rewriting.folder import erases_constant_locations
from refold.rewriting.rewriter import Rewriter

# Unrolling recursion can multiply code without end, so functions that call one another share a budget of ops.
_RECURSION_BUDGET: Final = 20_000
# A location lists its frames innermost first, so adding a caller copies them all. Longer lists are nested instead.
_MOST_FLAT_FRAMES: Final = 32


class Inline(Pass, name="inline"):
    """Replace calls with the bodies of their callees, simplify each function, and erase private ones left unused."""

    default_pipeline: str = "canonicalize"
    op_pipelines: str = ""
    max_iterations: int = 4
    inlining_threshold: int = -1

    def __init__(self, **options: object) -> None:
        super().__init__(**options)
        self.fallback = Pipeline(self.default_pipeline)
        self.pipelines = {}
        for step in parse_steps(self.op_pipelines):
            if not isinstance(step, Nested):
                raise PipelineError("in the option 'op-pipelines' of the pass 'inline': expected 'dialect.op(passes)'")
            self.pipelines[step.anchor] = Pipeline(*step.steps)

    def run(self, op: Operation) -> None:
        require_symbol_table(op, self.pass_name)
        _Inliner(self, op).run()

    def simplify(self, function: Function) -> None:
        self.pipelines.get(function.name, self.fallback).run(
            function, verify_each=False, constant_locations="erase" if erases_constant_locations.get() else "fuse"
        )

    def is_profitable(self, caller: Function, callee: Function) -> bool:
        """The threshold bounds the callee's number of ops, in percent of the caller's."""
        if self.inlining_threshold <= 0:
            return self.inlining_threshold < 0
        return _size(callee) * 100 // _size(caller) <= self.inlining_threshold


def _size(function: Function) -> int:
    return len(function.regions[0].walk())


class _Site(NamedTuple):
    """A call. `origin` is the call whose inlining put it there."""

    call: Call
    caller: Function
    callee: Function
    origin: _Site | None

    def repeats_a_callee(self) -> bool:
        origin = self.origin
        while origin is not None and origin.callee is not self.callee:
            origin = origin.origin
        return origin is not None


class _Uses:
    """Counts the references to each symbol."""

    def __init__(self, root: Operation, graph: CallGraph, tables: SymbolTables) -> None:
        self.tables = tables
        self.internal = internal_symbols(root)
        self.counts = self._references_in(root)
        self.own = {function: self._references_in(function) for function in graph.edges}

    def _references_in(self, root: Operation) -> Counter[Operation]:
        return Counter(
            [symbol for op, table in ops_with_tables(root) for symbol in referenced_symbols(op, table, self.tables)]
        )

    def recount(self, function: Function) -> None:
        self.counts.subtract(self.own[function])
        self.own[function] = self._references_in(function)
        self.counts.update(self.own[function])

    def inlined(self, site: _Site, is_moved: bool) -> None:
        """Account for a call that gave way to the callee's body, or to a copy of it."""
        change = self.own[site.callee].copy()
        change[site.callee] -= 1
        self.own[site.caller].update(change)
        self.counts.update(change)
        if is_moved:
            self.counts.subtract(self.own.pop(site.callee))

    def has_only(self, function: Function, count: int) -> bool:
        """Whether there are that many references, and can be no others."""
        return function in self.internal and self.counts[function] == count


class _Inliner:
    def __init__(self, options: Inline, root: Operation) -> None:
        self.options = options
        self.tables = SymbolTables()
        self.graph = CallGraph(root, self.tables)
        self.uses = _Uses(root, self.graph, self.tables)
        self.rewriter = Rewriter()
        self.dead: dict[Function, None] = {}
        self.budget = 0

    def run(self) -> None:
        for component in self.graph.components():
            self.budget = _RECURSION_BUDGET
            for _ in range(max(self.options.max_iterations, 1)):
                functions = [function for function in component if function not in self.dead]
                for function in functions:
                    if function.definition.is_isolated and function not in self.graph.parents:
                        self.options.simplify(function)
                        self.uses.recount(function)
                if not self.inline_calls(functions):
                    break
        for function in self.dead:
            if not function.is_erased:
                self.rewriter.erase(function)

    def inline_calls(self, functions: list[Function]) -> bool:
        sites: list[_Site] = []
        for function in functions:
            if self.uses.has_only(function, 0):
                self.dead[function] = None
            else:
                sites += self.sites_in(function.regions[0].blocks, function, None)
        component, inlined_any = set(functions), False
        for site in sites:  # which grows
            is_recursive = site.callee in component
            if site.caller in self.dead or (is_recursive and self.budget <= 0) or not self.should_inline(site):
                continue
            self.budget -= _size(site.callee) if is_recursive else 0
            sites += self.inline(site)
            inlined_any = True
        return inlined_any

    def sites_in(self, blocks: Sequence[Block], caller: Function, origin: _Site | None) -> list[_Site]:
        """The calls of known functions. The order, last block first, decides which call gets a callee's own body."""
        sites, pending = [], list(blocks)
        while pending:
            for op in pending.pop().ops:
                if isinstance(op, Call):
                    callee = callee_of(op, self.tables)
                    if callee in self.graph.edges and callee is not None:
                        sites.append(_Site(op, caller, callee, origin))
                elif not isinstance(op, Function):
                    pending.extend(block for region in op.regions for block in region.blocks)
        return sites

    def should_inline(self, site: _Site) -> bool:
        call, caller, callee, _ = site
        targets = self.graph.edges[callee]
        if callee in targets or caller in targets or callee.contains(call) or site.repeats_a_callee():
            return False
        return can_inline(call, callee) and self.options.is_profitable(caller, callee)

    def inline(self, site: _Site) -> list[_Site]:
        """Returns the calls that came with the body."""
        call, caller, callee, _ = site
        assert isinstance(callee, InlinableFunction)
        is_last_use = self.uses.has_only(callee, 1)
        body = callee.regions[0] if is_last_use else clone_region(callee.regions[0])
        sites = self.sites_in(body.blocks, caller, site)
        replace_call(call, callee, body, self.rewriter)
        self.uses.inlined(site, is_last_use)
        if is_last_use:
            self.dead[callee] = None
        return sites


def can_inline(call: Call, callee: Function) -> bool:
    body, region, host = callee.regions[0], call.parent_region, call.parent_op
    if not isinstance(callee, InlinableFunction) or not callee.can_inline_at(call) or call.definition.is_terminator:
        return False
    if region is None or host is None or not host.definition.is_registered:
        return False
    if tuple(value.type for value in call.call_arguments) != body.entry.argument_types:
        return False
    returns = _returns(body)
    if any(end.operand_types != call.result_types for end in returns):
        return False
    if not (body.has_one_block and returns) and not _can_branch_in(host, callee):
        return False
    if isinstance(host, RestrictsInlining) and not host.accepts_inlined(body):
        return False
    arguments: dict[Value, Value] = dict(zip(body.arguments, call.call_arguments, strict=True))
    changes_table = callee.parent_op is not nearest_symbol_table(call)
    return all(
        op.definition.is_registered
        and not (op.definition.is_symbol or op.definition.is_symbol_table or (changes_table and symbol_references(op)))
        and (not isinstance(op, RestrictsInlining) or op.can_inline_into(region, arguments))
        for op in body.walk()
    )


def _returns(body: Region) -> list[Operation]:
    return [block.last for block in body.blocks if block.last is not None and block.last.has_trait(ReturnLike)]


def _can_branch_in(host: Operation, callee: InlinableFunction) -> bool:
    takes_blocks = not host.definition.has_single_blocks and not host.definition.has_graph_regions
    return takes_blocks and callee.branch(Block(), ()) is not None


def replace_call(call: Call, callee: InlinableFunction, body: Region, rewriter: Rewriter) -> None:
    """Put the blocks of `body`, which is that of `callee` or a copy of it, in the place of `call`."""
    block, region, returns = call.parent, call.parent_region, _returns(body)
    assert block is not None
    assert region is not None
    _add_call_site(body, call.location)
    restricted = [op for op in body.walk() if isinstance(op, RestrictsInlining)]
    if body.has_one_block and returns:
        rewriter.inline_block(body.entry, call, call.call_arguments)
        results: Sequence[Value] = returns[0].operands
        rewriter.erase(returns[0])
    else:
        rest = rewriter.split_block(block, call)
        results = [rest.add_argument(type_, call.location) for type_ in call.result_types]
        for end in returns:
            rewriter.replace(end, callee.branch(rest, end.operands) or end)
        rewriter.inline_block(body.entry, block, call.call_arguments)
        rewriter.inline_region(body, region, rest)
    rewriter.replace(call, results)
    for op in restricted:
        op.adapt_to_caller()
        rewriter.modified(op)


def _add_call_site(body: Region, caller: Location) -> None:
    if caller is UNKNOWN_LOCATION:
        return
    ops = body.walk()
    for op in ops:
        op.location = _called_from(op.location, caller)
    for region in (body, *(region for op in ops for region in op.regions)):
        for block in region.blocks:
            for argument in block.arguments:
                argument.own_location = _called_from(argument.location, caller)


def _called_from(location: Location, caller: Location) -> Location:
    frames, outermost = [], location
    while isinstance(outermost, CallSiteLoc):
        if len(frames) == _MOST_FLAT_FRAMES:
            return CallSiteLoc(location, caller)
        frames.append(outermost.callee)
        outermost = outermost.caller
    for frame in (outermost, *reversed(frames)):
        caller = CallSiteLoc(frame, caller)
    return caller
