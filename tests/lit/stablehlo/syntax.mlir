// RUN: refold-opt %s --mlir-print-op-generic | refold-opt | FileCheck %s
// RUN: refold-opt %s | refold-opt | FileCheck %s
// RUN: refold-opt %s --emit-bytecode | refold-opt | FileCheck %s

// CHECK-LABEL: @elementwise
func.func @elementwise(%x: tensor<3xf32>, %any: tensor<?xf32>) {
  // CHECK: %c = stablehlo.constant dense<7> : tensor<ui8>
  %0 = stablehlo.constant dense<7> : tensor<ui8>
  // CHECK: stablehlo.add %arg0, %arg1 : (tensor<3xf32>, tensor<?xf32>) -> tensor<3xf32>
  %1 = stablehlo.add %x, %any : (tensor<3xf32>, tensor<?xf32>) -> tensor<3xf32>
  // CHECK: stablehlo.complex %arg0, %arg0 : tensor<3xcomplex<f32>>
  %2 = stablehlo.complex %x, %x : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xcomplex<f32>>
  // CHECK: stablehlo.compare GE, %arg0, %arg0, TOTALORDER :
  %3 = stablehlo.compare GE, %x, %x, TOTALORDER : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xi1>
  // CHECK: stablehlo.select %2, %arg0, %arg0 : tensor<3xi1>, tensor<3xf32>
  %4 = stablehlo.select %3, %x, %x : (tensor<3xi1>, tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
  // CHECK: stablehlo.reduce_precision %arg0, format = e4m3 : tensor<3xf32>
  %5 = stablehlo.reduce_precision %x, format = e4m3 : tensor<3xf32>
  // CHECK: %values, %indices = chlo.top_k(%arg0, k = 2) : tensor<3xf32> -> (tensor<2xf32>, tensor<2xi32>)
  %6:2 = chlo.top_k(%x, k = 2) : tensor<3xf32> -> (tensor<2xf32>, tensor<2xi32>)
  return
}

// CHECK-LABEL: @structured
func.func @structured(%x: tensor<2x9x4xf32>, %kernel: tensor<6x2x3xf32>, %zero: tensor<f32>) {
  // CHECK: stablehlo.slice %arg0 [0:2, 1:9:3, 2:2]
  %0 = stablehlo.slice %x [0:2:1, 1:9:3, 2:2] : (tensor<2x9x4xf32>) -> tensor<2x3x0xf32>
  // CHECK: dim_numbers = [b, 0, f]x[o, i, 0]->[f, b, 0], window = {stride = [2], pad = {{..}}1, -1]], reverse = [true]}
  %1 = stablehlo.convolution(%x, %kernel) dim_numbers = [b, 0, f]x[o, i, 0]->[f, b, 0],
    window = {reverse = [true], pad = [[1, -1]], stride = [2]} {batch_group_count = 1, feature_group_count = 2}
    : (tensor<2x9x4xf32>, tensor<6x2x3xf32>) -> tensor<6x2x4xf32>
  // CHECK: batching_dims = [0] x [0], contracting_dims = [1] x [1], precision = [HIGH, DEFAULT] :
  %2 = stablehlo.dot_general %x, %x, batching_dims = [0] x [0], contracting_dims = [1] x [1], precision = [HIGH, DEFAULT]
    : (tensor<2x9x4xf32>, tensor<2x9x4xf32>) -> tensor<2x4x4xf32>
  // CHECK: stablehlo.reduce(%arg0 init: %arg2) applies stablehlo.maximum across dimensions = [0, 2]
  %3 = stablehlo.reduce(%x init: %zero) across dimensions = [0, 2] : (tensor<2x9x4xf32>, tensor<f32>) -> tensor<9xf32>
  reducer(%a: tensor<f32>, %b: tensor<f32>) {
    %greater = stablehlo.maximum %a, %b : tensor<f32>
    stablehlo.return %greater : tensor<f32>
  }
  // The short form cannot say that the arguments are swapped.
  // CHECK: reducer(%arg3: tensor<f32>, %arg4: tensor<f32>)
  // CHECK-NEXT: stablehlo.add %arg4, %arg3
  %4 = stablehlo.reduce(%x init: %zero) across dimensions = [0, 2] : (tensor<2x9x4xf32>, tensor<f32>) -> tensor<9xf32>
  reducer(%a: tensor<f32>, %b: tensor<f32>) {
    %sum = stablehlo.add %b, %a : tensor<f32>
    stablehlo.return %sum : tensor<f32>
  }
  return
}

// CHECK-LABEL: @control
func.func @control(%go: tensor<i1>) {
  // CHECK: stablehlo.while(%iterArg = %arg0) : tensor<i1>
  // CHECK-NEXT: cond {
  %0 = stablehlo.while(%still = %go) : tensor<i1> cond {
    stablehlo.return %still : tensor<i1>
  } do {
    stablehlo.return %go : tensor<i1>
  }
  // CHECK: stablehlo.tuple %arg0, %0 : tuple<tensor<i1>, tensor<i1>>
  %1 = stablehlo.tuple %go, %0 : tuple<tensor<i1>, tensor<i1>>
  // CHECK: stablehlo.custom_call @blink(%arg0) {has_side_effect = true} : (tensor<i1>) -> ()
  stablehlo.custom_call @blink(%go) {has_side_effect = true} : (tensor<i1>) -> ()
  // CHECK: stablehlo.after_all %2, %2 : !stablehlo.token
  %2 = stablehlo.create_token : !stablehlo.token
  %3 = stablehlo.after_all %2, %2 : !stablehlo.token
  // CHECK: channel_handle = #stablehlo.channel_handle<handle = 3, type = 1>
  %4 = "stablehlo.send"(%go, %3) <{channel_handle = #stablehlo.channel_handle<type = 1, handle = 3>}>
    : (tensor<i1>, !stablehlo.token) -> !stablehlo.token
  return
}
