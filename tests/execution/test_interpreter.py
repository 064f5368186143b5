"""The interpreter: values in and out, poison, undefined behaviour, limits and hooks."""

import math
import re
from pathlib import Path

import numpy
import programs
import pytest
from conftest import refold_command

import refold as ir
from refold.execution.faults import AbortError, LimitReachedError, UndefinedBehaviorError, UnsupportedError
from refold.execution.interpreter import Interpreter
from refold.execution.refinement import refines
from refold.execution.running import find_entry, interpret
from refold.execution.runtime_values import POISON, Aggregate, Array

DIVIDE = """func.func @divide(%a: i32, %b: i32) -> i32 {
  %q = arith.divsi %a, %b : i32
  return %q : i32
}
func.func @main(%b: i32) -> i32 {
  %q = call @divide(%b, %b) : (i32, i32) -> i32
  return %q : i32
}"""

PRELUDE = """
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %one = arith.constant 1 : i32
  %unknown = ub.poison : i1
  %heap = memref.alloc() : memref<2xi32>
  %slot = llvm.alloca %one x i32 : (i32) -> !llvm.ptr
"""
SYMBOLS = """
memref.global constant @fixed : memref<i32> = dense<1>
llvm.func @free(!llvm.ptr)
func.func @escape() -> memref<i32> {
  %local = memref.alloca() : memref<i32>
  return %local : memref<i32>
}
"""


def identity(type_):
    return f"func.func @main(%x: {type_}) -> {type_} {{ return %x : {type_} }}"


def run_body(body, result="", **options):
    ending = f"return %r : {result}" if result else "return"
    return interpret(f"{SYMBOLS} func.func @main() -> ({result}) {{ {PRELUDE} {body}\n {ending} }}", **options)


@pytest.mark.parametrize(
    ("type_", "given", "expected"),
    [
        ("i8", 255, -1),
        ("ui8", -1, 255),
        ("i1", 1, True),
        ("i128", -(1 << 127), -(1 << 127)),
        ("index", numpy.int16(-5), -5),
        ("f16", 0.1, 0.0999755859375),
        ("f32", -math.inf, -math.inf),
        ("complex<f32>", 1 + 2j, 1 + 2j),
        ("i32", POISON, POISON),
    ],
)
def test_scalars_pass_in_and_out(type_, given, expected):
    [result] = interpret(identity(type_), "main", given)
    assert (result, type(result)) == (expected, type(expected))


@pytest.mark.parametrize(
    ("type_", "given", "expected"),
    [
        ("vector<2x2xi8>", [[1, 255], [3, 4]], numpy.array([[1, -1], [3, 4]], "int8")),
        ("tensor<?xf32>", numpy.arange(6.0)[::2], numpy.array([0, 2, 4], "float32")),
        ("tensor<*xi1>", [[True], [False]], numpy.array([[True], [False]])),
        ("tensor<?x?xi16>", numpy.zeros((0, 3), "int16"), numpy.zeros((0, 3), "int16")),
        ("tensor<2xui4>", 9, numpy.array([9, 9], "uint8")),
        ("memref<2xindex, strided<[-3], offset: ?>>", [7, 8], numpy.array([7, 8], "int64")),
        ("memref<f64>", 0.5, numpy.array(0.5)),
    ],
)
def test_arrays_pass_in_and_out(type_, given, expected):
    numpy.testing.assert_array_equal(*interpret(identity(type_), "main", given), expected, strict=True)


@pytest.mark.parametrize(
    ("type_", "arguments", "message"),
    [
        ("i8", [256], "256 does not fit the type 'i8'"),
        ("i8", [1.5], "1.5 is not a value of type 'i8'"),
        ("i8", [], "@main takes 1 argument (i8), but got 0"),
        ("vector<2xi8>", [[1, 2, 3]], "the sizes [3] do not fit"),
        ("tensor<?x?xi8>", [[[1], [2, 3]]], "the rows differ in length"),
    ],
)
def test_bad_arguments_are_explained(type_, arguments, message):
    with pytest.raises(ir.DiagnosticError, match=re.escape(message)):
        interpret(identity(type_), "main", *arguments)


