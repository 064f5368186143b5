"""mlir-opt's flags for the form of the output and of diagnostics, and files of arguments."""

import json
import re
from pathlib import Path

import pytest
from conftest import refold_opt

SAMPLE = (Path(__file__).parents[1] / "inputs" / "print-flags.mlir").read_text()
UNKNOWN = "--allow-unregistered-dialect"
NESTED = "--pass-pipeline=builtin.module(cse,func.func(canonicalize,cse),symbol-dce)"
INVALID = "func.func @f(%x: i32) -> i64 {\n  return %x : i32\n}\n"
WARNS = '"builtin.module"() <{nothing}> ({\n^bb0:\n}) : () -> ()\n'


@pytest.mark.parametrize(
    "flags",
    [
        "--mlir-print-value-users",
        "--mlir-print-value-users --mlir-print-op-generic --mlir-print-debuginfo",
        "--mlir-print-value-users --mlir-print-unique-ssa-ids --cse",
        "--mlir-print-unique-ssa-ids",
        "--mlir-print-skip-regions --mlir-print-debuginfo",
        "--mlir-pretty-debuginfo",
        "--mlir-pretty-debuginfo --mlir-print-debuginfo",
        "--mlir-pretty-debuginfo --mlir-print-debuginfo --mlir-print-local-scope",
    ],
)
def test_output_is_upstreams(flags, upstream):
    flags = [UNKNOWN, *flags.split()]
    assert refold_opt(*flags, text=SAMPLE) == (0, upstream("mlir-opt", SAMPLE, *flags), "")


@pytest.mark.parametrize("assume", [[], ["--mlir-print-assume-verified"]])
def test_unverified_input(assume, upstream):
    flags = ["--mlir-very-unsafe-disable-verifier-on-parsing", *assume]
    assert refold_opt(*flags, text=INVALID) == (0, upstream("mlir-opt", INVALID, *flags), "")


def test_tree_of_dumps(tmp_path, upstream):
    def files(root):
        return {path.relative_to(root): path.read_text() for path in root.rglob("*.mlir")}

    flags = [UNKNOWN, NESTED, "--mlir-print-ir-after-all", "--mlir-print-ir-before=cse", "--mlir-print-ir-tree-dir"]
    refold_opt(*flags, tmp_path / "ours", text=SAMPLE)
    upstream("mlir-opt", SAMPLE, *flags, str(tmp_path / "theirs"))
    assert len(files(tmp_path / "ours")) == 12
    assert files(tmp_path / "ours") == files(tmp_path / "theirs")


def test_timing_displays():
    def report(*flags):
        return refold_opt(UNKNOWN, NESTED, "--mlir-timing", *flags, text=SAMPLE)[2]

    tree = ["Parser", "CSE", "'func.func' Pipeline", "  Canonicalizer", "  CSE", "SymbolDCE", "Output", "Rest", "Total"]
    assert re.findall(r"%\)  (.*)", report()) == tree
    rows = json.loads(report("--mlir-timing-display=list", "--mlir-output-format=json"))
    assert sorted(row["name"] for row in rows) == sorted({"root", *map(str.strip, tree)})
    durations = [row["wall"]["duration"] for row in rows[:-2]]
    assert durations == sorted(durations, reverse=True)
    assert json.loads(report("--mlir-output-format=json"))[2]["passes"][0]["name"] == "Canonicalizer"


def test_statistics_as_a_list():
    text = "func.func @f(%x: i8) -> i8 {\n  %a = arith.subi %x, %x : i8\n  return %a : i8\n}"
    flags = ["--canonicalize=max-iterations=1", "--cse", "--canonicalize", "--mlir-pass-statistics"]
    assert refold_opt(*flags, "--mlir-pass-statistics-display=list", text=text)[2].count("Canonicalizer") == 1


@pytest.mark.parametrize(
    ("value", "status"), [("", 1), ("=all", 1), ("=true", 1), ("=only-expected", 0), ("=false", 1), ("=some", 1)]
)
def test_unexpected_diagnostics(value, status):
    result, _, errors = refold_opt(f"--verify-diagnostics{value}", text=INVALID)
    assert result == status
    assert ("unexpected error" in errors) == (value in ("", "=all", "=true"))


