"""Reading the use list and reading the blocks find the same uses."""

import pytest

import refold as ir
from refold.ir.queries.use_search import uses_in

USE = '"t.use"(%c) : (i1) -> ()\n'
OTHER = '"t.other"() : () -> ()\n'


@pytest.mark.parametrize("nested", [False, True])
@pytest.mark.parametrize(("outside", "padding"), [(0, 0), (60, 0), (0, 60), (30, 30)])
def test_uses_in_the_sides_of_a_branch(outside, padding, nested):
    side = f"{USE}{OTHER * padding}scf.if %c {{\n{USE}}}\n{USE}"
    text = (
        f"func.func @f(%c: i1) {{\n{USE * outside}scf.if %c {{\n{side}}} else {{\n{side}}}\n{USE * outside}return\n}}"
    )
    branch = next(op for op in ir.parse(text, allow_unregistered=True).walk() if op.name == "scf.if")
    sides = [region.entry for region in branch.regions]
    expected = [
        (use, side)
        for use in branch.condition.uses
        for side in sides
        if (side.ancestor_of(use.owner) if nested else use.owner.parent is side)
    ]
    assert len(expected) == (8 if nested else 6)
    assert set(uses_in(branch.condition, sides, branch.parent, nested)) == set(expected)
