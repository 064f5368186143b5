"""Lowering to the llvm dialect with an index that is not 64 bits wide."""

import re

import pytest

import refold as ir
from refold.conversions import to_llvm

LOWER = "lower-affine,convert-scf-to-cf,convert-to-llvm"
IDENTITY = "func.func @f(%i: index) -> index { return %i : index }"

# Each term of the sum goes another way: a global, a strided copy, an unranked memref, lanes, a mask, the width itself.
PROGRAM = """
memref.global "private" constant @table : memref<2x3xindex> = dense<[[1, 2, 3], [4, 5, -6]]>
func.func @sum(%n: index) -> i64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %table = memref.get_global @table : memref<2x3xindex>
  %column = memref.subview %table[0, 2] [%n, 1] [1, 1]
    : memref<2x3xindex> to memref<?x1xindex, strided<[3, 1], offset: 2>>
  %copy = memref.alloc(%n) {alignment = 64} : memref<?x1xindex>
  memref.copy %column, %copy : memref<?x1xindex, strided<[3, 1], offset: 2>> to memref<?x1xindex>
  %last = memref.load %copy[%c1, %c0] : memref<?x1xindex>
  %unranked = memref.cast %table : memref<2x3xindex> to memref<*xindex>
  %columns = memref.dim %unranked, %c1 : memref<*xindex>
  %steps = vector.step : vector<4xindex>
  %scales = arith.constant dense<[1, 10, -100, 1000]> : vector<4xindex>
  %scaled = arith.muli %steps, %scales : vector<4xindex>
  %mask = vector.create_mask %columns : vector<4xi1>
  %lanes = vector.mask %mask { vector.reduction <add>, %scaled : vector<4xindex> into index } : vector<4xi1> -> index
  %row = vector.transfer_read %table[%c0, %c1], %n : memref<2x3xindex>, vector<4xindex>
  %read = vector.reduction <add>, %row : vector<4xindex> into index
  %width = index.sizeof
  %total = affine.apply affine_map<(a, b, c, d) -> (a + b + c + d * 1000)>(%last, %lanes, %read, %width)
  memref.dealloc %copy : memref<?x1xindex>
  %r = arith.index_cast %total : index to i64
  return %r : i64
}
func.func @main() -> i64 {
  %c2 = arith.constant 2 : index
  %r = func.call @sum(%c2) : (index) -> i64
  return %r : i64
}
"""


def with_layout(bits, body):
    return f"module attributes {{dlti.dl_spec = #dlti.dl_spec<index = {bits} : i64>}} {{ {body} }}"


@pytest.mark.parametrize("bits", [32, 64])
def test_a_program_runs_at_the_width_of_its_layout(upstream, bits):
    lowered = ir.opt(with_layout(bits, PROGRAM), LOWER)
    lowered = re.sub(r"attributes {dlti.*?}", "", lowered)  # mlir-runner lacks the dialect
    assert int(upstream("mlir-runner", lowered, "-entry-point-result=i64")) == -6 - 190 + 9 + 1000 * bits


def test_compiled_code_has_the_index_of_the_host():
    pytest.importorskip("llvmlite")
    assert ir.jit(ir.parse(with_layout(32, IDENTITY))).f(1 << 40) == 1 << 40


def test_the_option_wins_over_the_layout():
    assert "(%arg0: i16) -> i16" in ir.opt(with_layout(32, IDENTITY), "convert-func-to-llvm{index-bitwidth=16}")


def test_each_module_has_its_own_width():
    lowered = ir.opt(with_layout(32, IDENTITY) + IDENTITY, "convert-to-llvm")
    assert lowered.index("(%arg0: i32) -> i32") < lowered.index("(%arg0: i64) -> i64")


def test_a_conversion_that_includes_the_lowering_follows_the_layout():
    conversion = ir.Conversion(full=True)
    conversion.include(to_llvm.conversion)
    for bits in (32, 64, 16):
        assert f"(%arg0: i{bits})" in ir.opt(with_layout(bits, IDENTITY), ir.Pipeline(conversion))


def test_a_negative_width_is_refused():
    with pytest.raises(ir.DiagnosticError, match="index-bitwidth=-1"):
        ir.opt(IDENTITY, "convert-func-to-llvm{index-bitwidth=-1}")
