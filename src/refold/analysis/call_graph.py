"""Who refers to which symbol, and which function calls which."""

from __future__ import annotations

from collections.abc import Iterator

from refold.interfaces.symbols import Call, Function
from refold.ir.builtin.attributes import SymbolRefAttr
from refold.ir.core.diagnostics import emit
from refold.ir.core.operation import Operation
from refold.ir.queries.symbols import SymbolTables, symbol_name, symbol_references, symbol_visibility


def require_symbol_table(op: Operation, pass_name: str) -> None:
    if not op.definition.is_symbol_table:
        raise op.error(f"cannot run the pass '{pass_name}', as it is not a symbol table")


def referenced_symbols(user: Operation, tables: SymbolTables) -> list[Operation]:
    """The symbols that the attributes of `user` name, with the tables on the way to each."""
    references = symbol_references(user)
    if not references:
        return []
    # A table's own attributes may mean what is in it or what is beside it.
    scopes = [user, parent] if user.definition.is_symbol_table and (parent := user.parent_op) else [user]
    return [symbol for reference in references for scope in scopes for symbol in _on_the_way(scope, reference, tables)]


def _on_the_way(user: Operation, reference: SymbolRefAttr, tables: SymbolTables) -> Iterator[Operation]:
    for length in range(len(reference.nested) + 1):
        symbol = tables.lookup(user, SymbolRefAttr(reference.root, reference.nested[:length]))
        if symbol is None:
            return
        yield symbol


def _is_symbol(op: Operation) -> bool:
    return op.definition.is_symbol and symbol_name(op) is not None


def internal_symbols(root: Operation) -> set[Operation]:
    """The symbols inside `root` that nothing outside it can refer to."""
    internal = set()
    pending = [(root, root.parent is None)]
    while pending:
        op, is_closed = pending.pop()
        is_table = op.definition.is_symbol_table
        is_closed = is_closed or not is_table or not _is_symbol(op) or symbol_visibility(op) == "private"
        for inner in (inner for region in op.regions for inner in region.ops):
            if is_table and _is_symbol(inner):
                visibility = symbol_visibility(inner)
                if visibility == "private" or (visibility == "nested" and is_closed):
                    internal.add(inner)
            if inner.regions:
                pending.append((inner, is_closed))
    return internal


def callee_of(call: Call, tables: SymbolTables) -> Function | None:
    """The function that `call` names, if it has a body."""
    target: object = call.call_target
    if isinstance(target, str):
        remedy = f"return SymbolRefAttr({target!r}), or its callee stays unknown"
        emit("warning", call.location, f"the call_target of '{call.name}' is a str; {remedy}")
    callee = tables.lookup(call, target) if isinstance(target, SymbolRefAttr) else None
    return callee if isinstance(callee, Function) and not callee.is_declaration else None


class CallGraph:
    """The functions with a body inside `root`. Each has, in order, those that it calls and those nested in it."""

    def __init__(self, root: Operation, tables: SymbolTables) -> None:
        self.edges: dict[Function, dict[Function, None]] = {}
        self.outermost: list[Function] = []
        self.parents: set[Function] = set()
        pending: list[tuple[Operation, Function | None]] = [(root, None)]
        while pending:
            op, caller = pending.pop()
            if isinstance(op, Call):
                callee = callee_of(op, tables)
                if caller is not None and callee is not None and root.contains(callee):
                    self.edges[caller][callee] = None
            elif isinstance(op, Function) and not op.is_declaration:
                self._add(op, caller)
                caller = op
            pending.extend([(inner, caller) for region in op.regions[::-1] for inner in region.ops[::-1]])

    def _add(self, function: Function, parent: Function | None) -> None:
        self.edges[function] = {}
        if parent is None:
            self.outermost.append(function)
        else:
            self.edges[parent][function] = None
            self.parents.add(parent)

    def components(self) -> list[list[Function]]:
        """The groups of functions that reach one another, each after the groups that it reaches."""
        components: list[list[Function]] = []
        finished: set[Function] = set()
        unfinished: list[Function] = []
        positions: dict[Function, int] = {}
        starts: list[int] = []  # where in `unfinished` each group that may still grow begins
        path: list[tuple[Function | None, Iterator[Function]]] = [(None, iter(self.outermost))]
        while path:
            function, targets = path[-1]
            target = next(targets, None)
            if target is None:
                path.pop()
                if function is not None and starts[-1] == positions[function]:
                    start = starts.pop()
                    components.append(unfinished[start:][::-1])
                    finished.update(components[-1])
                    del unfinished[start:]
            elif target not in positions:
                positions[target] = len(unfinished)
                starts.append(len(unfinished))
                unfinished.append(target)
                path.append((target, iter(self.edges[target])))
            elif target not in finished:
                while starts[-1] > positions[target]:
                    starts.pop()
        return components
