"""Command lines in LLVM's style: one dash or two, `--flag=value` or `--flag value`, and passes in their order."""

import os
from collections.abc import Iterator, Sequence
from typing import Any, Literal

from refold.cli.files import decoded, read_bytes, refuse_overwriting
from refold.cli.reporting import UsageError
from refold.passes.base import find_pass, option_value, pass_names
from refold.passes.pipeline import Pipeline
from refold.passes.pipeline_syntax import Nested, make_pass


class Flag:
    """`kind` is as for a pass's option. A flag with an `implied` value takes another only after `=`."""

    def __init__(self, help: str, kind: Any = bool, default: Any = False, implied: str | None = None) -> None:
        self.help = help
        self.kind = kind
        self.default = default
        self.implied = implied


FLAGS = {
    "o": Flag("Write to this file, which a failed run leaves as it was", str, "-"),
    "pass-pipeline": Flag("Run a pipeline such as builtin.module(func.func(cse),canonicalize)", str, None),
    "allow-unregistered-dialect": Flag("Pass ops, types and attributes of unknown dialects through"),
    "split-input-file": Flag("Treat each part between marker lines as a file of its own", str, None, "// -----"),
    "load-plugin": Flag("Import a .py file or a module that adds dialects, rules or passes", tuple[str, ...], ()),
    "load-dialect": Flag("Declare the dialect of a TableGen file, or of its JSON dump", tuple[str, ...], ()),
    "I": Flag("Look for TableGen's includes in this directory", tuple[str, ...], ()),
    "tblgen": Flag("The llvm-tblgen to run, if not the one on PATH", str, None),
    "irdl-file": Flag("Declare the dialects that this file defines in IRDL", str, None),
    "verify-diagnostics": Flag(
        "Check diagnostics against the expected-error comments; =only-expected lets others pass",
        Literal["all", "only-expected"],
        None,
        "all",
    ),
    "mlir-diagnostic-verbosity-level": Flag(
        "Show only errors, also warnings, or also remarks", Literal["errors", "warnings", "remarks"], "remarks"
    ),
    "mlir-disable-diagnostic-notes": Flag("Leave out notes that belong to no other diagnostic"),
    "mlir-print-op-on-diagnostic": Flag("Show the op that a diagnostic is about in a note"),
    "color": Flag("Colour diagnostics, or with =false do not, whether or not on a terminal", bool, None),
    "output-split-marker": Flag("The line between the parts of the output", str, "// -----"),
    "no-implicit-module": Flag("Do not wrap the input's one op in a module"),
    "verify-roundtrip": Flag("Check that the input reads back the same from its printed forms"),
    "verify-each": Flag("Verify the IR after each pass", bool, True),
    "mlir-very-unsafe-disable-verifier-on-parsing": Flag("Do not verify the input"),
    "strict-semantics": Flag("Keep the meaning exactly, also where that changes mlir-opt's text for ordinary inputs"),
    "constant-locations": Flag("What a moved or merged constant's location becomes", Literal["fuse", "erase"], "fuse"),
    "mlir-print-op-generic": Flag("Print ops in the generic form"),
    "mlir-print-debuginfo": Flag("Print locations"),
    "mlir-print-local-scope": Flag("Print without aliases"),
    "mlir-pretty-debuginfo": Flag("Print locations in a form for people, which does not read back"),
    "mlir-print-value-users": Flag("Say in comments what uses each value"),
    "mlir-print-unique-ssa-ids": Flag("Do not reuse the numbers of values in sibling regions"),
    "mlir-print-skip-regions": Flag("Print {...} for each region"),
    "mlir-print-assume-verified": Flag("Print invalid IR in the custom form too"),
    "mlir-use-nameloc-as-prefix": Flag("Name values after their locations"),
    "mlir-print-elementsattrs-with-hex-if-larger": Flag("Print dense data in hex above this many elements", int, 100),
    "mlir-elide-elementsattrs-if-larger": Flag("Leave out dense data above this many elements", int, -1),
    "mlir-elide-resource-strings-if-larger": Flag("Leave out resources above this many characters", int, -1),
    "emit-bytecode": Flag("Write bytecode instead of text"),
    "emit-bytecode-version": Flag("The version of bytecode to write", int, 6),
    "elide-resource-data-from-bytecode": Flag("Write only the names of dense resources"),
    "check-rewrites": Flag("Check each rewrite, and stop at the first that changes the meaning"),
    "print-rewrites": Flag("Log each rewrite as a diff, and why patterns declined"),
    "rewrite-limit": Flag("Stop rewriting after this many rewrites", int, -1),
    "trace-html": Flag("Write a page for stepping through the rewrites", str, None),
    "mlir-print-ir-before": Flag("Dump the IR before these passes", tuple[str, ...], ()),
    "mlir-print-ir-after": Flag("Dump the IR after these passes", tuple[str, ...], ()),
    "mlir-print-ir-before-all": Flag("Dump the IR before each pass"),
    "mlir-print-ir-after-all": Flag("Dump the IR after each pass"),
    "mlir-print-ir-after-change": Flag("Dump after a pass only if it changed the IR"),
    "mlir-print-ir-after-failure": Flag("Dump after a pass only if it failed"),
    "mlir-print-ir-module-scope": Flag("Dump the whole module, not only the op that the pass ran on"),
    "mlir-print-ir-tree-dir": Flag("Write the dumps to a tree of files in this directory", str, None),
    "mlir-timing": Flag("Report the time of each pass"),
    "mlir-timing-display": Flag("As a tree, or as a list with the slowest first", Literal["tree", "list"], "tree"),
    "mlir-output-format": Flag("The times as text or json", Literal["text", "json"], "text"),
    "mlir-pass-statistics": Flag("Report how often each rule applied"),
    "mlir-pass-statistics-display": Flag(
        "In the order of the pipeline, or as a list merged by name", Literal["pipeline", "list"], "pipeline"
    ),
    "dump-pass-pipeline": Flag("Show the pipeline that will run"),
    "mlir-pass-pipeline-crash-reproducer": Flag("If a pass fails, write the input and the pipeline here", str, None),
    "mlir-pass-pipeline-local-reproducer": Flag("Keep only the failing pass and its input in that file"),
    "mlir-generate-reproducer": Flag("Write the input and the pipeline here in any case", str, None),
    "run-reproducer": Flag("Run the pipeline that the input holds"),
    "mlir-disable-threading": Flag("Do not share the functions of a large module among worker processes"),
    "show-dialects": Flag("List the dialects"),
    "list-passes": Flag("List the passes"),
    "help": Flag("Show this help"),
    "version": Flag("Show the version, and whether the core is compiled"),
}
_SYNONYMS = {"h": "help", "p": "pass-pipeline", "help-hidden": "help", "help-list": "help", "help-list-hidden": "help"}
_SHORT = {"o": "-o FILE", "I": "-I DIR"}
_OUTPUTS = ("o", "trace-html", "mlir-pass-pipeline-crash-reproducer", "mlir-generate-reproducer")
_SWITCH_VALUES = {"": True, "true": True, "1": True, "false": False, "0": False}


