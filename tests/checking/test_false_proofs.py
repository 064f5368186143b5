"""Each fast-math flag allows what it names and no more; an index has 32 bits or 64; a rule must be able to apply."""

import io

import pytest

import refold as ir
from refold import FloatLit, Lit, Rewrite, Value, lit, rewrite
from refold.checking.monitor.checker import RewriteChecker
from refold.checking.prove.proofs import judge
from refold.dialects import arith, index, llvm, math, memref
from refold.dialects.arith import FastMath as F
from refold.dialects.llvm.arithmetic import WithFastMath

ADD, SUB, MUL, DIV = arith.AddF, arith.SubF, arith.MulF, arith.DivF


def status(make, type_=ir.f16):
    @ir.rule(commute=False)
    def tried(x: Value, y: Value, z: Value) -> Rewrite:
        source, target = make(x, y, z)
        return rewrite(source, to=target)

    return judge(tried, [type_], effort=2).status


def fuse(f):
    return lambda x, y, z: (ADD(MUL(x, y, fastmath=f), z, fastmath=f), math.Fma(x, y, z))


def regroup(f):
    return lambda x, y, z: (ADD(ADD(x, y, fastmath=f), z, fastmath=f), ADD(x, ADD(y, z)))


def invert(f):
    return lambda x, y, z: (DIV(x, y, fastmath=f), MUL(x, DIV(lit(1.0, y.type), y)))


def drop_sine(f):
    return lambda x, y, z: (math.Sin(x, fastmath=f), x)


@pytest.mark.parametrize(
    ("make", "licence", "licensed"),
    [
        (fuse, F.contract, "proved"),
        (invert, F.arcp, "proved"),
        (regroup, F.reassoc, "not expressible"),
        (drop_sine, F.afn, "not expressible"),
    ],
)
def test_an_inexact_rewrite_needs_its_own_flag(make, licence, licensed):
    assert status(make(licence)) == licensed
    assert status(make((F.contract | F.arcp | F.afn) & ~licence)) == "refuted"


def test_no_flag_allows_other_algebra():
    assert status(lambda x, y, z: (ADD(x, y, fastmath=F.fast), SUB(x, y))) == "refuted"


@pytest.mark.parametrize("added", [F.afn, F.reassoc, F.arcp])
def test_one_flag_does_not_stand_for_another(added):
    assert status(lambda x, y, z: (ADD(x, y, fastmath=F.contract), ADD(x, y, fastmath=added))) == "not expressible"


@pytest.mark.parametrize("flag", ["nnan", "ninf", "nsz"])
@pytest.mark.parametrize("op", [llvm.FAdd, llvm.dialect.ops["llvm.intr.maximum"].cls])
def test_llvm_ops_may_lose_a_flag_but_not_gain_one(op, flag):
    flags = llvm.FastMath[flag]
    assert status(lambda x, y, z: (op(x, y, fastmath=flags), op(x, y))) == "proved"
    assert status(lambda x, y, z: (op(x, y), op(x, y, fastmath=flags))) == "refuted"


def test_maxnum_gives_either_zero():
    def both(x, y, z):
        return arith.MaxNumF(x, y, fastmath=F.nnan), arith.MaximumF(x, y, fastmath=F.nnan)

    assert status(both) == "proved"
    assert status(lambda *values: both(*values)[::-1]) == "refuted"


def test_a_computed_nan_has_either_sign():
    @ir.rule
    def sign_of_difference(x: Value, c: FloatLit) -> Rewrite:
        return rewrite(math.CopySign(x, c), to=math.CopySign(x, ADD(c, c)))

    assert "c=nan" in judge(sign_of_difference, [ir.f16]).detail


def test_rules_of_the_index_dialect_must_hold_at_32_bits():
    @ir.rule
    def through_index(x: Value) -> Rewrite:
        return rewrite(index.CastS(index.CastS(x, ir.index), x.type), to=x)

    assert judge(through_index, [ir.i32]).status == "proved"
    assert "an index of 32 bits" in judge(through_index, [ir.i64]).detail


@pytest.mark.parametrize("width", [16, 128])
def test_widths_between_and_beyond_the_common_ones_are_tried(width):
    @ir.rule
    def wrong_at_one_width(x: Value, c: Lit) -> Rewrite:
        return rewrite(arith.AddI(x, c), to=x, when=c == int(c.width == width))

    assert judge(wrong_at_one_width).detail.startswith(f"for x: i{width},")


def test_a_guard_that_never_holds_proves_nothing():
    @ir.rule
    def vacuous(x: Value, c: Lit) -> Rewrite:
        return rewrite(arith.AddI(x, c), to=x, when=c.ult(c))

    assert judge(vacuous, [ir.i8])[1:] == ("not expressible", "its guard never holds for i8")


def checked(text, pattern):
    class Apply(ir.Pass):
        def run(self, op):
            ir.apply_greedily(op, [pattern])

    checker = RewriteChecker(io.StringIO())
    ir.Pipeline(Apply()).run(ir.parse(text), instruments=[checker])
    return checker.counts


@ir.pattern
def forward_first_store(op: memref.Load, rw: ir.Rewriter) -> None:
    rw.replace(op, op.parent.first.operands[0])


TWO_STORES = """func.func @f(%a: memref<2xi8>, %b: memref<?xi8> ATTRIBUTES, %i: index, %x: i8, %y: i8) -> i8 {
  memref.store %x, %a[%i] : memref<2xi8>
  memref.store %y, %b[%i] : memref<?xi8>
  %r = memref.load %a[%i] : memref<2xi8>
  return %r : i8
}"""


def test_two_memrefs_may_share_a_buffer_unless_declared_apart():
    assert checked(TWO_STORES.replace("ATTRIBUTES", "{llvm.noalias}"), forward_first_store) == {"tested": 1}
    with pytest.raises(ir.DiagnosticError, match="in the buffer of %arg0"):
        checked(TWO_STORES.replace("ATTRIBUTES", ""), forward_first_store)


def test_a_checked_rewrite_of_the_index_dialect_must_hold_at_32_bits():
    @ir.pattern
    def assume_64_bits(op: index.SizeOf, rw: ir.Rewriter) -> None:
        rw.replace(op, index.Constant(64))

    with pytest.raises(ir.DiagnosticError, match="gives 32 before and 64 after with an index of 32 bits"):
        checked("func.func @f() -> index { %r = index.sizeof return %r : index }", assume_64_bits)


@pytest.mark.parametrize(
    "expression",
    [
        "llvm.call @same(%x) : (f32) -> f32",
        "llvm.intr.exp10(%x) : (f32) -> f32",
        "llvm.intr.powi(%x, %n) : (f32, i32) -> f32",
        '"llvm.intr.vector.reduce.fadd"(%x, %v) : (f32, vector<2xf32>) -> f32',
    ],
)
def test_flags_count_on_calls_and_intrinsics(expression):
    @ir.pattern
    def assume_no_nan(op: WithFastMath, rw: ir.Rewriter) -> None:
        if not op.fastmath:
            rw.update(op, fastmath=llvm.FastMath.nnan)

    text = f"""llvm.func @same(%x: f32) -> f32 {{ llvm.return %x : f32 }}
    llvm.func @f(%x: f32, %n: i32, %v: vector<2xf32>) -> f32 {{ %r = {expression} llvm.return %r : f32 }}"""
    with pytest.raises(ir.DiagnosticError, match="poison after"):
        checked(text, assume_no_nan)
