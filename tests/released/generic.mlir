#loc2 = loc("<stdin>":7:8)
#loc3 = loc("<stdin>":7:30)
#loc6 = loc("<stdin>":10:10)
#loc7 = loc("<stdin>":10:22)
#loc15 = loc("<stdin>":20:8)
#loc16 = loc("<stdin>":20:22)
#loc20 = loc("<stdin>":24:10)
#loc21 = loc("<stdin>":24:24)
#map = affine_map<(d0) -> (d0 floordiv 2)>
#map1 = affine_map<() -> (0)>
#map2 = affine_map<()[s0] -> (s0)>
"builtin.module"() ({
  "func.func"() <{function_type = (tensor<4xf32>, complex<f32>) -> (memref<4xf32>, complex<f32>), sym_name = "foreign"}> ({
  ^bb0(%arg4: tensor<4xf32> loc("<stdin>":7:8), %arg5: complex<f32> loc("<stdin>":7:30)):
    %5 = "arith.constant"() <{value = 5.000000e-01 : f32}> : () -> f32 loc(#loc4)
    %6 = "linalg.generic"(%arg4, %arg4) <{indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg6: f32 loc("<stdin>":10:10), %arg7: f32 loc("<stdin>":10:22)):
      %10 = "arith.mulf"(%arg6, %5) <{fastmath = #arith.fastmath<nnan>}> : (f32, f32) -> f32 loc(#loc8)
      "linalg.yield"(%10) : (f32) -> () loc(#loc9)
    }) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32> loc(#loc5)
    %7 = "stablehlo.reverse"(%6) <{dimensions = array<i64: 0>}> {note = #stablehlo<comparison_direction LT>} : (tensor<4xf32>) -> tensor<4xf32> loc(#loc10)
    %8 = "bufferization.to_buffer"(%7) <{read_only}> : (tensor<4xf32>) -> memref<4xf32> loc(#loc11)
    %9 = "complex.mul"(%arg5, %arg5) <{fastmath = #arith.fastmath<fast>}> : (complex<f32>, complex<f32>) -> complex<f32> loc(#loc12)
    "func.return"(%8, %9) : (memref<4xf32>, complex<f32>) -> () loc(#loc13)
  }) : () -> () loc(#loc1)
  "func.func"() <{function_type = (index, memref<?xi32>) -> (i32, tensor<2xi16>), sym_name = "native"}> ({
  ^bb0(%arg0: index loc("<stdin>":20:8), %arg1: memref<?xi32> loc("<stdin>":20:22)):
    %0 = "arith.constant"() <{value = 0 : i32}> : () -> i32 loc(#loc17)
    %1 = "arith.constant"() <{value = dense_resource<blob> : tensor<2xi16>}> : () -> tensor<2xi16> loc(#loc18)
    %2 = "affine.for"(%arg0, %0) <{lowerBoundMap = #map1, operandSegmentSizes = array<i32: 0, 1, 1>, step = 1 : index, upperBoundMap = #map2}> ({
    ^bb0(%arg2: index loc("<stdin>":24:10), %arg3: i32 loc("<stdin>":24:24)):
      %3 = "affine.load"(%arg1, %arg2) <{map = #map}> : (memref<?xi32>, index) -> i32 loc(#loc22)
      %4 = "arith.addi"(%arg3, %3) <{overflowFlags = #arith.overflow<nsw>}> : (i32, i32) -> i32 loc(#loc23)
      "affine.yield"(%4) : (i32) -> () loc(#loc24)
    }) : (index, i32) -> i32 loc(#loc19)
    "func.return"(%2, %1) : (i32, tensor<2xi16>) -> () loc(#loc25)
  }) : () -> () loc(#loc14)
}) : () -> () loc(#loc)
#loc = loc("<stdin>":5:1)
#loc1 = loc("<stdin>":6:3)
#loc4 = loc("<stdin>":8:10)
#loc5 = loc("<stdin>":9:10)
#loc8 = loc("<stdin>":11:13)
#loc9 = loc("<stdin>":12:7)
#loc10 = loc("<stdin>":14:10)
#loc11 = loc("<stdin>":15:10)
#loc12 = loc("<stdin>":16:10)
#loc13 = loc("<stdin>":17:5)
#loc14 = loc("<stdin>":19:3)
#loc17 = loc("<stdin>":21:10)
#loc18 = loc("<stdin>":22:10)
#loc19 = loc("<stdin>":23:10)
#loc22 = loc("<stdin>":25:12)
#loc23 = loc("<stdin>":26:12)
#loc24 = loc("<stdin>":27:7)
#loc25 = loc("<stdin>":29:5)

{-#
  dialect_resources: {
    builtin: {
      blob: "0x0200000001000200"
    }
  }
#-}

