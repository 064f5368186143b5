"""Writing operations, blocks and regions."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, Final, final

from refold.ir.builtin.attributes import DictionaryAttr
from refold.ir.core.base import Attribute
from refold.ir.core.locations import Location
from refold.ir.core.operation import Block, Operation, Region
from refold.ir.core.values import BlockArgument, Value
from refold.ir.definitions.signatures import Signature, signature_of
from refold.ir.support.loading import load
from refold.text.fast_paths.stencils import Stencil, cut_stencil
from refold.text.formats.literals import quoted
from refold.text.formats.op_format import format_of
from refold.text.write.attribute_printer import AttributePrinter
from refold.text.write.builtin_printer import print_location
from refold.text.write.naming import Names
from refold.text.write.options import DIALECT_VERSIONS, ExternalResources, PrintOptions
from refold.text.write.resource_printer import resource_pieces

_PIECES_PER_CHUNK: Final = 20_000
_LONG_PIECE: Final = 1 << 16
_USER_COMMENTS: Final = "refold.text.write.user_comments"


@final
class Printer(AttributePrinter):
    """Prints `root` or ops inside it."""

    def __init__(self, root: Operation, options: PrintOptions, in_order: bool = False) -> None:
        """`in_order` promises that ops are printed whole, by `operation`, from the root down."""
        super().__init__(options)
        self.names = Names(
            root, options.generic, options.names_from_locations, options.unique_names, options.value_users, in_order
        )
        self._generic = options.generic
        self._debug_info = options.debug_info
        self._shows_users = options.value_users
        self._skips_regions = options.skip_regions
        self._indent = ""
        self._default_dialect = "builtin"
        self._chunks: list[str] = []
        self._labels: list[str] = []
        self._stencils: dict[Signature, Stencil | None] = {}
        # If set, this is called in place of printing a region, with whether its arguments are still to be shown.
        self.region_hook: Callable[[Region, bool], None] | None = None
        # For each op that has been printed elsewhere, what writes that text.
        self.substitutes: dict[Operation, Callable[[], None]] = {}

    def take_text(self) -> str:
        """What has been written since the last call, with markers for its aliases."""
        self._flush()
        text, self._chunks = "".join(self._chunks), []
        return text

    def finish(self, external: ExternalResources) -> list[str]:
        """The text so far in pieces, between its aliases and its resources."""
        return list(self.pieces(external))

    def pieces(self, external: ExternalResources) -> Iterator[str]:
        """`finish`, but resources become text only as it is asked for."""
        before, after = self.aliases.definitions()
        self._flush()
        pieces = [self.aliases.resolve(piece) for piece in [before, *self._chunks, after]]
        if not self.options.local_scope:
            external = {tool: entries for tool, entries in external.items() if tool != DIALECT_VERSIONS}
            return chain(pieces, resource_pieces(self.resources, external, self.options.elide_resources_above))
        return iter(pieces)

    def _flush(self) -> None:
        """Join the pieces so far, but for long ones, which are not worth copying."""
        out, start = self.out, 0
        for index, piece in enumerate(out):
            if len(piece) > _LONG_PIECE:
                self._chunks.append("".join(out[start:index]))
                self._chunks.append(piece)
                start = index + 1
        self._chunks.append("".join(out[start:] if start else out))
        self.out = []

    def emit_one(self, item: Any) -> None:
        if isinstance(item, str):
            self.out.append(item)
        elif isinstance(item, Value):
            self.operand(item)
        elif isinstance(item, Block):
            self.successor(item)
        elif isinstance(item, Region):
            self.region(item)
        else:
            super().emit_one(item)

    def newline(self, extra_indent: int = 0) -> None:
        """Start a line at the op's indentation, plus that many spaces."""
        self.write("\n" + self._indent + " " * extra_indent)

    def indent(self, spaces: int) -> None:
        """Indent the lines and regions that follow by that many more spaces; a negative number takes that back."""
        self._indent = " " * (len(self._indent) + spaces)

    def operand(self, value: Value) -> None:
        self.out.append(self._name(value))

    def _name(self, value: Value) -> str:
        return self.names.values.get(value, "<<UNKNOWN SSA VALUE>>")

    def operands(self, values: Sequence[Value]) -> None:
        for index, value in enumerate(values):
            if index:
                self.write(", ")
            self.operand(value)

    def successor(self, block: Block) -> None:
        self.out.append(self._block_name(block))

    def _block_name(self, block: Block) -> str:
        number = self.names.blocks.get(block)
        return "^INVALIDBLOCK" if number is None else self._label_of(number)

    def _label_of(self, number: int) -> str:
        while len(self._labels) <= number:
            self._labels.append(f"^bb{len(self._labels)}")
        return self._labels[number] if number >= 0 else "^bb-1"

    def argument(
        self, argument: BlockArgument, attributes: Mapping[str, Attribute] | None = None, with_type: bool = True
    ) -> None:
        """`%name: type`, any attributes, and the location if those are printed."""
        self.operand(argument)
        if with_type:
            self.write(": ")
            self.type(argument.type)
        self.defines_aliases = False
        if attributes:
            self.write(" ")
            self.dictionary(attributes)
        self.defines_aliases = True
        if self._debug_info:
            self.reserve_aliases(argument.location)
            self._inline_location(argument.location)

    def _inline_location(self, location: Location) -> None:
        self.write(" " if self.options.pretty_locations else " loc(")
        self.defines_aliases = False  # they are reserved by now
        print_location(self, location)
        self.defines_aliases = True
        self.write("" if self.options.pretty_locations else ")")

    def attr_dict(self, op: Operation, elide: Collection[str] = (), keyword: bool = False) -> None:
        """` {name = value, ...}`, or nothing: the discardable attributes and the properties not at their default.

        `elide` has the field names of the properties that the syntax shows elsewhere.
        """
        entries = dict(op.attributes) if op.has_attributes() else {}
        for field in op.definition.property_fields:
            stored = op.properties[field.position]
            is_stated = stored is not None and stored is not field.default_attribute and not field.is_hidden
            if is_stated and stored is not None and field.name not in elide:
                entries[field.text_name] = stored
        if entries:
            self.write(" attributes " if keyword else " ")
            self.dictionary(entries)

    # Regions and blocks

    def region(
        self, region: Region, arguments: bool = True, terminator: bool = True, empty_block: bool = False
    ) -> None:
        """`{ ... }`. The flags ask for the entry block's arguments, its terminator, and its label if it is empty."""
        if self.region_hook is not None:
            self.region_hook(region, arguments)
            return
        if self._skips_regions:
            self.write("{...}")
            return
        self.write("{\n")
        entry, owner = region.first, region.parent
        if entry is not None:
            outer = self._default_dialect
            self._default_dialect = "" if owner is None else owner.definition.default_dialect
            has_label = (empty_block and entry.first is None) or (arguments and bool(entry.arguments))
            self.block(entry, has_label, terminator)
            block = entry.next
            while block is not None:
                self.block(block, True, True)
                block = block.next
            self._default_dialect = outer
        self.write(self._indent)
        self.write("}")

    def block(self, block: Block, has_label: bool, terminator: bool) -> None:
        if has_label:
            self._label(block)
        outer = self._indent
        self._indent = outer + "  "
        if self._shows_users:
            for argument in block.arguments:
                self.write(f"{self._indent}{load(_USER_COMMENTS).argument_comment(argument, self.names)}\n")
        op = block.first
        while op is not None and (terminator or op.next is not None or not op.definition.is_terminator):
            self.out.append(self._indent)
            if op.regions and op in self.substitutes:
                self.substitutes[op]()
            else:
                self.operation(op)
            self.out.append("\n")
            if len(self.out) > _PIECES_PER_CHUNK:
                self._flush()
            op = op.next
        self._indent = outer

    def _label(self, block: Block) -> None:
        self.write(self._indent)
        self.successor(block)
        for argument in block.arguments:
            self.write(", " if argument.index else "(")
            self.argument(argument)
        self.write("):" if block.arguments else ":")
        sources = [self.names.blocks.get(source, -1) for source in block.predecessors]
        if len(sources) > 1:
            sources.sort()
            self.write(f"  // {len(sources)} preds: ")
        elif sources or not block.is_entry:
            self.write("  // pred: " if sources else "  // no predecessors")
        for index, number in enumerate(sources):
            if index:
                self.write(", ")
            self.write(self._label_of(number))
        self.write("\n")

    # Operations

    def operation(self, op: Operation) -> None:
        location = self.reserved(op.location, True) if self._debug_info else ""
        if len(op.results) == 1:
            self.operand(op.results[0])
            self.out.append(" = ")
        elif op.results:
            self._result_groups(op)
        self.bare_operation(op)
        if self._debug_info and self.options.pretty_locations:
            self._inline_location(op.location)
        elif self._debug_info:
            self.write(" loc(")
            if location:
                self.write(location)
            else:
                self.location(op.location, True)
            self.write(")")
        if self._shows_users:
            self.write(load(_USER_COMMENTS).op_comment(op, self.names))

    def bare_operation(self, op: Operation) -> None:
        """The op without its results and its location."""
        self.names.enter(op)
        definition = op.definition
        if self._generic or (definition.syntax is None and definition.print_hook is None):
            self._generic_form(op)
        else:
            self.out.append(definition.short_name if definition.prefix == self._default_dialect else definition.name)
            is_plain = format_of(definition).is_plain if definition.print_hook is None else definition.has_plain_syntax
            if is_plain and not (op.regions or op.has_attributes()):
                self._by_stencil(op)
            else:
                self._custom_form(op)

    def _custom_form(self, op: Operation) -> None:
        hook = op.definition.print_hook
        if hook is None:
            format_of(op.definition).print(self, op)
        else:
            hook(op, self)

    def _by_stencil(self, op: Operation) -> None:
        signature = signature_of(op)
        stencil = self._stencils.get(signature)
        operands = len(op.uses)
        if stencil is not None and len(stencil.places) == operands + len(op.successors):
            for index, place in enumerate(stencil.places):
                self.out.append(stencil.pieces[index])
                if place < operands:
                    self.operand(op.uses[place].value)
                else:
                    self.successor(op.successors[place - operands])
            self.out.append(stencil.pieces[-1])
            return
        start = len(self.out)
        self._custom_form(op)
        if signature in self._stencils:  # many occur just once
            names = [self._name(use.value) for use in op.uses] + [self._block_name(block) for block in op.successors]
            stencil = cut_stencil(self.out[start:], names)
        self._stencils[signature] = stencil

    def _result_groups(self, op: Operation) -> None:
        sizes: dict[str, int] = {}
        for result in op.results:
            name = self.names.values[result].partition("#")[0]
            sizes[name] = sizes.get(name, 0) + 1
        self.write(", ".join([name if size == 1 else f"{name}:{size}" for name, size in sizes.items()]) + " = ")

    def _generic_form(self, op: Operation) -> None:
        self.write(quoted(op.name) + "(")
        self.operands(op.operands)
        self.write(")")
        if op.successors:
            self.emit("[", op.successors, "]")
        self.defines_aliases = False
        self.properties(op)
        self.defines_aliases = True
        for index, region in enumerate(op.regions):
            self.write(", " if index else " (")
            self.region(region, True, True, True)
        if op.regions:
            self.write(")")
        # Aliases are numbered by types first, then by properties and attributes together.
        operand_types, result_types, attributes = op.operand_types, op.result_types, op.all_attributes()
        if not op.definition.is_registered and op.properties[0] is not None:
            attributes = _with_declared_properties(op, attributes)
        for type_ in operand_types + result_types:
            self.reserve_aliases(type_)
        for name in sorted(attributes):
            self.reserve_aliases(attributes[name])
        if op.has_attributes():
            self.write(" ")
            self.dictionary(op.attributes)
        self.write(" : ")
        self.function_type(operand_types, result_types)

    def properties(self, op: Operation, elide: Collection[str] = ()) -> None:
        """` <{name = value, ...}>`, or nothing."""
        if not op.definition.is_registered:
            if op.properties[0] is not None:
                self.emit(" <", op.properties[0], ">")
            return
        entries = {}
        for field in op.definition.property_fields:
            stored = op.properties[field.position]
            if stored is not None and field.name not in elide:
                entries[field.text_name] = stored
        if entries:
            self.write(" <")
            self.dictionary(entries)
            self.write(">")


def _with_declared_properties(op: Operation, attributes: dict[str, Attribute]) -> dict[str, Attribute]:
    """mlir-opt defines aliases for the properties of the ops that it knows, and for no others."""
    from refold.text.read.upstream_names import is_declared_upstream

    properties = op.properties[0]
    if isinstance(properties, DictionaryAttr) and is_declared_upstream(op.name):
        return {**properties.mapping, **attributes}
    return attributes
