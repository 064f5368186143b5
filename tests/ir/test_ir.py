import gc
import itertools
import random
import weakref

import pytest

import refold as ir
from refold.dialects import arith, func
from refold.ir.queries.dominance import DominatorTree
from refold.ir.support.stack import MAX_NESTING


def new_function():
    module, entry = ir.Module(), ir.Block([ir.i32])
    ir.Builder(module).insert(func.Func("f", ir.FunctionType((ir.i32,), (ir.i32,)), ir.Region(entry)))
    return module, ir.Builder(entry), entry.arguments[0]


def test_new_ops_are_inert_until_inserted_with_their_operands():
    module, builder, x = new_function()
    product = arith.MulI(arith.AddI(x, x), arith.Constant.of(3, ir.i32))
    assert not x.has_uses()
    builder.insert(func.Return([product]))
    ir.verify(module)
    assert [op.name for op in builder.block.ops] == ["arith.addi", "arith.constant", "arith.muli", "func.return"]
    assert [use.index for use in x.uses] == [1, 0]


def test_erasing_a_used_op_or_reading_an_erased_one_raises():
    _, builder, x = new_function()
    total = builder.insert(arith.AddI(x, x))
    end = builder.insert(func.Return([total]))
    with pytest.raises(ValueError, match="still uses it"):
        total.erase()
    end.erase()
    total.erase()
    assert not x.has_uses()
    with pytest.raises(ValueError, match="has been erased"):
        _ = total.lhs


def test_order_holds_under_many_insertions_at_one_place():
    _, builder, x = new_function()
    builder.insert(arith.AddI(x, x))
    anchor = builder.insert(arith.AddI(x, x))
    for _ in range(200):
        builder.position_before(anchor)
        anchor = builder.insert(arith.AddI(x, x))
    ops = builder.block.ops
    assert all(a.is_before(b) and not b.is_before(a) for a, b in itertools.pairwise(ops))


def test_clone_keeps_forward_references_and_shares_nothing():
    text = '"x.graph"() ({\n%a = "x.f"(%b) : (i1) -> i1\n%b = "x.g"(%a) : (i1) -> i1\n}) : () -> ()'
    module = ir.parse(text, allow_unregistered=True)
    copy = ir.clone(module)
    assert str(copy) == str(module)
    assert not {v for op in copy.walk() for v in op.operands} & {v for op in module.walk() for v in op.results}


@pytest.mark.parametrize("seed", range(20))
def test_dominators_agree_with_reachability(seed):
    rng = random.Random(seed)
    edges = [[rng.randrange(1, 9) for _ in range(rng.randint(1, 3))] for _ in range(9)]
    blocks = "".join(f'^b{n}: "x.br"()[{", ".join(f"^b{t}" for t in ts)}] : () -> ()\n' for n, ts in enumerate(edges))
    region = ir.parse(f'"x.cfg"() ({{{blocks}}}) : () -> ()', allow_unregistered=True).body.ops[0].regions[0]
    tree = DominatorTree(region)
    for removed in range(9):
        reached = [0] if removed else []
        for source in reached:
            reached += {target for target in edges[source] if target != removed} - set(reached)
        assert [tree.dominates(region.blocks[removed], b) for b in region.blocks] == [
            n not in reached for n in range(9)
        ]


def test_types_are_interned_and_freed():
    assert ir.VectorType([2, 3], ir.f32) is ir.parse_type("vector<2x3xf32>")
    assert ir.IntegerAttr(255, ir.i8) is ir.IntegerAttr(-1, ir.i8)
    unused = weakref.ref(ir.IntegerType(4321))
    gc.collect()
    assert unused() is None


def test_many_merged_constants_give_one_flat_location():
    uses = "".join(
        f'%c{n} = arith.constant 1 loc("f":{n % 2000}:1)\n"x.use"(%c{n}) : (i64) -> ()\n' for n in range(3000)
    )
    module = ir.parse(f"func.func @f() {{\n{uses}return }}", allow_unregistered=True)
    ir.Pipeline("canonicalize").run(module)
    [constant] = [op for op in module.walk() if isinstance(op, arith.Constant)]
    assert constant.location.metadata is ir.StringAttr("CSE")
    assert constant.location.locations == tuple(ir.FileLineColLoc("f", line, 1) for line in range(2000))


@pytest.mark.parametrize(
    ("step", "count", "message"),
    [("[#a{0}, #a{0}]", 60, "expands to more than"), ("[#a{0}]", 12_500, "nesting is limited")],
)
def test_aliases_that_could_not_be_printed_are_refused(step, count, message):
    text = "#a0 = [1]\n" + "".join(f"#a{n + 1} = {step.format(n)}\n" for n in range(count))
    with pytest.raises(ir.DiagnosticError, match=rf"-:\d+:1: error: .*{message}"):
        ir.parse(text)


def test_integers_of_thousands_of_digits_fold_and_print():
    text = """func.func @f() -> i40000 {{
      %a = arith.constant {} : i40000
      %b = arith.addi %a, %a : i40000
      return %b : i40000
    }}"""
    assert f"arith.constant {'8' * 9000} : i40000" in ir.opt(text.format("4" * 9000), "canonicalize")


NESTINGS = {
    "regions": lambda n: '"x.r"() ({' * n + "}) : () -> ()" * n,
    "types": lambda n: '"x.t"() : () -> ' + "tuple<" * n + ">" * n,
    "attributes": lambda n: '"x.a"() {a = ' + "[" * n + "]" * n + "} : () -> ()",
    "locations": lambda n: '"x.l"() : () -> () loc(' + '"n"(' * n + "unknown" + ")" * (n + 1),
}


@pytest.mark.parametrize("kind", NESTINGS)
def test_deep_nesting_works_up_to_a_limit(kind):
    printed = ir.opt(NESTINGS[kind](1500), "cse", allow_unregistered=True, debug_info=True, local_scope=True)
    assert max(printed.count(opener) for opener in "{<[(") >= 1499
    with pytest.raises(ir.DiagnosticError, match="nesting is limited"):
        ir.parse(NESTINGS[kind](MAX_NESTING + 1), allow_unregistered=True)
