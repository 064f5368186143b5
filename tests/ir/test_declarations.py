"""A user's dialect, declared and rewritten through the public API."""

import enum
import subprocess
import sys

import pytest

import refold as ir
from refold import Bits, Lit, Operand, Result, Value, inferred, lit, rewrite
from refold.ir.core.dialect import dialect_names, find_dialect
from refold.ir.support import registry
from refold.rewriting.rules.decorators import load_rules

toy = ir.Dialect("toy")


class Word(ir.Type, name=toy / "word", syntax="`<` $width `>`"):
    width: int


class Tag(ir.Attribute, name=toy / "tag", syntax="`<` struct(params) `>`"):
    label: str
    weight: int = 1


class Side(enum.Enum):
    left = 0
    right = 1


class Const(
    ir.Expr,
    name=toy / "const",
    traits=[ir.Pure, ir.ConstantLike],
    syntax="$value attr-dict `:` qualified(type($result))",
):
    value: int
    result: Result[Word]


class Binary(
    ir.Expr, traits=[ir.Pure, ir.SameType], syntax="$lhs `,` $rhs (`exact` $exact^)? attr-dict `:` type($result)"
):
    lhs: Operand[Word]
    rhs: Operand[Word]
    result: Result[Word] = inferred()
    exact: bool = False


class Add(Binary, name=toy / "add", traits=[ir.Commutative]):
    def semantics(self, lhs: Bits, rhs: Bits) -> Bits:
        over = (lhs + rhs).ult(lhs)
        return over.select(lhs.ones(), lhs + rhs).poison_if(over & self.exact)


class Sub(Binary, name=toy / "sub"):
    def semantics(self, lhs: Bits, rhs: Bits) -> Bits:
        return lhs.ult(rhs).select(lhs.zero(), lhs - rhs)


class Pick(ir.Expr, name=toy / "pick", traits=[ir.Pure, ir.SameType], syntax="$side $a `,` $b attr-dict `:` type($a)"):
    side: Side
    a: Operand
    b: Operand
    result: Result = inferred()


class Sink(
    ir.Op,
    name=toy / "sink",
    syntax="""oilist(`first` `(` $first `:` type($first) `)` | `rest` `(` $rest `:` type($rest) `)` | `tag` $tag)
        attr-dict""",
):
    first: ir.OptionalOperand
    rest: ir.Operands
    tag: Tag | None = None


def function(*lines):
    body = "\n".join(lines)
    return f"func.func @f(%x: !toy.word<8>, %y: !toy.word<8>) -> !toy.word<8> {{\n{body}\nreturn %r : !toy.word<8>\n}}"


def rewritten(text, *patterns):
    module = ir.parse(text)
    assert ir.apply_greedily(module, patterns).converged
    ir.verify(module)
    return [line.strip() for line in str(module).splitlines()[2:-2]]


def test_syntax_round_trips_through_the_generic_form():
    text = function(
        'toy.sink tag <weight = 2, label = "a"> rest(%x, %y : !toy.word<8>, !toy.word<8>)',
        "%r = toy.add %x, %y exact : <8>",
    )
    generic = ir.opt(text, generic=True)
    assert 'operandSegmentSizes = array<i32: 0, 2>, tag = #toy.tag<label = "a", weight = 2>' in generic
    assert 'toy.sink rest(%arg0, %arg1 : !toy.word<8>, !toy.word<8>) tag <label = "a", weight = 2>' in ir.opt(generic)
    assert "toy.add %arg0, %arg1 exact : <8>" in ir.opt(generic)


def test_constants_fold_through_semantics():
    text = function("%a = toy.const 200 : !toy.word<8>", "%r = toy.add %a, %a : !toy.word<8>")
    assert rewritten(text) == ["%0 = toy.const 255 : !toy.word<8>", "return %0 : !toy.word<8>"]


@ir.rule
def add_sub(x: Value[Word], y: Value[Word]):
    return rewrite(Sub(Add(x, y, exact=True), y), to=x)


@pytest.mark.parametrize(
    ("addition", "applies"),
    [("%x, %y exact", True), ("%y, %x exact", True), ("%x, %y", False), ("%x, %x exact", False)],
)
def test_rule_matches_stated_properties_repeated_values_and_either_order(addition, applies):
    text = function(f"%s = toy.add {addition} : <8>", "%r = toy.sub %s, %y : <8>")
    assert (rewritten(text, add_sub) == ["return %arg0 : !toy.word<8>"]) == applies


