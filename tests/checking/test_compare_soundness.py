"""Changes that one run on one made-up machine does not show. None of them may be proved."""

import pytest

import refold as ir

INDICES = "\n".join(f"%c{n} = arith.constant {n} : index" for n in (0, 1, 2, 4, 20))


def function(signature, body, symbols=""):
    return f"{symbols}\nfunc.func @f{signature} {{\n{INDICES}\n{body}\n}}"


def verdict(text, old, new, effort=2):
    assert old in text
    return next(each for each in ir.compare(text, text.replace(old, new), effort=effort) if each.name == "f")


MEMREF_GLOBAL = "%m = memref.get_global @g : memref<i8>\nmemref.store %x, %m[] : memref<i8>"
LLVM_GLOBAL = "%m = llvm.mlir.addressof @g : !llvm.ptr\nllvm.store %x, %m : i8, !llvm.ptr"
GLOBALS = [
    ("memref.global @g : memref<i8> = dense<0>", MEMREF_GLOBAL),
    ("memref.global @g : memref<i8>", MEMREF_GLOBAL),
    ("llvm.mlir.global @g(0 : i8) : i8", LLVM_GLOBAL),
    ("llvm.mlir.global external @g() : i8", LLVM_GLOBAL),
    ("ml_program.global public mutable @g(0 : i8) : i8", "ml_program.global_store @g = %x : i8"),
]


@pytest.mark.parametrize(("symbol", "store"), GLOBALS)
def test_a_store_to_a_global_may_be_neither_dropped_nor_added(symbol, store):
    rare = "%k = arith.constant 77 : i8\n%s = arith.muli %x, %x : i8\n%t = arith.addi %s, %k : i8\n"
    rare += "%hit = arith.cmpi eq, %t, %y : i8\nscf.if %hit { STORE }\nreturn"
    for body in "STORE\nreturn", rare:
        sides = [function("(%x: i8, %y: i8)", body.replace("STORE", line), symbol) for line in (store, "")]
        assert [ir.compare(*pair)[0].status for pair in (sides, sides[::-1])] == ["refuted"] * 2


def test_a_mutable_global_may_hold_anything():
    body = "%m = memref.get_global @g : memref<i8>\n%r = memref.load %m[] : memref<i8>\nreturn %r : i8"
    text = function("() -> i8", body, "memref.global @g : memref<i8> = dense<3>")
    assert verdict(text, "memref.load %m[] : memref<i8>", "arith.constant 3 : i8").status != "proved"
    fixed = text.replace("global @g : memref<i8> =", "global constant @g : memref<i8> =")
    assert verdict(fixed, "memref.load %m[] : memref<i8>", "arith.constant 3 : i8").status == "proved"


def test_the_data_of_a_resource_is_part_of_the_function():
    text = function(
        "() -> tensor<1xi32>", "%r = arith.constant dense_resource<w> : tensor<1xi32>\nreturn %r : tensor<1xi32>"
    )
    text += '\n{-# dialect_resources: { builtin: { w: "0x0400000001000000" } } #-}'
    assert verdict(text, "01000000", "02000000").status == "refuted"


def test_a_write_that_is_undone_shows_through_an_alias():
    body = """%old = memref.load %a[%c1] : memref<2xi8>
    %early = memref.load %b[%c0] : memref<2xi8>
    memref.store %x, %a[%c1] : memref<2xi8>
    %late = memref.load %b[%c0] : memref<2xi8>
    memref.store %old, %a[%c1] : memref<2xi8>
    return %late : i8"""
    text = function("(%a: memref<2xi8>, %b: memref<2xi8>, %x: i8) -> i8", body)
    assert verdict(text, "return %late", "return %early").status == "refuted"


def test_a_copy_is_not_the_memref_itself():
    body = """%m = memref.alloc() : memref<2xi8>
    memref.copy %a, %m : memref<2xi8> to memref<2xi8>
    return %a : memref<2xi8>"""
    text = function("(%a: memref<2xi8>) -> memref<2xi8>", body)
    assert verdict(text, "return %a", "return %m").status == "tested"
    assert verdict(text, "memref.copy %a, %m : memref<2xi8> to memref<2xi8>", "").status == "proved"


@pytest.mark.parametrize(
    ("size", "wrong"),
    [
        ("vector.vscale", "arith.constant 1 : index"),
        ("memref.dim %m, %c0 : memref<?x?xi8, strided<[?, ?], offset: ?>>", "arith.addi %columns, %c0 : index"),
        ("arith.addi %stride, %c0 : index", "arith.constant 1 : index"),
        ("arith.addi %offset, %c0 : index", "arith.constant 0 : index"),
    ],
)
def test_what_a_type_leaves_open_varies(size, wrong):
    type_ = "memref<?x?xi8, strided<[?, ?], offset: ?>>"
    body = f"""%base, %offset, %rows, %columns, %row_stride, %stride = memref.extract_strided_metadata %m
      : {type_} -> memref<i8>, index, index, index, index, index
    %r = {size}\nreturn %r : index"""
    assert verdict(function(f"(%m: {type_}) -> index", body), size, wrong).status == "refuted"


