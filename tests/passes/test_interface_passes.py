"""The passes that know only interfaces: on a dialect of the tests' own, and on long chains of calls."""

import pytest

import refold as ir
from refold.interfaces.inlining import InlinableFunction

recipe = ir.Dialect("recipe")


class Define(
    InlinableFunction, name=recipe / "define", traits=[ir.IsolatedFromAbove], syntax="$sym_name $body attr-dict"
):
    sym_name: ir.SymbolName
    body: ir.Region
    sym_visibility: str | None = None

    @property
    def signature(self):
        return ir.FunctionType((ir.i32,), (ir.i32,))


class Serve(ir.Op, name=recipe / "serve", traits=[ir.Pure, ir.ReturnLike], syntax="$value attr-dict"):
    value: ir.Operand[ir.I32]


class Follow(ir.Call, name=recipe / "follow", syntax="$callee $argument attr-dict"):
    callee: ir.FlatSymbolRef
    argument: ir.Operand[ir.I32]
    result: ir.Result[ir.I32] = ir.inferred()

    @property
    def call_target(self):
        return ir.SymbolRefAttr(self.callee)

    @property
    def call_arguments(self):
        return self.operands


class Amount(ir.Expr, name=recipe / "amount", traits=[ir.Pure, ir.ConstantLike], syntax="$value attr-dict"):
    value: ir.I32Property
    result: ir.Result[ir.I32] = ir.inferred()


class Double(ir.Expr, name=recipe / "double", traits=[ir.Pure], syntax="$value attr-dict"):
    value: ir.Operand[ir.I32]
    result: ir.Result[ir.I32] = ir.inferred()

    def fold(self):
        known = ir.constant(self.value)
        return None if known is None else ir.IntegerAttr(2 * known, ir.i32)


class Stir(ir.Loop, name=recipe / "stir", traits=[ir.NoTerminator], syntax="$body attr-dict"):
    body: ir.Region


BOOK = """
recipe.define @twice {
^bb0(%x: i32):
  %y = recipe.double %x
  recipe.serve %y
} {sym_visibility = "private"}
recipe.define @forgotten {
^bb0(%x: i32):
  recipe.serve %x
} {sym_visibility = "private"}
recipe.define @dinner {
^bb0(%x: i32):
  %eggs = recipe.amount 3
  %more = recipe.follow @twice %eggs
  recipe.stir {
    %same = recipe.double %x
  }
  recipe.serve %more
}
"""


def after(text, pipeline):
    module = ir.parse(text)
    ir.Pipeline(pipeline).run(module)
    return {op.sym_name: op for op in module.body.ops}


def served(definition):
    return ir.constant(definition.body.entry.terminator.value)


def test_inline_works_on_a_new_dialect():
    book = after(BOOK, "inline")
    assert list(book) == ["dinner"]
    assert served(book["dinner"]) == 6


def test_sccp_works_on_a_new_dialect():
    book = after(BOOK, "sccp")
    assert [served(definition) for definition in book.values()] == [6, None, 6]


def test_symbol_dce_works_on_a_new_dialect():
    assert list(after(BOOK, "symbol-dce")) == ["twice", "dinner"]


def test_licm_works_on_a_new_dialect():
    dinner = after(BOOK, "loop-invariant-code-motion")["dinner"]
    assert [type(op) for op in dinner.body.ops] == [Amount, Follow, Double, Stir, Serve]


def chain(length, last, visibility="private"):
    """Each function doubles what the next one gives, and the last one asks `last`."""
    return "".join(
        f"""recipe.define @f{number} {{
        ^bb0(%x: i32):
          %y = {f"recipe.follow @f{number + 1}" if number + 1 < length else last} %x
          %z = recipe.double %y
          recipe.serve %z
        }} {{sym_visibility = "{visibility if number else "public"}"}}
        """
        for number in range(length)
    )


class CountOps(ir.Pass, name="test-count-ops"):
    total = 0

    def run(self, op):
        CountOps.total += len(op.walk())


def test_inlining_a_chain_takes_linear_work():
    CountOps.total, length = 0, 1500
    book = after(chain(length, "recipe.double"), "inline{default-pipeline=test-count-ops}")
    assert list(book) == ["f0"]
    assert [type(op) for op in book["f0"].body.ops] == [Double] * (length + 1) + [Serve]
    assert CountOps.total < 30 * length


def test_a_chain_is_inlined_up_to_a_function_that_cannot_be():
    text = chain(100, "recipe.double").replace("%z = recipe.double %y", '%z = "other.op"(%y) : (i32) -> i32', 2)
    module = ir.parse(text, allow_unregistered=True)
    ir.Pipeline("inline").run(module)
    assert [op.sym_name for op in module.body.ops] == ["f0", "f1"]


def test_inlining_a_large_ring_ends_with_bounded_growth():
    book = after(chain(300, "recipe.follow @f0", "public"), "inline{default-pipeline=}")
    assert sum(len(definition.walk()) for definition in book.values()) < 25_000


@pytest.mark.parametrize("pipeline", ["sccp", "symbol-dce"])
def test_a_ring_that_is_in_use_is_kept(pipeline):
    book = after(chain(2000, "recipe.follow @f0"), pipeline)
    assert [len(definition.body.ops) for definition in book.values()] == [3] * 2000