def test_stores_reach_the_array_that_was_passed():
    text = """func.func @main(%a: memref<?xf32>, %b: memref<?xf32>, %i: index) -> f32 {
      %x = arith.constant 2.5 : f32
      memref.store %x, %a[%i] : memref<?xf32>
      %seen = memref.load %b[%i] : memref<?xf32>
      return %seen : f32
    }"""
    array = numpy.zeros(3, "float32")
    assert interpret(text, "main", array, array, 1) == (2.5,)
    assert array.tolist() == [0, 2.5, 0]


def test_poison_stays_in_its_own_element():
    text = """func.func @main(%a: vector<3xi8>) -> vector<3xi8> {
      %sum = arith.addi %a, %a overflow<nsw> : vector<3xi8>
      return %sum : vector<3xi8>
    }"""
    assert interpret(text, "main", [1, 100, POISON])[0].tolist() == [2, None, None]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("%r = memref.load %heap[%c0] : memref<2xi32>", POISON),
        ("%r = llvm.load %slot : !llvm.ptr -> i32", POISON),
        ("%r = arith.select %unknown, %one, %one : i32", POISON),
        ("%p = ub.poison : i32  %t = arith.constant true  %r = arith.select %t, %one, %p : i32", 1),
        ("%p = ub.poison : i32  %r = llvm.freeze %p : i32", 0),
        (
            "%v = vector.broadcast %one : i32 to vector<2xi32>  %r = vector.extract %v[%c2] : i32 from vector<2xi32>",
            POISON,
        ),
        (
            "%t = arith.constant true  %p = ub.poison : memref<2xi32>  %m = arith.select %t, %heap, %p : memref<2xi32>"
            " memref.store %one, %m[%c0] : memref<2xi32>  %r = memref.load %heap[%c0] : memref<2xi32>",
            1,
        ),
    ],
)
def test_poison_spreads_only_where_it_is_used(body, expected):
    assert run_body(body, "i32") == (expected,)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("scf.if %unknown {}", "depends on a poison value of type 'i1'"),
        ("cf.cond_br %unknown, ^a, ^a  ^a:", "depends on a poison value"),
        ("ub.unreachable  ^a:", "it was reached"),
        ("scf.for %i = %c0 to %c2 step %c0 {}", "the step 0 is not positive"),
        ("%r = affine.apply affine_map<()[a, b] -> (a floordiv b)>()[%c2, %c0]", "a divisor is not positive"),
        ("%r = memref.load %heap[%c2] : memref<2xi32>", "the index [2] is outside the sizes [2]"),
        ("%r = memref.dim %heap, %c2 : memref<2xi32>", "there is no dimension 2"),
        ("memref.dealloc %heap : memref<2xi32>  %r = memref.load %heap[%c0] : memref<2xi32>", "was freed"),
        ("memref.dealloc %heap : memref<2xi32>  memref.dealloc %heap : memref<2xi32>", "twice"),
        ("%m = call @escape() : () -> memref<i32>  memref.store %one, %m[] : memref<i32>", "is out of scope"),
        ("%m = memref.get_global @fixed : memref<i32>  memref.store %one, %m[] : memref<i32>", "write to a constant"),
        ("%m = memref.alloc(%c0) : memref<?xi8>  %r = memref.cast %m : memref<?xi8> to memref<1xi8>", "do not fit"),
        ("%t = tensor.empty(%c0) : tensor<?xi8>  %r = tensor.cast %t : tensor<?xi8> to tensor<1xi8>", "do not fit"),
        ("%t = tensor.empty() : tensor<2xi8>  %r = tensor.extract %t[%c2] : tensor<2xi8>", "outside the sizes"),
        ("%r = llvm.load %slot : !llvm.ptr -> i64", "offsets 0 to 7 of an allocation of size 4"),
        ("%p = llvm.mlir.zero : !llvm.ptr  llvm.store %one, %p : i32, !llvm.ptr", "a null pointer"),
        ("llvm.call @free(%slot) : (!llvm.ptr) -> ()", "freeing stack memory"),
        ("llvm.call %slot() : !llvm.ptr, () -> ()", "not that of a function"),
        (
            "%p = llvm.getelementptr %slot[1] : (!llvm.ptr) -> !llvm.ptr, i8"
            " %r = llvm.load %p {alignment = 2} : !llvm.ptr -> i16",
            "not a multiple of 2",
        ),
        (
            "%p = llvm.getelementptr inbounds %slot[2] : (!llvm.ptr) -> !llvm.ptr, i32"
            " %q = llvm.getelementptr %p[-2] : (!llvm.ptr) -> !llvm.ptr, i32  llvm.store %one, %q : i32, !llvm.ptr",
            "depends on a poison value of type '!llvm.ptr'",
        ),
    ],
)
def test_undefined_behaviour_is_reported(body, message):
    with pytest.raises(UndefinedBehaviorError, match=re.escape(message)):
        run_body(body)


