"""`refold compare`: only what holds for all inputs is proved, and what is refuted shows in a run."""

import json
import random

import numpy as np
import pytest
from conftest import refold_command, refold_opt

import refold as ir
from refold.checking.monitor.checker import RewriteChecker
from refold.checking.prove.proofs import judge
from refold.checking.symbolic.formulas import Formulas
from refold.checking.symbolic.solving import evaluator
from refold.dialects import memref, vector
from refold.semantics.operators import OPERATORS
from refold.semantics.terms import Bits


def verdict(before, after, **options):
    return next(verdict for verdict in ir.compare(before, after, **options) if verdict.name == "f")


def changed(text, old, new):
    assert old in text
    return text.replace(old, new)


@pytest.mark.parametrize("seed", range(20))
def test_normal_forms_keep_the_value(seed):
    chance, formulas = random.Random(seed), Formulas()
    given = {formulas.variable(name, 8): chance.choice([0, 1, 128, 255, chance.getrandbits(8)]) for name in "abc"}
    pool = [*given.items(), *((formulas.constant(n, 8), n) for n in (0, 1, 3, 255))]
    value_of = evaluator(given.__getitem__)
    for _ in range(300):
        (a, x), (b, y), (c, z) = (chance.choice(pool[chance.choice((0, -7)) :]) for _ in range(3))
        name = chance.choice(
            [
                "add",
                "sub",
                "mul",
                "and",
                "or",
                "xor",
                "shl",
                "lshr",
                "ashr",
                "udiv",
                "urem",
                "sdiv",
                "srem",
                "eq",
                "ult",
                "slt",
                "cut",
            ]
        )
        byte = Bits("input", ir.i8)
        term = Bits(name, ir.i1 if name in ("eq", "ult", "slt") else ir.i8, byte, byte)
        if name == "cut":
            start, width = chance.randrange(9), chance.randrange(1, 9)
            made = formulas.resize(formulas.extract(formulas.concat(a, b), start, width), 8, is_signed=True)
            part = (x << 8 | y) >> start & (1 << width) - 1
            expected = part - (part >> width - 1 << width)
        else:
            made, expected = formulas.apply(term, [a, b]), OPERATORS[name](term, x, y)
        if made.width == 1:
            made, expected = formulas.select(made, c, a), z if expected else x
        assert made.low <= value_of(made) == expected % 256 <= made.high
        pool.append((made, expected % 256))


BRANCHING = """func.func @f(%a: i32, %b: i32, %m: memref<4xi32>) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %k = arith.constant 100003 : i32
  %p = arith.muli %a, %b : i32
  %hit = arith.cmpi eq, %p, %k : i32
  %wide = arith.index_cast %a : i32 to index
  %i = arith.andi %wide, %c3 : index
  scf.if %hit {
    memref.store %b, %m[%i] : memref<4xi32>
  }
  %r = scf.for %j = %c0 to %i step %c1 iter_args(%sum = %a) -> i32 {
    %x = memref.load %m[%j] : memref<4xi32>
    %next = arith.addi %sum, %x : i32
    scf.yield %next : i32
  }
  return %r : i32
}"""


@pytest.mark.parametrize("pipeline", ["canonicalize", "convert-scf-to-cf", "convert-scf-to-cf,convert-to-llvm"])
def test_branches_loops_and_memory_across_lowerings(pipeline):
    assert verdict(BRANCHING, ir.opt(BRANCHING, pipeline)).status == "proved"
    dropped = changed(BRANCHING, "memref.store %b, %m[%i] : memref<4xi32>", "")
    found = verdict(BRANCHING, ir.opt(dropped, pipeline))
    assert found.status == "refuted"
    assert "leaves %arg2 as" in found.reason


SCALING = """func.func @f(%t: tensor<2x3xf32>, %u: tensor<3x2xf32>, %z: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %s = arith.mulf %t, %t : tensor<2x3xf32>
  %r = linalg.matmul ins(%s, %u : tensor<2x3xf32>, tensor<3x2xf32>) outs(%z : tensor<2x2xf32>) -> tensor<2x2xf32>
  return %r : tensor<2x2xf32>
}"""
BUFFERIZE = "convert-elementwise-to-linalg,one-shot-bufferize{bufferize-function-boundaries}"
TO_LLVM = f"{BUFFERIZE},convert-linalg-to-loops,convert-scf-to-cf,convert-to-llvm"


