"""One run of `refold-opt` over its input."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from importlib import import_module
from itertools import chain, pairwise
from typing import Any

from refold.cli.files import decoded, display_name, is_bytecode, read_bytes, without_mark, write_text
from refold.cli.flags import CommandLine
from refold.cli.reporting import report
from refold.ir.core.diagnostics import Diagnostic, DiagnosticError, emit, handle_diagnostics
from refold.ir.core.operation import Operation
from refold.ir.queries.verifier import is_valid, verify
from refold.passes.pipeline import Instrument, Pipeline
from refold.passes.pipeline_syntax import Nested
from refold.text.io import Source, parse_source, print_pieces, stream_pieces
from refold.text.write.options import DIALECT_VERSIONS, PrintOptions

FEWEST_BYTES_FOR_WORKERS = 200_000
_HIDDEN_SEVERITIES: dict[str, tuple[str, ...]] = {
    "errors": ("warning", "remark"),
    "warnings": ("remark",),
    "remarks": (),
}


def _chunks(text: bytes, marker: bytes) -> Iterator[tuple[bytes, int]]:
    """Each part of the input, with the number of its first line."""
    line, pending = 1, b""
    parts = text.split(marker) if marker else [text]
    for part, following in pairwise(parts):
        if following[:1] == marker[-1:] == b"-":  # a longer rule of dashes is only a comment
            pending += part + marker
            continue
        yield pending + part, line
        line, pending = line + (pending + part).count(b"\n"), b""
    yield pending + parts[-1], line


def _instruments() -> Any:
    """Imported only for the flags that need it."""
    return import_module("refold.cli.instruments")


def _workers() -> Any:
    return import_module("refold.cli.workers")


class Job:
    def __init__(self, command: CommandLine) -> None:
        self.command = command
        self.pipeline = command.pipeline()
        command.check_outputs()
        self.file = display_name(command.input)
        data = read_bytes(command.input)
        self.bytecode = data if is_bytecode(data) else None
        self.text = b"" if self.bytecode else without_mark(data, self.file)
        self.verifies_input = not command["mlir-very-unsafe-disable-verifier-on-parsing"]
        self.options = PrintOptions(
            generic=command["mlir-print-op-generic"],
            debug_info=command["mlir-print-debuginfo"],
            local_scope=command["mlir-print-local-scope"],
            hex_above=command["mlir-print-elementsattrs-with-hex-if-larger"],
            elide_above=command["mlir-elide-elementsattrs-if-larger"],
            elide_resources_above=command["mlir-elide-resource-strings-if-larger"],
            names_from_locations=command["mlir-use-nameloc-as-prefix"],
            pretty_locations=command["mlir-pretty-debuginfo"],
            unique_names=command["mlir-print-unique-ssa-ids"],
            value_users=command["mlir-print-value-users"],
            skip_regions=command["mlir-print-skip-regions"],
        )
        self.timing = None
        if command["mlir-timing"]:
            as_list, as_json = command["mlir-timing-display"] == "list", command["mlir-output-format"] == "json"
            self.timing = import_module("refold.cli.timing").Timing(as_list, as_json)
        self.page = None
        if command["trace-html"]:
            sources = {self.file: self.text.decode(errors="replace")}
            page = import_module("refold.debugging.trace.page").TracePage
            self.page = page(command["trace-html"], sources, command["rewrite-limit"])
        self.progress = import_module("refold.cli.progress").Progress() if sys.stderr.isatty() else None
        self.instruments = list(self._wanted_instruments())
        self.diagnostics: list[Diagnostic] = []

    def _wanted_instruments(self) -> Iterator[Instrument]:
        command = self.command
        if self.progress:
            yield self.progress
        if any(value for name, value in command.values.items() if name.startswith("mlir-print-ir-")):
            yield _instruments().Dumps(command, self.options)
        if command["rewrite-limit"] >= 0:
            yield import_module("refold.debugging.trace.log").RewriteLimit(command["rewrite-limit"])
        if command["print-rewrites"]:
            yield import_module("refold.debugging.trace.log").RewriteLog(sys.stderr)
        if self.page:
            yield self.page
        if command["check-rewrites"]:
            yield import_module("refold.checking.monitor.checker").RewriteChecker(sys.stderr)
        if command["mlir-pass-statistics"]:
            yield _instruments().Statistics(merged=command["mlir-pass-statistics-display"] == "list")
        if self.timing:
            yield self.timing

    def run(self) -> int:
        if not self.command["allow-unregistered-dialect"] or self.bytecode:
            return self._run()
        with import_module("refold.cli.passing_through").as_mlir_opt_does(self.text, str(self.pipeline)):
            return self._run()

    def _run(self) -> int:
        parts: list[Iterable[str | bytes]] = []
        try:
            marker = os.fsencode(self.command["split-input-file"] or "")
            for number, (chunk, first_line) in enumerate(_chunks(self.text, marker)):
                parts.append([f"{self.command['output-split-marker']}\n"] * bool(number))
                parts.append(self._process(chunk, first_line))
        finally:
            for instrument in self.instruments:
                instrument.finish()
        sources = {self.file: decoded(self.text, self.file)} if self.diagnostics else {}
        hidden = _HIDDEN_SEVERITIES[self.command["mlir-diagnostic-verbosity-level"]]
        hidden += ("note",) if self.command["mlir-disable-diagnostic-notes"] else ()
        for diagnostic in self.diagnostics:
            if diagnostic.severity not in hidden:
                report(diagnostic, sources, self.command["color"])
        failed = any(diagnostic.severity == "error" for diagnostic in self.diagnostics)
        if not failed or self.command["o"] == "-":
            write_text(self.command["o"], chain.from_iterable(parts))
        return int(failed)

    def _process(self, chunk: bytes, first_line: int) -> Iterable[str | bytes]:
        diagnostics: list[Diagnostic] = []
        pieces: Iterable[str | bytes] = []
        source: Source | None = None
        try:
            with handle_diagnostics(diagnostics.append), self.page.noting_failure() if self.page else nullcontext():
                with self._phase("Parser"):
                    source = self._read(chunk, first_line)
                    self._verify(source.op)
                pieces = self._result(source)
        except DiagnosticError as error:
            diagnostics += error.diagnostics
        if level := self.command["verify-diagnostics"]:
            from refold.cli.expectations import mismatches

            text = decoded(chunk, self.file)
            diagnostics = mismatches(text, self.file, first_line, diagnostics, level == "only-expected")
        elif self.command["mlir-print-op-on-diagnostic"] and source is not None:
            import_module("refold.cli.op_notes").add_op_notes(diagnostics, source.op)
        self.diagnostics += diagnostics
        return pieces

    def _phase(self, name: str) -> AbstractContextManager[None]:
        return self.timing.phase(name) if self.timing else nullcontext()

    def _read(self, chunk: bytes, first_line: int) -> Source:
        settings = {
            "allow_unregistered": self.command["allow-unregistered-dialect"],
            "implicit_module": not self.command["no-implicit-module"],
            "verified": False,
        }
        if self.bytecode is not None:
            source: Source = import_module("refold.bytecode.reader").read_source(self.bytecode, self.file, **settings)
        else:
            source = parse_source(chunk, self.file, first_line=first_line, **settings)
        return source

    def _verify(self, op: Operation) -> None:
        if self.verifies_input or self.command["verify-roundtrip"]:
            verify(op)
        if self.command["verify-roundtrip"]:
            _verify_round_trip(op)

    def _result(self, source: Source) -> Iterable[str | bytes]:
        try:
            printed = self._transform(source)
            with self._phase("Output"):
                return self._output(source, printed)
        except Exception as error:
            if not self.verifies_input and not isinstance(error, DiagnosticError):
                verify(source.op)  # passes and printers rely on valid IR, so this names the cause
            raise

    def _transform(self, source: Source) -> list[Any]:
        """Returns the parts that worker processes have printed."""
        command, op, pipeline, verify_each = self.command, source.op, self.pipeline, self.command["verify-each"]
        strict = command["strict-semantics"]
        if command["run-reproducer"] and (stored := source.external_resources.get("mlir_reproducer")):
            pipeline, verify_each = Pipeline(str(stored.get("pipeline", ""))), bool(stored.get("verify_each", True))
            strict |= source.external_resources.get("refold_reproducer", {}).get("strict_semantics") is True
        for step in self.pipeline.steps:
            if isinstance(step, Nested) and step.anchor not in (op.name, "any"):
                raise DiagnosticError(op.location, f"can't run '{step.anchor}' pass manager on '{op.name}' op")
        if command["dump-pass-pipeline"]:
            print(_instruments().pipeline_dump(pipeline.anchored(op)), file=sys.stderr)
        if command["mlir-generate-reproducer"]:
            _instruments().Reproducer(op, pipeline, verify_each, strict=strict).write(
                command["mlir-generate-reproducer"]
            )
        path, is_local = command["mlir-pass-pipeline-crash-reproducer"], command["mlir-pass-pipeline-local-reproducer"]
        reproducers = [_instruments().Reproducer(op, pipeline, verify_each, is_local, strict)] if path else []
        run = partial(
            Pipeline.run,
            verify_each=verify_each,
            constant_locations=command["constant-locations"],
            strict_semantics=strict,
            instruments=[*reproducers, *self.instruments],
        )
        if not reproducers and self._may_use_workers(pipeline, op) and _workers().ends_in_shared_step(pipeline, op):
            printed: list[Any] = _workers().run_shared(pipeline, op, run, self.options)
            return printed
        try:
            run(pipeline, op)
        except Exception as error:
            for reproducer in reproducers:
                reproducer.write(path)
                if isinstance(error, DiagnosticError):
                    error.note(op.location, f"reproducer generated at `{path}`")
            raise
        return []

    def _may_use_workers(self, pipeline: Pipeline, op: Operation) -> bool:
        """Most runs cannot, and should not even import them."""
        if not any(isinstance(step, Nested) for step in pipeline.anchored(op).steps):
            return False
        is_large = len(self.bytecode or self.text) >= FEWEST_BYTES_FOR_WORKERS
        is_watched = any(instrument is not self.progress for instrument in self.instruments)
        is_refused = self.command["mlir-disable-threading"] or self.command["emit-bytecode"] or not self.verifies_input
        return sys.platform == "linux" and is_large and not is_watched and not is_refused

    def _output(self, source: Source, printed: list[Any]) -> Iterable[str | bytes]:
        external = dict(source.external_resources)
        if self.command["run-reproducer"]:
            external.pop("mlir_reproducer", None)
            external.pop("refold_reproducer", None)
        if self.command["emit-bytecode"]:
            writer = import_module("refold.bytecode.writer")
            version, elided = self.command["emit-bytecode-version"], self.command["elide-resource-data-from-bytecode"]
            return [writer.write_source(Source(source.op, external), version, elide_resource_data=elided)]
        for name in external.get(DIALECT_VERSIONS, ()):
            emit("warning", source.op.location, f"text has no place for the version of dialect '{name}'")
        options = self.options
        if not (self.verifies_input or self.command["mlir-print-assume-verified"] or is_valid(source.op)):
            options = options._replace(generic=True)
        if printed:
            join_parts = import_module("refold.text.write.parts").join_parts
            return chain(join_parts(source.op, printed, options, external), ["\n"])
        return chain(stream_pieces(source.op, options, external), ["\n"])


def _verify_round_trip(op: Operation) -> None:
    exact = PrintOptions(generic=True, debug_info=True)
    for options in exact, exact._replace(generic=False):
        text = "".join(print_pieces(op, options))
        again = parse_source(text, allow_unregistered=True, implicit_module=False).op
        if "".join(print_pieces(again, exact)) != "".join(print_pieces(op, exact)):
            raise op.error("changes when it is printed and read again")