def test_a_fault_has_its_op_and_the_calls_that_led_there():
    with pytest.raises(UndefinedBehaviorError) as caught:
        interpret(DIVIDE, "main", 0)
    assert (caught.value.op.name, [call.name for call in caught.value.calls]) == ("arith.divsi", ["func.call"])
    assert re.search(r":2:8: error: undefined behaviour.*\n.*:6:8: note: in this call of @divide", str(caught.value))


@pytest.mark.parametrize(
    ("body", "error", "message"),
    [
        ("cf.br ^a  ^a: cf.br ^a  ^b:", LimitReachedError, "more than 1000 steps"),
        (
            "%n = arith.constant 0x7FFFFFFFFFFFFFF : index  scf.forall (%i, %j) in (%n, %n) {}",
            LimitReachedError,
            "steps",
        ),
        ("call @main() : () -> ()", LimitReachedError, "more than 10000 nested calls"),
        ("%r = arith.constant dense<1> : tensor<99999999999xi8>", LimitReachedError, "elements"),
        ('%no = arith.constant false  cf.assert %no, "too late"', AbortError, "too late"),
        ('llvm.inline_asm "nop", "" : () -> ()', UnsupportedError, "llvm.inline_asm"),
        ("%r = arith.constant dense<1> : memref<2xi8>", UnsupportedError, "has no memory"),
        ("%r = arith.constant 1 : i8  llvm.return %r : i8  ^b:", UnsupportedError, "returns other types"),
    ],
)
def test_other_endings_have_their_own_classes(body, error, message):
    with pytest.raises(error, match=message) as caught:
        run_body(body, max_steps=1_000_000 if "call" in body else 1000)
    assert str(caught.value).count("\n") < 20


@pytest.mark.parametrize("name", ["llvm.sdiv", "llvm.srem", "arith.divsi"])
def test_poison_divided_by_a_safe_divisor_is_poison(name):
    text = f"func.func @main(%a: i8, %b: i8) -> i8 {{ %r = {name} %a, %b : i8  return %r : i8 }}"
    assert ir.interpret(text, "main", ir.POISON, 7) == (ir.POISON,)
    with pytest.raises(UndefinedBehaviorError):
        ir.interpret(text, "main", ir.POISON, -1)


@pytest.mark.parametrize(("endianness", "expected"), [("little", 0x04), ("big", 0x01)])
def test_memory_follows_the_data_layout(endianness, expected):
    text = f"""module attributes {{dlti.dl_spec = #dlti.dl_spec<
        "dlti.endianness" = "{endianness}", i64 = dense<64> : vector<2xi64>>}} {{
      llvm.func @main(%x: i32) -> i8 {{
        %p = llvm.mlir.constant(1 : i32) : i32
        %slot = llvm.alloca %p x !llvm.struct<(i8, i64)> : (i32) -> !llvm.ptr
        %field = llvm.getelementptr %slot[0, 1] : (!llvm.ptr) -> !llvm.ptr, !llvm.struct<(i8, i64)>
        llvm.store %x, %field : i32, !llvm.ptr
        %byte = llvm.getelementptr %slot[8] : (!llvm.ptr) -> !llvm.ptr, i8
        %r = llvm.load %byte : !llvm.ptr -> i8
        llvm.return %r : i8
      }} }}"""
    assert interpret(text, "main", 0x01020304) == (expected,)


@pytest.mark.parametrize(
    ("expression", "expected"),
    [("a floordiv b", -4), ("a ceildiv b", -3), ("a mod b", 1), ("a floordiv -2", 3), ("(a + b) * (a + b) - a", 32)],
)
def test_affine_expressions(expression, expected):
    text = f"""func.func @main(%a: index, %b: index) -> index {{
      %r = affine.apply affine_map<()[a, b] -> ({expression})>()[%a, %b]
      return %r : index
    }}"""
    assert interpret(text, "main", -7, 2) == (expected,)
    assert interpret(text, "main", POISON, 2) == (POISON,)


