"""Passes keep the value of programs on which mlir-opt's rewrites go wrong."""

import itertools

import pytest

import refold as ir

MINIMUM = -(1 << 63)
TO_LLVM = "lower-affine,convert-scf-to-cf,convert-to-llvm"


def value(text, pipeline, *arguments, strict=False):
    results = ir.interpret(ir.parse(ir.opt(text, pipeline, strict_semantics=strict)), "f", *arguments)
    return results[0] if len(results) == 1 else results


@pytest.mark.parametrize("pipeline", ["cse", "canonicalize"])
@pytest.mark.parametrize("lanes", [1, 4])
def test_a_masked_reduction_sums_only_the_lanes_that_are_on(pipeline, lanes):
    vector, mask = f"vector<{lanes}xi64>", f"vector<{lanes}xi1>"
    text = f"""func.func @f(%x: i64, %n: index) -> (i64, i64) {{
      %v = vector.broadcast %x : i64 to {vector}
      %all = vector.reduction <add>, %v : {vector} into i64
      %mask = vector.create_mask %n : {mask}
      %some = vector.mask %mask {{ vector.reduction <add>, %v : {vector} into i64 }} : {mask} -> i64
      return %all, %some : i64, i64
    }}"""
    for on in range(lanes + 1):
        assert tuple(value(text, pipeline, 7, on)) == (7 * lanes, 7 * on)


@pytest.mark.parametrize("pipeline", ["", "expand-strided-metadata", TO_LLVM])
def test_a_collapse_steps_along_the_dimension_that_is_not_one(pipeline):
    cube = [[[9 * i + 3 * j + k for k in range(3)] for j in range(3)] for i in range(3)]
    part, flat = "memref<?x?x?xi64, strided<[9, 3, 1]>>", "memref<?xi64, strided<[?]>>"
    text = f"""
    memref.global @cube : memref<3x3x3xi64> = dense<{cube}>
    func.func @f(%a: i64, %b: i64, %c: i64) -> i64 {{
      %i = arith.index_cast %a : i64 to index
      %j = arith.index_cast %b : i64 to index
      %k = arith.index_cast %c : i64 to index
      %cube = memref.get_global @cube : memref<3x3x3xi64>
      %part = memref.subview %cube[0, 0, 0] [%i, %j, %k] [1, 1, 1] : memref<3x3x3xi64> to {part}
      %flat = memref.collapse_shape %part [[0, 1, 2]] : {part} into {flat}
      %c2 = arith.constant 2 : index
      %r = memref.load %flat[%c2] : {flat}
      return %r : i64
    }}"""
    for sizes, third in {(3, 1, 1): 18, (1, 3, 1): 6, (1, 1, 3): 2, (2, 3, 1): 6, (3, 3, 3): 2}.items():
        assert value(text, pipeline, *sizes) == third


@pytest.mark.parametrize(
    "computation",
    [
        "%r = tensor.extract %t[%k] : tensor<2xindex>",
        "%u = tensor.insert %n into %t[%k] : tensor<2xindex>\n%r = tensor.extract %u[%c0] : tensor<2xindex>",
        "%u = tensor.extract_slice %t[%k] [1] [1] : tensor<2xindex> to tensor<1xindex>\n"
        "%r = tensor.extract %u[%c0] : tensor<1xindex>",
        "%u = tensor.empty(%k) : tensor<?xindex>\n%r = tensor.dim %u, %c0 : tensor<?xindex>",
        "%u = vector.transfer_read %t[%k], %n {in_bounds = [true]} : tensor<2xindex>, vector<1xindex>\n"
        "%r = vector.extract %u[0] : index from vector<1xindex>",
        "%r = affine.apply affine_map<()[a, b] -> (a mod b)>()[%k, %n]",
        "%q, %r = affine.delinearize_index %k into (%n) : index, index",
        "%r = math.ipowi %n, %k : index",
    ],
)
def test_nothing_undefined_leaves_a_loop_that_does_not_run(computation):
    text = f"""func.func @f(%n: index) -> index {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %t = arith.constant dense<[5, 6]> : tensor<2xindex>
      %k = arith.subi %n, %c1 : index
      %last = scf.for %i = %c0 to %n step %c1 iter_args(%x = %c1) -> index {{
        {computation}
        scf.yield %r : index
      }}
      return %last : index
    }}"""
    assert value(text, "loop-invariant-code-motion", 0) == 1


def test_a_poison_inner_condition_is_not_looked_at():
    text = """func.func @f(%outer: i1, %x: i8) -> i8 {
      %twice = arith.addi %x, %x overflow<nsw> : i8
      %inner = arith.cmpi sgt, %twice, %x : i8
      %r = scf.if %outer -> i8 {
        %s = scf.if %inner -> i8 {
          %q = arith.divsi %twice, %x : i8
          scf.yield %q : i8
        } else { scf.yield %x : i8 }
        scf.yield %s : i8
      } else { scf.yield %x : i8 }
      return %r : i8
    }"""
    assert ir.opt(text, "canonicalize").count("scf.if") == 1
    assert [value(text, "canonicalize", *arguments) for arguments in ((False, 100), (True, 5))] == [100, 2]


