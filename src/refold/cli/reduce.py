"""`refold reduce`."""

import argparse
import os
import re
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from refold.cli.files import read_module, write_text
from refold.cli.reporting import UsageError
from refold.debugging.reduce.search import Reducer

_SHOWN_OUTPUT = 2000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="text or bytecode; - is standard input")
    parser.add_argument(
        "--test",
        required=True,
        metavar="COMMAND",
        help='a shell command that exits with 0 while the fault shows in the file "$1" or {} (appended if absent)',
    )
    parser.add_argument("-o", default="-", metavar="FILE", help="write here, also after each gain")
    parser.add_argument("--timeout", type=_seconds, default=60.0, metavar="SECONDS", help="a slower test has failed")
    parser.add_argument("--keep-locations", action="store_true", help="print locations in candidates and the result")
    parser.add_argument("--allow-unregistered-dialect", action="store_true", help="accept ops of unknown dialects")


def _seconds(text: str) -> float:
    with suppress(ValueError):
        if 0 < float(text) < float("inf"):
            return float(text)
    raise argparse.ArgumentTypeError(f"'{text}' is not a positive number of seconds")


class ShellTest:
    """The user's command. The file's name reaches it as an argument, and so is never read as shell syntax."""

    def __init__(self, command: str, folder: Path, timeout: float) -> None:
        command = re.sub(r"""(?<![^\s<=])(["']?)\{\}\1(?![^\s;|&)])""", '"$1"', command.rstrip())
        self.script = command if re.search(r"\$\{?[1@*]", command) else f'{command} "$1"'
        self.candidate, self.log = folder / "candidate.mlir", folder / "output"
        self.timeout = timeout
        self.status: int | None = None

    def __call__(self, text: str) -> bool:
        write_text(str(self.candidate), [text])
        words = ["sh", "-c", self.script, "sh", str(self.candidate)]
        with self.log.open("wb") as log:
            process = subprocess.Popen(words, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True)
        try:
            self.status = process.wait(self.timeout)
        except subprocess.TimeoutExpired:
            self.status = None
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)  # with all that the shell started
                process.wait()
        return self.status == 0

    def failure(self) -> str:
        """How the last run ended."""
        ending = f"took over {self.timeout:g} s" if self.status is None else f"exited with {self.status}"
        output = self.log.read_bytes()[-_SHOWN_OUTPUT:].decode(errors="replace").rstrip()
        return f"`{self.script}` {ending}" + (f", and wrote:\n{output}" if output else "")


def _search(reducer: Reducer, test: ShellTest, output: str) -> None:
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    console = Console(stderr=True)
    columns = SpinnerColumn(), TextColumn("{task.description}"), TimeElapsedColumn()
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
        task = progress.add_task("Testing the input", total=None)
        if not test(reducer.best.text):
            raise UsageError(f"the test must succeed on the input as refold prints it, but {test.failure()}")

        def watched(text: str) -> bool:
            progress.update(task, description=f"{_standing(reducer)}: {reducer.activity}", refresh=True)
            passed = test(text)
            if passed and output != "-" and os.path.isfile(output):
                write_text(output, [text])
            return passed

        if output != "-" and (os.path.isfile(output) or not os.path.exists(output)):
            write_text(output, [reducer.best.text])  # a bad path should not wait for the end of a long search
        reducer.test = watched
        reducer.run()


def _standing(reducer: Reducer) -> str:
    return f"{reducer.original.size.ops} ops reduced to {reducer.best.size.ops} in {reducer.tests} tests"


def run(arguments: argparse.Namespace) -> int:
    if not arguments.test.strip():
        raise UsageError("--test needs a command")
    module = read_module(arguments.file, arguments.allow_unregistered_dialect)
    status = 0
    with tempfile.TemporaryDirectory(prefix="refold-reduce-") as folder:
        test = ShellTest(arguments.test, Path(folder), arguments.timeout)
        reducer = Reducer(module, test, arguments.keep_locations)
        try:
            _search(reducer, test, arguments.o)
        except KeyboardInterrupt:
            status = 130
    write_text(arguments.o, [reducer.best.text])
    print(("interrupted: " if status else "") + _standing(reducer), file=sys.stderr)
    if reducer.best.size.ops == 1 < reducer.original.size.ops:
        print("warning: the test succeeds even on an empty module", file=sys.stderr)
    return status
