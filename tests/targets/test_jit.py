"""Calling compiled functions."""

import gc
import re
import runpy
from pathlib import Path

import numpy as np
import programs
import pytest
from conftest import refold_command

import refold as ir
from refold.targets.jit import jit
from refold.targets.lowering import lowered

ROOT = Path(__file__).parents[2]
STRIDED = "memref<?x?xf32, strided<[?, ?], offset: ?>>"
TEXT = f"""
func.func @fill(%value: f32, %out: memref<?x3xf32> loc("out")) {{
  %c0 = arith.constant 0 : index
  %rows = memref.dim %out, %c0 : memref<?x3xf32>
  affine.for %i = 0 to %rows {{
    affine.for %j = 0 to 3 {{ affine.store %value, %out[%i, %j] : memref<?x3xf32> }}
  }}
  return
}}
func.func @at(%a: {STRIDED}, %i: index, %j: index) -> f32 {{
  %x = memref.load %a[%i, %j] : {STRIDED}
  return %x : f32
}}
func.func @shifted(%a: memref<2xi8, strided<[2], offset: 5>>) -> i8 {{
  %x = affine.load %a[1] : memref<2xi8, strided<[2], offset: 5>>
  return %x : i8
}}
func.func @odd(%a: memref<6xi64>) -> memref<3xi64, strided<[2], offset: 1>> {{
  %view = memref.subview %a[1] [3] [2] : memref<6xi64> to memref<3xi64, strided<[2], offset: 1>>
  return %view : memref<3xi64, strided<[2], offset: 1>>
}}
func.func @copy(%a: memref<4xf64>) -> (memref<4xf64>, memref<*xf64>) {{
  %new = memref.alloc() : memref<4xf64>
  memref.copy %a, %new : memref<4xf64> to memref<4xf64>
  %unranked = memref.cast %new : memref<4xf64> to memref<*xf64>
  return %new, %unranked : memref<4xf64>, memref<*xf64>
}}
func.func @rank(%a: memref<*xi1>) -> index {{
  %rank = memref.rank %a : memref<*xi1>
  return %rank : index
}}
memref.global constant @primes : memref<3xi16> = dense<[2, 3, 5]>
func.func @table() -> memref<3xi16> {{
  %primes = memref.get_global @primes : memref<3xi16>
  return %primes : memref<3xi16>
}}
func.func @quotient(%a: i128, %b: i128) -> i128 {{
  %q = arith.divsi %a, %b : i128
  return %q : i128
}}
func.func @pick(%c: i1, %a: i8, %b: i8) -> i8 {{
  cf.cond_br %c, ^end(%a : i8), ^end(%b : i8)
^dead:
  cf.br ^end(%a : i8)
^end(%x: i8):
  return %x : i8
}}
func.func @sine(%x: f16) -> f16 {{
  %y = math.sin %x : f16
  return %y : f16
}}
func.func @dangling() -> memref<?xi8> {{
  %slot = memref.alloca() : memref<4xi8>
  %view = memref.cast %slot : memref<4xi8> to memref<?xi8>
  return %view : memref<?xi8>
}}
func.func @rounded(%x: f32, %y: f64) -> (bf16, bf16) {{
  %a = arith.truncf %x : f32 to bf16
  %b = arith.truncf %y : f64 to bf16
  return %a, %b : bf16, bf16
}}
llvm.func extern_weak @nowhere()
llvm.func @weak_address() -> !llvm.ptr {{
  %address = llvm.mlir.addressof @nowhere : !llvm.ptr
  llvm.return %address : !llvm.ptr
}}
func.func @higher(%f: () -> ()) {{ return }}
"""


@pytest.fixture(scope="module")
def compiled():
    return jit(TEXT)


def test_values_of_each_type_come_back_as_they_went():
    values = {
        "i1": True,
        "i7": -64,
        "ui8": 255,
        "index": -(1 << 63),
        "i200": -(1 << 150),
        "f16": 0.5,
        "bf16": -3.0,
        "f32": float("inf"),
        "f64": 0.1,
        "f8E4M3FN": 1.5,
        "complex<f32>": 1 - 2j,
        "!llvm.ptr": 1 << 40,
        "vector<2x3xi1>": [[True, False, True], [False, False, True]],
        "vector<f32>": 2.0,
        "!llvm.struct<(i8, array<2 x f64>)>": (-1, (1.0, 2.0)),
    }
    types, names = ", ".join(values), [f"%{number}" for number in range(len(values))]
    parameters = ", ".join(f"{name}: {type_}" for name, type_ in zip(names, values, strict=True))
    same = jit(f"func.func @same({parameters}) -> ({types}) {{ return {', '.join(names)} : {types} }}").same
    results = same(*values.values())
    assert [each.tolist() if isinstance(each, np.ndarray) else each for each in results] == list(values.values())