class CommandLine:
    def __init__(self, arguments: Sequence[str]) -> None:
        self.values = {name: flag.default for name, flag in FLAGS.items()}
        self.inputs: list[str] = []
        self.passes: list[tuple[str, str]] = []
        self.argument_files: list[str] = []
        remaining = self._expanded(arguments, ())
        for argument in remaining:
            if argument == "--":
                self.inputs.extend(remaining)
            elif argument == "-" or not argument.startswith("-"):
                self.inputs.append(argument)
            else:
                self._read_flag(argument, remaining)
        if len(self.inputs) > 1:
            raise UsageError(f"expected one input file, but got {', '.join(self.inputs)}")
        self.input = self.inputs[0] if self.inputs else "-"

    def __getitem__(self, name: str) -> Any:
        return self.values[name]

    def _expanded(self, arguments: Sequence[str], within: tuple[str, ...]) -> Iterator[str]:
        """`@file` stands for the words in that file, quoted as for a shell."""
        for argument in arguments:
            path = argument[1:]
            if not argument.startswith("@") or not os.path.exists(path):
                yield argument
            elif os.path.realpath(path) in within:
                raise UsageError(f"{argument} includes itself")
            else:
                self.argument_files.append(path)
                yield from self._expanded(_words_in(path), (*within, os.path.realpath(path)))

    def check_outputs(self) -> None:
        """Only -o may replace the input, and no two flags may write one file."""
        outputs = {"-o" if name == "o" else f"--{name}": self[name] for name in _OUTPUTS if self[name]}
        dialects = [*self["load-dialect"], *filter(None, [self["irdl-file"]])]
        refuse_overwriting(outputs, [*self.argument_files, *self["load-plugin"], *dialects])
        refuse_overwriting({flag: path for flag, path in outputs.items() if flag != "-o"}, [self.input])

    def _read_flag(self, argument: str, remaining: Iterator[str]) -> None:
        if argument.startswith("-I") and argument[2:3] not in ("", "="):
            argument = f"-I={argument[2:]}"
        name, equals, text = argument.removeprefix("-").removeprefix("-").partition("=")
        name = _SYNONYMS.get(name, name)
        if (flag := FLAGS.get(name)) is None:
            self.passes.append((name, text))
            return
        if name == "verify-diagnostics" and text.lower() in _SWITCH_VALUES:
            self.values[name] = flag.implied if _SWITCH_VALUES[text.lower()] else None
            return
        given = text if equals else flag.implied or (None if flag.kind is bool else next(remaining, None))
        try:
            value = option_value(flag.kind, given)
            self.values[name] = self.values[name] + value if isinstance(value, tuple) else value
        except ValueError as error:
            raise UsageError(f"in --{name}: {error}") from None

    def pipeline(self) -> Pipeline:
        for name, _ in self.passes:
            if find_pass(name) is None:
                from refold.text.read.suggestions import hint_for_pass

                hint = hint_for_pass(name, [*FLAGS, *pass_names()], "--") or "; try --help"
                raise UsageError(f"unknown command line argument '--{name}'{hint}")
        for name in "mlir-print-ir-before", "mlir-print-ir-after":
            self.values[name] = tuple(make_pass(named).pass_name for named in self[name])
        if self["pass-pipeline"] is None:
            return Pipeline(*(make_pass(name, options) for name, options in self.passes))
        if self.passes:
            raise UsageError("--pass-pipeline cannot be used together with the flags of single passes")
        pipeline = Pipeline(self["pass-pipeline"])
        if len(pipeline.steps) != 1 or not isinstance(pipeline.steps[0], Nested):
            raise UsageError("wrap the pipeline in the op that it runs on, as in builtin.module(...)")
        return pipeline


