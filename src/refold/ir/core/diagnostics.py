"""Errors and warnings that point at a location."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache

from refold.ir.core.locations import Location, UnknownLoc

_MAX_QUOTED_COLUMNS = 400
_MAX_SHOWN_LOCATIONS = 1000
_COLOURS = {"error": 31, "warning": 35, "remark": 34, "note": 36}


class Diagnostic:
    """`severity` is "error", "warning", "remark" or "note"."""

    def __init__(self, severity: str, location: Location, message: str) -> None:
        self.severity = severity
        self.location = location
        self.message = message
        self.notes: list[Diagnostic] = []

    def render(self, sources: Mapping[str, str] | None = None, *, coloured: bool = False) -> str:
        """`file:line:col: error: message`, with the line and a caret if `sources` has that file's text."""
        place = self.location.file_position()
        prefix = f"{place.file}:{place.line}:{place.column}" if place else _unplaced(self.location)
        label = f"\x1b[1;{_COLOURS[self.severity]}m{self.severity}:\x1b[0m" if coloured else f"{self.severity}:"
        lines = [f"{prefix}: {label} {self.message}"]
        if place is not None and sources and place.file in sources:
            lines += _quote(sources[place.file], place.line, place.column)
        return "\n".join(lines + [note.render(sources, coloured=coloured) for note in self.notes])


def _unplaced(location: Location) -> str:
    parts = [location]
    for part in parts:  # which grows; through aliases, perhaps without practical end
        parts += part.children() if len(parts) <= _MAX_SHOWN_LOCATIONS else ()
    return "<unknown>:0" if isinstance(location, UnknownLoc) or len(parts) > _MAX_SHOWN_LOCATIONS else str(location)


@lru_cache(maxsize=1)  # one file may have thousands of diagnostics
def _lines(source: str) -> list[str]:
    return source.split("\n")


def _quote(source: str, line: int, column: int) -> list[str]:
    lines = _lines(source)
    if not 0 < line <= len(lines):
        return []
    data = lines[line - 1].rstrip("\r").encode("utf-8", "surrogateescape")  # columns count bytes
    split = max(column - 1, 0)
    before = data[max(split - _MAX_QUOTED_COLUMNS, 0) : split].decode("utf-8", "replace").expandtabs()
    after = data[split : split + _MAX_QUOTED_COLUMNS].decode("utf-8", "replace")
    return [(before + after).expandtabs(), " " * len(before) + "^"]


class DiagnosticError(Exception):
    """Bad input, invalid IR or a failed pass. `sources` maps file names to their text, for quoting."""

    def __init__(self, location: Location, message: str) -> None:
        super().__init__(location, message)
        self.diagnostics = [Diagnostic("error", location, message)]
        self.sources: dict[str, str] = {}

    def note(self, location: Location, message: str) -> DiagnosticError:
        """Attach a note to the last error."""
        self.diagnostics[-1].notes.append(Diagnostic("note", location, message))
        return self

    def also(self, location: Location, message: str) -> DiagnosticError:
        """Report a further error."""
        self.diagnostics.append(Diagnostic("error", location, message))
        return self

    def __reduce__(self) -> tuple[object, ...]:
        """Without calling the constructor, whose arguments differ among subclasses."""
        return _bare_error, (type(self), self.args), vars(self)

    def __str__(self) -> str:
        return "\n".join(diagnostic.render(self.sources) for diagnostic in self.diagnostics)


def _bare_error(cls: type[DiagnosticError], args: tuple[object, ...]) -> DiagnosticError:
    return cls.__new__(cls, *args)


class UnknownOpError(DiagnosticError):
    """Its hint costs time, so it is added only once the error is final."""

    def __init__(self, location: Location, message: str, name: str) -> None:
        super().__init__(location, message)
        self.name = name


_handler: ContextVar[Callable[[Diagnostic], None] | None] = ContextVar("diagnostic handler", default=None)


def emit(severity: str, location: Location, message: str) -> None:
    """Report a warning or a remark: to the current handler, or else on standard error."""
    diagnostic = Diagnostic(severity, location, message)
    if handler := _handler.get():
        handler(diagnostic)
    else:
        print(diagnostic.render(), file=sys.stderr)


@contextmanager
def handle_diagnostics(handler: Callable[[Diagnostic], None]) -> Iterator[None]:
    """Send warnings and remarks to `handler` within the block."""
    token = _handler.set(handler)
    try:
        yield
    finally:
        _handler.reset(token)
