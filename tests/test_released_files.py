"""Files that an earlier release wrote open whole. The `.txt` files are what that release read from them."""

import re
from pathlib import Path

import pytest
from refold.text.options import PrintOptions

from refold.bytecode.reader import read_source
from refold.ir.core.diagnostics import handle_diagnostics
from refold.text.io import parse_source, print_pieces, to_text

RELEASED = Path(__file__).parent / "released"
BLOB = 'blob: "0x0200000001000200"'


def text_of(op, debug_info=True):
    return "".join(print_pieces(op, PrintOptions(debug_info=debug_info, local_scope=True))) + "\n"


def as_read_today(name):
    """That release had no custom syntax for the ops of dialects that it lacked."""
    return text_of(parse_source((RELEASED / name).read_bytes(), allow_unregistered=True).op)


@pytest.mark.parametrize("version", [5, 6])
def test_bytecode(version):
    op = read_source((RELEASED / f"version-{version}.mlirbc").read_bytes(), "-", allow_unregistered=True).op
    assert text_of(op) == as_read_today("whole.txt")
    assert 'iterator_types = ["parallel"]' in text_of(op)
    assert BLOB in to_text(op)


@pytest.mark.parametrize("version", range(5))
def test_bytecode_without_foreign_properties(version):
    warnings = []
    with handle_diagnostics(warnings.append):
        op = read_source((RELEASED / f"version-{version}.mlirbc").read_bytes(), "-", allow_unregistered=True).op
    assert "ops of linalg, stablehlo are read as unregistered" in warnings[0].message
    expected = (RELEASED / "without-foreign-properties.txt").read_text()
    assert without_complete_ops(text_of(op)) == without_complete_ops(expected)
    assert BLOB in to_text(op)


def without_complete_ops(text):
    """Those that need no properties now have a syntax of their own."""
    return re.sub(r'"?(bufferization\.to_buffer|complex\.mul).* loc', r"\1 loc", text)


@pytest.mark.parametrize(("name", "has_locations"), [("generic.mlir", True), ("custom.mlir", False)])
def test_text(name, has_locations):
    op = parse_source((RELEASED / name).read_bytes(), allow_unregistered=True).op
    expected = as_read_today("whole.txt")
    assert text_of(op, has_locations) == (expected if has_locations else re.sub(r" loc\(.*?\)", "", expected))
    assert BLOB in to_text(op)
