"""One side of a comparison: a module, what its functions refer to, and what they promise."""

from collections.abc import Container, Iterator, Sequence
from functools import cached_property
from hashlib import sha256

from refold.analysis.call_graph import referenced_symbols
from refold.dialects.llvm.enums import Ordering
from refold.interfaces.symbols import Function
from refold.ir.builtin.dense import Resource
from refold.ir.core.interned import parts_of
from refold.ir.core.operation import Operation
from refold.ir.core.values import Value
from refold.ir.queries.effects import is_effect_free
from refold.ir.queries.symbols import SymbolTables, symbol_name
from refold.text.io import to_text

_PROMISING_OPS = {"memref.assume_alignment"}
_PROMISING_FIELDS = "alias_scopes", "noalias_scopes", "tbaa", "invariant", "dereferenceable", "access_groups"


class Version:
    """One of the two modules, with what its functions' comparisons share."""

    def __init__(self, module: Operation) -> None:
        self.module, self.tables = module, SymbolTables()
        self._texts: dict[Operation, str] = {}
        self._references: dict[Operation, list[Operation]] = {}

    @cached_property
    def declared(self) -> set[str | None]:
        return {symbol_name(op) for op in self.module.walk() if isinstance(op, Function) and op.is_declaration}

    def closure(self, function: Operation) -> list[Operation]:
        """The function, and each symbol that it may reach."""
        found = {function: None}
        pending = [function]
        while pending:
            user = pending.pop()
            if user not in self._references:
                self._references[user] = [s for op in user.walk() for s in referenced_symbols(op, self.tables)]
            pending += (new := [symbol for symbol in dict.fromkeys(self._references[user]) if symbol not in found])
            found |= dict.fromkeys(new)
        return list(found)

    def text(self, symbol: Operation) -> str:
        """Equal for symbols that are the same."""
        if symbol not in self._texts:
            text = to_text(symbol, generic=True, local_scope=True)
            self._texts[symbol] = text + "".join(_digests(symbol) if "dense_resource<" in text else ())
        return self._texts[symbol]


def _digests(symbol: Operation) -> Iterator[str]:
    """The text has only the names of resources."""
    pending: list[object] = [each for op in symbol.walk() for each in (*op.properties, *op.attributes.values())]
    while pending:
        part = pending.pop()
        pending += parts_of(part)
        if isinstance(part, Resource):
            yield sha256(part.data or b"").hexdigest()


def is_only_tidied(before: Operation, after: Operation) -> bool:
    """Whether they are the same, but for where constants are and for unused ops without effects that have gone."""
    unused: set[Operation] = set()
    for op in reversed(before.walk()[1:]):
        is_plain = op.results and not (op.regions or op.definition.is_terminator) and is_effect_free(op)
        if is_plain and all(user in unused for result in op.results for user in result.users):
            unused.add(op)
    return _outline(before, unused) == _outline(after, set()) and not any(map(_has_resources, (before, after)))


def _has_resources(symbol: Operation) -> bool:
    return any(_digests(symbol))


def _outline(symbol: Operation, left_out: Container[Operation]) -> list[object]:
    def kind(op: Operation) -> object:
        return op.name, tuple(op.properties), dict(op.attributes), op.result_types

    ops = [op for op in symbol.walk() if op is symbol or not (op.definition.is_constant or op in left_out)]
    blocks = [block for op in ops for region in op.regions for block in region.blocks]
    values = [*(value for block in blocks for value in block.arguments), *(value for op in ops for value in op.results)]
    numbers: dict[object, int] = {part: number for number, part in enumerate((*blocks, *values))}

    def named(value: Value) -> object:
        return numbers[value] if value in numbers else kind(value.defining_op) if value.defining_op else value

    def shape(op: Operation) -> object:
        return [[[value.type for value in block.arguments] for block in region.blocks] for region in op.regions]

    return [
        (kind(op), numbers.get(op.parent), shape(op), [*map(named, op.operands)], [*map(numbers.get, op.successors)])
        for op in ops
    ]


def synchronizes(symbol: Operation) -> bool:
    """Whether another thread or a device may see its accesses one by one."""
    return any(
        "atomic" in op.name
        or getattr(op, "is_volatile", False)
        or getattr(op, "ordering", Ordering.not_atomic) is not Ordering.not_atomic
        for op in symbol.walk()
    )


def promises(symbols: Sequence[Operation]) -> set[str]:
    """What they tell a compiler to rely on, and no run checks."""
    found = set()
    for op in (op for symbol in symbols for op in symbol.walk()):
        found |= {op.name} & _PROMISING_OPS
        if op.definition.prefix == "llvm":
            found |= {field for field in _PROMISING_FIELDS if getattr(op, field, None)}
        stated = [entry for side in ("arg_attrs", "res_attrs") for entry in getattr(op, side, None) or ()]
        found |= {name for entry in stated for name, _ in entry.entries if name.startswith("llvm.")}
    return found