@pytest.mark.parametrize("pipeline", ["linalg-generalize-named-ops", BUFFERIZE, TO_LLVM])
def test_tensors_become_memrefs_and_descriptors(pipeline):
    assert verdict(SCALING, ir.opt(SCALING, pipeline)).status == "proved"
    assert verdict(SCALING, ir.opt(changed(SCALING, "mulf", "addf"), pipeline)).status == "refuted"


def test_memrefs_may_overlap_in_part():
    text = """func.func @f(%a: memref<2xi8>, %b: memref<2xi8>, %x: i8) -> i8 {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      {}
      {}
      return %r : i8
    }}"""
    lines = "memref.store %x, %a[%c1] : memref<2xi8>", "%r = memref.load %b[%c0] : memref<2xi8>"
    sides = text.format(*lines), text.format(*lines[::-1])
    assert "in the buffer of %arg0, 1 elements on" in verdict(*sides).reason
    apart = [changed(side, "%b: memref<2xi8>", "%b: memref<2xi8> {llvm.noalias}") for side in sides]
    assert verdict(*apart).status == "proved"


COUNTING = """func.func @f(%n: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %r = scf.for %i = %zero to %n step %one iter_args(%sum = %zero) -> i32 : i32 {
    %next = arith.addi %sum, %i : i32
    scf.yield %next : i32
  }
  return %r : i32
}"""


def test_a_loop_of_unknown_count_is_only_tested():
    found = verdict(COUNTING, ir.opt(COUNTING, "convert-scf-to-cf"))
    assert found.status == "tested"
    assert "up to 8" in found.reason


def binary(body, type_="i32"):
    function = f"func.func @f(%a: {type_}, %b: {type_}) -> {type_} {{ {body}\n return %r : {type_} }}"
    return f"func.func private @g(i32) -> i32\n{function}"


@pytest.mark.parametrize(
    ("before", "after", "status"),
    [
        ("%r = arith.addi %a, %b overflow<nsw> : i32", "%r = arith.addi %b, %a : i32", "proved"),
        ("%r = arith.addi %a, %b : i32", "%r = arith.addi %a, %b overflow<nsw> : i32", "refuted"),
        ("%q = arith.divui %a, %b : i32\n%r = arith.ori %a, %a : i32", "%r = arith.andi %a, %a : i32", "proved"),
        ("%r = arith.andi %a, %a : i32", "%q = arith.divui %a, %b : i32\n%r = arith.ori %a, %a : i32", "refuted"),
        (
            "%x = call @g(%a) : (i32) -> i32\n%r = arith.addi %x, %b : i32",
            "%x = call @g(%a) : (i32) -> i32\n%r = arith.addi %b, %x : i32",
            "proved",
        ),
        ("%x = call @g(%a) : (i32) -> i32\n%r = arith.ori %a, %a : i32", "%r = arith.ori %a, %a : i32", "refuted"),
        (
            '%c = arith.cmpi ne, %a, %b : i32\ncf.assert %c, ""\n%r = arith.ori %a, %b : i32',
            "%r = arith.ori %a, %b : i32",
            "refuted",
        ),
    ],
)
def test_poison_undefined_behaviour_and_effects(before, after, status):
    assert verdict(binary(before), binary(after)).status == status


def test_floats():
    def status(before, after):
        return verdict(binary(before, "f32"), binary(after, "f32")).status

    assert status("%r = arith.addf %a, %b : f32", "%r = arith.addf %b, %a : f32") == "proved"
    there_and_back = "%s = arith.addf %a, %b {0} : f32\n%r = arith.subf %s, %b {0} : f32"
    same = "%n = arith.negf %a : f32\n%r = arith.negf %n : f32"
    assert status(there_and_back.format(""), same) == "refuted"
    assert status(there_and_back.format("fastmath<fast>"), same) == "unknown"


def test_unregistered_ops_are_effects_unless_pure():
    twice = binary('%x = "my.op"(%a) : (i32) -> i32\n%y = "my.op"(%a) : (i32) -> i32\n%r = arith.addi %x, %y : i32')
    once = binary('%x = "my.op"(%a) : (i32) -> i32\n%r = arith.addi %x, %x : i32')
    assert "--pure" in verdict(twice, once).reason
    assert verdict(twice, once, pure=["my.op"]).status == "proved"
    assert verdict(twice, changed(once, "addi", "subi"), pure=["my.op"]).status == "refuted"


