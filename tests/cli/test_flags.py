"""The flags that people debug with, against mlir-opt where its output is deterministic."""

import os
import pty
import re
import subprocess
import sys

import pytest
from conftest import refold_opt, upstream_tool

TEXT = """
func.func @f(%x: i32 loc("input")) -> (i32, tensor<4xi8>, tensor<4xi8>, memref<4xf32, affine_map<(i) -> (i * 2)>>) {
  %a = arith.addi %x, %x : i32 loc("sum")
  %b = arith.addi %x, %x : i32 loc("sum")
  %c = arith.muli %a, %b : i32
  %d = arith.constant dense<[1, 2, 3, 4]> : tensor<4xi8> loc("table")
  %e = arith.constant dense_resource<blob> : tensor<4xi8>
  %m = memref.alloc() : memref<4xf32, affine_map<(i) -> (i * 2)>>
  return %c, %d, %e, %m : i32, tensor<4xi8>, tensor<4xi8>, memref<4xf32, affine_map<(i) -> (i * 2)>>
}
{-# dialect_resources: {builtin: {blob: "0x0100000001020304"}}, external_resources: {tool: {on: true, mode: "x"}} #-}
"""
FOLDS = "func.func @f() -> i8 {\n  %a = arith.constant 2 : i8\n  %b = arith.muli %a, %a : i8\n  return %b : i8\n}\n"
NESTED = "--pass-pipeline=builtin.module(func.func(cse,cse))"
FAILING = "--canonicalize=max-iterations=1 test-convergence"


@pytest.mark.parametrize(
    "flags",
    [
        "--cse --mlir-print-ir-before=cse --mlir-print-ir-after=cse",
        "--cse --canonicalize --mlir-print-ir-before-all",
        f"{NESTED} --mlir-print-ir-after-all --mlir-print-ir-after-change",
        f"{NESTED} --mlir-print-ir-after-all --mlir-print-ir-module-scope",
        f"{NESTED} --dump-pass-pipeline --verify-each=false",
        "--cse --mlir-print-ir-after-failure",
        "--mlir-elide-elementsattrs-if-larger=2",
        "--mlir-elide-resource-strings-if-larger=5",
        "--mlir-print-elementsattrs-with-hex-if-larger=2",
        "--mlir-use-nameloc-as-prefix",
        "--no-implicit-module",
        "--verify-roundtrip",
    ],
)
def test_same_as_upstream(flags):
    command = [upstream_tool("mlir-opt"), "--mlir-disable-threading", *flags.split()]
    theirs = subprocess.run(command, input=TEXT, capture_output=True, text=True, timeout=60)
    assert refold_opt(*flags.split(), text=TEXT) == (theirs.returncode, theirs.stdout, theirs.stderr)


def test_custom_split_markers(upstream):
    text, flags = f"{FOLDS}// CUT\n{FOLDS}", ["--split-input-file=// CUT", "--output-split-marker=// NEXT"]
    assert refold_opt(*flags, text=text)[1] == upstream("mlir-opt", text, *flags)


def test_dump_after_failure():
    status, _, err = refold_opt("--cse", FAILING, "--mlir-print-ir-after-failure", text=FOLDS)
    assert status == 1
    assert re.findall("IR Dump (.*?) //", err) == ["After Canonicalizer Failed (canonicalize)"]


@pytest.mark.parametrize(
    ("local", "passes"), [([], "cse, canonicalize"), (["--mlir-pass-pipeline-local-reproducer"], "canonicalize")]
)
def test_reproducer_fails_again(tmp_path, local, passes):
    path = tmp_path / "reproducer.mlir"
    assert refold_opt("--cse", FAILING, f"--mlir-pass-pipeline-crash-reproducer={path}", *local, text=FOLDS)[0] == 1
    assert f'pipeline: "builtin.module({passes}{{' in path.read_text()
    status, _, err = refold_opt(path, "--run-reproducer")
    assert (status, "did not converge" in err) == (1, True)


def test_reproducers_pass_between_the_tools(tmp_path, upstream):
    path = tmp_path / "reproducer.mlir"
    expected = upstream("mlir-opt", FOLDS, "--canonicalize", f"--mlir-generate-reproducer={path}")
    assert refold_opt(path, "--run-reproducer")[1] == expected
    refold_opt("--canonicalize", f"--mlir-generate-reproducer={path}", text=FOLDS)
    assert upstream("mlir-opt", path.read_text(), "--run-reproducer") == expected


def test_timing_and_statistics():
    err = refold_opt("--canonicalize", "--mlir-timing", "--mlir-pass-statistics", text=FOLDS)[2]
    assert re.findall(r"%\)  (\w+)", err) == ["Parser", "Canonicalizer", "Output", "Rest", "Total"]
    assert "(S) 1 the semantics of arith.muli" in err


def test_listings():
    assert re.fullmatch(r"Available Dialects: .*\barith,.*builtin\b.*\n", refold_opt("--show-dialects")[1])
    assert "--canonicalize" in refold_opt("--list-passes")[1]


@pytest.mark.parametrize(
    ("flags", "text", "hint"),
    [
        (["--canonicalise"], "", "did you mean '--canonicalize'?"),
        (["--mlir-print-debug-info"], "", "did you mean '--mlir-print-debuginfo'?"),
        (["--pass-pipeline=builtin.module(sccpp)"], "", "did you mean 'sccp'?"),
        (["--canonicalize=topdown"], "", "did you mean 'top-down'?"),
        (["--gpu-kernel-outlining"], "", "a pass of mlir-opt that refold lacks"),
        ([], "arith.mulli", "did you mean 'arith.muli'?"),
        ([], "gpu.barrier", "refold lacks MLIR's gpu dialect"),
        ([], FOLDS.encode("utf-16"), "UTF-16"),
    ],
)
def test_hints(flags, text, hint):
    status, _, err = refold_opt(*flags, text=text)
    assert status == 1
    assert hint in err


@pytest.mark.parametrize(("no_color", "coloured"), [("", True), ("1", False)])
def test_colour_on_a_terminal(no_color, coloured):
    reader, terminal = pty.openpty()
    command = [sys.executable, "-m", "refold.cli.opt"]
    subprocess.run(command, input=b"%", stderr=terminal, env=os.environ | {"NO_COLOR": no_color}, timeout=60)
    shown = os.read(reader, 4096)
    os.close(reader)
    os.close(terminal)
    assert b"error:" in shown
    assert (b"\x1b[1;31m" in shown) == coloured


def test_closed_pipe_ends_quietly():
    command = [sys.executable, "-m", "refold.cli.opt"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        process.stdin.write(FOLDS.encode())
        process.stdin.close()
        assert (process.stderr.read(), process.wait(60)) == (b"", 141)
