"""Symbols: ops that have a name, and references to them."""

from __future__ import annotations

from typing import Final, final

from refold.ir.builtin.attributes import StringAttr, SymbolRefAttr
from refold.ir.core.diagnostics import DiagnosticError
from refold.ir.core.interned import Interned
from refold.ir.core.operation import Operation

_LEADS_TO_REFERENCE: Final = "_leads_to_reference"
_REFERENCES: Final = "_symbol_references"


def symbol_name(op: Operation) -> str | None:
    """The op's `sym_name`, if it has one."""
    name = op.attribute("sym_name")
    return name.value if isinstance(name, StringAttr) else None


def symbol_visibility(op: Operation) -> str:
    """One of "public", "private" and "nested"."""
    visibility = op.attribute("sym_visibility")
    return visibility.value if isinstance(visibility, StringAttr) else "public"


def nearest_symbol_table(op: Operation | None) -> Operation | None:
    """`op` or the closest op around it that is a symbol table. An unknown op that might be one ends the search."""
    while op is not None and not op.definition.is_symbol_table:
        if not op.definition.is_registered and len(op.regions) == 1:
            return None
        op = op.parent_op
    return op


def symbol_references(op: Operation) -> list[SymbolRefAttr]:
    """The references in the op's own properties and attributes, at any depth."""
    found: list[SymbolRefAttr] = []
    for attribute in (*op.attributes.values(), *op.properties) if op.has_attributes() else op.properties:
        if isinstance(attribute, SymbolRefAttr):
            found.append(attribute)
        elif attribute is not None and _leads_to_reference(attribute):
            found.extend(_references_in(attribute))
    return found


def _leads_to_reference(root: Interned) -> bool:
    """Each attribute keeps its answer: with debug information, thousands of ops share one large graph."""
    known: bool | None = root.__dict__.get(_LEADS_TO_REFERENCE)
    if known is not None:
        return known
    pending = [root]
    while pending:
        notes = pending[-1].__dict__
        parts = [] if _LEADS_TO_REFERENCE in notes else _interned_in(pending[-1].parameters, [])
        unknown = [part for part in parts if _LEADS_TO_REFERENCE not in part.__dict__]
        if unknown:
            pending.extend(unknown)
        else:
            leads = isinstance(pending.pop(), SymbolRefAttr) or any(
                part.__dict__[_LEADS_TO_REFERENCE] for part in parts
            )
            notes.setdefault(_LEADS_TO_REFERENCE, leads)
    return _leads_to_reference(root)


def _references_in(root: Interned) -> list[SymbolRefAttr]:
    found: list[SymbolRefAttr] | None = root.__dict__.get(_REFERENCES)
    if found is None:
        found, pending, seen = [], [root], {root}
        while pending:
            for part in _interned_in(pending.pop().parameters, []):
                if isinstance(part, SymbolRefAttr):
                    found.append(part)
                elif part not in seen and _leads_to_reference(part):
                    seen.add(part)
                    pending.append(part)
        root.__dict__[_REFERENCES] = found
    return found


def _interned_in(items: tuple[object, ...], found: list[Interned]) -> list[Interned]:
    for item in items:
        if isinstance(item, tuple):
            _interned_in(item, found)
        elif isinstance(item, Interned):
            found.append(item)
    return found


@final
class SymbolTables:
    """Looks symbols up, and caches each table. Make a new one after adding, removing or renaming symbols."""

    def __init__(self) -> None:
        self._tables: dict[Operation, dict[str, Operation]] = {}

    def symbols(self, table: Operation) -> dict[str, Operation]:
        if table not in self._tables:
            symbols: dict[str, Operation] = {}
            for region in table.regions:
                for op in region.ops:
                    name = symbol_name(op)
                    if name is not None and symbols.setdefault(name, op) is not op and table.definition.is_registered:
                        error = DiagnosticError(op.location, f"redefinition of symbol named '{name}'")
                        raise error.note(symbols[name].location, "see existing symbol definition here")
            self._tables[table] = symbols
        return self._tables[table]

    def lookup(self, user: Operation, reference: SymbolRefAttr | str) -> Operation | None:
        """The symbol that `reference` names in the table nearest to `user`.

        An unknown op may or may not be a table, so it is searched, and then what is around it.
        """
        names = [reference] if isinstance(reference, str) else [reference.root, *reference.nested]
        found: Operation | None = user
        while found is not None and not found.definition.is_symbol_table:
            if not found.definition.is_registered and names[0] in self.symbols(found):
                break
            found = found.parent_op
        for name in names:
            if found is None or (found.definition.is_registered and not found.definition.is_symbol_table):
                return None
            found = self.symbols(found).get(name)
        return found