def test_rule_computes_constants_under_a_guard_and_fuses_locations():
    @ir.rule
    def merge(x: Value, a: Lit, b: Lit):
        return rewrite(Sub(Sub(x, a), b), to=Sub(x, a + b), when=(a + b).uge(a))

    def twice(amount):
        constant = f"%c = toy.const {amount} : !toy.word<8>"
        return function(constant, '%s = toy.sub %x, %c : <8> loc("inner")', '%r = toy.sub %s, %c : <8> loc("outer")')

    assert rewritten(twice(100), merge)[:2] == ["%0 = toy.const 200 : !toy.word<8>", "%1 = toy.sub %arg0, %0 : <8>"]
    assert len(rewritten(twice(200), merge)) == 4
    module = ir.parse(twice(1))
    ir.apply_greedily(module, [merge])
    assert [str(op.location) for op in module.walk() if isinstance(op, Sub)] == ['loc(fused["outer", "inner"])']


def test_rule_takes_a_property_as_a_python_value():
    @ir.rule
    def pick(side: Side, a: Value, b: Value):
        return rewrite(Pick(side, a, b), to=a if side is Side.left else b)

    assert rewritten(function("%r = toy.pick right %x, %y : !toy.word<8>"), pick) == ["return %arg1 : !toy.word<8>"]
    assert rewritten(function("%r = toy.pick left %x, %y : !toy.word<8>"), pick) == ["return %arg0 : !toy.word<8>"]


def test_rules_that_undo_each_other_are_named():
    @ir.rule
    def forth(x: Value, y: Value):
        return rewrite(Add(x, y), to=Sub(x, y))

    @ir.rule
    def back(x: Value, y: Value):
        return rewrite(Sub(x, y), to=Add(x, y))

    with pytest.raises(ir.DiagnosticError, match=r"(?s)(?=.*forth \(.*test_declarations.py:\d+\))(?=.*back \()"):
        rewritten(function("%r = toy.add %x, %y : <8>"), forth, back)


def test_imperative_pattern_and_benefit():
    @ir.rule
    def sub_self(x: Value):
        return rewrite(Sub(x, x), to=lit(0))

    @ir.pattern(benefit=5)
    def doubled(op: Sub, rw: ir.Rewriter):
        rw.replace(op, Add(Add(op.lhs, op.rhs), op.lhs))

    text = function("%r = toy.sub %x, %x : <8>")
    assert rewritten(text, sub_self)[0] == "%0 = toy.const 0 : !toy.word<8>"
    assert rewritten(text, sub_self, doubled)[:2] == ["%0 = toy.add %arg0, %arg0 : <8>", "%1 = toy.add %0, %arg0 : <8>"]


def test_pass_with_options_runs_on_its_anchor():
    from refold.dialects import func

    class Mark(ir.Pass[func.Func], name="toy-mark"):
        level: int = 1

        def run(self, op):
            op.set_attribute("toy.level", ir.IntegerAttr(self.level))

    assert "attributes {toy.level = 7 : i64}" in ir.opt("func.func private @g()", "toy-mark{level=7}")


def test_constraint_is_verified():
    with pytest.raises(ir.DiagnosticError, match="operand #0 must be Word, but got 'i8'"):
        ir.parse('func.func @f(%x: i8) { %0 = "toy.add"(%x, %x) : (i8, i8) -> i8\nreturn }')


def test_mistakes_in_declarations_are_reported():
    class Unspelled(ir.Op, name=toy / "unspelled", syntax="attr-dict"):
        x: Operand

    with pytest.raises(ir.DiagnosticError, match=r"test_declarations.py:\d+:1: error: .*\$x is missing"):
        ir.parse("toy.unspelled")


def test_a_term_has_no_truth_value():
    with pytest.raises(TypeError, match="no truth value"):
        bool(lit(1) == 1)


def test_deferred_rules_are_rooted_at_deferred_ops():
    """Otherwise the result for a common op would depend on what else the process has seen."""
    checked = 0
    for dialect in map(find_dialect, dialect_names()):
        definitions = list(dialect.ops.values())
        for definition in definitions:
            load_rules(dialect, definition)
        deferred = dialect._deferred_rules
        for pattern in (
            registry.fold_rules.ordered() + registry.fold_functions.ordered() + registry.canonical_patterns.ordered()
        ):
            if pattern.function.__module__ in deferred:
                roots = [d for d in definitions if any(matcher.is_rooted_at(d) for matcher in pattern.matchers())]
                assert roots
                assert all(root.cls.__module__ in dialect._deferred for root in roots), pattern
                checked += 1
    assert checked > 25


def test_every_rule_module_is_named_by_its_dialect():
    script = """
import pkgutil, sys, refold.dialects
from refold.ir.core.dialect import dialect_names, find_dialect
from refold.rewriting.rules.decorators import load_rules
for dialect in map(find_dialect, dialect_names()):
    for definition in list(dialect.ops.values()):
        load_rules(dialect, definition)
loaded = set(sys.modules)
names = [module.name for module in pkgutil.walk_packages(refold.dialects.__path__, "refold.dialects.")]
print([name for name in names if ".rules" in name and name not in loaded])
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "[]\n"
