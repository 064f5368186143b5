"""Interfaces, the registry, and declarations: what lets a plugin do all that a built-in dialect can."""

import inspect
import subprocess
import sys
import traceback
import warnings
from abc import abstractmethod
from pathlib import Path

import pytest

import refold as ir
from refold import extend
from refold.dialects import arith, memref, scf

PLUGINS = Path(__file__).parents[1] / "plugins"


@pytest.fixture(autouse=True)
def scope():
    with ir.registry_scope():
        yield


@pytest.fixture
def d():
    return ir.Dialect("d")


def python(code):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=120, cwd=PLUGINS)
    assert done.returncode == 0, done.stderr
    return done


COUNTING = """func.func @f(%n: index) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %three = arith.constant 3 : i32
  %four = arith.constant 4 : i32
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%x = %three) -> i32 {
    %eight = bits.twice %four : i32
    %y = arith.addi %x, %eight : i32
    scf.yield %y : i32
  }
  return %r : i32
}"""


def test_a_plugin_analyses_through_a_loop_and_compiles_its_op():
    python(f"""
import refold as ir
from known_bits import KnownBits
module = ir.parse({COUNTING!r})
assert KnownBits(module).fact(module.walk()[-1].operand(0)) == (3, 3)
assert ir.jit(module).f(5) == 43
assert "bits." not in ir.opt(str(module), "convert-scf-to-cf,convert-to-llvm")
""")


class Cost(ir.Interface):
    @abstractmethod
    def cost(self) -> int: ...

    def doubled(self) -> int:
        return 2 * self.cost()


def some_add():
    one = arith.Constant.of(1, ir.i8)
    return arith.AddI(one, one)


def test_a_model_describes_another_dialects_op_within_its_scope():
    with ir.registry_scope():

        @ir.implements(Cost, arith.AddI, when=lambda op: op.type is ir.i8)
        class AddCost:
            def cost(self):
                return self.op.type.width

        assert Cost.model_of(some_add()).doubled() == 16
        assert Cost.model_of(arith.AddI(*[arith.Constant.of(1, ir.i32)] * 2)) is None
    assert Cost.model_of(some_add()) is None


def test_types_have_models_too():
    ir.implements(Cost, ir.IntegerType)(lambda type_: type_.width)
    assert Cost.model_of(ir.i16).cost() == 16
    assert Cost.model_of(ir.f32) is None


def test_a_missing_method_is_named_when_the_class_is_declared(d):
    with pytest.raises(TypeError, match="Empty implements Cost, but lacks cost"):

        @ir.implements(Cost, arith.AddI)
        class Empty(Cost):
            pass

    with pytest.raises(TypeError, match="Free implements Cost, but lacks cost"):

        class Free(ir.Op, Cost, name=d / "free"):
            pass

    with pytest.warns(UserWarning, match="Jump implements RegionBranch, but lacks edges"):

        class Jump(ir.RegionBranch, name=d / "jump"):
            pass


def test_models_load_on_first_use(tmp_path, monkeypatch, d):
    (tmp_path / "lazy_models.py").write_text(
        "import refold as ir\nfrom refold.extend import interprets\ninterprets('d.seven')(lambda op, frame: 7)"
    )
    monkeypatch.syspath_prepend(tmp_path)
    d.add_models("lazy_models")
    ir.declare(ir.Expr, d / "seven", {"result": ir.Result[ir.i32]}, syntax="attr-dict")
    module = ir.parse("func.func @f() -> i32 { %r = d.seven\n return %r : i32 }")
    assert "lazy_models" not in sys.modules
    assert ir.interpret(module, "f") == (7,)


