"""The Python examples of these pages run, each page as one script."""

import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        "docs/building.md",
        "docs/command-line.md",
        "docs/comparing.md",
        "docs/compiling.md",
        "docs/declaring.md",
        "docs/extending.md",
        "docs/interfaces.md",
        "docs/loops.md",
        "docs/rewriting.md",
        "docs/transforms.md",
    ],
)
def test_examples_run(page, tmp_path):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    assert blocks
    script = tmp_path / "example.py"
    script.write_text("\n".join(blocks))
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr


def test_the_stub_of_extend_is_up_to_date():
    script = runpy.run_path(str(ROOT / "scripts" / "extend_stub.py"))
    assert script["STUB"].read_text() == script["stub"](), "run scripts/extend_stub.py"


def test_reference_is_up_to_date(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "scripts")
    pages = runpy.run_path(str(ROOT / "scripts" / "reference.py"))["pages"]()
    stored = {path.name: path.read_text() for path in (ROOT / "docs" / "reference").iterdir()}
    assert stored == pages, "run scripts/reference.py"
