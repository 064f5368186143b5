"""The tutorial's code works, and is what its page shows."""

import re
from pathlib import Path

import numpy as np
import pytest

import refold as ir

ROOT = Path(__file__).parent.parent
EXAMPLE = ROOT / "examples" / "tutorial.py"
PAGE = (ROOT / "docs" / "tutorial.md").read_text()


@pytest.fixture(scope="module")
def tutorial():
    return ir.load_plugin(str(EXAMPLE))


def test_the_page_quotes_the_example():
    blocks = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
    assert len(blocks) > 4
    assert [block for block in blocks if block not in EXAMPLE.read_text()] == []


def test_the_right_rules_are_proved_and_the_wrong_one_is_not(tutorial):
    ir.prove(tutorial.simplify, tutorial.lower, types=[ir.i8])
    with pytest.raises(ir.DiagnosticError, match="rule invert_once is wrong"):
        ir.prove(tutorial.invert_once, types=[ir.i8])


def test_the_formula_is_simplified(tutorial):
    module = tutorial.build("mix(~~top, bottom + 0) + mix(20, 60)")
    ir.Pipeline("cse", "canonicalize").run(module)
    assert [op.name for op in module.walk() if op.name.startswith("pixel")] == ["pixel.mix", "pixel.add"]
    assert "arith.constant 40 : i8" in str(module)


def test_every_pair_of_pixels(tutorial):
    top, bottom = np.indices((256, 256))
    out = np.empty((256, 256), np.uint8)
    tutorial.compile_formula("mix(~top, bottom) + 40")(top.astype(np.uint8), bottom.astype(np.uint8), out)
    assert (out == np.minimum((255 - top + bottom) // 2 + 40, 255)).all()


def test_a_mistake_in_a_formula_is_located(tutorial):
    with pytest.raises(ir.DiagnosticError, match="formula:1:7: error: '300' is not a pixel"):
        tutorial.build("top + 300")