def test_scalars(compiled):
    assert compiled.quotient(-(10**30), 10**11) == -(10**19)
    assert (compiled.pick(True, 1, 2), compiled["pick"](np.False_, 1, np.uint8(255))) == (1, -1)
    assert compiled.sine(1) == np.sin(np.float16(1))
    assert compiled.weak_address() == 0


def test_rounding_to_bf16(compiled):
    step = 2.0**-7
    assert compiled.rounded(1 + step / 2, 1 + step / 2) == (1, 1)
    assert compiled.rounded(1 + 3 * step / 2, 1 + step / 2 + 2**-40) == (1 + 2 * step, 1 + step)
    assert compiled.rounded(3.4e38, -1 - 3 * step / 2 + 2**-40) == (np.inf, -1 - step)
    assert compiled.rounded(-np.inf, 1e300) == (-np.inf, np.inf)
    assert np.isnan(compiled.rounded(np.nan, np.nan)).all()


def test_arrays_are_used_in_place(compiled):
    array = np.zeros((4, 3), np.float32)
    assert compiled.fill(2.5, array[1:3]) is None
    assert array.tolist() == [[0] * 3, [2.5] * 3, [2.5] * 3, [0] * 3]
    compiled.fill(1, array[::7])  # the stride of a single row does not matter
    compiled.fill(9, array[:0])
    assert array[:, 0].tolist() == [1, 2.5, 2.5, 0]


def test_layouts(compiled):
    grid = np.arange(20, dtype=np.float32).reshape(4, 5)
    for view in (grid.T, grid[::-1, ::2], np.broadcast_to(grid[1], (3, 5))):
        assert compiled.at(view, 2, 1) == view[2, 1]
    assert compiled.shifted(np.arange(4, dtype=np.int8)[1::2]) == 3
    assert compiled.rank(np.zeros((1, 2, 3), bool)) == 3


def test_vectors_on_memory_that_is_aligned_only_for_its_elements():
    double = jit("""func.func @double(%a: memref<?x?xf32>) {
      %c0 = arith.constant 0 : index
      %pad = arith.constant 0.0 : f32
      %v = vector.transfer_read %a[%c0, %c0], %pad : memref<?x?xf32>, vector<4x8xf32>
      %sum = arith.addf %v, %v : vector<4x8xf32>
      vector.transfer_write %sum, %a[%c0, %c0] : vector<4x8xf32>, memref<?x?xf32>
      return
    }""").double
    memory = np.ones(17, np.float32)
    double(memory[1:16].reshape(3, 5))
    assert memory.tolist() == [1, *[2] * 15, 1]


def test_a_returned_view_shares_its_argument(compiled):
    array = np.arange(6)
    compiled.odd(array)[:] = -1
    assert array.tolist() == [0, -1, 2, -1, 4, -1]
    array.flags.writeable = False
    assert not compiled.odd(array).flags.writeable


def test_results_outlive_their_module_and_each_other():
    compiled = jit(TEXT, opt_level=0)
    table, (ranked, unranked), odd = compiled.table(), compiled.copy(np.arange(4.0)), compiled.odd(np.arange(6))
    assert np.shares_memory(ranked, unranked)
    copy = compiled.copy
    del compiled, ranked
    gc.collect()
    assert copy(np.ones(4))[0].tolist() == [1] * 4
    del copy
    gc.collect()
    assert (table.tolist(), unranked.tolist(), odd.tolist()) == ([2, 3, 5], [0, 1, 2, 3], [1, 3, 5])


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.zeros((2, 3)), "expected the dtype float32, but got float64"),
        (np.zeros((2, 3), ">f4"), "expected the dtype float32, but got >f4"),
        (np.zeros(3, np.float32), "expected rank 2, but got rank 1"),
        (np.zeros((2, 4), np.float32), "expected the shape [?, 3], but got [2, 4]"),
        (np.zeros((3, 3), np.float32).T, "expected the strides [3, 1], in elements, but got [1, 3]"),
        (np.zeros(25, np.uint8)[1:].view(np.float32).reshape(2, 3), "its address and strides must be multiples"),
        (np.frombuffer(bytes(24), np.float32).reshape(2, 3), "the array is read-only"),
        ([[0.0] * 3], "expected a NumPy array, but got list"),
    ],
)
def test_a_wrong_array_is_named(compiled, array, message):
    with pytest.raises(
        ir.DiagnosticError, match=re.escape(f"argument #1 of @fill ('out', memref<?x3xf32>): {message}")
    ):
        compiled.fill(1.0, array)