def test_only_expected_still_needs_what_is_expected():
    status, _, errors = refold_opt("--verify-diagnostics=only-expected", text=INVALID + "// expected-error {{other}}")
    assert (status, errors.count("error:")) == (1, 1)
    assert 'expected error "other" was not produced' in errors


@pytest.mark.parametrize(("level", "is_shown"), [("errors", False), ("warnings", True), ("remarks", True)])
def test_verbosity(level, is_shown):
    flag = f"--mlir-diagnostic-verbosity-level={level}"
    assert ("warning:" in refold_opt(flag, text=WARNS)[2]) == is_shown
    assert "error:" in refold_opt(flag, text=INVALID)[2]


def test_op_on_diagnostic():
    note = '<stdin>:2:3: note: see current operation: "func.return"(%arg0) : (i32) -> ()\n'
    assert note in refold_opt("--mlir-print-op-on-diagnostic", text=INVALID)[2]
    assert "note" not in refold_opt("--mlir-print-op-on-diagnostic=false", text=INVALID)[2]


def test_colour():
    assert "\x1b[" in refold_opt("--color", text=INVALID)[2]
    assert "\x1b[" not in refold_opt("--color=false", text=INVALID)[2]


def test_files_of_arguments(tmp_path):
    outer, inner = tmp_path / "outer", tmp_path / "in ner"
    inner.write_bytes(b'\xef\xbb\xbf--canonicalize="top-down=false max-iterations=2"\r\n--cse\r\n')
    outer.write_text(f"{UNKNOWN} '@{inner}' --dump-pass-pipeline")
    spelled = [UNKNOWN, "--canonicalize=top-down=false max-iterations=2", "--cse", "--dump-pass-pipeline"]
    assert refold_opt(f"@{outer}", text=SAMPLE) == refold_opt(*spelled, text=SAMPLE)
    assert "would overwrite the input" in refold_opt(f"@{outer}", "-o", inner, text=SAMPLE)[2]


@pytest.mark.parametrize(("content", "message"), [("@{}", "includes itself"), ("'--cse", "no closing quotation")])
def test_bad_file_of_arguments(content, message, tmp_path):
    path = tmp_path / "arguments"
    path.write_text(content.format(path))
    status, _, errors = refold_opt(f"@{path}")
    assert status == 1
    assert message in errors
    assert str(path) in errors


def test_reproducer_keeps_strict_semantics(tmp_path):
    plugin, reproducer = tmp_path / "report.py", tmp_path / "reproducer.mlir"
    plugin.write_text(
        "import sys, refold\n"
        "run = refold.Pipeline.run\n"
        "def reporting(*arguments, **options):\n"
        "    print(options['strict_semantics'], file=sys.stderr)\n"
        "    run(*arguments, **options)\n"
        "refold.Pipeline.run = reporting\n"
    )
    for flags, expected in ([], "False\n"), (["--strict-semantics"], "True\n"):
        first = refold_opt("--cse", *flags, f"--load-plugin={plugin}", f"--mlir-generate-reproducer={reproducer}")
        assert first == (0, "module {\n}\n\n", expected)
        assert refold_opt(reproducer, "--run-reproducer", f"--load-plugin={plugin}") == first


@pytest.mark.parametrize("name", ["convert-gpu-to-nvvm", "sparsifier", "test-lower-to-llvm", "load-pass-plugin"])
def test_hint_for_what_only_upstream_has(name):
    assert "of mlir-opt that refold lacks" in refold_opt(f"--{name}")[2]


def test_hints_name_only_real_ops():
    assert refold_opt(text="arth.addi")[2].count("did you mean 'arith.addi'?") == 1
    for name in "acme.mac", "arth.mac":
        errors = refold_opt(text=name)[2]
        assert "did you mean" not in errors
        assert f'generic form, "{name}"(' in errors
