"""Misusing the API raises at once, in both builds."""

import pytest

import refold as ir
from refold.dialects import arith, func
from refold.passes.simplify import CSE

TEXT = """func.func @f(%x: i32, %c: i1) -> i32 {
  %used = arith.addi %x, %x : i32
  %gone = arith.subi %x, %x : i32
  scf.if %c {
    %inner = arith.muli %used, %x : i32
  }
  return %used : i32
}"""


class Scene:
    def __init__(self):
        self.module = ir.parse(TEXT)
        self.used, self.gone, self.branch, self.inner = self.module.walk()[2:6]
        self.x, self.lost = self.used.lhs, self.gone.result
        self.gone.erase()
        self.rw = ir.Rewriter()


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda s: s.used.erase(), "still uses it"),
        (lambda s: s.rw.erase(s.gone), "already been erased"),
        (lambda s: s.rw.replace(s.used, s.lost), "may have been erased"),
        (lambda s: s.rw.replace_uses(s.used.result, s.lost), "may have been erased"),
        (lambda s: s.rw.update(s.gone, lhs=s.x), "has been erased"),
        (lambda s: ir.clone(s.gone), "has been erased"),
        (lambda s: s.rw.move_before(s.branch, s.inner), "inside itself"),
        (lambda s: ir.Builder(s.inner.parent).insert(s.module), "inside itself"),
        (lambda s: arith.AddI(s.x, s.x, s.x), "not a valid Overflow"),
        (lambda s: arith.Constant.of(1.5, ir.i32), "1.5 is not a value of type 'i32'"),
        (lambda s: func.Return(s.x), "takes a list of values"),
        (lambda s: func.Call(3, [], []), "expected the name of a symbol"),
        (lambda s: func.Func(3, ir.FunctionType((), ())), "expected a string"),
        (lambda s: func.Func("g", "() -> ()"), "expected a type"),
        (lambda s: s.used.set_attribute("note", 3), "expected an attribute"),
        (lambda s: ir.Pipeline(CSE), "expected an instance of a pass"),
    ],
)
def test_misuse_raises_and_changes_nothing(misuse, message):
    scene = Scene()
    before = str(scene.module)
    with pytest.raises((TypeError, ValueError), match=message):
        misuse(scene)
    assert str(scene.module) == before
