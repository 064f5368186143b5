"""`refold compare`."""

import argparse
import json
import sys
from collections import Counter
from collections.abc import Iterable
from importlib import import_module
from typing import Any, get_args

from refold.checking.compare.functions import CANNOT_RUN, Status, Verdict
from refold.checking.compare.logs import Judge, judged, steps_in
from refold.checking.compare.modules import EFFORT, compare
from refold.cli.files import decoded, display_name, read_bytes, read_module
from refold.cli.reporting import UsageError
from refold.ir.core.diagnostics import DiagnosticError
from refold.ir.core.operation import Operation


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="*", metavar="FILE", help="BEFORE and AFTER; with --log, the tool's input")
    parser.add_argument("--log", metavar="FILE", help="what --mlir-print-ir-after-all wrote: find the first bad pass")
    parser.add_argument(
        "--effort", type=float, default=EFFORT, help="scales the work on a function; default: %(default)g"
    )
    parser.add_argument("--pure", action="append", default=[], metavar="OP", help="an unregistered op without effects")
    parser.add_argument("--json", action="store_true", help="write the verdicts as JSON")
    parser.add_argument("--inputs", metavar="IN.npz", help="only run the entry function, compiled, on these arguments")
    parser.add_argument("--entry", metavar="NAME", help="for --inputs; default: main, or else the only function")
    parser.add_argument("--rtol", type=float, metavar="X", help="for --inputs, as in refold run")
    parser.add_argument("--atol", type=float, metavar="X", help="for --inputs, as in refold run")


def _progress(names: list[str]) -> Iterable[str]:
    if not sys.stderr.isatty():
        return names
    from rich.console import Console
    from rich.progress import track

    return track(names, "Comparing", console=Console(stderr=True), transient=True)


def _by_meaning(arguments: argparse.Namespace) -> Judge:
    pure = {name for names in arguments.pure for name in names.split(",")}

    def judge(before: Operation, after: Operation, only: str | None) -> list[Verdict]:
        def chosen(names: list[str]) -> Iterable[str]:
            return _progress([name for name in names if only in (None, name.rpartition("@")[2])])

        return compare(before, after, effort=arguments.effort, pure=pure, progress=chosen)

    return judge


def _by_results(arguments: argparse.Namespace) -> Judge:
    """Each module is held to the results of the first, so that small errors cannot add up unseen."""
    files, run = import_module("refold.cli.array_files"), import_module("refold.cli.run")
    expected: list[Any] = []

    def results(module: Operation) -> tuple[Any, list[Any]]:
        function = run.find_entry(module, arguments.entry)
        values = run.call_compiled(module, function, run.read_inputs(function, arguments.inputs))
        return function, files.result_arrays(values, function.signature.results)

    def judge(before: Operation, after: Operation, only: str | None) -> list[Verdict]:
        expected[:] = expected or results(before)
        first, wanted = expected
        try:
            found = results(after)[1]
        except (DiagnosticError, UsageError) as error:
            return [Verdict(first.sym_name, "unknown", f"{CANNOT_RUN}: {str(error).splitlines()[0]}")]
        if len(found) != len(wanted):
            return [Verdict(first.sym_name, "unknown", "its results have changed in number")]
        faults = "; ".join(files.differences(found, wanted, first.signature.results, arguments.rtol, arguments.atol))
        return [Verdict(first.sym_name, "refuted" if faults else "tested", faults or "the given input")]

    return judge


def _totals(verdicts: list[Verdict]) -> str:
    counts = Counter(verdict.status for verdict in verdicts)
    totals = ", ".join(f"{counts[status]} {status}" for status in get_args(Status))
    return f"{len(verdicts)} function{'s' * (len(verdicts) != 1)}: {totals}"


def _is_refuted(verdicts: list[Verdict]) -> bool:
    return any(verdict.status == "refuted" for verdict in verdicts)


def _run_log(arguments: argparse.Namespace, first: Operation | None, judge: Judge) -> int:
    entries, is_refuted = [], False
    steps = steps_in(decoded(read_bytes(arguments.log), arguments.log), display_name(arguments.log), first)
    for step, verdicts in judged(steps, first, judge):
        name, line = " or ".join(step.passes), step.line
        entries.append({"pass": name, "line": line, "functions": [verdict._asdict() for verdict in verdicts]})
        is_refuted = _is_refuted(verdicts)
        if not arguments.json:
            print(f"{display_name(arguments.log)}:{line}: {name}: {_totals(verdicts)}", flush=True)
            refuted = [verdict for verdict in verdicts if verdict.status == "refuted"]
            print(
                *refuted,
                *[f"the first pass that changed the meaning is {name}"] * is_refuted,
                sep="\n",
                end="\n" * is_refuted,
            )
    if not entries:
        raise UsageError(f"{arguments.log} has no two dumps to compare; write it with --mlir-print-ir-after-all 2>FILE")
    if arguments.json:
        print(json.dumps(entries, indent=2))
    elif not is_refuted:
        unchecked = "; give the tool's input too, or the first is not checked" * (first is None)
        print(f"no pass is known to change the meaning{unchecked}")
    return int(is_refuted)


def run(arguments: argparse.Namespace) -> int:
    if not 0 < arguments.effort <= 1000:
        raise UsageError("--effort must be above 0 and at most 1000")
    if len(arguments.files) not in ((0, 1) if arguments.log else (2,)):
        raise UsageError("give the IR before a change and after it, or --log FILE and perhaps the tool's input")
    modules = [read_module(file, allow_unregistered=True) for file in arguments.files]
    judge = _by_results(arguments) if arguments.inputs else _by_meaning(arguments)
    if arguments.log:
        return _run_log(arguments, next(iter(modules), None), judge)
    verdicts = judge(modules[0], modules[1], None)
    if arguments.json:
        print(json.dumps([verdict._asdict() for verdict in verdicts], indent=2))
    else:
        print(*verdicts, _totals(verdicts), sep="\n")
    return int(_is_refuted(verdicts))
