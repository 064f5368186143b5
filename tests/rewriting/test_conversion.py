"""The conversion framework, on a dialect of pairs that become two integers."""

import re
import textwrap

import pytest

import refold as ir
from refold.conversions import structural
from refold.dialects import arith, builtin, func

pairs = ir.Dialect("pairs")


class Pair(ir.Type, name=pairs / "pair"):
    pass


class Token(ir.Type, name=pairs / "token"):
    pass


class Make(ir.Expr, name=pairs / "make", syntax="$first `,` $second attr-dict"):
    first: ir.Operand[ir.I64]
    second: ir.Operand[ir.I64]
    result: ir.Result[Pair] = ir.inferred()


class Swap(ir.Expr, name=pairs / "swap", syntax="$pair attr-dict"):
    pair: ir.Operand[Pair]
    result: ir.Result[Pair] = ir.inferred()


class Gap(ir.Expr, name=pairs / "gap", syntax="$pair attr-dict"):
    pair: ir.Operand[Pair]
    result: ir.Result[ir.I64] = ir.inferred()


class ReverseGap(ir.Expr, name=pairs / "reverse_gap", syntax="$pair attr-dict"):
    pair: ir.Operand[Pair]
    result: ir.Result[ir.I64] = ir.inferred()


class Start(ir.Expr, name=pairs / "start", syntax="attr-dict"):
    result: ir.Result[Token] = ir.inferred()


@ir.rule
def reverse_gap(pair: ir.Value[Pair]) -> ir.Rewrite:
    return ir.rewrite(ReverseGap(pair), to=Gap(Swap(pair)))


def unpairing(name="", *, structure=True, **options):
    conversion = ir.Conversion(name, **{"illegal": [pairs], "legal": [arith.dialect]} | options)
    conversion.include(reverse_gap)
    if structure:
        conversion.include(structural.functions, structural.branches, structural.regions)

    @conversion.type
    def parts(type_: Pair | Token):
        return [ir.i64, ir.i64] if isinstance(type_, Pair) else []

    @conversion.op
    def make(op: Make | Start, new: ir.Converted):
        return new.all(op.operands)

    @conversion.op
    def swap(op: Swap, new: ir.Converted):
        return new.parts(op.pair)[::-1]

    @conversion.op
    def gap(op: Gap, new: ir.Converted):
        assert op.pair.type is Pair()
        return arith.SubI(*new.parts(op.pair))

    return conversion


def convert(text, *passes):
    return ir.opt(textwrap.dedent(text), ir.Pipeline(*passes), allow_unregistered=True)


def failure(text, conversion):
    """Each error's line and message, and the messages of its notes without the places of patterns."""
    with pytest.raises(ir.DiagnosticError) as caught:
        convert(text, conversion)
    return [
        (error.location.line, error.message, [re.sub(r" \(\S+\.py:\d+\)", "", note.message) for note in error.notes])
        for error in caught.value.diagnostics
    ]


