"""`refold-opt`: read MLIR, run passes, and print the result."""

import os
import sys
from collections.abc import Sequence

from refold.catalog import VERSION
from refold.cli.files import load_dialect_files, write_text
from refold.cli.flags import CommandLine, help_text, passes_text
from refold.cli.job import Job
from refold.cli.reporting import reported
from refold.ir.core import operation as core
from refold.ir.core.dialect import dialect_names
from refold.ir.support.stack import on_deep_stack
from refold.plugins import load_installed_plugins, load_plugin


def _run(arguments: Sequence[str]) -> int:
    command = CommandLine(arguments)
    load_dialect_files(command["load-dialect"], command["I"], command["tblgen"], command["irdl-file"])
    load_installed_plugins()
    for plugin in command["load-plugin"]:
        load_plugin(plugin)
    if command["help"]:
        write_text("-", [help_text()])
    elif command["list-passes"]:
        write_text("-", [passes_text()])
    elif command["show-dialects"]:
        write_text("-", [f"Available Dialects: {','.join(dialect_names())}\n"])
    elif command["version"]:
        build = "plain Python" if core.__file__.endswith(".py") else "compiled"
        write_text("-", [f"refold {VERSION} ({build} core), for MLIR 22\n"])
    else:
        return on_deep_stack(Job(command).run)
    return 0


def run(arguments: Sequence[str]) -> int:
    """Do what the command line says, and return the exit status."""
    return reported("refold-opt", lambda: _run(arguments))


def main() -> None:
    status = run(sys.argv[1:])
    sys.stderr.flush()
    os._exit(status)  # freeing a large module would only take time


if __name__ == "__main__":
    main()
