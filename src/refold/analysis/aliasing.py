"""Which buffers may overlap, and what calls do to them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TypeAlias

from refold.analysis.call_graph import callee_of, referenced_symbols
from refold.interfaces.control_flow import Branch, RegionBranch
from refold.interfaces.symbols import Call, Function
from refold.interfaces.views import ViewLike
from refold.ir.builtin.attributes import SymbolRefAttr
from refold.ir.builtin.shaped import BaseMemRefType
from refold.ir.builtin.types import index
from refold.ir.core.operation import Operation
from refold.ir.core.values import Value
from refold.ir.queries.edges import edge_sources
from refold.ir.queries.effects import Effect, own_effects
from refold.ir.queries.symbols import SymbolTables, symbol_references

Origin: TypeAlias = "Value | SymbolRefAttr | None"
"""An allocation or an argument of a function, a global, or None for any memory that unknown code can reach."""

_ANYTHING = [Effect("read"), Effect("write")]
_DEEPEST_CALLS = 64


def is_allocation(value: Value) -> bool:
    """Whether `value` is memory that its op has just allocated."""
    op = value.defining_op
    return op is not None and Effect("allocate", value) in (own_effects(op) or ())


def _is_buffer(value: Value) -> bool:
    return isinstance(value.type, BaseMemRefType)


def _function_of(argument: Value) -> Function | None:
    block = argument.block
    owner = block.parent_op if block is not None and argument.defining_op is None and block.is_entry else None
    return owner if isinstance(owner, Function) else None


class Aliasing:
    """Answers for the module around `op`. They stay right while transformations keep the program's meaning.

    The arguments of a function overlap if a call in the module may make them. A caller from outside is trusted to
    pass buffers that overlap neither one another nor anything else that the function can reach.
    """

    def __init__(self, op: Operation) -> None:
        while op.parent_op is not None:
            op = op.parent_op
        self.top = op
        self._tables = SymbolTables()
        self._origins: dict[Value, frozenset[Origin]] = {}
        self._is_exposed: dict[Value, bool] = {}
        self._overlaps: dict[tuple[Origin, Origin], bool] = {}
        self._summaries: dict[Function, list[Effect]] = {}
        self._passed: dict[Function, list[list[frozenset[Origin]]]] | None = None
        self._depth = 0

    def may_alias(self, first: Value | None, second: Value | None) -> bool:
        """Whether two buffers may share memory. None stands for all that unknown code can reach."""
        return first is second or self._any_overlap(self.origins(first), self.origins(second))

    def origins(self, value: Value | None) -> frozenset[Origin]:
        """Where the memory behind `value` may come from."""
        if value is None or not _is_buffer(value):
            return frozenset([None])
        if value not in self._origins:
            found: set[Origin] = set()
            pending, seen = [value], {value}
            while pending:
                current = pending.pop()
                sources = None if current in self._origins else _sources(current)
                if sources is None:
                    found |= self._origins.get(current) or {_own_origin(current)}
                else:
                    pending += (source for source in sources if source not in seen)
                    seen.update(sources)
            self._origins[value] = frozenset(found)
        return self._origins[value]

    def effects(self, op: Operation) -> list[Effect]:
        """What `op` does apart from the regions that it is known to run. A call does what its callee does."""
        own = own_effects(op)
        if own is not None:
            return own
        callee = callee_of(op, self._tables) if isinstance(op, Call) else None
        if not isinstance(op, Call) or callee is None:
            return _ANYTHING
        passed: dict[Value | None, Value] = dict(zip(callee.regions[0].arguments, op.call_arguments, strict=False))
        return [Effect(kind, passed.get(value, value)) for kind, value in self._summary(callee)]

    def may_keep(self, call: Call, buffer: Value) -> bool:
        """Whether the body of the callee may let `buffer` outlive the call, other than by returning it."""
        callee = callee_of(call, self._tables)
        passed = zip(callee.regions[0].arguments, call.call_arguments, strict=False) if callee else ()
        return any(value is buffer and self._exposes(argument) for argument, value in passed)

    def all_effects(self, op: Operation) -> Iterator[tuple[Operation, Effect]]:
        """The effects of `op` and of all that it holds, each with its op."""
        return ((inner, effect) for inner in op.walk() for effect in self.effects(inner))

    def _summary(self, function: Function) -> list[Effect]:
        if function not in self._summaries and self._depth < _DEEPEST_CALLS:
            self._summaries[function] = _ANYTHING + [Effect("write", value) for value in function.regions[0].arguments]
            self._depth += 1
            effects = [effect for op in function.regions[0].walk() for effect in self.effects(op)]
            self._depth -= 1
            visible = {
                (kind, origin): Effect(kind, value if isinstance(origin, SymbolRefAttr) else origin)
                for kind, value in effects
                for origin in self.origins(value)
                if not (isinstance(origin, Value) and origin.defining_op is not None)
            }
            self._summaries[function] = list(visible.values())
        return self._summaries.get(function, _ANYTHING)

    def _any_overlap(self, first: frozenset[Origin], second: frozenset[Origin]) -> bool:
        return any(self._overlap(one, other) for one in first for other in second)

    def _overlap(self, first: Origin, second: Origin) -> bool:
        if first is second:
            return True
        if (first, second) not in self._overlaps:
            self._overlaps[first, second] = True  # what a recursive call sees
            if self._depth < _DEEPEST_CALLS:
                self._depth += 1
                self._overlaps[first, second] = self._reaches(first, second) or self._reaches(second, first)
                self._depth -= 1
        return self._overlaps[first, second]

    def _reaches(self, first: Origin, second: Origin) -> bool:
        """Whether `first` may be found in `second`."""
        if not isinstance(first, Value):
            return second is None
        if second is None and self._exposes(first):
            return True
        function = _function_of(first)
        if function is None or (isinstance(second, Value) and _function_of(second) is not function):
            return False
        return any(
            self._any_overlap(
                passed[first.index], passed[second.index] if isinstance(second, Value) else frozenset([second])
            )
            for passed in self._calls().get(function, ())
        )

    def _calls(self) -> dict[Function, list[list[frozenset[Origin]]]]:
        """The origins of the arguments at each call. A function whose address is taken may get anything."""
        if self._passed is None:
            self._passed = {}
            for op in self.top.walk():
                callee = callee_of(op, self._tables) if isinstance(op, Call) else None
                if isinstance(op, Call) and callee and len(op.call_arguments) == len(callee.regions[0].arguments):
                    self._passed.setdefault(callee, []).append([self.origins(value) for value in op.call_arguments])
                    continue
                for symbol in referenced_symbols(op, self._tables) if op.results and symbol_references(op) else []:
                    if isinstance(symbol, Function):
                        self._passed.setdefault(symbol, []).append([self.origins(None)] * len(symbol.signature.inputs))
        return self._passed

    def _exposes(self, buffer: Value) -> bool:
        """Whether unknown code may get hold of `buffer` while its function runs."""
        if buffer not in self._is_exposed:
            self._is_exposed[buffer] = any(
                _lets_go(user, alias) for alias in aliases_of(buffer) for user in alias.users
            )
        return self._is_exposed[buffer]


def aliases_of(buffer: Value) -> list[Value]:
    """`buffer`, and the values of its function that may be made from it."""
    found, pending = {buffer: None}, [buffer]
    while pending:
        following = [alias for user in pending.pop().users for alias in _possible_aliases(user) if alias not in found]
        found.update(dict.fromkeys(following))
        pending += following
    return list(found)


def _own_origin(value: Value) -> Origin:
    op = value.defining_op
    if is_allocation(value) or _function_of(value) is not None:
        return value
    if op is None or op.operands or own_effects(op) != []:
        return None
    return next((name for name in op.all_attributes().values() if isinstance(name, SymbolRefAttr)), None)


def _sources(value: Value) -> list[Value] | None:
    """The buffers of which `value` is one, or a view; None if it has an origin of its own."""
    op, block = value.defining_op, value.block
    if isinstance(op, ViewLike):
        return [op.view_source] if _is_buffer(op.view_source) else None
    if op is None and block is not None and not block.is_entry:
        branches = [branch for branch in block.branches if isinstance(branch, Branch)]
        passed = [
            branch.successor_operands(index)[value.index]
            for branch in branches
            for index, successor in enumerate(branch.successors)
            if successor is block
        ]
        return passed if len(branches) == len(block.branches) else None
    owner = op or (block and block.parent_op)
    if isinstance(owner, RegionBranch):
        return [
            passed
            for source in edge_sources(owner)
            for edge in owner.edges(source)
            for passed, taken in zip(source.operands[edge.start :], edge.inputs, strict=False)
            if taken is value
        ] or None
    is_choice = op is not None and not op.regions and own_effects(op) == []
    return ([operand for operand in op.operands if _is_buffer(operand)] or None) if op and is_choice else None


def _lets_go(user: Operation, buffer: Value) -> bool:
    """Whether `user` may keep `buffer`, or give its address to something that is not followed."""
    if isinstance(user, (ViewLike, Branch, RegionBranch)):
        return False
    if user.definition.is_terminator:
        return not isinstance(user.parent_op, (RegionBranch, Function))
    effects = own_effects(user)
    if effects is None or user.regions:
        return True
    if effects:
        return all(effect.value is not buffer for effect in effects)
    # An index made from a buffer is a size or a stride, unless the op says that it is the address.
    return "pointer" in user.name or not all(_is_buffer(r) or r.type is index for r in user.results)


def _possible_aliases(user: Operation) -> list[Value]:
    owner = user.parent_op if user.definition.is_terminator and isinstance(user.parent_op, RegionBranch) else user
    assert owner is not None
    blocks = [*user.successors, *(region.entry for region in owner.regions if not region.is_empty)]
    values = [*owner.results, *(argument for block in blocks for argument in block.arguments)]
    return [value for value in values if _is_buffer(value) and not is_allocation(value)]
