"""Reading the names and syntax of 2020 and 2021. The parser turns here only when today's syntax has failed."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache

from refold.ir.builtin.attributes import ArrayAttr, IntegerAttr
from refold.ir.builtin.dense import DenseArrayAttr, DenseElementsAttr
from refold.ir.builtin.shaped import DYNAMIC, StridedLayoutAttr
from refold.ir.builtin.types import i64
from refold.ir.core.base import Attribute
from refold.ir.core.diagnostics import DiagnosticError, emit
from refold.ir.core.dialect import find_dialect
from refold.ir.core.operation import Block, Operation
from refold.ir.declare.interface import Interface
from refold.ir.definitions.definition import OpDefinition, find_definition
from refold.ir.definitions.fields import sizes_attribute
from refold.ir.support import registry
from refold.text.read.attribute_parser import AttributeParser
from refold.text.read.parser import Parser

Reader = Callable[[Parser, Block, OpDefinition], Operation]

# What stood for `?` in the lists of views and slices.
_DYNAMIC_MARKERS = {"static_offsets": DYNAMIC, "static_sizes": -1, "static_strides": DYNAMIC}
_LONGEST_LIST = 1 << 16


class OldSpellings(Interface):
    """A dialect whose ops were once written otherwise."""

    models_topic = "old_spellings"

    standard = ""
    """Its ops that were in the standard dialect. `old=new` marks one whose name has changed too."""
    renamed: Mapping[str, str] = {}
    """Today's full name for other old ones."""
    ambiguous: Sequence[str] = ()
    """Bare names that are another op's today, in a function."""
    bare_in_generic_form: Sequence[str] = ()
    """Other bare names in quotes are unregistered ops."""
    readers: Mapping[str, Reader] = {}
    """What reads an op, from its name on, whose syntax has changed. By today's name."""
    older_syntax: Sequence[str] = ()
    """The ops among those that had another syntax under today's name."""

    def upgrade_attributes(self, name: str, op: Operation, attributes: dict[str, Attribute]) -> None:
        """Change the `attributes` of `op`, in an old generic form, into those of today's op `name`."""

    def modernized(self, op: Operation) -> Operation:
        """The op, or the one that has since been split off from it."""
        return op


def _spellings(name: str) -> OldSpellings:
    """Those of the dialect of an op."""
    dialect = find_dialect(name.partition(".")[0])
    return (dialect and OldSpellings.model_of(dialect)) or OldSpellings()


@cache
def _renamed() -> dict[str, str]:
    names: dict[str, str] = {}
    for dialect in registry.with_old_names:
        spellings = _spellings(dialect)
        entries = spellings.standard.split()
        names |= {f"std.{entry.partition('=')[0]}": f"{dialect}.{entry.rpartition('=')[2]}" for entry in entries}
        names |= spellings.renamed
    return names


def _warn(p: AttributeParser, position: int, old: str, new: str) -> None:
    if not p.scratch.get(__name__):
        p.scratch[__name__] = True
        emit("warning", p.location(position), f"{old} is an old spelling of {new}; later ones are not reported")


def _definition(name: str) -> OpDefinition:
    definition = find_definition(name)
    assert definition is not None, name
    return definition


def _todays_name(written: str) -> str | None:
    return _renamed().get(written if "." in written else f"std.{written}")


# Custom forms


def read_op(p: Parser, block: Block, written: str, start: int, failure: DiagnosticError) -> Operation:
    """The op whose name is `written` at `start`, in an old syntax. Raises `failure` if it has none."""
    # If the name is today's, so is the syntax that the error is about, mostly.
    is_current = find_definition(p.qualified(written)) is not None
    name = written if is_current and "." in written else _todays_name(written) or written
    spellings = _spellings(name)
    if name not in spellings.older_syntax and (name == written or (is_current and written not in spellings.ambiguous)):
        raise failure
    p.resume(start)
    location, reader = p.location(), spellings.readers.get(name)
    if name != written:
        _warn(p, start, f"'{written}'", f"'{name}'")
    try:
        op = p.op_of(_definition(name)) if reader is None else reader(p, block, _definition(name))
    except DiagnosticError:
        if name == written:
            raise failure from None
        raise
    _warn(p, start, f"'{name}' without all of its types", "that op")
    return spellings.modernized(op.at(location))


# Generic forms


def is_old_generic(name: str) -> bool:
    today = _todays_name(name)
    return today is not None and ("." in name or name in _spellings(today).bare_in_generic_form)


def upgrade_generic(p: Parser, op: Operation, start: int) -> Operation:
    """Today's op for one whose name `is_old_generic`, or a registered one that has `operand_segment_sizes`."""
    name = op.name if op.definition.is_registered else _todays_name(op.name)
    assert name is not None
    old, new = (op.name, name) if op.name != name else ("operand_segment_sizes", "operandSegmentSizes")
    _warn(p, start, f"'{old}'", f"'{new}'")
    attributes = op.all_attributes()
    if sizes := stored_integers(attributes.pop("operand_segment_sizes", None)):
        attributes["operandSegmentSizes"] = sizes_attribute(sizes)
    for key, dynamic in _DYNAMIC_MARKERS.items():
        if isinstance(attributes.get(key), ArrayAttr) and (numbers := stored_integers(attributes[key])) is not None:
            attributes[key] = DenseArrayAttr(i64, tuple(DYNAMIC if n == dynamic else n for n in numbers))
    spellings = _spellings(name)
    spellings.upgrade_attributes(name, op, attributes)
    return spellings.modernized(renamed_op(op, name, attributes))


def stored_integers(attribute: Attribute | None) -> list[int] | None:
    """A short list, in any of the ways that such were stored."""
    if isinstance(attribute, DenseElementsAttr) and attribute.type.element_count <= _LONGEST_LIST:
        items: Sequence[Attribute] = attribute.elements()
    elif isinstance(attribute, DenseArrayAttr):
        items = attribute.elements()
    elif isinstance(attribute, ArrayAttr):
        items = attribute.elements
    else:
        return None
    numbers = [item.value for item in items if isinstance(item, IntegerAttr)]
    return numbers if len(numbers) == len(items) else None


def renamed_op(op: Operation, name: str, attributes: Mapping[str, Attribute] | None = None) -> Operation:
    """An op of another name, with the parts of `op`, which has just been read."""
    regions = [region.take_blocks() for region in op.regions]
    renamed = _definition(name).create(op.operands, op.result_types, regions, op.successors, op.location)
    return renamed.set_attributes(op.all_attributes() if attributes is None else attributes)


# Types


def read_strides(p: AttributeParser) -> StridedLayoutAttr:
    """`offset: 0, strides: [?, 1]` in a memref type."""

    def entry() -> int:
        return DYNAMIC if p.accept("?") else p.int64()

    _warn(p, p.start, "'offset: ..., strides: [...]'", "'strided<[...], offset: ...>'")
    p.expect("offset")
    p.expect(":")
    offset = entry()
    for token in (",", "strides", ":"):
        p.expect(token)
    return StridedLayoutAttr(tuple(p.delimited("[", entry)), offset)


def skip_type_keyword(p: AttributeParser) -> None:
    """`!name = type i32`."""
    _warn(p, p.start, "'= type'", "'='")
    p.advance()