def test_an_abstract_op_is_implemented_from_outside(d):
    repeat = ir.declare(ir.Op, d / "repeat", {"body": ir.Region}, traits=[ir.NoTerminator])
    text = """func.func @f(%x: i32) { "d.repeat"() ({ %y = arith.addi %x, %x : i32 }) : () -> ()\n return }"""

    def is_hoisted():
        after = ir.opt(text, "loop-invariant-code-motion")
        return after.index("arith.addi") < after.index("d.repeat")

    assert not is_hoisted()
    with ir.registry_scope():

        @ir.implements(ir.Loop, repeat)
        class Repeats(ir.Loop):
            def trip_count(self):
                return 2

        assert is_hoisted()
    assert not is_hoisted()


SHADOWING = """
import refold as ir
{before}
class Mine(ir.Pass, name="cse"):
    def run(self, op): print("mine")
mine = ir.Dialect("arith")
class Add(ir.Op, name=mine / "addf", syntax="attr-dict"): pass
import refold.passes.simplify, refold.dialects.arith
ir.opt("arith.addf", "cse")
"""


def test_a_users_name_wins_whatever_was_imported_before():
    first, second = (
        python(SHADOWING.format(before=before)) for before in ("", "import refold.passes.simplify, refold.dialects.scf")
    )
    assert first.stdout == second.stdout == "mine\n"
    assert first.stderr == second.stderr
    assert "the pass 'cse' declared at <string>:4 shadows the built-in one declared at " in first.stderr
    assert "simplify.py" in first.stderr
    assert "the dialect 'arith' declared at <string>:6" in first.stderr


def test_a_later_declaration_shadows_with_a_warning(d):
    with pytest.warns(UserWarning, match=r"dialect 'd' declared at .*:\d+ shadows the one declared at .*:\d+"):
        later = ir.Dialect("d")
    assert extend.find_dialect("d") is later


CELL = """
d = ir.Dialect("cell")
class Op(ir.Op, name=d / "op"): pass
class Pass(ir.Pass, name="cell-pass"): pass
ir.Conversion("cell-conversion")
@ir.canonical_rule
def double(x: ir.Value) -> ir.Rewrite:
    return ir.rewrite(arith.AddI(x, x), to={})
"""


def test_a_cell_that_runs_again_replaces_its_declarations_silently():
    with warnings.catch_warnings(action="error"):
        for number, target in enumerate(["arith.ShLI(x, ir.lit(1))"] * 2 + ["arith.MulI(x, ir.lit(2))"]):
            exec(compile(CELL.format(target), f"cell{number // 2}", "exec"), {**globals(), "__name__": "__main__"})
    text = "func.func @f(%x: i32) -> i32 { %r = arith.addi %x, %x : i32\n return %r : i32 }"
    assert "arith.muli" in ir.opt(text, "canonicalize")


def test_a_field_may_have_any_name(d):
    class Named(
        ir.Op, name=d / "named", syntax="$name $order (`loud` $print^)? $operands attr-dict `:` type($results)"
    ):
        name: str
        order: int
        operands: ir.Operands[ir.i32]
        results: ir.Results
        print: bool = False

    text = '%0 = arith.constant 1 : i32\n%1 = d.named "x" 4 loud %0 : f32'
    op = ir.parse(text).walk()[-1]
    assert (op.name, op.name_, op.order_, op.print_, len(op.results_)) == ("d.named", "x", 4, True, 1)
    assert '"d.named"(%0) <{name = "x", order = 4 : i64, print}>' in ir.opt(text, generic=True)
    assert Named(name="y", order=1, operands=[], results=[]).name_ == "y"


def test_ops_and_types_are_declared_from_data(d):
    pair = ir.declare(ir.Type, d / "pair", {"first": int, "second": int}, syntax="`<` $first `,` $second `>`")
    fields = {"in": ir.Operand[ir.i32], "scale": float, "out": ir.Result[pair]}
    ir.declare(ir.Expr, d / "scale", fields, {"scale": 1.0}, syntax="$in `by` $scale attr-dict `:` type($out)")
    text = "func.func @f(%x: {}) {{ %r = d.scale %x by 0.1 : <1, 2>\n return }}"
    op = ir.parse(text.format("i32")).walk()[2]
    assert (op.scale, op.type) == (0.1, pair(1, 2))
    with pytest.raises(ir.DiagnosticError, match="i32"):
        ir.parse(text.format("i64"))


