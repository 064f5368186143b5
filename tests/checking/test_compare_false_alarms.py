"""Right changes whose runs look different. None of them may be refuted."""

import pytest
from test_compare_soundness import function, verdict

import refold as ir

TWO_BUFFERS = "(%a: memref<2x2xi8>, %b: memref<2x2xi8>)"
TRANSPOSE = "linalg.transpose ins(%a : memref<2x2xi8>) outs(%b : memref<2x2xi8>) permutation = [1, 0]\nreturn"
COPY = "memref.copy %a, %b : memref<2x2xi8> to memref<2x2xi8>\nreturn"


@pytest.mark.parametrize(
    ("body", "passes"),
    [
        (TRANSPOSE, "convert-linalg-to-parallel-loops"),
        (TRANSPOSE, "linalg-generalize-named-ops"),
        (COPY, "convert-to-llvm,reconcile-unrealized-casts"),
    ],
)
def test_arguments_on_which_an_op_would_race_do_not_count(body, passes):
    text = function(TWO_BUFFERS, body)
    assert ir.compare(text, ir.opt(text, passes), effort=2)[0].status == "proved"


def test_other_overlaps_still_count():
    body = "%x = memref.load %a[%c0, %c0] : memref<2x2xi8>\nEARLY\n%y = memref.load %a[%c0, %c0] : memref<2x2xi8>"
    text = function(f"{TWO_BUFFERS} -> i8", body.replace("EARLY", COPY.removesuffix("return")) + "\nreturn %y : i8")
    assert verdict(text, "return %y", "return %x").status == "proved"
    store = "%k = arith.constant 7 : i8\nmemref.store %k, %b[%c0, %c0] : memref<2x2xi8>\n%y ="
    assert verdict(text.replace("%y =", store), "return %y", "return %x").status == "refuted"


def test_a_parallel_loop_may_run_in_another_order():
    body = """scf.parallel (%i) = (%c0) to (%c2) step (%c1) {
      %j = arith.subi %c1, %i : index
      %x = memref.load %a[%c0, %i] : memref<2x2xi8>
      memref.store %x, %b[%c0, %j] : memref<2x2xi8>
    }\nreturn"""
    text = function(TWO_BUFFERS, body)
    mirrored = text.replace("%c0, %i]", "%c0,%j]").replace("%c0, %j]", "%c0,%i]")
    assert ir.compare(text, mirrored, effort=2)[0].status == "proved"


def test_atomics_in_a_callee_do_not_race():
    callee = """func.func @bump(%m: memref<i8>, %x: i8) {
      %old = memref.atomic_rmw addi %x, %m[] : (i8, memref<i8>) -> i8
      return
    }"""
    body = "scf.for %i = %c0 to %c4 step %c1 { func.call @bump(%m, %x) : (memref<i8>, i8) -> () }\nreturn"
    text = function("(%m: memref<i8>, %x: i8)", body, callee)
    assert verdict(text, "scf.for %i = %c0 to %c4 step %c1", "scf.forall (%i) in (4)").status == "tested"


def test_a_slow_loop_is_not_a_wrong_one():
    loop = """scf.for %i = %zero to %n step %one iter_args(%sum = %zero) -> i32 : i32 {
      %next = arith.addi %sum, %one : i32
      scf.yield %next : i32
    }"""
    closed = "arith.maxsi %n, %zero : i32"
    body = f"%zero = arith.constant 0 : i32\n%one = arith.constant 1 : i32\n%r = {closed}\nreturn %r : i32"
    found = verdict(function("(%n: i32) -> i32", body), closed, loop)
    assert (found.status, found.reason[-19:]) == ("unknown", "it may only be slow")


def test_an_address_inside_a_struct_may_move():
    spare = "%spare = llvm.alloca %n x i8 : (i64) -> !llvm.ptr"
    text = f"""llvm.func @malloc(i64) -> !llvm.ptr
    llvm.func @f(%x: i64) -> !llvm.struct<(ptr, i64)> {{
      %n = llvm.mlir.constant(8 : i64) : i64
      {spare}
      %p = llvm.call @malloc(%n) : (i64) -> !llvm.ptr
      %empty = llvm.mlir.poison : !llvm.struct<(ptr, i64)>
      %half = llvm.insertvalue %p, %empty[0] : !llvm.struct<(ptr, i64)>
      %r = llvm.insertvalue %x, %half[1] : !llvm.struct<(ptr, i64)>
      llvm.return %r : !llvm.struct<(ptr, i64)>
    }}"""
    assert verdict(text, spare, "").status == "tested"
    assert verdict(text, "%x, %half", "%n, %half").status == "refuted"


@pytest.mark.parametrize(("other", "status"), [("none", "proved"), ("readwrite", "refuted")])
def test_a_call_that_is_declared_to_do_nothing_may_be_dropped(other, status):
    rest = ", ".join(f"{kind} = none" for kind in ("argMem", "inaccessibleMem", "errnoMem", "targetMem0", "targetMem1"))
    call = "%r = llvm.call @g(%x) : (i8) -> i8"
    text = f"""llvm.func @g(i8) -> i8
      attributes {{memory_effects = #llvm.memory_effects<other = {other}, {rest}>, no_unwind, will_return}}
    llvm.func @f(%x: i8) {{\n{call}\nllvm.return\n}}"""
    assert verdict(text, call, "").status == status


def test_tiles_that_are_not_those_of_the_packed_tensor_do_not_count():
    body = """%size = tensor.dim %packed, %c1 : tensor<?x?xi8>
    %r = linalg.unpack %packed inner_dims_pos = [0] inner_tiles = [%tile] into %out : tensor<?x?xi8> -> tensor<?xi8>
    return %r : tensor<?xi8>"""
    text = function("(%packed: tensor<?x?xi8>, %out: tensor<?xi8>, %tile: index) -> tensor<?xi8>", body)
    assert verdict(text, "[%tile]", "[%size]").status == "tested"
