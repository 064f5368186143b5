"""Reading what --mlir-print-ir-after-all wrote, as the module after each pass, and judging each pass."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from refold.checking.compare.functions import CANNOT_RUN, Verdict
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


Judge = Callable[[Operation, Operation, str | None], list[Verdict]]
"""Given two modules, and the one function to look at, if there is only one."""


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


class _Gap(NamedTuple):
    """The functions `names` could be run in `module`, but not after any of the `passes` since."""

    module: Operation
    passes: list[str]
    names: set[str]


def _cannot_run(verdicts: Iterable[Verdict]) -> set[str]:
    return {verdict.name for verdict in verdicts if verdict.status == "unknown" and CANNOT_RUN in verdict.reason}


def _says_more(across: Verdict, direct: Verdict) -> bool:
    return across.status != "unknown" and direct.status != "refuted"


def judged(steps: Iterable[Step], before: Operation | None, judge: Judge) -> Iterator[tuple[Step, list[Verdict]]]:
    """Up to the first step that is refuted. Half-lowered functions are judged once they can be run again."""
    gaps: list[_Gap] = []
    for step in steps:
        if before is not None and step.passes:
            verdicts, blamed = {each.name: each for each in judge(before, step.module, step.only)}, step.passes
            opened = _Gap(before, list(step.passes), _cannot_run(verdicts.values()))
            for gap in gaps:
                opened.names.difference_update(gap.names)
                if waiting := gap.names & verdicts.keys():
                    gap.passes.extend(step.passes)
                    across = [each for each in judge(gap.module, step.module, step.only) if each.name in waiting]
                    gap.names.difference_update(waiting - _cannot_run(across))
                    verdicts |= {each.name: each for each in across if _says_more(each, verdicts[each.name])}
                    blamed = max(blamed, gap.passes * any(each.status == "refuted" for each in across), key=len)
            gaps = [gap for gap in (*gaps, opened) if gap.names]
            yield step._replace(passes=blamed), list(verdicts.values())
            if any(each.status == "refuted" for each in verdicts.values()):
                return
        before = step.module
