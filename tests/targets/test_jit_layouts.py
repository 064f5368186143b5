"""Values whose layout in memory is easy to get wrong."""

import numpy as np
import pytest

import refold as ir


@pytest.mark.parametrize("width", [1, 4, 24])
def test_vectors_of_padded_elements(width):
    text = f"""func.func @f(%x: i{width}) -> i{width} {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %m = memref.alloca() : memref<2xi{width}>
      %zeros = arith.constant dense<0> : vector<2xi{width}>
      %v = vector.insert %x, %zeros[1] : i{width} into vector<2xi{width}>
      vector.store %v, %m[%c0] : memref<2xi{width}>, vector<2xi{width}>
      %r = memref.load %m[%c1] : memref<2xi{width}>
      return %r : i{width}
    }}"""
    assert ir.jit(text).f(1) == 1


def test_a_kernel_reads_a_slice_of_dynamic_shape():
    text = """func.func @f(%t: tensor<?x?xi64>, %n: index) -> tensor<?x?xi64> {
      %s = tensor.extract_slice %t[0, 0] [%n, %n] [1, 1] : tensor<?x?xi64> to tensor<?x?xi64>
      %r = arith.addi %s, %s : tensor<?x?xi64>
      return %r : tensor<?x?xi64>
    }"""
    whole = np.arange(30).reshape(5, 6)
    np.testing.assert_array_equal(ir.jit(text).f(whole, 3), 2 * whole[:3, :3])
