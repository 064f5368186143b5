"""Reading operations, blocks and regions."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Final, final

from refold.ir.builtin.attributes import DictionaryAttr
from refold.ir.core.base import Attribute, Type
from refold.ir.core.diagnostics import DiagnosticError, UnknownOpError, emit
from refold.ir.core.dialect import Dialect, find_dialect
from refold.ir.core.locations import Location
from refold.ir.core.operation import Block, Operation, Region
from refold.ir.core.values import BlockArgument, Value
from refold.ir.definitions.definition import OpDefinition, find_definition, unregistered_definition
from refold.text.fast_paths.repeats import Repeats
from refold.text.formats.op_format import format_of
from refold.text.read.attribute_parser import AttributeParser
from refold.text.read.builtin_attributes import parse_location
from refold.text.read.lexer import BLOCK_NAME, END, HASH_NAME, INTEGER, STRING, VALUE_NAME, WORD, old_spellings

_NO_ARGUMENTS: Final[list[Argument]] = []
_OLD_PREFIXES: Final = ("std", "builtin", "func", "module")
_RESULTS: Final = r"(?:%[\w$.-]+\s*(?::\s*\d+\s*)?(?:,\s*)?)+="


@final
class Reference:
    """An operand as it is written, before its type is known. `Parser.resolve` turns it into a value."""

    def __init__(self, name: str, position: int) -> None:
        self.name = name
        self.position = position


@final
class Argument:
    """An argument of a region's entry block that the op's syntax declares ahead of the region."""

    def __init__(self, reference: Reference, type_: Type, location: Location) -> None:
        self.reference = reference
        self.type = type_
        self.location = location
        self.attributes: dict[str, Attribute] = {}


@final
class _LaterLoc(Location):
    """A location alias that is used before its definition."""

    def __init__(self, alias: str, used_at: Location) -> None:
        self.alias = alias
        self.used_at = used_at
        self.found: Location | None = None

    def children(self) -> tuple[Location, ...]:
        return (self.used_at,)


@final
class _Scope:
    """The names that one region defines."""

    def __init__(self) -> None:
        self.values: list[str] = []
        self.blocks: dict[str, Block] = {}
        self.awaited_blocks: dict[str, int] = {}


@final
class Parser(AttributeParser):
    """What an op's `parse` reads with: tokens, types and attributes, and also operands, regions and successors."""

    def __init__(
        self, source: str | bytes, file: str = "-", first_line: int = 1, allow_unregistered: bool = False
    ) -> None:
        super().__init__(source, file, first_line, allow_unregistered)
        self._values: dict[str, Value] = {}
        self._awaited_values: dict[str, int] = {}
        self._repeats = Repeats(self.text, self._values)
        self._results_start = -1  # where looking ahead last ended an op, whose line alone does not decide what it is
        self._scope = _Scope()
        self._owner: OpDefinition | None = None  # the op whose custom syntax is being read
        self._owner_location = self.location()
        self._default_dialect = "builtin"
        self._definitions: dict[str, OpDefinition] = {}
        self._old_generic_names: set[str] = set()
        self.signatures: dict[str, object] = {}  # those of calls, by their text
        self._later_locations: dict[str, _LaterLoc] = {}
        self._awaiting_location: list[Operation | BlockArgument] = []

    @property
    def op_location(self) -> Location:
        """Where the op that is being read starts, for the ops that its syntax implies."""
        return self._owner_location

    # Operands

    def at_operand(self) -> bool:
        return self.kind == VALUE_NAME

    def at_optional_operand(self) -> bool:
        """False at the results of the next line's op, which look like operands up to their `=`."""
        if self.kind != VALUE_NAME:
            return False
        if self.line_start <= self.previous_end or re.compile(_RESULTS).match(self.text, self.start) is None:
            return True
        self._results_start = self.start
        return False

    def operand(self) -> Reference:
        if self.kind != VALUE_NAME:
            raise self.expected("SSA operand")
        start = self.start
        name = self.advance()
        if self.kind == HASH_NAME:
            if not self.token[1:].isdigit():
                raise self.error("invalid SSA value result number")
            number = self.advance()[1:].lstrip("0")
            name = f"{name}#{number}" if number else name
        return Reference(name, start)

    def operands(self, opener: str = "") -> list[Reference]:
        """Any number with commas between them; inside brackets if `opener` is given."""
        if opener:
            return self.delimited(opener, self.operand)
        references = []
        if self.kind == VALUE_NAME:
            references.append(self.operand())
            while self.accept(","):
                references.append(self.operand())
        return references

    def resolve(self, reference: Reference, type_: Type) -> Value:
        value = self._values.get(reference.name)
        if value is None:
            base = reference.name.partition("#")[0]
            if base in self._values and base not in self._awaited_values:
                raise self.error("reference to invalid result number", reference.position)
            value = self._values[reference.name] = Value(type_)
            self._awaited_values[reference.name] = reference.position
        elif value.type is not type_:
            message = (
                f"use of value '{reference.name}' expects different type than prior uses: '{type_}' vs '{value.type}'"
            )
            awaited = self._awaited_values.get(reference.name)
            earlier = value.location if awaited is None else self.location(awaited)
            raise self.error(message, reference.position).note(earlier, "prior use here")
        return value

    def known_type(self, reference: Reference) -> Type | None:
        """The type of a value that has been defined or used by now."""
        value = self._values.get(reference.name)
        return None if value is None else value.type

    def resolve_all(self, references: Sequence[Reference], types: Sequence[Type] | Type) -> list[Value]:
        """Given one type, all operands have it."""
        if isinstance(types, Type):
            return [self.resolve(reference, types) for reference in references]
        if len(references) != len(types):
            message = (
                f"number of operands and types do not match: got {len(references)} operands and {len(types)} types"
            )
            raise self.error(message, references[0].position if references else self.previous_end)
        return [self.resolve(reference, types[index]) for index, reference in enumerate(references)]

    def _define(self, name: str, position: int, value: Value) -> None:
        earlier = self._values.setdefault(name, value)
        if earlier is not value:
            if name not in self._awaited_values:
                error = self.error(f"redefinition of SSA value '{name}'", position)
                raise error.note(earlier.location, "previously defined here")
            used_at = self._awaited_values.pop(name)
            if earlier.type is not value.type:
                error = self.error(f"definition of SSA value '{name}' has type '{value.type}'", position)
                raise error.note(self.location(used_at), f"previously used here with type '{earlier.type}'")
            earlier.replace_all_uses_with(value)
            self._values[name] = value
        self._scope.values.append(name)

    # Blocks and regions

    def at_successor(self) -> bool:
        return self.kind == BLOCK_NAME

    def successor(self) -> Block:
        if self.kind != BLOCK_NAME:
            raise self.expected("block name")
        block = self._block_named(self.token, self.start)
        self.advance()
        return block

    def _block_named(self, name: str, start: int) -> Block:
        scope = self._scope
        block = scope.blocks.get(name)
        if block is None:
            block = scope.blocks[name] = Block()
            scope.awaited_blocks[name] = start
        return block

    def argument(self, type_: Type | None = None, attributes: bool = False) -> Argument:
        """`%name: type`, or `%name` alone given `type_`; then attributes if they are allowed, and a location."""
        location = self.location()
        reference = self.operand()
        if "#" in reference.name:
            raise self.error("result number not allowed in argument list", reference.position)
        argument = Argument(reference, self.colon_type() if type_ is None else type_, location)
        if attributes:
            argument.attributes = self.attr_dict()
        if self.token == "loc":
            argument.location = self.trailing_location()
        return argument

    def _add_argument(self, block: Block, argument: Argument) -> None:
        value = block.add_argument(argument.type, argument.location)
        if isinstance(argument.location, _LaterLoc):
            self._awaiting_location.append(value)
        self._define(argument.reference.name, argument.reference.position, value)

    def region(self, arguments: Sequence[Argument] = _NO_ARGUMENTS) -> Region:
        """`{ ... }`. In an op's own syntax, this adds the block and the terminator that its traits imply."""
        owner, location, outer = self._owner, self._owner_location, self._scope
        region = Region()
        self.expect("{")
        self.descend()
        self._scope = _Scope()
        if arguments or self.token != "}":
            self._blocks(region, arguments)
        self._leave_scope()
        self._scope = outer
        self.ascend()
        self.expect("}")
        if owner is not None and owner.has_single_blocks:
            if region.last is None:
                region.append(Block())
            block = region.last or region.entry
            if owner.implicit_terminator is not None and (
                block.last is None or not block.last.definition.is_terminator
            ):
                block.append(owner.implicit_terminator().at(location))
        return region

    def _blocks(self, region: Region, arguments: Sequence[Argument]) -> None:
        if self.kind != BLOCK_NAME:
            entry = Block()
            region.append(entry)
            for argument in arguments:
                if argument.reference.name in self._values:
                    message = f"region entry argument '{argument.reference.name}' is already in use"
                    raise self.error(message, argument.reference.position)
                self._add_argument(entry, argument)
            self._ops(entry)
        elif arguments:
            raise self.error("invalid block name in region with named arguments")
        while self.kind == BLOCK_NAME:
            name, start = self.token, self.start
            block = self.successor()
            if self._scope.awaited_blocks.pop(name, None) is None:
                raise self.error(f"redefinition of block '{name}'", start)
            region.append(block)
            if self.accept("("):
                while not self.accept(")"):
                    if block.arguments:
                        self.expect(",")
                    self._add_argument(block, self.argument())
            self.expect(":")
            self._ops(block)

    def _ops(self, block: Block) -> None:
        while self.token != "}" and self.kind != BLOCK_NAME and self.kind != END:
            self.operation(block)

    def _leave_scope(self) -> None:
        for position in self._scope.awaited_blocks.values():
            raise self.error("reference to an undefined block", position)
        if len(self._scope.values) == len(self._values):
            self._values.clear()
            return
        for name in self._scope.values:
            del self._values[name]

    # Operations

    def operation(self, block: Block) -> None:
        """Read one operation, with the names of its results, onto the end of `block`."""
        start = self.start
        name = self.advance() if self.kind == VALUE_NAME else ""
        groups = self._result_groups(name, start) if name and self.token != "=" else None
        if name and self.token != "=":
            raise self.expected("'=' after SSA name")
        name_start = self.end + 1 if name else self.start
        op = None if name and self.char(self.end) != 32 else self._repeats.read(self, name_start)
        if op is None:
            if name:
                self.advance()
            op = self._generic_op() if self.kind == STRING else self._custom_op(block)
        elif (starts := self._repeats.successor_starts) is not None:
            op.successors = tuple([self._block_named(self.text[at : self.name_end(at + 1)], at) for at in starts])
        if self.token == "loc":
            op.location = self.trailing_location()
            if isinstance(op.location, _LaterLoc):
                self._awaiting_location.append(op)
        block.append(op)
        if groups is None and name and len(op.results) == 1:
            self._define(name, start, op.results[0])
        elif name:
            self._define_results(op, groups or [(name, start, 1)])

    def _result_groups(self, name: str, start: int) -> list[tuple[str, int, int]]:
        groups = []
        while True:
            count = 1
            if self.accept(":"):
                if self.kind != INTEGER:
                    raise self.expected("integer number of results")
                count = self.int64()
                if count < 1:
                    raise self.error("expected named operation to have at least 1 result", start)
            groups.append((name, start, count))
            if not self.accept(","):
                return groups
            if self.kind != VALUE_NAME:
                raise self.expected("valid ssa identifier")
            start = self.start
            name = self.advance()

    def _define_results(self, op: Operation, groups: list[tuple[str, int, int]]) -> None:
        named = sum([count for _, _, count in groups])
        if not op.results:
            raise self.error("cannot name an operation with no results", groups[0][1])
        if named != len(op.results):
            raise self.error(
                f"operation defines {len(op.results)} results but was provided {named} to bind", groups[0][1]
            )
        first = 0
        for name, position, count in groups:
            for offset in range(count):
                self._define(f"{name}#{offset}" if offset else name, position, op.results[first + offset])
            first += count

    def _custom_op(self, block: Block) -> Operation:
        if self.kind != WORD:
            raise self.expected("operation name in quotes")
        written, start, depth = self.token, self.start, self.depth
        try:
            definition = self._definitions.get(written) or self._find_custom()
            read = self.op_of(definition)
            is_plain = format_of(definition).is_plain if definition.parse_hook is None else definition.has_plain_syntax
            if is_plain and written == definition.name and self._results_start != self.start:
                self._repeats.note(self, start, read, self._scope.blocks)
            return read
        except DiagnosticError as error:
            failure = error
        self.depth = depth
        op: Operation = old_spellings().read_op(self, block, written, start, failure)
        return op

    def op_of(self, definition: OpDefinition) -> Operation:
        """Skip the op's name, whatever it is, and read the rest in the syntax of `definition`."""
        location = self.location()
        outer, outer_location, outer_dialect = self._owner, self._owner_location, self._default_dialect
        self._owner = definition
        self._owner_location = location
        self._default_dialect = definition.default_dialect
        try:
            self.advance()
            hook = definition.parse_hook
            op: Operation = format_of(definition).parse(self, location) if hook is None else hook(self)
        except ValueError as error:
            raise DiagnosticError(location, f"'{definition.name}' op {error}") from None
        finally:
            self._owner = outer
            self._owner_location = outer_location
            self._default_dialect = outer_dialect
        op.location = location
        return op

    def qualified(self, written: str) -> str:
        """The name of an op, with the default dialect here if it names none."""
        return written if "." in written or not self._default_dialect else f"{self._default_dialect}.{written}"

    def _find_custom(self) -> OpDefinition:
        written = self.token
        name = self.qualified(written)
        definition = find_definition(name)
        if definition is None:
            dialect = name.partition(".")[0]
            if "." in written and find_dialect(dialect) is None:
                raise UnknownOpError(self.location(), f"Dialect `{dialect}' not found for custom op '{written}'", name)
            tried = f" (tried '{name}' as well)" if name != written else ""
            raise UnknownOpError(self.location(), f"custom op '{written}' is unknown{tried}", written)
        if definition.parse_hook is None and definition.syntax is None:
            raise self.error(f"custom op '{name}' has no custom assembly form")
        if name == written:
            self._definitions[name] = definition
        return definition

    def _find_generic(self) -> OpDefinition:
        start, token = self.start, self.token
        name = self.string()
        if not name or "\0" in name:
            raise self.error("empty operation name is invalid" if not name else "null character in name", start)
        definition = find_definition(name)
        if definition is None and name.partition(".")[0] in _OLD_PREFIXES and old_spellings().is_old_generic(name):
            self._old_generic_names.add(name)
            definition = unregistered_definition(name)
        if definition is None:
            dialect = dialect_claiming(name)
            if dialect is not None and not dialect.allows_unknown:
                message = f"unregistered operation '{name}' found in dialect ('{dialect.name}')"
                raise UnknownOpError(self.location(start), f"{message} that does not allow unknown operations", name)
            if dialect is None and not self.allow_unregistered:
                message = f"operation '{name}' being parsed with an unregistered dialect"
                raise self.error(f"{message}; to keep it, use --allow-unregistered-dialect", start)
            definition = unregistered_definition(name)
        self._definitions[token] = definition
        return definition

    def _generic_op(self) -> Operation:
        location, name_start = self.location(), self.start
        definition = self._definitions.get(self.token)
        if definition is None:
            definition = self._find_generic()
        else:
            self.advance()
        references = self.operands("(")
        successors = self.delimited("[", self.successor) if self.token == "[" else []
        properties = None
        if self.accept("<"):
            properties = self.attribute()
            self.expect(">")
        outer = self._owner
        self._owner = None
        regions = self.delimited("(", self.region) if self.token == "(" else []
        self._owner = outer
        attributes = self.attr_dict()
        self.expect(":")
        start, signature = self.start, self.function_type()
        if len(references) != len(signature.inputs):
            plural = "" if len(references) == 1 else "s"
            raise self.error(f"expected {len(references)} operand type{plural} but had {len(signature.inputs)}", start)
        operands = self.resolve_all(references, signature.inputs)
        op = definition.create(operands, signature.results, regions, successors, location).set_attributes(attributes)
        is_plain = properties is None or set_properties(op, properties)
        has_old_name = bool(self._old_generic_names) and definition.name in self._old_generic_names
        if has_old_name or (definition.is_registered and "operand_segment_sizes" in attributes):
            op = old_spellings().upgrade_generic(self, op, name_start)
        elif is_plain:
            self._repeats.note(self, name_start, op, self._scope.blocks)
        return op

    # Locations

    def trailing_location(self) -> Location:
        if self.char(self.end) == 40 and self.char(self.end + 1) == 35:  # `(#name)` in one step
            name_end = self.name_end(self.end + 2)
            later = self._later_locations.get(self.text[self.end + 1 : name_end])
            if later is not None and self.char(name_end) == 41:
                self.skip_to(name_end + 1)
                return self.location_aliases.get(later.alias) or later
        self.advance()
        self.expect("(")
        location: Location
        if self.kind == HASH_NAME and "." not in self.token and self.token not in self.location_aliases:
            location = self._later_locations[self.token] = _LaterLoc(self.token, self.location())
            self.advance()
        else:
            location = parse_location(self)
        self.expect(")")
        return location

    def _located(self, location: Location) -> Location:
        assert isinstance(location, _LaterLoc)
        if location.found is None:
            location.found = self.location_aliases.get(location.alias)
        if location.found is not None:
            return location.found
        if location.alias in self.attribute_aliases:
            found_instead = self.attribute_aliases[location.alias]
            raise DiagnosticError(location.used_at, f"expected location, but found '{found_instead}'")
        raise DiagnosticError(location.used_at, "operation location alias was never defined")

    def finish(self) -> None:
        """Settle what was used before its definition, at the end of the input."""
        self._leave_scope()
        for position in self._awaited_values.values():
            raise self.error("use of undeclared SSA value name", position)
        for holder in self._awaiting_location:
            if isinstance(holder, Operation):
                holder.location = self._located(holder.location)
            else:
                holder.own_location = self._located(holder.own_location)


def dialect_claiming(op_name: str) -> Dialect | None:
    """A name without a mnemonic, such as plain "index", belongs to none."""
    prefix, _, mnemonic = op_name.partition(".")
    return find_dialect(prefix) if mnemonic else None


def set_properties(op: Operation, properties: Attribute) -> bool:
    """Apply the attribute that stands between `<` and `>` in the generic form. False if part of it was ignored."""
    if not op.definition.is_registered:
        op.properties = (properties,)
        return True
    if not isinstance(properties, DictionaryAttr):
        raise op.error(f"expects a dictionary of properties, not {properties}")
    is_whole = True
    for name, value in properties.entries:
        index = op.definition.property_indices.get(name)
        if index is None:
            emit("warning", op.location, f"'{op.name}' op has no property '{name}', so it is ignored")
            is_whole = False
        else:
            op.set_property(index, value)
    return is_whole