def test_scalable_vectors_follow_vscale():
    assert run_body("%r = vector.step : vector<[2]xindex>", "vector<[2]xindex>", vscale=2)[0].tolist() == [0, 1, 2, 3]


def test_hooks_stand_in_for_what_is_unknown():
    text = """func.func private @outside(i8) -> i8
    func.func @main(%x: i8) -> i8 {
      %y = "other.op"(%x) : (i8) -> i8
      %z = call @outside(%y) : (i8) -> i8
      return %z : i8
    }"""
    main = find_entry(ir.parse(text, allow_unregistered=True), "main")
    hooks = {"on_unsupported": lambda op, xs: [xs[0] + 1], "on_external_call": lambda op, xs: [xs[0] * 2]}
    assert Interpreter(**hooks).call(main, [4]) == [10]
    with pytest.raises(UnsupportedError, match="@outside has no body"):
        Interpreter(on_unsupported=hooks["on_unsupported"]).call(main, [4])


def test_an_op_can_interpret_itself():
    dialect = ir.Dialect("repeating")

    class Done(ir.Op, name=dialect / "done", traits=[ir.Terminator]):
        value: ir.Operand

    class Twice(ir.Op, name=dialect / "twice"):
        start: ir.Operand
        body: ir.Region
        result: ir.Result

        def interpret(self, frame):
            return frame.run(self.body, frame.run(self.body, [frame[self.start]]))

    text = """func.func @main(%x: i32) -> i32 {
      %r = "repeating.twice"(%x) ({
      ^bb0(%y: i32):
        %square = arith.muli %y, %y : i32
        "repeating.done"(%square) : (i32) -> ()
      }) : (i32) -> i32
      return %r : i32
    }"""
    assert interpret(text, "main", 3) == (81,)


def test_refinement():
    pair = ir.VectorType((2,), ir.f32)
    assert refines(Array([2], [5, 0x7FC00001]), Array([2], [POISON, 0xFFC00000]), pair)
    assert not refines(Array([2], [POISON, 0]), Array([2], [5, 0]), pair)
    assert not refines(0x80000000, 0, ir.f32)
    assert not refines(0x7FC00001, 0x7FC00000, ir.i32)
    assert not refines(POISON, Aggregate([POISON, 1]), ir.ComplexType(ir.i8))


@pytest.mark.parametrize("seed", range(5))
def test_random_programs_agree_with_machine_code(seed, execute):
    text = programs.module(seed, 3, 40)
    assert interpret(text) == (execute(text),)


def test_the_manual_is_right():
    [example] = re.findall(
        r"```python\n(import .*?)```", (Path(__file__).parents[2] / "docs/running.md").read_text(), re.S
    )
    names = {}
    exec(example, names)
    assert names["counts"].tolist() == [5, 7, 7]


def test_the_command_prints_each_result():
    types = "i8, f32, f64, i1, vector<2xi8>"
    text = f"""func.func @f(%a: i8, %b: f32, %c: f64, %d: i1, %e: vector<2xi8>) -> ({types}) {{
      return %a, %b, %c, %d, %e : {types}
    }}"""
    printed = refold_command("run", "-", "--entry", "f", "-3", "-1e-1", "-inf", "true", "[0xFF, poison]", text=text)
    assert printed == (0, "-3\n-0.1\n-inf\n1\n[-1, poison]\n", "")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["0"], "  %q = arith.divsi %a, %b : i32\n       ^"),
        (["one"], "'one' is not a number"),
        (["[1"], "is not one number or list"),
        (["--entry", "other"], "there is no function @other with a body; the module defines @divide, @main"),
    ],
)
def test_the_command_explains_failures(words, message, tmp_path):
    (tmp_path / "divide.mlir").write_text(DIVIDE)
    status, output, errors = refold_command("run", tmp_path / "divide.mlir", *words)
    assert (status, output) == (1, "")
    assert message in errors


def test_the_command_prints_the_same_from_machine_code():
    assert refold_command("run", "-", "--jit", "--entry", "divide", "-7", "2", text=DIVIDE) == (0, "-3\n", "")