def test_padding_does_not_bring_back_what_was_cut():
    text = """func.func @f(%first: index, %second: index) -> i64 {
      %zero = arith.constant 0 : i64
      %c1 = arith.constant 1 : index
      %t = arith.constant dense<[5, 6]> : tensor<2xi64>
      %a = tensor.pad %t low[0] high[%first] { ^bb0(%i: index): tensor.yield %zero : i64 }
        : tensor<2xi64> to tensor<?xi64>
      %b = tensor.pad %a low[0] high[%second] { ^bb0(%i: index): tensor.yield %zero : i64 }
        : tensor<?xi64> to tensor<?xi64>
      %r = tensor.extract %b[%c1] : tensor<?xi64>
      return %r : i64
    }"""
    assert value(text, "canonicalize", -1, 1) == 0


@pytest.mark.parametrize("width", [1, 8, 64])
def test_the_remainder_of_the_minimum_by_minus_one_is_zero(width):
    text = "func.func @f(%a: T, %b: T) -> T { %r = arith.remsi %a, %b : T return %r : T }".replace("T", f"i{width}")
    assert value(text, TO_LLVM, -(1 << width - 1), -1) == 0


@pytest.mark.parametrize("name", ["maxnumf", "minnumf"])
@pytest.mark.parametrize("operands", ["%nan, %one", "%one, %nan"])
def test_a_signaling_nan_yields_on_either_side(name, operands):
    text = f"""func.func @f() -> f32 {{
      %nan = arith.constant 0x7F800001 : f32
      %one = arith.constant 1.0 : f32
      %r = arith.{name} {operands} : f32
      return %r : f32
    }}"""
    assert value(text, "") == value(text, "canonicalize") == 1.0


def test_strict_ceildiv():
    text = """func.func @f(%x: index, %y: index) -> index {
      %r = affine.apply affine_map<()[x, y] -> (x ceildiv y)>()[%x, %y]
      return %r : index
    }"""
    for x, y in itertools.product([MINIMUM, -7, 0, 7, -MINIMUM - 1], [1, 2, 7]):
        assert value(text, "lower-affine", x, y, strict=True) == -(-x // y)


def test_strict_delinearize():
    text = """func.func @f(%x: index, %n: index) -> (index, index, index) {
      %r:3 = affine.delinearize_index %x into (%n, %n) : index, index, index
      return %r#0, %r#1, %r#2 : index, index, index
    }"""
    for x, n in itertools.product([-5, 0, 1 << 50], [3, 1 << 40]):
        assert tuple(value(text, "lower-affine", x, n, strict=True)) == (x // n // n, x // n % n, x % n)


def test_strict_semantics_keep_a_failed_assumption():
    text = """func.func @f(%x: index) -> index {
      %no = shape.const_witness false
      %r = shape.assuming %no -> index { shape.assuming_yield %x : index }
      return %r : index
    }"""
    assert "shape.assuming" in ir.opt(text, "canonicalize", strict_semantics=True)
    assert "shape.assuming" not in ir.opt(text, "canonicalize")


def test_strict_semantics_keep_a_slice_of_an_empty_mask_empty():
    text = """func.func @f(%n: index) -> i1 {
      %mask = vector.create_mask %n : vector<4xi1>
      %part = vector.extract_strided_slice %mask {offsets = [1], sizes = [2], strides = [1]}
        : vector<4xi1> to vector<2xi1>
      %r = vector.reduction <or>, %part : vector<2xi1> into i1
      return %r : i1
    }"""
    outputs = [ir.opt(text, "canonicalize", strict_semantics=strict) for strict in (False, True)]
    assert [ir.compare(text, output)[0].status for output in outputs] == ["refuted", "proved"]


def test_strict_semantics_add_to_a_contraction_of_floats_last():
    maps = "affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (k)>, affine_map<(i, k) -> (i)>"
    text = f"""func.func @f(%a: vector<2xf32>, %b: vector<2xf32>, %c: f32) -> f32 {{
      %zero = arith.constant dense<0.0> : vector<1xf32>
      %row = vector.shape_cast %a : vector<2xf32> to vector<1x2xf32>
      %dot = vector.contract {{indexing_maps = [{maps}], iterator_types = ["parallel", "reduction"]}} %row, %b, %zero
        : vector<1x2xf32>, vector<2xf32> into vector<1xf32>
      %start = vector.broadcast %c : f32 to vector<1xf32>
      %sum = arith.addf %dot, %start : vector<1xf32>
      %r = vector.extract %sum[0] : f32 from vector<1xf32>
      return %r : f32
    }}"""
    outputs = [ir.parse(ir.opt(text, "canonicalize", strict_semantics=strict)) for strict in (False, True)]
    sums = [ir.interpret(output, "f", [-0.0, -0.0], [1.0, 1.0], -0.0)[0] for output in outputs]
    assert list(map(str, sums)) == ["-0.0", "0.0"]
