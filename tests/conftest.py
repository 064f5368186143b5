"""Fixtures for all tests. Upstream's tools are optional: a test that needs them skips without them."""

import os
import shutil
import signal
import subprocess
import sys

import pytest
from hypothesis import settings

UPSTREAM_BIN = os.environ.get("MLIR_BIN", "/usr/lib/llvm-22/bin")

# A shell's background job ignores Ctrl-C, and so would the commands that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def _command(module):
    def run(*arguments, text=""):
        """The exit status, the output and the diagnostics."""
        data = text if isinstance(text, bytes) else text.encode()
        command = [sys.executable, "-m", module, *map(str, arguments)]
        done = subprocess.run(command, input=data, capture_output=True, timeout=300)
        assert b"Traceback" not in done.stderr, done.stderr.decode()
        return done.returncode, done.stdout.decode(errors="surrogateescape"), done.stderr.decode()

    return run


refold_opt = _command("refold.cli.opt")
refold_command = _command("refold.cli.main")


def upstream_tool(name):
    return shutil.which(name, path=UPSTREAM_BIN) or pytest.skip(f"needs {name} 22 in {UPSTREAM_BIN} (set MLIR_BIN)")


@pytest.fixture
def upstream():
    """`upstream("mlir-opt", text, "--cse")` gives the output of one of upstream's tools."""

    def run(tool, text, *flags):
        done = subprocess.run([upstream_tool(tool), *flags], input=text, capture_output=True, text=True, timeout=120)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.fixture
def execute(upstream):
    """`execute(text)` gives what `@main() -> i64` returns when upstream compiles and runs it."""

    def run(text):
        lowering = "--lower-affine --convert-vector-to-scf --convert-scf-to-cf --convert-to-llvm"
        lowered = upstream("mlir-opt", text, *lowering.split(), "--reconcile-unrealized-casts")
        return int(upstream("mlir-runner", lowered, "-O2", "-e", "main", "-entry-point-result=i64").split()[-1])

    return run
