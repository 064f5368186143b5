"""Inlining calls, callees first."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Final, NamedTuple

from refold.analysis.call_graph import (
    CallGraph,
    callee_of,
    internal_symbols,
    referenced_symbols,
    require_symbol_table,
)
from refold.interfaces.inlining import InlinableFunction
from refold.interfaces.symbols import Call, Function
from refold.ir.core.diagnostics import emit
from refold.ir.core.operation import Operation, Region
from refold.ir.editing.cloning import clone_region
from refold.ir.editing.rewriter import Rewriter
from refold.ir.queries.symbols import SymbolTables
from refold.passes.base import Pass
from refold.passes.inline_call import Callee, replace_call
from refold.passes.pipeline import Pipeline
from refold.passes.pipeline_syntax import Nested, PipelineError, parse_steps
from refold.passes.steps import PassStep
from refold.rewriting.fold.constant_pool import erases_constant_locations

# Unrolling recursion can multiply code without end, so functions that call one another share a budget of ops.
_RECURSION_BUDGET: Final = 20_000
# Up a chain of functions with one caller each, every step moves and simplifies all that the steps before it gathered.
# So a body of this many ops that has moved this often waits, and goes to the top of the chain in one step.
_LARGE_BODY: Final = 16
_MOST_MOVES: Final = 16
# Functions that each call the next one twice would double at every step. A body that has outgrown the whole module by
# this many ops is not copied any more.
_MOST_GROWTH: Final = 20_000


class Inline(Pass, name="inline"):
    """Replace calls with the bodies of their callees, simplify each function, and erase private ones left unused."""

    default_pipeline: str = "canonicalize"
    op_pipelines: str = ""
    max_iterations: int = 4
    inlining_threshold: int = -1
    remarks: bool = False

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
        if self.remarks:
            tables = SymbolTables()
            graph = CallGraph(op, tables)
            cycles = {function: group for group in graph.components() for function in group}
            for call in op.walk():
                if isinstance(call, Call):
                    emit("remark", call.location, f"not inlined: {_obstacle(call, tables, graph, cycles)}")

    def simplify(self, function: Function) -> None:
        self.pipelines.get(function.name, self.fallback).run(
            function, verify_each=False, constant_locations="erase" if erases_constant_locations.get() else "fuse"
        )

    def is_profitable(self, caller_size: int, callee_size: int) -> bool:
        """The threshold bounds the callee's number of ops, in percent of the caller's."""
        if self.inlining_threshold <= 0:
            return self.inlining_threshold < 0
        return callee_size * 100 // max(caller_size, 1) <= self.inlining_threshold


def _obstacle(call: Call, tables: SymbolTables, graph: CallGraph, cycles: dict[Function, list[Function]]) -> str:
    """Why a call is left."""
    function = callee_of(call, tables)
    if function is None or function.is_declaration:
        return "the callee's body is not known"
    if not isinstance(function, InlinableFunction):
        return f"'{function.name}' is not an InlinableFunction"
    if function in graph.edges.get(function, ()) or len(cycles.get(function, ())) > 1:
        return "the callee is recursive"
    callee = Callee(function)
    if not function.can_inline_at(call):
        return "the call or the callee forbids it"
    if not callee.has_types_for(call):
        return "its types differ from the callee's, and it has no cast between them"
    if not callee.fits_at(call):
        return "the callee's body would not be valid here"
    return "a limit on size or on iterations was reached"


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
        return Counter([symbol for op in root.walk() for symbol in referenced_symbols(op, self.tables)])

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
        self.callees: dict[Function, Callee] = {}
        self.sizes: dict[Function, int] = {}
        self.moves: Counter[Function] = Counter()  # how often the oldest part of each body has moved
        self.waiting: dict[Function, None] | None = {}  # callers that put a call off; None once that is over
        self.dead: dict[Function, None] = {}
        self.budget = 0
        self.largest_copy = len(root.walk()) + _MOST_GROWTH

    def run(self) -> None:
        for component in self.graph.components():
            self.process(component)
        waiting, self.waiting = self.waiting or {}, None
        for function in reversed(waiting):
            self.process([function])
        self.erase_unused_functions()

    def erase_unused_functions(self) -> None:
        for function in self.dead:
            if not function.is_erased and self.rewriter.begin(_ERASING, function):
                self.rewriter.erase(function)
                self.rewriter.end()

    def process(self, component: list[Function]) -> None:
        self.budget = _RECURSION_BUDGET
        for _ in range(max(self.options.max_iterations, 1)):
            functions = [function for function in component if function not in self.dead]
            for function in functions:
                if function.definition.is_isolated and function not in self.graph.parents:
                    self.options.simplify(function)
                    self.uses.recount(function)
                    self.callees.pop(function, None)
                self.sizes[function] = len(function.regions[0].walk())
            if not self.inline_calls(functions):
                break

    def inline_calls(self, functions: list[Function]) -> bool:
        sites: list[_Site] = []
        for function in functions:
            if self.uses.has_only(function, 0):
                self.dead[function] = None
            else:
                sites += self.sites_of(_calls_in(function.regions[0]), function, None)
        component, inlined_any = set(functions), False
        for site in sites:  # which grows
            is_recursive = site.callee in component
            if site.caller in self.dead or (is_recursive and self.budget <= 0) or not self.should_inline(site):
                continue
            if self.waiting is not None and not is_recursive and self.can_wait(site):
                self.waiting[site.caller] = None
                continue
            if self.rewriter.begin(_INLINING, site.call):
                self.budget -= len(self.callees[site.callee].ops) if is_recursive else 0
                sites += self.inline_call(site)
                self.rewriter.end()
                inlined_any = True
        return inlined_any

    def sites_of(self, calls: Sequence[Call], caller: Function, origin: _Site | None) -> list[_Site]:
        callees = [(call, callee_of(call, self.tables)) for call in calls]
        return [
            _Site(call, caller, callee, origin) for call, callee in callees if callee and callee in self.graph.edges
        ]

    def should_inline(self, site: _Site) -> bool:
        call, caller, function, _ = site
        targets = self.graph.edges[function]
        if not isinstance(function, InlinableFunction) or function in targets or caller in targets:
            return False
        if function.contains(call) or site.repeats_a_callee():
            return False
        callee = self.callees.get(function) or self.callees.setdefault(function, Callee(function))
        if len(callee.ops) > self.largest_copy and not self.uses.has_only(function, 1):
            return False
        return callee.fits_at(call) and self.options.is_profitable(self.sizes[caller], len(callee.ops))

    def can_wait(self, site: _Site) -> bool:
        is_chain = self.uses.has_only(site.caller, 1) and self.uses.has_only(site.callee, 1)
        return is_chain and self.moves[site.callee] >= _MOST_MOVES and len(self.callees[site.callee].ops) >= _LARGE_BODY

    def inline_call(self, site: _Site) -> list[_Site]:
        """Returns the calls that came with the body."""
        call, caller, function, _ = site
        callee, is_last_use = self.callees[function], self.uses.has_only(function, 1)
        self.sizes[caller] += len(callee.ops) - (2 if callee.body.has_one_block else 1)  # the call, and a lone return
        body = callee.body if is_last_use else clone_region(callee.body)
        calls = _calls_in(body)
        replace_call(call, callee.function, body, self.rewriter)
        self.uses.inlined(site, is_last_use)
        self.callees.pop(caller, None)
        if is_last_use:
            self.moves[caller] = max(self.moves[caller], self.moves[function] + 1)
            self.dead[function] = None
            del self.callees[function]
            self.rewriter.erase(function)  # at once, as it may be invalid without its body
        return self.sites_of(calls, caller, site)


_INLINING = PassStep(_Inliner.inline_call)
_ERASING = PassStep(_Inliner.erase_unused_functions)


def _calls_in(body: Region) -> list[Call]:
    """Those of nested functions aside. The order, last block first, decides which call gets a callee's own body."""
    calls, pending = [], body.blocks
    while pending:
        for op in pending.pop().ops:
            if isinstance(op, Call):
                calls.append(op)
            elif not isinstance(op, Function):
                pending.extend(block for region in op.regions for block in region.blocks)
    return calls
