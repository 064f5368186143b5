"""`refold-opt`: read MLIR, run passes, and print the result."""

import os
import sys
from collections.abc import Iterator, Sequence

import refold
from refold.cli.files import read_text, write_text
from refold.cli.flags import CommandLine, help_text
from refold.cli.reporting import report, reported
from refold.ir import core
from refold.ir.diagnostics import Diagnostic, DiagnosticError, handle_diagnostics
from refold.ir.stack import on_deep_stack
from refold.passes.pipeline_syntax import Nested
from refold.plugins import load_installed_plugins, load_plugin
from refold.text.io import parse, print_pieces
from refold.text.options import PrintOptions


def _chunks(text: str, marker: str | None) -> Iterator[tuple[str, int]]:
    """Each part of the input, with the number of its first line."""
    line, pending = 1, ""
    parts = text.split(marker) if marker else [text]
    for part, following in zip(parts, [*parts[1:], ""], strict=True):
        if following[:1] == "-":  # a longer rule of dashes is only a comment
            pending += f"{part}{marker}"
            continue
        yield pending + part, line
        line, pending = line + (pending + part).count("\n"), ""


class _Job:
    def __init__(self, command: CommandLine) -> None:
        self.command = command
        self.pipeline = command.pipeline()
        self.path = command.inputs[0] if command.inputs else "-"
        self.file = "<stdin>" if self.path == "-" else self.path
        self.text = read_text(self.path)
        self.options = PrintOptions(
            command["mlir-print-op-generic"], command["mlir-print-debuginfo"], command["mlir-print-local-scope"]
        )
        self.failed = False

    def run(self) -> int:
        pieces: list[str] = []
        for number, (chunk, first_line) in enumerate(_chunks(self.text, self.command["split-input-file"])):
            pieces += ["// -----\n"] * bool(number) + self.process(chunk, first_line)
        if not self.failed or self.command["o"] == "-":
            write_text(self.command["o"], pieces)
        return int(self.failed)

    def process(self, chunk: str, first_line: int) -> list[str]:
        diagnostics: list[Diagnostic] = []
        pieces = []
        try:
            with handle_diagnostics(diagnostics.append):
                pieces = self.transform(chunk, first_line)
        except DiagnosticError as error:
            diagnostics += error.diagnostics
        if self.command["verify-diagnostics"]:
            from refold.cli.expectations import mismatches

            diagnostics = mismatches(chunk, self.file, first_line, diagnostics)
        for diagnostic in diagnostics:
            report(diagnostic, {self.file: self.text})
            self.failed |= diagnostic.severity == "error"
        return pieces

    def transform(self, chunk: str, first_line: int) -> list[str]:
        command = self.command
        module = parse(
            chunk, self.file, allow_unregistered=command["allow-unregistered-dialect"], first_line=first_line
        )
        for step in self.pipeline.steps:
            if isinstance(step, Nested) and step.anchor not in (module.name, "any"):
                raise DiagnosticError(module.location, f"can't run '{step.anchor}' pass manager on '{module.name}' op")
        self.pipeline.run(module, verify_each=command["verify-each"], constant_locations=command["constant-locations"])
        return [*print_pieces(module, self.options), "\n"]


def _run(arguments: Sequence[str]) -> int:
    command = CommandLine(arguments)
    load_installed_plugins()
    for plugin in command["load-plugin"]:
        load_plugin(plugin)
    if command["help"]:
        write_text("-", [help_text()])
    elif command["version"]:
        build = "plain Python" if core.__file__.endswith(".py") else "compiled"
        write_text("-", [f"refold {refold.__version__} ({build} core), for MLIR 22\n"])
    else:
        return on_deep_stack(_Job(command).run)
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