def test_inspect_shows_the_real_constructor():
    assert list(inspect.signature(arith.AddI).parameters) == ["lhs", "rhs", "overflow"]
    assert list(inspect.signature(ir.VectorType).parameters)[:2] == ["shape", "element_type"]


def test_loops_give_their_bounds_and_carried_values():
    module = ir.parse("""func.func @f(%n: index, %m: memref<4xf32>) {
      %r = affine.for %i = 2 to %n step 3 iter_args(%x = %n) -> index {
        %s = scf.for %j = %i to %n step %x iter_args(%y = %x) -> index { scf.yield %j : index }
        affine.yield %s : index
      }
      %v = memref.cast %m : memref<4xf32> to memref<?xf32>
      return
    }""")
    outer, inner = [op for op in module.walk() if isinstance(op, ir.Loop)]
    n, m = module.walk()[1].regions[0].arguments
    assert outer.loop_bounds() == [(2, n, 3)]
    assert inner.loop_bounds() == [(outer.induction_variables[0], n, outer.iter_args[0])]
    [carried] = outer.carried_values()
    assert (carried.initial.value, carried.yielded.value, carried.result) == (n, inner.results[0], outer.results[0])
    assert isinstance(inner, scf.For)
    assert extend.viewed_buffer(next(op for op in module.walk() if isinstance(op, memref.Cast)).dest) is m


def failure_of(text, pipeline="", **options):
    with pytest.raises(ir.DiagnosticError) as caught:
        ir.opt(text, pipeline, **options)
    assert len([frame for frame in traceback.extract_tb(caught.tb) if frame.filename != __file__]) <= 3
    return str(caught.value)


ADDING = "func.func @f(%x: i32) -> i32 { %r = arith.addi %x, %x : i32\n return %r : i32 }"


def test_a_name_must_come_from_its_dialect():
    with pytest.raises(TypeError, match='Dialect\\("d"\\), and name=dialect / "a"'):

        class A(ir.Op, name="d.a"):
            pass


def test_semantics_that_return_a_number(d):
    ir.declare(ir.Expr, d / "one", {"out": ir.Result[ir.i32]}, {"semantics": lambda self: 1}, syntax="attr-dict")
    assert "'d.one' op has semantics that return 1, which is no term" in failure_of("%r = d.one", "canonicalize")


def test_a_rule_without_return():
    @ir.canonical_rule
    def forgetful(x: ir.Value) -> ir.Rewrite:
        ir.rewrite(arith.AddI(x, x), to=x)

    assert "in rule forgetful: it must end in `return rewrite(" in failure_of(ADDING, "canonicalize")


def test_a_pattern_that_returns_its_replacement():
    @ir.canonical_pattern
    def returning(op: arith.AddI, rw: ir.Rewriter):
        return arith.SubI(op.lhs, op.rhs)

    assert "for 'arith.addi', which changes nothing; call rewriter.replace" in failure_of(ADDING, "canonicalize")


@pytest.mark.parametrize("hook", ["verify", "verify_signature"])
def test_a_verifier_that_returns_false(d, hook):
    ir.declare(ir.Op, d / "no", {}, {hook: lambda self: False}, syntax="attr-dict")
    assert "returned False; make it raise self.error" in failure_of("d.no")


def test_a_call_target_that_is_a_string(d):
    ir.declare(ir.Call, d / "call", {}, {"call_target": "f", "call_arguments": ()}, syntax="attr-dict")
    heard = []
    with ir.handle_diagnostics(heard.append):
        ir.opt("func.func @f() { return }\nfunc.func @g() { d.call\n return }", "inline")
    assert "the call_target of 'd.call' is a str; return SymbolRefAttr('f')" in heard[0].message


def test_the_other_ops_of_a_half_declared_dialect(d):
    assert 'Dialect("d", allows_unknown=True)' in failure_of('"d.other"() : () -> ()', allow_unregistered=True)
