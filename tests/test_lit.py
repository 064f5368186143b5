"""Runs the `// RUN:` lines of each .mlir file under lit/ in bash. `%s` is the file, `%S` its folder, `%t` scratch."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import upstream_tool

ROOT = Path(__file__).parent / "lit"
PYTHON = shlex.quote(sys.executable)
PRELUDE = f"""
set -o pipefail
refold-opt() {{ {PYTHON} -m refold.cli.opt "$@"; }}
refold() {{ {PYTHON} -m refold.cli.main "$@"; }}
FileCheck() {{ {PYTHON} -m filecheck "$@"; }}
not() {{ "$@"; test $? = 1; }}
"""


@pytest.mark.parametrize("path", sorted(ROOT.rglob("*.mlir")), ids=lambda path: str(path.relative_to(ROOT)))
def test_run_lines(path, tmp_path):
    lines = re.findall(r"^// RUN: (.*)", path.read_text(), re.MULTILINE)
    assert lines, "the file has no RUN line"
    for line in lines:
        tools = re.findall(r"(?<![\w-])(mlir-opt|mlir-runner|mlir-translate|lli|llvm-dwarfdump)\b", line)
        search = os.pathsep.join([*(str(Path(upstream_tool(tool)).parent) for tool in tools), os.environ["PATH"]])
        places = {"%s": path, "%S": path.parent, "%t": tmp_path / "t"}
        command = re.sub("%[sSt]", lambda match, places=places: shlex.quote(str(places[match[0]])), line)
        done = subprocess.run(
            ["bash", "-c", PRELUDE + command],
            env=os.environ | {"PATH": search},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert done.returncode == 0, f"{line}\n{done.stdout}\n{done.stderr}"
        assert "Traceback" not in done.stderr
