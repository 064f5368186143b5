"""What a conversion pattern works with: values in their new types."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TypeVar, final

from refold.interfaces.control_flow import Branch
from refold.ir.core.base import Type
from refold.ir.core.operation import Block, Operation
from refold.ir.core.values import Value
from refold.ir.definitions.fields import as_value
from refold.ir.editing.rewriter import Replacement, Rewriter
from refold.ir.queries.symbols import SymbolTables
from refold.rewriting.conversion.casts import cast_sources, new_cast
from refold.rewriting.conversion.types import TypeConverter

Anything = TypeVar("Anything")


@final
class Converted:
    """Gives a pattern the new form of values and types. The op itself keeps its old ones until it is replaced."""

    def __init__(
        self, root: Operation, rewriter: Rewriter, types: TypeConverter, casts: list[Operation], symbols: SymbolTables
    ) -> None:
        self.symbols = symbols  # shared by the whole run, so a pattern that adds a symbol enters it here
        self.rewriter = rewriter
        self.types = types
        self._root = root
        self._casts = casts
        self._known: dict[Value, list[Value]] = {}

    def __getitem__(self, value: Value) -> Value:
        """The one value that `value` becomes."""
        self.type(value.type)
        return self.parts(value)[0]

    def parts(self, value: Value) -> list[Value]:
        """The values that `value` becomes, of which there may be any number."""
        if value not in self._known:
            self._known[value] = self._cast([value], self.types.convert(value.type))
        return list(self._known[value])

    def all(self, values: Iterable[Value]) -> list[Value]:
        """The parts of each value, in one list."""
        return [part for value in values for part in self.parts(value)]

    def type(self, type_: Type) -> Type:
        """The one type that `type_` becomes."""
        parts = self.types.convert(type_)
        if len(parts) != 1:
            raise self._root.error(f"is converted as if '{type_}' became one type, but it becomes {len(parts)}")
        return parts[0]

    def cast(self, value: Value, type_: Type) -> Value:
        """`value` as `type_`, whatever the rules make of its own type."""
        return self._cast([value], [type_])[0]

    def decline(self, reason: str) -> Anything | None:
        """Say why the pattern does not apply: `return new.decline("...")`. It gives None, typed to suit any pattern."""
        self.rewriter.decline(reason)
        return None

    def replace(self, op: Operation, replacement: Replacement) -> None:
        """Replace `op` with the parts of its results in order, or with one value of any type for each result."""
        rewriter = self.rewriter
        with rewriter.keep_position():
            rewriter.position_before(op)
            rewriter.location = op.location
            values = self._insert(replacement)
        sizes = [len(self.types.convert(result.type)) for result in op.results]
        if len(values) == len(op.results) and tuple([value.type for value in values]) == op.result_types:
            sizes = [1] * len(values)
        elif len(values) != sum(sizes):
            if len(values) != len(op.results):
                raise op.error(f"needs {sum(sizes)} values to replace it, but its pattern gave {len(values)}")
            sizes = [1] * len(values)
        stand_ins: list[Value] = []
        start = 0
        for index, size in enumerate(sizes):
            stand_ins += self._cast(values[start : start + size], [op.results[index].type])
            start += size
        if any(value.defining_op is op for value in stand_ins):
            raise op.error("cannot be converted, as it only passes its own result on")
        rewriter.replace(op, stand_ins)

    def convert_arguments(self, block: Block, first: int = 0) -> None:
        """Give the arguments of `block`, from number `first` on, their new types. Branches to it follow suit."""
        old = block.arguments[first:]
        if self.types.are_legal([argument.type for argument in old]):
            return
        rewriter = self.rewriter
        with rewriter.keep_position():
            for branch in block.branches:
                self._convert_edges(branch, block, first)
            rewriter.position_at_start(block)
            for argument in old:
                parts = [block.add_argument(type_, argument.location) for type_ in self.types.convert(argument.type)]
                rewriter.location = argument.location
                if argument.has_uses():
                    rewriter.replace_uses(argument, self._cast(parts, [argument.type])[0])
        block.erase_arguments([argument.index for argument in old])
        self._known.clear()
        rewriter.modified(block.parent_op or self._root)

    def _convert_edges(self, branch: Operation, block: Block, first: int) -> None:
        if not isinstance(branch, Branch):
            raise branch.error("leads to a block whose arguments change type, but is not known to be a branch")
        self.rewriter.position_before(branch)
        self.rewriter.location = branch.location
        for index, successor in enumerate(branch.successors):
            if successor is block:
                passed = list(branch.successor_operands(index))
                self._known.clear()  # a cast made for another op need not dominate this one
                converted = [self.rewriter.value(part) for part in self.all(passed[first:])]
                branch.set_successor_operands(index, passed[:first] + converted)
        self.rewriter.modified(branch)

    def _insert(self, replacement: Replacement) -> list[Value]:
        if isinstance(replacement, Operation):
            return list((replacement if replacement.is_live else self.rewriter.insert(replacement)).results)
        items = replacement if isinstance(replacement, Sequence) else [replacement]
        return [self.rewriter.value(as_value(item)) for item in items]

    def _cast(self, values: Sequence[Value], types: Sequence[Type]) -> list[Value]:
        """A new cast is inert, so a pattern that goes on to decline leaves nothing behind."""
        sources = cast_sources(values, types) if types else []
        if sources is not None:
            return sources
        self._casts.append(new_cast(values, types))
        return list(self._casts[-1].results)
