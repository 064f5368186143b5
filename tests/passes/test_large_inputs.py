"""The ways that large inputs take give the answers that small ones get."""

import random

import pytest

import refold as ir
from refold.dialects import arith, llvm, scf
from refold.ir.queries.symbols import symbol_references

ROWS = 150


def test_each_reader_of_a_long_forked_chain_of_insertions_gets_its_member():
    rng, type_ = random.Random(0), f"!llvm.array<{ROWS} x array<2 x i32>>"
    lines, states, expected = [], [{}], []
    for number in range(1, 600):
        source = number - 1 if number % 100 else number // 2
        place = rng.randrange(ROWS), rng.randrange(2)
        states.append(states[source] | {place: number})
        lines.append(f"%k{number} = llvm.mlir.constant({number} : i32) : i32")
        lines.append(f"%v{number} = llvm.insertvalue %k{number}, %v{source}{list(place)} : {type_}")
    for number in range(300):
        source, place = rng.randrange(len(states)), (rng.randrange(ROWS), rng.randrange(2))
        expected.append(states[source].get(place, place))
        lines.append(f"%e{number} = llvm.extractvalue %v{source}{list(place)} : {type_}")
        lines.append(f"llvm.call @use(%e{number}) : (i32) -> ()")
    text = "\n".join([f"llvm.func @use(i32)\nllvm.func @f(%v0: {type_}) {{", *lines, "llvm.return\n}"])
    ops = ir.parse(ir.opt(text, "canonicalize")).walk()
    used = [op.operand(0) for op in ops if isinstance(op, llvm.Call)]
    assert [ir.constant(value) or value.defining_op.position for value in used] == expected
    assert not any(isinstance(op, llvm.InsertValue) for op in ops)


def test_references_are_found_in_attributes_that_ops_share():
    shared = ir.parse_attribute("[[1, 2], {a = [@deep]}, @near]")
    first = ir.Module().set_attributes({"app.a": shared})
    second = ir.Module().set_attributes({"app.a": ir.ArrayAttr((shared.elements[0], shared)), "app.b": ir.unit})
    for op in first, second, first:
        references = symbol_references(op)
        assert sorted(reference.root for reference in references) == ["deep", "near"]
        references.clear()


def nest(size):
    loops = "".join(f"scf.for %{name} = %c0 to %n step %c1 {{\n" for name in "ijk")
    return ir.parse(f"""func.func @f(%m: memref<?xindex>) {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %n = arith.constant {size} : index
      {loops}
        %a = arith.addi %i, %j : index
        %b = arith.addi %a, %k : index
        memref.store %b, %m[%k] : memref<?xindex>
      }} }} }}
      return
    }}""")


def copy_body(op, rw, index):
    body = op.regions[0].entry
    mapping = {body.arguments[0]: rw.value(arith.Constant.of(index))}
    for inner in body.ops[:-1]:
        rw.insert(ir.clone(inner, mapping))


def test_unrolling_a_nest_is_not_taken_for_endless():
    @ir.pattern
    def unroll(op: scf.For, rw: ir.Rewriter) -> None:
        for index in range(24):
            copy_body(op, rw, index)
        rw.erase(op)

    module = nest(24)
    assert ir.apply_greedily(module, [unroll]).converged
    assert sum(op.name == "memref.store" for op in module.walk()) == 24**3


def test_peeling_for_ever_is_still_endless():
    @ir.pattern
    def peel(op: scf.For, rw: ir.Rewriter) -> None:
        if not any(isinstance(inner, scf.For) for inner in op.regions[0].ops):
            copy_body(op, rw, 0)
            rw.modified(op)

    with pytest.raises(ir.DiagnosticError, match=r"(?s)keep growing the IR: peel.*watch_for_cycles=False"):
        ir.apply_greedily(nest(2), [peel])


def deep_nest(innermost, levels=40):
    loops = "".join(f"scf.for %i{level} = %n to %m step %m {{\n" for level in range(levels))
    return (
        f"func.func @f(%n: index, %m: index, %buffer: memref<index>) {{\n{loops}{innermost}\n{'}' * levels}\nreturn }}"
    )


@pytest.mark.parametrize("pipeline", ["canonicalize", "canonicalize{max-iterations=1}", "cse"])
def test_a_deep_nest_stays_only_while_it_has_an_effect(pipeline):
    store = "memref.store %n, %buffer[] : memref<index>"
    assert ir.opt(deep_nest(store), pipeline).count("scf.for") == 40
    assert "scf.for" not in ir.opt(deep_nest("%v = memref.load %buffer[] : memref<index>"), pipeline)
    never = f"%never = arith.constant false\nscf.if %never {{ {store} }}"
    assert ("scf.for" in ir.opt(deep_nest(never), pipeline)) == (pipeline == "cse")


def test_dominance_is_found_anew_after_a_branch_changes():
    module = ir.parse("""func.func @f(%c: i1) {
      cf.cond_br %c, ^define, ^end
    ^define:
      %v = arith.constant 1 : i32
      cf.br ^use
    ^use:
      %w = arith.addi %v, %v : i32
      cf.br ^end
    ^end:
      return
    }""")
    entry, define, use, _ = module.walk()[1].regions[0].blocks
    entry.terminator.set_successors([define, use])
    with pytest.raises(ir.DiagnosticError, match="does not dominate"):
        ir.verify(module)


def test_an_override_of_plain_effects_is_asked_for_each_op():
    with ir.registry_scope():
        marks = ir.Dialect("marks")

        class Plain(ir.Op, traits=[ir.PlainEffects], syntax="attr-dict"):
            def effects(self):
                return []

        class Marked(Plain, name=marks / "op"):
            def effects(self):
                return [ir.Effect("write")] if self.attribute("writes") else []

        assert ir.opt("marks.op\nmarks.op {writes}\nmarks.op\n", "cse").count("marks.op") == 1