PROGRAM = """
func.func @turn(%t: !pairs.token, %p: !pairs.pair {my.tag}, %c: i1) -> (!pairs.pair, !pairs.token) {
  %q = pairs.swap %p
  cf.cond_br %c, ^end(%q, %t : !pairs.pair, !pairs.token), ^end(%p, %t : !pairs.pair, !pairs.token)
^end(%r: !pairs.pair, %u: !pairs.token):
  return %r, %u : !pairs.pair, !pairs.token
^never(%s: !pairs.pair):
  cf.switch %c : i1, [default: ^never2(%s : !pairs.pair), 1: ^end(%s, %t : !pairs.pair, !pairs.token)]
^never2(%v: !pairs.pair):
  cf.br ^never2(%v : !pairs.pair)
}
func.func private @elsewhere(!pairs.pair) -> !pairs.token
func.func @main() -> i64 {
  %a = arith.constant 50 : i64
  %b = arith.constant 8 : i64
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %three = arith.constant 3 : index
  %true = arith.constant true
  %t = pairs.start
  %p = pairs.make %a, %b
  %f = func.constant @turn : (!pairs.token, !pairs.pair, i1) -> (!pairs.pair, !pairs.token)
  %q = scf.for %i = %zero to %three step %one iter_args(%x = %p) -> !pairs.pair {
    %y:2 = func.call @turn(%t, %x, %true) : (!pairs.token, !pairs.pair, i1) -> (!pairs.pair, !pairs.token)
    scf.yield %y#0 : !pairs.pair
  }
  %r = scf.while (%x = %q) : (!pairs.pair) -> !pairs.pair {
    %gap = pairs.gap %x
    %go = arith.cmpi slt, %gap, %b : i64
    scf.condition(%go) %x : !pairs.pair
  } do {
  ^bb0(%x: !pairs.pair):
    %y:2 = func.call_indirect %f(%t, %x, %true) : (!pairs.token, !pairs.pair, i1) -> (!pairs.pair, !pairs.token)
    scf.yield %y#0 : !pairs.pair
  }
  %s = scf.if %true -> !pairs.pair {
    %x = pairs.swap %r
    scf.yield %x : !pairs.pair
  } else {
    scf.yield %r : !pairs.pair
  }
  %result = pairs.reverse_gap %s
  return %result : i64
}
"""

GAP = """
func.func @f(%p: !pairs.pair) -> i64 {
  %0 = pairs.reverse_gap %p
  return %0 : i64
}
"""


@pytest.mark.parametrize("backward", [False, True])
def test_types_change_through_functions_branches_and_regions(execute, backward):
    text = convert(PROGRAM, unpairing(backward=backward))
    assert "pairs." not in text
    assert "unrealized" not in text
    assert "@turn(%arg0: i64 {my.tag}, %arg1: i64 {my.tag}, %arg2: i1) -> (i64, i64)" in text
    assert "@elsewhere(i64, i64)\n" in text
    assert execute(convert(text, "canonicalize")) == 42


def test_a_named_conversion_runs_from_pipeline_text():
    assert str(unpairing("unpair")) == "unpair"
    assert "arith.subi %arg1, %arg0" in convert(GAP, "unpair,cse")


def test_casts_join_conversions_that_run_apart():
    first = convert(GAP, unpairing(structure=False))
    assert "unrealized_conversion_cast %arg0 : !pairs.pair to i64, i64" in first
    assert convert(first, unpairing(), "reconcile-unrealized-casts") == convert(GAP, unpairing())


def test_one_type_becomes_another_with_materialized_casts():
    widen = ir.Conversion(legal=[arith.ExtSI, arith.TruncI])

    @widen.type
    def wider(type_: ir.IntegerType):
        return ir.i32 if type_.width == 8 else None

    @widen.legal_when
    def is_wide(op: arith.AddI | arith.MulI, types: ir.TypeConverter):
        return types.are_legal(op.result_types)

    @widen.op
    def compute_wide(op: arith.AddI | arith.MulI, new: ir.Converted):
        return type(op)(new[op.lhs], new[op.rhs])

    @widen.materialization
    def resize(values, types):
        return (arith.ExtSI if types[0] is ir.i32 else arith.TruncI)(values[0], types[0])

    text = """
    func.func @f(%a: i8, %b: i16) -> (i8, i16) {
      %0 = arith.addi %a, %a : i8
      %1 = arith.muli %0, %0 : i8
      %2 = arith.addi %b, %b : i16
      return %1, %2 : i8, i16
    }"""
    assert re.findall(r"arith\.(\w+) .* : (.*)", convert(text, widen)) == [
        *(("extsi", "i8 to i32"), ("addi", "i32"), ("muli", "i32"), ("trunci", "i32 to i8"), ("addi", "i16"))
    ]


