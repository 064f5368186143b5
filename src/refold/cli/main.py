"""`refold`: the commands other than `refold-opt`."""

import argparse
import gc
import sys
from collections.abc import Sequence
from importlib import import_module

from refold.catalog import VERSION
from refold.cli.files import load_dialect_files, refuse_overwriting
from refold.cli.reporting import reported
from refold.plugins import load_installed_plugins, load_plugin

# Each is a module of `refold.cli` with `add_arguments(parser)` and `run(arguments) -> int`.
COMMANDS = {
    "run": "Run a function, in the interpreter or as machine code",
    "compare": "Prove or refute that the functions of two modules mean the same",
    "dialect": "Write the dialect of a TableGen file as Python",
    "prove": "Prove declarative rules with z3",
    "reduce": "Shrink a module while a command still succeeds on it",
    "translate": "Write a module of the llvm dialect as LLVM IR",
}


def _parse(words: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="refold", description="Run, check and compile MLIR. See also refold-opt.")
    parser.add_argument("--version", action="version", version=f"refold {VERSION}")
    commands = parser.add_subparsers(dest="command", required=True)
    parsers = {name: commands.add_parser(name, help=summary, description=summary) for name, summary in COMMANDS.items()}
    arguments = parser.parse_args(words[:1])
    command = parsers[arguments.command]
    command.add_argument("--load-plugin", action="append", default=[], metavar="FILE.py", help="or a module's name")
    command.add_argument("--load-dialect", action="append", default=[], metavar="FILE.td", help="or its JSON dump")
    command.add_argument("-I", action="append", default=[], dest="include_dirs", metavar="DIR", help="for its includes")
    command.add_argument("--tblgen", metavar="PROGRAM", help="default: llvm-tblgen on PATH")
    command.add_argument("--irdl-file", metavar="FILE", help="declare the dialects that this file defines in IRDL")
    import_module(f"refold.cli.{arguments.command}").add_arguments(command)
    return command.parse_intermixed_args(words[1:], arguments)  # so that flags may stand between positional arguments


def _run(words: Sequence[str]) -> int:
    arguments = _parse(words)
    if output := getattr(arguments, "output", None):
        refuse_overwriting({"-o": output}, [*arguments.load_dialect, *filter(None, [arguments.irdl_file])])
    load_dialect_files(arguments.load_dialect, arguments.include_dirs, arguments.tblgen, arguments.irdl_file)
    arguments.installed_plugins = load_installed_plugins()
    arguments.plugins = [load_plugin(plugin) for plugin in arguments.load_plugin]
    status: int = import_module(f"refold.cli.{arguments.command}").run(arguments)
    return status


def run(words: Sequence[str]) -> int:
    """Do what the command line says, and return the exit status."""
    return reported("refold", lambda: _run(words))


def main() -> None:
    if sys.argv[1:2] == ["translate"]:
        gc.disable()  # it is short-lived, and what it allocates stays in use
    status = run(sys.argv[1:])
    gc.freeze()  # freeing a large module would only take time
    sys.exit(status)


if __name__ == "__main__":
    main()
