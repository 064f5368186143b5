"""Reading what --mlir-print-ir-after-all wrote, as the module after each pass."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from refold.dialects.builtin import Module
from refold.ir.core.diagnostics import DiagnosticError, emit
from refold.ir.core.operation import Operation
from refold.ir.editing.cloning import clone
from refold.ir.queries.symbols import symbol_name
from refold.text.io import parse_source

_HEADER = re.compile(r"^// -----// IR Dump (Before|After) (.*?)(?: \('[^']*' operation[^\n]*\))? //----- //\r?$", re.M)
# Aliases, one op, and then locations and resources. What follows those is the tool's other output.
_DUMP = re.compile(
    r"(?:\s*^[#!].*\n)*\s*(?:^\S.*[{(]\r?\n(?s:.*?)^[})].*|^\S.*)(?:\s*^#loc.*)*(?:\s*^\{-#(?s:.*?)^#-\})?", re.M
)


class Step(NamedTuple):
    """`passes` are those since the step before; more than one if a dump was unreadable. `only` is what they ran on."""

    passes: list[str]
    line: int
    module: Operation
    only: str | None


def _with_symbol(module: Operation | None, symbol: Operation) -> Operation:
    """A pass on functions dumps one at a time."""
    whole = Module() if module is None else clone(module)
    body = whole.regions[0].entry
    earlier = next((op for op in whole.walk()[1:] if symbol_name(op) == symbol_name(symbol)), None)
    (body if earlier is None else earlier.parent or body).insert(symbol, earlier)
    if earlier is not None:
        earlier.erase()
    return whole


def steps_in(log: str, file: str, module: Operation | None = None) -> Iterator[Step]:
    """`module` is the input, if it is known. A dump from before a pass is a step without passes."""
    headers, line, position, unseen = list(_HEADER.finditer(log)), 1, 0, []
    for header, following in zip(headers, [*headers[1:], None], strict=True):
        line, position = line + log.count("\n", position, header.start()), header.start()
        dump = _DUMP.match(log, header.end(), following.start() if following else len(log))
        if dump is None or " Failed" in header[2]:
            continue
        unseen += [header[2]] * (header[1] == "After")
        try:
            op = parse_source(dump[0], file, allow_unregistered=True, first_line=line, verified=False).op
        except DiagnosticError as error:
            cause = error.diagnostics[0]
            emit("warning", cause.location, f"the dump for {header[2]} is left out: {cause.message}")
            continue
        inner = op.regions[0].ops
        is_whole = re.search(r'^("builtin\.)?module\b', dump[0], re.M) or len(inner) != 1
        module = op if is_whole else _with_symbol(module, inner[0])
        yield Step(unseen, line, module, None if is_whole else symbol_name(inner[0]))
        unseen = []
