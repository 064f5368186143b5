"""Turning failures into messages and exit statuses."""

import os
import sys
from collections.abc import Callable, Mapping

from refold.ir.core.diagnostics import Diagnostic, DiagnosticError
from refold.passes.pipeline_syntax import PipelineError


class UsageError(Exception):
    """A mistake on the command line."""


def report(diagnostic: Diagnostic, sources: Mapping[str, str], coloured: bool | None = None) -> None:
    """Write to standard error, quoting `sources`, or else the Python file that the diagnostic is about."""
    place = diagnostic.location.file_position()
    if place is not None and place.file not in sources and place.file.endswith(".py"):
        import linecache

        sources = {**sources, place.file: "".join(linecache.getlines(place.file))}
    if coloured is None:
        coloured = sys.stderr.isatty() and not os.environ.get("NO_COLOR")
    print(diagnostic.render(sources, coloured=coloured), file=sys.stderr)


def _stand_in_for_closed_streams() -> None:
    """Input and output are opened the wrong way round, so that using them fails as a closed descriptor does."""
    for name, access, mode in ("stdin", os.O_WRONLY, "r"), ("stdout", os.O_RDONLY, "w"), ("stderr", os.O_WRONLY, "w"):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, access), mode, errors="backslashreplace"))


def _flush_output() -> None:
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python complains as it exits
        raise


def reported(program: str, work: Callable[[], int]) -> int:
    """The exit status of `work`, or of its failure."""
    _stand_in_for_closed_streams()
    try:
        try:
            return work()
        finally:
            _flush_output()
    except DiagnosticError as error:
        for diagnostic in error.diagnostics:
            report(diagnostic, error.sources)
    except (UsageError, PipelineError) as error:
        print(f"{program}: error: {error}", file=sys.stderr)
    except BrokenPipeError:
        return 141
    except OSError as error:
        print(f"{program}: error: {error.filename or 'output'}: {error.strerror}", file=sys.stderr)
    except MemoryError:
        print(f"{program}: error: out of memory", file=sys.stderr)
    except KeyboardInterrupt:
        return 130
    return 1
