"""From text to IR and back."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeVar

from refold.ir.core.base import Attribute, Parametric, Type
from refold.ir.core.diagnostics import DiagnosticError, UnknownOpError
from refold.ir.core.interned import parts_of
from refold.ir.core.locations import Location
from refold.ir.core.operation import Operation
from refold.ir.queries.verifier import is_valid, verify
from refold.ir.support import services
from refold.ir.support.stack import on_deep_stack, with_room_for
from refold.text.read.blobs import without_blobs
from refold.text.read.lexer import END
from refold.text.read.parser import Parser
from refold.text.read.source_file import parse_file
from refold.text.write.attribute_printer import AttributePrinter
from refold.text.write.options import ExternalResources, PrintOptions
from refold.text.write.printer import Printer

T = TypeVar("T")


def _read(text: str | bytes, file: str, first_line: int, allow_unregistered: bool, read: Callable[[Parser], T]) -> T:
    def work() -> T:
        p = Parser(text, file, first_line, allow_unregistered)
        result = read(p)
        if p.kind != END:
            raise p.error("found trailing characters")
        return result

    try:
        return on_deep_stack(work)
    except DiagnosticError as error:
        if isinstance(error, UnknownOpError):
            from refold.text.read.suggestions import hint_for_op

            error.diagnostics[0].message += hint_for_op(error.name)
        source = text if isinstance(text, str) else text.decode("utf-8", "surrogateescape")
        error.sources[file] = "\n" * (first_line - 1) + source
        raise


class Source(NamedTuple):
    """What a file holds."""

    op: Operation
    external_resources: ExternalResources


def parse_source(
    text: str | bytes,
    file: str = "-",
    *,
    allow_unregistered: bool = False,
    first_line: int = 1,
    implicit_module: bool = True,
    verified: bool = True,
) -> Source:
    text, blobs = without_blobs(text)

    def read(p: Parser) -> Source:
        op = parse_file(p, implicit_module)
        for name, data in blobs.items():
            p.resources[name].data = data
        if verified:
            verify(op)
        return Source(op, p.external_resources)

    return _read(text, file, first_line, allow_unregistered, read)


def parse(text: str, file: str = "-", *, allow_unregistered: bool = False) -> Operation:
    """The verified module that `text` holds. `file` goes into locations."""
    return parse_source(text, file, allow_unregistered=allow_unregistered).op


def parse_type(text: str) -> Type:
    """The type that `text` spells."""
    return _read(text, "-", 1, True, Parser.type)


def parse_attribute(text: str) -> Attribute:
    """The attribute that `text` spells."""
    return _read(text, "-", 1, True, Parser.attribute)


def print_pieces(op: Operation, options: PrintOptions, external: ExternalResources | None = None) -> list[str]:
    """The text of a valid op, in pieces. One that is in a block has the names that it has there, and no aliases."""
    return list(stream_pieces(op, options, external))


def stream_pieces(op: Operation, options: PrintOptions, external: ExternalResources | None = None) -> Iterator[str]:
    """`print_pieces`, but resources become text only as it is asked for."""
    root = op
    while (parent := root.parent_op) is not None and (root is op or not root.definition.is_isolated):
        root = parent
    if op.definition.is_isolated:
        root = op

    def work() -> Iterator[str]:
        printer = Printer(root, options if op.parent is None else options._replace(local_scope=True), root is op)
        printer.operation(op)
        printer.write("" if printer.options.local_scope else "\n")
        services.let_go(printer)
        return printer.pieces(external or {})

    return on_deep_stack(work)


def to_text(op: Operation, *, generic: bool = False, debug_info: bool = False, local_scope: bool = False) -> str:
    """The text of an op. An invalid op is in the generic form, which can show anything."""
    return "".join(print_pieces(op, PrintOptions(generic or not is_valid(op), debug_info, local_scope)))


def describe(item: Operation | Parametric | Location) -> str:
    """What `str` gives."""
    if isinstance(item, Operation):
        return to_text(item).removesuffix("\n")
    return with_room_for(item, parts_of, lambda: _describe(item))


def _describe(item: Parametric | Location) -> str:
    printer = AttributePrinter(PrintOptions(local_scope=True))
    if isinstance(item, Location):
        printer.write("loc(")
        printer.location(item)
        printer.write(")")
    else:
        printer.emit(item)
    return printer.aliases.resolve("".join(printer.out))