def test_other_mistakes_in_a_call(compiled):
    for call, message in [
        (lambda: compiled.pick(True, 256, 0), r"argument #1 of @pick \(i8\): 256 does not fit"),
        (lambda: compiled.pick(True, 0, 1.5), "argument #2 .* a float is not a value of type 'i8'"),
        (lambda: compiled.sine(10**400), "argument #0 .* too large"),
        (lambda: compiled.pick(True), r"@pick takes 3 arguments \(i1, i8, i8\), but got 1"),
        (compiled.dangling, "it returns a memref.alloca"),
        (lambda: compiled.higher(print), "@higher cannot be called from Python"),
    ]:
        with pytest.raises(ir.DiagnosticError, match=message):
            call()
    with pytest.raises(AttributeError, match="no function @fil; the module defines fill, at"):
        compiled.fil()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("func.func private @absent()\nfunc.func @f() { call @absent() : () -> () return }", "1:1: error: @absent is"),
        ("func.func @f() {\n %0 = shape.const_size 1 return }", "2:7: error: .*shape.const_size"),
        ("func.func @f(%t: tuple<i8>) { return }", "(?s)1:1: error: .*func.func.*tuple<i8>"),
        ("llvm.mlir.global internal thread_local @g(0 : i8) : i8", "thread-local"),
        ('llvm.func @f() { llvm.call_intrinsic "llvm.absent"() : () -> () llvm.return }', "LLVM cannot compile"),
    ],
)
def test_what_cannot_be_compiled(text, message):
    with pytest.raises(ir.DiagnosticError, match=message):
        jit(text)


def test_constructors_run_first():
    compiled = jit("""
        llvm.mlir.global internal @g(0 : i8) : i8
        llvm.mlir.global_ctors ctors = [@set], priorities = [1 : i32], data = [#llvm.zero]
        llvm.func internal @set() {
          %g = llvm.mlir.addressof @g : !llvm.ptr
          %five = llvm.mlir.constant(5 : i8) : i8
          llvm.store %five, %g : i8, !llvm.ptr
          llvm.return
        }
        llvm.func @get() -> i8 {
          %g = llvm.mlir.addressof @g : !llvm.ptr
          %x = llvm.load %g : !llvm.ptr -> i8
          llvm.return %x : i8
        }""")
    assert compiled.get() == 5


def test_the_matrix_product_is_numpys():
    benchmark = runpy.run_path(str(ROOT / "benchmarks" / "matmul.py"))
    module = ir.parse(benchmark["TEXT"])
    before = str(module)
    a, b, c = np.random.default_rng(1).integers(-9, 10, (3, 256, 256)).astype(np.float32)
    jit(module).matmul(a, b, c)
    assert (c == a @ b).all()
    assert str(module) == before


@pytest.mark.parametrize("seed", range(3))
def test_generated_programs_agree_with_upstream(seed, execute, upstream):
    text = programs.module(seed, 2, 20)
    assert jit(text).main() == execute(text)
    assert "define i64 @main" in upstream("mlir-translate", str(lowered(ir.parse(text))), "--mlir-to-llvmir")


def test_the_command_prints_as_the_interpreter_does():
    text = """func.func @main(%v: vector<2xf32>, %a: memref<?xi32>) -> memref<?xi32> {
      vector.print %v : vector<2xf32>
      vector.print str "done\\n"
      return %a : memref<?xi32>
    }"""
    assert refold_command("run", "--jit", "-", "[1.5,2]", "[3,4]", text=text) == (0, "( 1.5, 2 )\ndone\n[3, 4]\n", "")


def test_a_failed_assertion_shows_its_message():
    text = 'func.func @main(%c: i1) { cf.assert %c, "it was false" return }'
    status, output, errors = refold_command("run", "--jit", "-", "false", text=text)
    assert status != 0
    assert "it was false" in output + errors


@pytest.mark.parametrize(
    ("element", "lanes", "count"), [("f32", 16, 5), ("f32", 20, 16), ("f64", 8, 3), ("f64", 13, 6)]
)
def test_lanes_that_are_known_to_be_off_are_not_read(element, lanes, count):
    memory, rows = f"memref<2x32x{element}>", f"vector<2x{lanes}x{element}>"
    text = f"""func.func @f(%m: {memory}, %rows: index) -> {rows} {{
      %zero = arith.constant 0 : index
      %count = arith.constant {count} : index
      %padding = arith.constant -2.0 : {element}
      %mask = vector.create_mask %rows, %count : vector<2x{lanes}xi1>
      %v = vector.transfer_read %m[%zero, %zero], %padding, %mask {{in_bounds = [true, true]}} : {memory}, {rows}
      return %v : {rows} }}"""
    values = np.arange(64, dtype=f"float{element[1:]}").reshape(2, 32)
    assert jit(text).f(values, 1).tolist() == [[*range(count), *[-2] * (lanes - count)], [-2] * lanes]
