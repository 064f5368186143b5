"""--verify-diagnostics: checking diagnostics against comments such as `// expected-error @+1 {{message}}`."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from refold.ir.core.diagnostics import Diagnostic
from refold.ir.core.locations import FileLineColLoc

_COMMENT = re.compile(r"expected-(error|note|remark|warning)(-re)? *(?:@([+-]\d+|above|below|unknown))? *{{(.*)}}\s*$")


class _Expectation(NamedTuple):
    severity: str
    line: int | None
    text: str
    pattern: str
    written_at: FileLineColLoc


def _expectations(text: str, file: str, first_line: int) -> list[_Expectation]:
    matches = [_COMMENT.search(line) for line in text.split("\n")]
    found = []
    for index, match in enumerate(matches):
        if match is None:
            continue
        severity, is_regex, where, message = match.groups()
        target = index + (int(where) if where and where[0] in "+-" else 0)
        while where in ("above", "below") and 0 <= target < len(matches) and matches[target]:
            target += 1 if where == "below" else -1
        parts = re.split(r"{{(.*?)}}", message) if is_regex else [message]
        pattern = "".join(f"(?:{part})" if number % 2 else re.escape(part) for number, part in enumerate(parts))
        place = FileLineColLoc(file, first_line + index, match.start() + 1)
        found.append(
            _Expectation(severity, None if where == "unknown" else first_line + target, message, pattern, place)
        )
    return found


def _matches(expected: _Expectation, diagnostic: Diagnostic) -> bool:
    place = diagnostic.location.file_position()
    if (expected.severity, expected.line) != (diagnostic.severity, place.line if place else None):
        return False
    try:
        return re.search(expected.pattern, diagnostic.message) is not None
    except re.error:
        return False


def mismatches(
    text: str, file: str, first_line: int, diagnostics: Iterable[Diagnostic], only_expected: bool = False
) -> list[Diagnostic]:
    """An error for each comment that no diagnostic meets and, unless `only_expected`, for each unexpected one."""
    expectations = _expectations(text, file, first_line)
    unmet, errors = dict.fromkeys(expectations), []
    for diagnostic in [each for reported in diagnostics for each in (reported, *reported.notes)]:
        met = [expected for expected in expectations if _matches(expected, diagnostic)]
        if met:
            unmet.pop(next((expected for expected in met if expected in unmet), met[0]), None)
        elif not only_expected:
            errors.append(
                Diagnostic("error", diagnostic.location, f"unexpected {diagnostic.severity}: {diagnostic.message}")
            )
    return errors + [
        Diagnostic("error", e.written_at, f'expected {e.severity} "{e.text}" was not produced') for e in unmet
    ]
