module {
  func.func @foreign(%arg0: tensor<4xf32>, %arg1: complex<f32>) -> (memref<4xf32>, complex<f32>) {
    %cst = arith.constant 5.000000e-01 : f32
    %0 = "linalg.generic"(%arg0, %arg0) <{indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg2: f32, %arg3: f32):
      %4 = arith.mulf %arg2, %cst fastmath<nnan> : f32
      "linalg.yield"(%4) : (f32) -> ()
    }) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    %1 = "stablehlo.reverse"(%0) <{dimensions = array<i64: 0>}> {note = #stablehlo<comparison_direction LT>} : (tensor<4xf32>) -> tensor<4xf32>
    %2 = "bufferization.to_buffer"(%1) <{read_only}> : (tensor<4xf32>) -> memref<4xf32>
    %3 = "complex.mul"(%arg1, %arg1) <{fastmath = #arith.fastmath<fast>}> : (complex<f32>, complex<f32>) -> complex<f32>
    return %2, %3 : memref<4xf32>, complex<f32>
  }
  func.func @native(%arg0: index, %arg1: memref<?xi32>) -> (i32, tensor<2xi16>) {
    %c0_i32 = arith.constant 0 : i32
    %cst = arith.constant dense_resource<blob> : tensor<2xi16>
    %0 = affine.for %arg2 = 0 to %arg0 iter_args(%arg3 = %c0_i32) -> (i32) {
      %1 = affine.load %arg1[%arg2 floordiv 2] : memref<?xi32>
      %2 = arith.addi %arg3, %1 overflow<nsw> : i32
      affine.yield %2 : i32
    }
    return %0, %cst : i32, tensor<2xi16>
  }
}

{-#
  dialect_resources: {
    builtin: {
      blob: "0x0200000001000200"
    }
  }
#-}

