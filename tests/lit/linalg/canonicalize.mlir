// RUN: refold-opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @sizes_spread
// CHECK: linalg.add ins({{.*}} : tensor<3xf32>, tensor<3xf32>) outs({{.*}} : tensor<3xf32>)
func.func @sizes_spread(%a: tensor<3xf32>, %b: tensor<?xf32>) -> tensor<?xf32> {
  %0 = linalg.add ins(%a, %b : tensor<3xf32>, tensor<?xf32>) outs(%b : tensor<?xf32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// CHECK-LABEL: @transposes_cancel
// CHECK-NEXT: return %arg0
func.func @transposes_cancel(%a: tensor<2x3x4xf32>, %b: tensor<3x4x2xf32>) -> tensor<2x3x4xf32> {
  %0 = linalg.transpose ins(%a : tensor<2x3x4xf32>) outs(%b : tensor<3x4x2xf32>) permutation = [1, 2, 0]
  %1 = linalg.transpose ins(%0 : tensor<3x4x2xf32>) outs(%a : tensor<2x3x4xf32>) permutation = [2, 0, 1]
  return %1 : tensor<2x3x4xf32>
}

// CHECK-LABEL: @diagonal_copy_stays
// CHECK: linalg.generic
#diagonal = affine_map<(i) -> (i, i)>
func.func @diagonal_copy_stays(%a: tensor<2x2xi32>, %b: tensor<2x2xi32>) -> tensor<2x2xi32> {
  %0 = linalg.generic {indexing_maps = [#diagonal, #diagonal], iterator_types = ["parallel"]} ins(%a : tensor<2x2xi32>) outs(%b : tensor<2x2xi32>) {
  ^bb0(%x: i32, %old: i32):
    linalg.yield %x : i32
  } -> tensor<2x2xi32>
  return %0 : tensor<2x2xi32>
}

// CHECK-LABEL: @copy_keeps_its_cast
// CHECK-NEXT: linalg.copy {cast = #linalg.type_fn<cast_unsigned>} ins(%arg0 : tensor<2xi8>) outs(%arg1
func.func @copy_keeps_its_cast(%a: tensor<2xi8>, %b: tensor<2xi32>, %s: i32) -> tensor<2xi32> {
  %0 = linalg.fill ins(%s : i32) outs(%b : tensor<2xi32>) -> tensor<2xi32>
  %1 = linalg.copy {cast = #linalg.type_fn<cast_unsigned>} ins(%a : tensor<2xi8>) outs(%0 : tensor<2xi32>) -> tensor<2xi32>
  return %1 : tensor<2xi32>
}

// CHECK-LABEL: @padding_between_strides
// CHECK: tensor.insert_slice %arg0 into %{{.*}}[2] [2] [2]
func.func @padding_between_strides(%a: tensor<2xi32>, %b: tensor<6xi32>, %s: i32) -> tensor<6xi32> {
  %0 = linalg.fill ins(%s : i32) outs(%b : tensor<6xi32>) -> tensor<6xi32>
  %1 = tensor.pad %a low[1] high[0] {
  ^bb0(%i: index):
    tensor.yield %s : i32
  } : tensor<2xi32> to tensor<3xi32>
  %2 = tensor.insert_slice %1 into %0[0] [3] [2] : tensor<3xi32> into tensor<6xi32>
  return %2 : tensor<6xi32>
}

// CHECK-LABEL: @unknown_padding_stays
// CHECK: linalg.pack
func.func @unknown_padding_stays(%b: tensor<2x2xi32>, %s: i32) -> tensor<2x2xi32> {
  %ones = arith.constant dense<1> : tensor<3xi32>
  %0 = linalg.pack %ones padding_value(%s : i32) inner_dims_pos = [0] inner_tiles = [2] into %b : tensor<3xi32> -> tensor<2x2xi32>
  return %0 : tensor<2x2xi32>
}