def test_pointers_get_made_up_memory():
    text = """llvm.func @f(%p: !llvm.ptr, %x: i32) {
      %one = llvm.mlir.constant(1 : i32) : i32
      %slot = llvm.alloca %one x i32 : (i32) -> !llvm.ptr
      llvm.store %x, %slot : i32, !llvm.ptr
      %inner = llvm.load %p : !llvm.ptr -> !llvm.ptr
      %y = llvm.load %slot : !llvm.ptr -> i32
      llvm.store %y, %inner : i32, !llvm.ptr
      llvm.return
    }"""
    assert verdict(text, ir.opt(text, "mem2reg")).status == "tested"
    assert verdict(text, changed(text, "llvm.store %y", "llvm.store %one")).status == "refuted"


def test_a_private_function_may_be_right_for_its_callers_alone():
    text = """func.func private @f(%x: i32) -> i32 { return %x : i32 }
    func.func @main() -> i32 { %c = arith.constant 4 : i32\n %r = call @f(%c) : (i32) -> i32\n return %r : i32 }"""
    assert [each.status for each in ir.compare(text, ir.opt(text, "sccp"))] == ["unknown", "proved"]


def test_the_command(tmp_path):
    before, after = tmp_path / "before.mlir", tmp_path / "after.mlirbc"
    before.write_text(BRANCHING)
    refold_opt("--cse", "--convert-scf-to-cf", "--emit-bytecode", "-o", after, text=BRANCHING)
    assert refold_command("compare", before, after)[:2] == (
        0,
        "@f: proved\n1 function: 1 proved, 0 tested, 0 refuted, 0 unknown\n",
    )
    status, out, _ = refold_command("compare", "--json", before, "-", text=changed(BRANCHING, "addi", "subi"))
    assert (status, json.loads(out)[0]["status"]) == (1, "refuted")
    assert refold_command("compare", before)[0] == 1


def log_with_a_fault(dumps, old, new):
    """The second pass is wrong, and so is all after it."""
    first, second, rest = dumps.partition("IR Dump After CSE")
    return first + second + changed(rest, old, new)


@pytest.mark.parametrize("pipeline", ["func.func(canonicalize,cse),convert-scf-to-cf", "canonicalize,cse,sccp"])
def test_a_log_names_the_first_bad_pass(tmp_path, pipeline):
    _, out, dumps = refold_opt(
        f"--pass-pipeline=builtin.module({pipeline})", "--mlir-print-ir-after-all", text=COUNTING
    )
    status, report, _ = refold_command("compare", "--log", "-", text=dumps + out)
    assert (status, "no pass is known to change" in report) == (0, True)
    status, report, _ = refold_command("compare", "--log", "-", text=log_with_a_fault(dumps, "addi", "subi"))
    assert status == 1
    assert report.endswith("the first pass that changed the meaning is CSE (cse)\n")


def test_a_log_is_followed_through_dumps_that_cannot_be_run():
    passes = "--cse", "--finalize-memref-to-llvm", "--convert-to-llvm", "--reconcile-unrealized-casts"
    text = """func.func @f(%m: memref<i32>, %x: i32) -> i32 {
      %held = memref.load %m[] : memref<i32>
      %r = arith.addi %held, %x : i32
      return %r : i32
    }"""
    dumps = refold_opt(*passes, "--mlir-print-ir-after-all", text=text)[2]
    assert "1 function: 1 proved" in refold_command("compare", "--log", "-", text=dumps)[1].splitlines()[-2]
    status, report, _ = refold_command("compare", "--log", "-", text=changed(dumps, "llvm.add ", "llvm.sub "))
    blamed = report.splitlines()[-1]
    assert (status, "(finalize-memref-to-llvm) or" in blamed, "cse" in blamed) == (1, True, False)


def test_a_log_is_run_on_given_inputs(tmp_path):
    np.savez(tmp_path / "in.npz", *(np.full(shape, 1.5, np.float32) for shape in ((2, 3), (3, 2), (2, 2))))
    dumps = refold_opt("--canonicalize", "--cse", "--mlir-print-ir-after-all", text=SCALING)[2]
    flags = "compare", "--log", "-", "--inputs", tmp_path / "in.npz"
    assert refold_command(*flags, text=dumps)[0] == 0
    status, report, _ = refold_command(*flags, text=log_with_a_fault(dumps, "mulf", "addf"))
    assert (status, "the meaning is CSE" in report) == (1, True)