def test_a_forbidden_cast_is_reported():
    conversion = unpairing(structure=False, illegal=[pairs, builtin.UnrealizedConversionCast])
    [(line, message, notes)] = failure(GAP, conversion)
    assert (line, message) == (3, "failed to legalize operation 'builtin.unrealized_conversion_cast'")
    assert notes[-1] == "no materialization casts (!pairs.pair) to (i64, i64)"


def test_a_failure_lists_every_op_and_every_reason():
    conversion = ir.Conversion(illegal=["pairs"])
    conversion.include(reverse_gap)

    @conversion.op
    def picky(op: Gap, new: ir.Converted):
        return new.decline("not today")

    @conversion.pattern
    def silent(op: Gap, rw: ir.Rewriter):
        pass

    origin = "it comes from 'pairs.reverse_gap' by reverse_gap"
    assert failure(GAP, conversion) == [
        (3, "failed to legalize operation 'pairs.swap'", [origin, "no pattern converts it"]),
        (
            3,
            "failed to legalize operation 'pairs.gap'",
            [origin, "picky declined: not today", "silent declined: it does not match"],
        ),
    ]


def test_a_pattern_that_declines_leaves_no_casts():
    conversion = unpairing(structure=False, illegal=[])
    conversion.rules.patterns.clear()

    @conversion.op
    def looks_first(op: ReverseGap, new: ir.Converted):
        return new.decline(f"{len(new.parts(op.pair))} parts")

    assert convert(GAP, conversion) == convert(GAP)


UNKNOWN = """
func.func @f() {
  "my.box"() ({
    %0 = pairs.start
    "my.end"() : () -> ()
  }) : () -> ()
  return
}
"""


@pytest.mark.parametrize(
    ("options", "left"),
    [
        ({"full": True}, ["my.box", "my.end"]),
        ({"unknown": False}, ["my.box", "my.end"]),
        ({"unknown": lambda op: not op.regions}, ["my.box"]),
        ({"illegal": ["my"], "legal": ["my.box"]}, ["my.end"]),
    ],
)
def test_ops_that_no_list_covers(options, left):
    assert [message.split("'")[1] for _, message, _ in failure(UNKNOWN, unpairing(**options))] == left


def test_partial_conversion_looks_inside_unknown_ops_unless_they_are_recursively_legal():
    assert "pairs.start" not in convert(UNKNOWN, unpairing())
    assert "pairs.start" in convert(UNKNOWN, unpairing(recursively_legal=["my.box"], full=True))
    assert "pairs.start" in convert(UNKNOWN, unpairing(legal=[Start]))


def test_an_illegal_op_folds_only_to_legal_constants():
    text = "func.func @f() -> i8 {\n%0 = arith.constant 3 : i8\n%1 = arith.muli %0, %0 : i8\nreturn %1 : i8\n}"
    assert "arith.constant 9" in convert(text, ir.Conversion(illegal=[arith.MulI], legal=[arith.Constant]))
    assert len(failure(text, ir.Conversion(illegal=[arith.MulI]))) == 1
    assert len(failure(text, ir.Conversion(illegal=[arith.MulI], unknown=True, fold=False))) == 1


def test_patterns_that_undo_each_other_are_named():
    conversion = ir.Conversion(illegal=[Gap, ReverseGap], legal=[Swap, func.dialect])
    conversion.include(reverse_gap)

    @conversion.pattern
    def back(op: Gap, rw: ir.Rewriter):
        rw.replace(op, ReverseGap(Swap(op.pair)))

    [(line, message, _)] = failure(GAP, conversion)
    assert line == 3
    assert re.fullmatch(r"the conversion does not end: reverse_gap .* -> back .* -> reverse_gap \S+", message)


def test_misuse_of_split_types_is_a_located_error():
    conversion = unpairing(structure=False)
    conversion.rules.patterns.clear()

    @conversion.op
    def as_one(op: ReverseGap, new: ir.Converted):
        return new[op.pair]

    [(line, message, _)] = failure(GAP, conversion)
    assert (line, message.partition(" op ")[2]) == (
        3,
        "is converted as if '!pairs.pair' became one type, but it becomes 2",
    )
