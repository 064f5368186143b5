"""IR as flat tables, for `pickle` and `copy.deepcopy`, which would recurse along every link.

Whatever lies inside an op is stored as its place in the outermost op, so the parts of one module stay parts of one.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

from refold.ir.core.base import Parametric, Type
from refold.ir.core.dialect import find_dialect
from refold.ir.core.interned import Interned
from refold.ir.core.locations import UNKNOWN_LOCATION, FusedLoc, Location, UnknownLoc
from refold.ir.core.operation import Block, Operation, Region
from refold.ir.core.values import BlockArgument, Value
from refold.ir.definitions.definition import OpDefinition, find_definition, unregistered_definition

Reduced = tuple[Callable[..., Any], tuple[Any, ...]]
_Row = tuple[Callable[..., Any] | None, Any]  # a constructor and the rows of its arguments, or None and a plain object
_Container = Operation | Block | Region


# Types, attributes and locations


class _Constants:
    """Each gets a row, after those of its parts."""

    def __init__(self) -> None:
        self.rows: list[_Row] = []
        self._numbers: dict[int, int] = {}
        self._alive: list[object] = []  # so that no id is used twice

    def number(self, root: object) -> int:
        pending: list[tuple[object, Reduced | None]] = [(root, None)]
        while pending:
            item, recipe = pending.pop()
            if id(item) in self._numbers:
                continue
            if recipe is not None:
                self.rows.append((recipe[0], [self._numbers[id(part)] for part in recipe[1]]))
            elif (recipe := _recipe(item)) is not None:
                pending += (item, recipe), *((part, None) for part in recipe[1])
                continue
            else:
                self.rows.append((None, item))
            self._numbers[id(item)] = len(self._alive)
            self._alive.append(item)
        return self._numbers[id(root)]


def _recipe(item: object) -> Reduced | None:
    if isinstance(item, Interned):
        cls = type(item)
        if not isinstance(item, Parametric) or (name := item.qualified_name) is None or _is_importable(cls):
            return cls, item.parameters
        return partial(
            _by_name, cls.__module__, name.dialect.name, name.mnemonic, isinstance(item, Type)
        ), item.parameters
    if isinstance(item, UnknownLoc):
        return _unknown_location, ()
    if isinstance(item, FusedLoc):
        return FusedLoc, (item.members(), item.metadata)
    if isinstance(item, Location):
        return type(item), (*item.key(), *item.children())
    return (_tuple, item) if type(item) is tuple else None


def _is_importable(cls: type) -> bool:
    """Not so a class that a function makes, such as the attribute of an enum."""
    return getattr(sys.modules.get(cls.__module__), cls.__qualname__, None) is cls


def _by_name(module: str, dialect_name: str, mnemonic: str, is_type: bool, *parameters: object) -> Interned:
    import_module(module)
    if (dialect := find_dialect(dialect_name)) is None:
        raise LookupError(f"cannot unpickle '{dialect_name}.{mnemonic}': its dialect is not declared")
    item: Interned = (dialect.types[mnemonic] if is_type else dialect.attributes[mnemonic])(*parameters)
    return item


def _unknown_location() -> Location:
    return UNKNOWN_LOCATION


def _tuple(*items: object) -> tuple[object, ...]:
    return items


def _constants(rows: list[_Row]) -> list[Any]:
    made: list[Any] = []
    for make, content in rows:
        made.append(content if make is None else make(*[made[number] for number in content]))
    return made


def _last_constant(rows: list[_Row]) -> Any:
    return _constants(rows)[-1]


def reduce_constant(item: Interned | Location) -> Reduced:
    constants = _Constants()
    constants.number(item)
    return _last_constant, (constants.rows,)


# Ops, blocks, regions and values


def _parts(root: _Container) -> list[_Container | Value]:
    """`root` and all inside it, each after its parent."""
    parts: list[_Container | Value] = [root]
    for part in parts:  # which grows
        if isinstance(part, Operation):
            parts += *part.results, *part.regions
        elif isinstance(part, Block):
            parts += *part.arguments, *part.ops
        elif isinstance(part, Region):
            parts += part.blocks
    return parts


def _part(root: _Container, number: int) -> _Container | Value:
    return _parts(root)[number]


def reduce_part(part: _Container | Value) -> Reduced:
    if isinstance(part, Value):
        root: _Container | None = part.owner if isinstance(part, BlockArgument) else part.defining_op
        if root is None:
            return Value, (part.type,)
    else:
        root = part
    assert root is not None
    while root.parent is not None:
        root = root.parent
    return _reduce_root(root) if root is part else (_part, (root, _parts(root).index(part)))


def _reduce_root(root: _Container) -> Reduced:
    """Parts are numbered as `_parts` lists them. What `root` uses from outside follows them."""
    parts, constants = _parts(root), _Constants()
    numbers: dict[object, int] = {part: number for number, part in enumerate(parts)}
    rows: list[tuple[Any, ...]] = []
    links: list[tuple[int, list[int], list[int]]] = []
    orders: list[tuple[int, list[tuple[int, int]]]] = []  # of uses and branches, which decide what passes print
    for number, part in enumerate(parts):
        if isinstance(part, Operation):
            definition = part.definition
            module = definition.cls.__module__ if definition.is_registered else None
            state = part.result_types, part.location, part.properties, tuple(part.attributes.items())
            rows.append((_op, numbers.get(part.parent), constants.number((module, part.name, *state))))
            operands = [numbers.setdefault(value, len(numbers)) for value in part.operands]
            links.append((number, operands, [numbers.setdefault(block, len(numbers)) for block in part.successors]))
        elif isinstance(part, Block):
            arguments = tuple((argument.type, argument.location) for argument in part.arguments)
            rows.append((_block, numbers.get(part.parent), constants.number(arguments)))
            orders.append((number, [(numbers[op], 0) for op in part.branches if op in numbers]))
        elif isinstance(part, Region):
            rows.append((_region, numbers.get(part.parent), constants.number(())))
        elif part.has_uses() and not part.has_one_use():
            orders.append((number, [(numbers[use.owner], use.index) for use in part.uses if use.owner in numbers]))
    places = [number for number, part in enumerate(parts) if not isinstance(part, Value)]
    return _root, (constants.rows, dict(zip(places, rows, strict=True)), links, orders, list(numbers)[len(parts) :])


def _definition(module: str | None, name: str) -> OpDefinition:
    if module is None:
        return unregistered_definition(name)
    import_module(module)
    if (definition := find_definition(name)) is None:
        raise LookupError(f"cannot unpickle '{name}': the op is not declared")
    return definition


def _op(parent: Block | None, module: str | None, name: str, *state: Any) -> Operation:
    types, location, properties, attributes = state
    op = _definition(module, name).create(result_types=types, location=location).set_attributes(dict(attributes))
    op.properties = properties
    if parent is not None:
        parent.append(op)
    return op


def _block(parent: Region | None, *arguments: tuple[Type, Location]) -> Block:
    block = Block()
    for type_, location in arguments:
        block.add_argument(type_, location)
    if parent is not None:
        parent.append(block)
    return block


def _region(parent: Operation | None) -> Region:
    region = Region()
    if parent is not None:
        parent.set_regions([*parent.regions, region])
    return region


def _root(
    constant_rows: list[_Row],
    rows: dict[int, tuple[Any, ...]],
    links: list[tuple[int, list[int], list[int]]],
    orders: list[tuple[int, list[tuple[int, int]]]],
    outside: list[Value | Block],
) -> _Container:
    constants = _constants(constant_rows)
    made: dict[int | None, Any] = {None: None}
    for number, (make, parent, arguments) in rows.items():
        made[number] = make(made[parent], *constants[arguments])
    root: _Container = made[0]
    parts: list[Any] = [*_parts(root), *outside]
    for number, operands, successors in links:
        parts[number].set_operands([parts[operand] for operand in operands])
        parts[number].set_successors([parts[successor] for successor in successors])
    for number, users in orders:
        used = parts[number]
        for user, index in reversed(users):  # the last to join a list is its first
            if isinstance(used, Block):
                edges = parts[user].successors.count(used)
                used.count_edge(parts[user], -edges)
                used.count_edge(parts[user], edges)
            else:
                parts[user].uses[index].set(used)
    return root
