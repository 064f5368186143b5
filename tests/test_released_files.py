"""Files that an earlier release wrote open whole. The `.txt` files are what that release read from them."""

import re
from pathlib import Path

import pytest

from refold.bytecode.reader import read_source
from refold.text.io import parse_source, print_pieces, to_text
from refold.text.options import PrintOptions

RELEASED = Path(__file__).parent / "released"
BLOB = 'blob: "0x0200000001000200"'


def text_of(op, debug_info=True):
    return "".join(print_pieces(op, PrintOptions(debug_info=debug_info, local_scope=True))) + "\n"


@pytest.mark.parametrize("version", range(7))
def test_bytecode(version):
    op = read_source((RELEASED / f"version-{version}.mlirbc").read_bytes(), "-", allow_unregistered=True).op
    assert text_of(op) == (RELEASED / ("whole.txt" if version >= 5 else "without-foreign-properties.txt")).read_text()
    assert BLOB in to_text(op)


@pytest.mark.parametrize(("name", "has_locations"), [("generic.mlir", True), ("custom.mlir", False)])
def test_text(name, has_locations):
    op = parse_source((RELEASED / name).read_bytes(), allow_unregistered=True).op
    expected = (RELEASED / "whole.txt").read_text()
    assert text_of(op, has_locations) == (expected if has_locations else re.sub(r" loc\(.*?\)", "", expected))
    assert BLOB in to_text(op)