def test_vscale_is_not_known():
    body = "%n = vector.vscale\n%r = arith.minui %n, %c4 : index\nreturn %r : index"
    assert verdict(function("() -> index", body), "return %r", "return %n").status != "proved"


def test_a_call_may_not_return_so_what_follows_it_excuses_nothing():
    text = """llvm.func @fail(i32)
    llvm.func @f(%x: i32) -> i32 {
      %k = llvm.mlir.constant(1369 : i32) : i32
      %square = llvm.mul %x, %x : i32
      %bad = llvm.icmp "eq" %square, %k : i32
      llvm.cond_br %bad, ^fail, ^go
    ^fail:
      llvm.call @fail(%x) : (i32) -> ()
      llvm.unreachable
    ^go:
      llvm.return %x : i32
    }"""
    assert verdict(text, "llvm.cond_br %bad, ^fail, ^go", "llvm.br ^go").status == "refuted"
    assert verdict(text, "llvm.unreachable", "llvm.br ^go").status == "proved"


def test_a_function_that_is_never_defined_proves_nothing():
    text = function("(%m: memref<2xi8>) -> i8", "%r = memref.load %m[%c4] : memref<2xi8>\nreturn %r : i8")
    assert verdict(text, "memref.load %m[%c4] : memref<2xi8>", "arith.constant 0 : i8").status == "unknown"


def test_the_gaps_of_a_strided_memref_hold_values():
    body = """%v = memref.reinterpret_cast %m to offset: [0], sizes: [3], strides: [1]
      : memref<2xi8, strided<[2]>> to memref<3xi8>
    %r = memref.load %v[%c1] : memref<3xi8>\nreturn %r : i8"""
    text = function("(%m: memref<2xi8, strided<[2]>>) -> i8", body)
    assert verdict(text, "%v[%c1]", "%v[%c0]").status != "proved"


PARALLEL_LOOPS = [
    ("scf.for %i = %c0 to %c4 step %c1", "scf.parallel (%i) = (%c0) to (%c4) step (%c1)"),
    ("scf.for %i = %c0 to %c4 step %c1", "scf.forall (%i) in (4)"),
    ("affine.for %i = 0 to 4", "affine.parallel (%i) = (0) to (4)"),
]


@pytest.mark.parametrize(("serial", "parallel"), PARALLEL_LOOPS)
def test_iterations_that_depend_on_one_another_may_not_become_parallel(serial, parallel):
    body = f"""{serial} {{
      %j = arith.addi %i, %c1 : index
      %x = memref.load %m[%i] : memref<5xi8>
      %y = arith.addi %x, %x : i8
      memref.store %y, %m[TARGET] : memref<5xi8>
    }}\nreturn"""
    text = function("(%m: memref<5xi8>)", body)
    assert verdict(text.replace("TARGET", "%i"), serial, parallel).status == "proved"
    assert verdict(text.replace("TARGET", "%j"), serial, parallel).status == "refuted"


@pytest.mark.parametrize("flag", ["reassoc", "contract", "nsz", "nnan", "afn"])
def test_a_new_fast_math_flag_is_not_proved(flag):
    body = """%p = arith.mulf %x, %y fastmath<none> : f32
    %s = arith.addf %p, %x fastmath<none> : f32
    %r = math.sin %s fastmath<none> : f32\nreturn %r : f32"""
    text = function("(%x: f32, %y: f32) -> f32", body)
    assert verdict(text, "none", flag, effort=0.05).status != "proved"
    assert verdict(text.replace("none", flag), flag, "none").status == "proved"


def test_a_new_promise_about_an_argument_is_not_proved():
    text = function("(%a: memref<i8>, %b: memref<i8>)", "memref.copy %a, %b : memref<i8> to memref<i8>\nreturn")
    assert verdict(text, "%b: memref<i8>", "%b: memref<i8> {llvm.noalias}").status != "proved"


def test_the_types_of_an_unregistered_op_count():
    body = '%y = arith.bitcast %x : i32 to f32\n"my.use"(%x) : (i32) -> ()\nreturn'
    assert verdict(function("(%x: i32)", body), "(%x) : (i32)", "(%y) : (f32)").status == "unknown"


def test_the_address_of_an_allocation_is_not_known():
    text = """llvm.func @f() -> i64 {
      %one = llvm.mlir.constant(1 : i64) : i64
      %p = llvm.alloca %one x i8 : (i64) -> !llvm.ptr
      %address = llvm.ptrtoint %p : !llvm.ptr to i64
      %low = llvm.and %address, %one : i64
      llvm.return %low : i64
    }"""
    assert verdict(text, "llvm.and %address, %one : i64", "llvm.mlir.constant(0 : i64) : i64").status != "proved"