def _words_in(path: str) -> list[str]:
    import shlex

    text = decoded(read_bytes(path), path)
    if "\0" in text:
        raise UsageError(f"@{path} is not a text file")
    try:
        return shlex.split(text)
    except ValueError as error:
        raise UsageError(f"in @{path}: {str(error).lower()}") from None


def help_text() -> str:
    lines = ["usage: refold-opt [options] [passes] [input file, or - for standard input]", "", "Options:"]
    for name, flag in FLAGS.items():
        spelling = _SHORT.get(name) or f"--{name}" + ("" if flag.kind is bool or flag.implied else "=VALUE")
        lines.append(f"  {spelling:36} {flag.help}")
    lines.append(f"  {'@FILE':36} Read more arguments from this file")
    lines += ["", 'Passes run in the order given, and take options as in --canonicalize="top-down=false".', ""]
    return "\n".join(lines) + passes_text()


def passes_text() -> str:
    lines = ["Passes:"]
    for name in pass_names():
        cls = find_pass(name)
        assert cls is not None
        summary = (cls.__doc__ or "").partition("\n")[0] if name == cls.pass_name else f"The same as --{cls.pass_name}."
        lines.append(f"  {'--' + name:36} {summary}")
        if name == cls.pass_name and cls.option_types:
            lines += [f"      {option}" for option in cls().spelled_options()]
    return "\n".join(lines) + "\n"
