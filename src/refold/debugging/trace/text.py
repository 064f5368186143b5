"""The text of one op at a time, with names that stay the same from one rewrite to the next."""

from collections import defaultdict
from collections.abc import Sequence

from refold.ir.core.operation import Block, Operation, Region
from refold.ir.core.values import BlockArgument, Value
from refold.ir.definitions.signatures import verify_signature
from refold.text.write.naming import Names
from refold.text.write.options import PrintOptions
from refold.text.write.printer import Printer

Text = tuple[str | Region, ...]
"""Lines, and between them the regions whose contents go there."""

_OPTIONS = PrintOptions(local_scope=True, hex_above=-1, elide_above=256)


class _Scope:
    """The names in one isolated op. None is used twice, so that a name in a diff means one thing."""

    def __init__(self) -> None:
        self.taken = {"^bb0"}
        self.counts: dict[str, int] = defaultdict(int)

    def claim(self, name: str | None, stem: str) -> str:
        """`name` if it is free, or else `stem` with the next free number."""
        while name is None or name in self.taken:
            name = f"{stem}{self.counts[stem]}"
            self.counts[stem] += 1
        self.taken.add(name)
        return name


class StableText:
    def __init__(self, root: Operation) -> None:
        self._root = root
        self._scopes: dict[Operation | Block, _Scope] = {}
        self._named_in: dict[Value | Block, _Scope] = {}
        self._holders: dict[Block, Operation] = {}
        self._arguments: dict[Block, list[BlockArgument]] = {}
        self._names = Names(root, False, False)
        self._names.blocks.clear()
        self._printers: dict[bool, Printer] = {}

    def forget_nesting(self) -> None:
        """Call this when ops may have moved."""
        self._holders.clear()

    def holder(self, block: Block | None) -> Operation:
        """The isolated op, such as a function, that `block` is in."""
        path: list[Block] = []
        holder = self._root
        while block is not None:
            owner = self._holders.get(block) or block.parent_op
            path.append(block)
            if owner is not None and (owner.definition.is_isolated or owner is self._root):
                holder = owner
                break
            block = None if owner is None else owner.parent
        self._holders.update(dict.fromkeys(path, holder))
        return holder

    def _scope(self, block: Block | None) -> _Scope:
        """An op that takes over the body of another, as a lowered function does, takes over its names too."""
        holder = self.holder(block)
        if holder not in self._scopes:
            entry = holder.regions[0].first if holder.regions else None
            self._scopes[holder] = _Scope() if entry is None else self._scopes.setdefault(entry, _Scope())
        return self._scopes[holder]

    def value_name(self, value: Value) -> str:
        block, names = value.block, self._names.values
        if block is None and value in names:
            return names[value]
        scope = self._scope(block)
        if isinstance(value, BlockArgument) and value not in self._named_in:
            self._pass_on_names(value.owner)
        if self._named_in.get(value) is not scope:
            group: Sequence[Value] = [value] if value.defining_op is None else value.defining_op.results
            group = group if value in group else [value]
            name = self._claim(group[0], scope, len(group) == 1)
            for index, member in enumerate(group):
                names[member] = name if len(group) == 1 else f"{name}#{index}"
                self._named_in[member] = scope
        return names[value]

    def _pass_on_names(self, block: Block) -> None:
        """An argument that takes the place of another keeps its name, or a new type would change every use."""
        earlier, self._arguments[block] = self._arguments.get(block, []), block.arguments[:]
        if len(earlier) == len(block.arguments):
            for old, new in zip(earlier, block.arguments, strict=True):
                if old in self._named_in and new not in self._named_in and old not in block.arguments:
                    self._names.values[new], self._named_in[new] = self._names.values[old], self._named_in[old]

    def _claim(self, value: Value, scope: _Scope, is_alone: bool) -> str:
        """The name that the value has had so far if that is free, and otherwise one like it."""
        name, op = self._names.values.get(value), value.defining_op
        if name is None and is_alone and op is not None and op.definition.is_constant and not op.regions:
            name = Names(op, not _has_valid_signature(op), False).values[value]
        name = name and name.partition("#")[0]
        if name and not name.removeprefix("%").removeprefix("arg").isdigit():
            return scope.claim(name, f"{name}_")
        return scope.claim(name, "%arg" if isinstance(value, BlockArgument) and value.owner.is_entry else "%")

    def block_name(self, block: Block) -> str:
        """A block keeps its number in another function if that is free there."""
        scope, numbers = self._scope(block), self._names.blocks
        if self._named_in.get(block) is not scope:
            self._named_in[block] = scope
            name = scope.claim(f"^bb{numbers.get(block, 0)}", "^bb")
            numbers[block] = int(name.removeprefix("^bb"))
        return f"^bb{numbers[block]}"

    def label(self, block: Block) -> str:
        self._pass_on_names(block)
        arguments = ", ".join(f"{self.value_name(argument)}: {argument.type}" for argument in block.arguments)
        name = "^bb0" if block.is_entry else self.block_name(block)
        return f"{name}({arguments}):" if arguments else f"{name}:"

    def key(self, op: Operation) -> object:
        """Differs whenever the text of `op` may. Names all that the op mentions."""
        for region in op.regions:
            if region.first is not None:
                self._pass_on_names(region.first)
        values = [*op.results, *op.operands, *(argument for region in op.regions for argument in region.arguments)]
        return (
            [(self.value_name(value), value.type) for value in values],
            [self.block_name(block) for block in op.successors],
            [(region, region.first) for region in op.regions],
            op.properties,
            op.attributes,
        )

    def text(self, op: Operation) -> Text:
        """Call `key` first. In the middle of a pass an op may be invalid, and then only the generic form is safe."""
        if _has_valid_signature(op):
            try:
                text = self._print(op, generic=False)
            except Exception:  # a dialect's printer may assume all that its verifier checks
                self._printers.pop(False, None)
            else:
                if all(region.is_empty or region in text for region in op.regions):  # or changes there would not show
                    return text
        return self._print(op, generic=True)

    def _print(self, op: Operation, generic: bool) -> Text:
        if generic not in self._printers:
            self._printers[generic] = Printer(op.definition.allocate(op.location), _OPTIONS._replace(generic=generic))
            self._printers[generic].names = self._names
        printer = self._printers[generic]
        parts: list[str | Region] = []

        def end_line() -> None:
            parts.extend(printer.aliases.resolve("".join(printer.out)).split("\n"))
            printer.out = []

        def leave_out(region: Region, with_arguments: bool) -> None:
            printer.write("{\n" + self.label(region.entry) if with_arguments and region.arguments else "{")
            end_line()
            parts.append(region)
            printer.write("}")

        printer.region_hook = leave_out
        printer.operation(op)
        end_line()
        return tuple(parts)


def _has_valid_signature(op: Operation) -> bool:
    try:
        if op.definition.is_registered:
            verify_signature(op)
    except Exception:
        return False
    return True
