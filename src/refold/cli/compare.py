"""`refold compare`."""

import argparse
import json
import sys
from collections import Counter
from collections.abc import Iterable
from typing import get_args

from refold.checking.compare.functions import Status
from refold.checking.compare.modules import EFFORT, compare
from refold.cli.files import read_module
from refold.cli.reporting import UsageError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="*", metavar="FILE", help="BEFORE and AFTER, as text or bytecode")
    parser.add_argument(
        "--effort", type=float, default=EFFORT, help=f"scales the work on each function (default {EFFORT:g})"
    )
    parser.add_argument("--pure", action="append", default=[], metavar="OP", help="an unregistered op without effects")
    parser.add_argument("--json", action="store_true", help="write the verdicts as JSON")


def _progress(names: list[str]) -> Iterable[str]:
    if not sys.stderr.isatty():
        return names
    from rich.console import Console
    from rich.progress import track

    return track(names, "Comparing", console=Console(stderr=True), transient=True)


def run(arguments: argparse.Namespace) -> int:
    if not 0 < arguments.effort <= 1000:
        raise UsageError("--effort must be above 0 and at most 1000")
    if len(arguments.files) != 2:
        raise UsageError("give two files: the IR before a change, and after it")
    before, after = (read_module(file, allow_unregistered=True) for file in arguments.files)
    pure = {name for names in arguments.pure for name in names.split(",")}
    verdicts = compare(before, after, effort=arguments.effort, pure=pure, progress=_progress)
    counts = Counter(verdict.status for verdict in verdicts)
    if arguments.json:
        print(json.dumps([verdict._asdict() for verdict in verdicts], indent=2))
    else:
        totals = ", ".join(f"{counts[status]} {status}" for status in get_args(Status))
        print(*verdicts, f"{len(verdicts)} function{'s' * (len(verdicts) != 1)}: {totals}", sep="\n")
    return int(counts["refuted"] > 0)
