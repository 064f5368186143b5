"""Printing the functions of a module apart, even in other processes, to the same text as in one go."""

from collections.abc import Iterator, Sequence
from functools import partial

from refold.ir.core.operation import Operation, Region
from refold.text.write.aliases import Alias
from refold.text.write.naming import Names
from refold.text.write.options import ExternalResources, PrintOptions
from refold.text.write.printer import Printer

_AliasData = tuple[str, str, list[int], int]  # the stem, the body, the numbers of the children, and the depth
Part = tuple[list[_AliasData], list[tuple[str, list[int]]]]
"""The aliases, and for each op its text and the aliases that it is the first to use. `marshal` can store one."""


def can_print_apart(module: Operation, options: PrintOptions) -> bool:
    """Whether the text of an isolated op directly inside does not depend on those before it, but for aliases."""
    if options.generic or options.unique_names or options.value_users or options.debug_info or options.skip_regions:
        return False
    body = module.regions[0] if module.name == "builtin.module" and module.parent is None else None
    return body is not None and not any(op.results for op in body.ops)


def print_apart(ops: Sequence[Operation], options: PrintOptions) -> Part | None:
    """None if the ops have what only the whole file can name: resources, or distinct attributes."""
    printer = Printer(ops[0], options)
    printer.indent(2)
    aliases, texts = printer.aliases, []
    for op in ops:
        printer.names, known = Names(op, False, options.names_from_locations), len(aliases.used)
        printer.operation(op)
        texts.append((printer.take_text(), [alias.number for alias in aliases.used[known:]]))
    if printer.resources or aliases.has_distinct_attributes():
        return None
    return [(a.stem, a.body, [child.number for child in a.children], a.depth) for a in aliases.all], texts


def join_parts(
    module: Operation,
    parts: Sequence[tuple[Sequence[Operation], Part]],
    options: PrintOptions,
    external: ExternalResources,
) -> Iterator[str]:
    """As `stream_pieces`. It empties the ops of the parts."""
    for ops, _ in parts:
        for op in ops:
            op.set_regions([Region()])
    printer = Printer(module, options)
    printer.aliases.by_text = {}
    for ops, (listed, texts) in parts:
        aliases: list[Alias] = []
        for stem, body, children, depth in listed:
            aliases.append(printer.aliases.add(stem, _renumbered(body, aliases), [aliases[n] for n in children], depth))
        for op, (text, used) in zip(ops, texts, strict=True):
            printer.substitutes[op] = partial(_write, printer, _renumbered(text, aliases), [aliases[n] for n in used])
    printer.operation(module)
    printer.write("" if options.local_scope else "\n")
    return printer.pieces(external)


def _renumbered(text: str, aliases: Sequence[Alias]) -> str:
    pieces = text.split("\0")
    for index in range(1, len(pieces), 2):
        alias = aliases[int(pieces[index].removeprefix("l"))]
        pieces[index] = alias.attribute_marker if pieces[index][0] == "l" else alias.marker
    return "".join(pieces)


def _write(printer: Printer, text: str, used: Sequence[Alias]) -> None:
    printer.write(text)
    for alias in used:
        printer.aliases.use(alias, False)