def test_rules_on_vectors_are_proved_for_small_shapes():
    @ir.rule
    def there_and_back(x: ir.Value[ir.VectorType], t: ir.VectorType) -> ir.Rewrite:
        return ir.rewrite(vector.Transpose(vector.Transpose(x, (1, 0), t), (1, 0), x.type), to=x)

    @ir.rule
    def only_there(x: ir.Value[ir.VectorType]) -> ir.Rewrite:
        return ir.rewrite(vector.Transpose(x, (1, 0), x.type), to=x)

    assert "proved: for small shapes" in str(judge(there_and_back))
    assert judge(only_there).status == "refuted"


def test_the_checker_finds_what_no_trial_reaches():
    @ir.pattern
    def drop_store(op: memref.Store, rw: ir.Rewriter) -> None:
        rw.erase(op)

    class Dropping(ir.Pass):
        def run(self, op):
            ir.apply_greedily(op, [drop_store])

    callee = "func.func @same(%x: i32) -> i32 { return %x : i32 }"
    calling = callee + changed(BRANCHING, "return %r", "%s = call @same(%r) : (i32) -> i32\nreturn %s")
    for text in BRANCHING, calling:
        with pytest.raises(ir.DiagnosticError, match=r"drop_store .* changes the meaning"):
            ir.Pipeline(Dropping()).run(ir.parse(text), instruments=[RewriteChecker(None)])


def test_unknown_places_in_a_large_buffer_end_at_the_limit():
    text = """func.func @f(%a: index, %b: index) {
      %m = memref.alloc() : memref<100x100xf32>
      affine.for %i = 0 to 10 {
        %v = affine.load %m[%i + %a, %i + %b] : memref<100x100xf32>
        affine.store %v, %m[%i + %b, %i + %a] : memref<100x100xf32>
      }
      return
    }"""
    (verdict,) = ir.compare(text, ir.opt(text, "lower-affine"), effort=1)
    assert verdict.status == "tested"
    assert "steps" in verdict.reason


def test_results_whose_shape_depends_on_an_argument_are_not_proved_on_one_shape():
    text = """func.func @f(%c: i1, %x: i32) -> tensor<?xi32> {
      %one = tensor.splat %x : tensor<1xi32>
      %two = tensor.splat %x : tensor<2xi32>
      %a = tensor.cast %one : tensor<1xi32> to tensor<?xi32>
      %b = tensor.cast %two : tensor<2xi32> to tensor<?xi32>
      %r = scf.if %c -> tensor<?xi32> { scf.yield %a : tensor<?xi32> } else { scf.yield %b : tensor<?xi32> }
      return %r : tensor<?xi32>
    }"""
    assert ir.compare(text, ir.opt(text, "convert-scf-to-cf"))[0].status == "tested"
    assert ir.compare(text, text.replace("tensor<2x", "tensor<3x"))[0].status == "refuted"


def test_slices_and_reshapes_of_unknown_sizes_are_followed_to_the_end():
    text = """func.func @f(%m: memref<12xi8>, %rows: index, %columns: index, %n: index) -> i8 {
      %c0 = arith.constant 0 : index
      %open = memref.cast %m : memref<12xi8> to memref<?xi8>
      %grid = memref.expand_shape %open [[0, 1]] output_shape [%rows, %columns] : memref<?xi8> into memref<?x?xi8>
      %part = memref.subview %grid[0, 0] [%n, 1] [1, 1] : memref<?x?xi8> to memref<?x1xi8, strided<[?, 1]>>
      %r = memref.load %part[%c0, %c0] : memref<?x1xi8, strided<[?, 1]>>
      return %r : i8
    }"""
    load = "%part[%c0, %c0] : memref<?x1xi8, strided<[?, 1]>>"
    assert verdict(text, changed(text, load, "%m[%c0] : memref<12xi8>")).status == "proved"
    assert verdict(text, changed(text, load, "%m[%n] : memref<12xi8>")).status == "refuted"


def test_an_insertion_at_an_unknown_position():
    text = """func.func @f(%v: vector<3x2xi8>, %x: i8, %i: index) -> vector<3x2xi8> {
      %once = vector.insert %x, %v[%i, 0] : i8 into vector<3x2xi8>
      %twice = vector.insert %x, %once[%i, 0] : i8 into vector<3x2xi8>
      return %twice : vector<3x2xi8>
    }"""
    assert verdict(text, changed(text, "return %twice", "return %once")).status == "proved"
    assert verdict(text, changed(text, "%once[%i, 0]", "%once[%i, 1]")).status == "refuted"