def test_loops_are_followed_wherever_they_start():
    body = """%end = arith.addi %n, %c4 overflow<nsw> : index
    %r = scf.for %i = %n to %end step %c1 iter_args(%sum = %c0) -> index {
      %next = arith.addi %sum, %i : index
      scf.yield %next : index
    }
    %c6 = arith.constant 6 : index
    %times = arith.muli %n, %c4 : index
    %closed = arith.addi %times, %c6 : index
    return %r : index"""
    assert verdict(function("(%n: index) -> index", body), "return %r", "return %closed").status == "proved"


def test_a_call_may_touch_the_memory_of_an_argument():
    body = """memref.store %x, %m[] : memref<i8>
    %early = memref.load %m[] : memref<i8>
    call @outside() : () -> ()
    %late = memref.load %m[] : memref<i8>
    memref.store %early, %m[] : memref<i8>
    %r = arith.addi %early, %late : i8
    return %r : i8"""
    text = function("(%m: memref<i8>, %x: i8) -> i8", body, "func.func private @outside()")
    assert verdict(text, "%early, %late", "%x, %late").status == "proved"
    assert "calls that do not touch" in verdict(text, "%early, %late", "%x, %x").reason
    private = text.replace("%m: memref<i8>", "%m: memref<i8> {llvm.noalias}")
    assert verdict(private, "%early, %late", "%x, %x").status == "proved"


@pytest.mark.parametrize("access", ["%v = llvm.load volatile %p : !llvm.ptr -> i64", "llvm.fence seq_cst"])
def test_dropping_what_another_thread_may_see_is_not_proved(access):
    text = f"""llvm.func @f(%x: i64) {{
      %one = llvm.mlir.constant(1 : i64) : i64
      %p = llvm.alloca %one x i64 : (i64) -> !llvm.ptr
      {access}
      llvm.return
    }}"""
    assert verdict(text, access, "").status == "tested"


def test_splitting_a_poison_index_is_not_undefined():
    body = """%sum = arith.addi %x, %c1 overflow<nsw> : index
    %digits:2 = affine.delinearize_index %sum into (4) : index, index
    %wrapped = arith.addi %x, %c1 : index
    %r = arith.cmpi sgt, %wrapped, %x : index
    return %r : i1"""
    text = function("(%x: index) -> i1", body)
    assert verdict(text, "arith.cmpi sgt, %wrapped, %x : index", "arith.constant true").status != "proved"
    assert verdict(text, "sgt, %wrapped, %x", "slt, %x, %wrapped").status == "proved"


LARGE = function(
    "(%m: memref<999x999xf32>, %n: index)",
    """%zero = arith.constant 0.0 : f32
    %half = arith.divui %c4, %n : index
    %unused = arith.addi %half, %c1 : index
    scf.for %i = %c0 to %n step %c1 {
      memref.store %zero, %m[%i, %c2] : memref<999x999xf32>
    }\nreturn""",
)


def test_tidying_is_proved_at_any_size():
    tidy = ir.opt(LARGE, "canonicalize")
    assert [ir.compare(*pair)[0].status for pair in ((LARGE, tidy), (tidy, LARGE))] == ["proved", "unknown"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("0.0", "-0.0"),
        ("%i, %c2", "%c2, %i"),
        ("%i, %c2", "%n, %c2"),
        ("step %c1", "step %c2"),
        ("memref.store", "//"),
    ],
)
def test_nothing_else_passes_for_tidying(old, new):
    assert verdict(LARGE, old, new).status == "unknown"


def test_structs_of_one_name_may_differ():
    text = """llvm.func @f(%p: !llvm.ptr) -> i8 {
      %q = llvm.getelementptr %p[0, 1] : (!llvm.ptr) -> !llvm.ptr, !llvm.struct<"s", (i32, i8)>
      %r = llvm.load %q : !llvm.ptr -> i8
      llvm.return %r : i8
    }"""
    assert verdict(text, "(i32, i8)", "(i8, i8)").status == "refuted"


def test_a_view_at_an_unknown_offset():
    body = """%v = memref.view %m[%n][] : memref<8xi8> to memref<2xi16>
    %r = memref.load %v[%c1] : memref<2xi16>\nreturn %r : i16"""
    text = function("(%m: memref<8xi8>, %n: index) -> i16", body)
    assert verdict(text, "%v[%c1]", "%v[%c0]").status == "refuted"
    whole = text.replace("-> i16", "-> memref<2xi16>").replace("%r : i16", "%v : memref<2xi16>")
    assert verdict(whole, "%r = memref.load", "//").status == "tested"


def test_shapes_and_sizes_are_tried():
    body = "%r = shape.max %a, %b : TYPE, TYPE -> TYPE\nreturn %r : TYPE"
    for type_ in "!shape.shape", "!shape.size":
        text = function("(%a: TYPE, %b: TYPE) -> TYPE", body).replace("TYPE", type_)
        assert verdict(text, "shape.max %a, %b", "shape.max %b, %a").status == "tested"
        assert verdict(text, "shape.max", "shape.min").status == "refuted"
