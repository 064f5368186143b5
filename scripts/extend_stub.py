"""Writes extend.pyi, from which type checkers learn the names that `refold.extend` imports on first use."""

import runpy
from pathlib import Path

STUB = Path(__file__).parent.parent / "src" / "refold" / "extend.pyi"


def stub() -> str:
    modules = runpy.run_path(str(STUB.with_suffix(".py")))["_MODULES"]
    lines = [f"from {module} import {name} as {name}" for name, module in modules.items()]
    header = ["# Generated from extend.py by scripts/extend_stub.py.", "# ruff: noqa: I001"]
    return "\n".join([*header, *lines, ""])


if __name__ == "__main__":
    STUB.write_text(stub())
