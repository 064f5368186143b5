"""Turning failures into messages and exit statuses."""

import os
import sys
from collections.abc import Callable, Mapping

from refold.ir.diagnostics import Diagnostic, DiagnosticError
from refold.passes.pipeline_syntax import PipelineError


class UsageError(Exception):
    """A mistake on the command line."""


def report(diagnostic: Diagnostic, sources: Mapping[str, str]) -> None:
    """Write to standard error, quoting `sources`, or else the Python file that the diagnostic is about."""
    place = diagnostic.location.file_position()
    if place is not None and place.file not in sources and place.file.endswith(".py"):
        import linecache

        sources = {**sources, place.file: "".join(linecache.getlines(place.file))}
    coloured = sys.stderr.isatty() and not os.environ.get("NO_COLOR")
    print(diagnostic.render(sources, coloured=coloured), file=sys.stderr)


def reported(program: str, work: Callable[[], int]) -> int:
    """The exit status of `work`, or of its failure."""
    try:
        return work()
    except DiagnosticError as error:
        for diagnostic in error.diagnostics:
            report(diagnostic, error.sources)
    except (UsageError, PipelineError) as error:
        print(f"{program}: error: {error}", file=sys.stderr)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python complains as it exits
        return 141
    except OSError as error:
        print(f"{program}: error: {error.filename or 'output'}: {error.strerror}", file=sys.stderr)
    except MemoryError:
        print(f"{program}: error: out of memory", file=sys.stderr)
    except KeyboardInterrupt:
        return 130
    return 1
