// RUN: refold-opt %s --mlir-print-local-scope | FileCheck %s
// RUN: refold-opt %s --mlir-print-op-generic | refold-opt --mlir-print-local-scope | FileCheck %s

// Every op prints as mlir-opt 22 prints it, also after a trip through the generic form.

// CHECK-LABEL: @elements(
// CHECK-NEXT: %0 = vector.extract %arg0[%arg2, 2] : f32 from vector<2x3xf32>
// CHECK-NEXT: %1 = vector.insert %arg1, %arg0 [1, %arg2] {note} : f32 into vector<2x3xf32>
// CHECK-NEXT: %2:6 = vector.to_elements %arg0 : vector<2x3xf32>
// CHECK-NEXT: %3 = vector.from_elements %arg1, %2#4 : vector<2xf32>
// CHECK-NEXT: %4 = vector.scalable.insert %3, %arg3[4] : vector<2xf32> into vector<[8]xf32>
// CHECK-NEXT: %5 = vector.scalable.extract %arg3[4] : vector<[4]xf32> from vector<[8]xf32>
// CHECK-NEXT: %6 = vector.extract_strided_slice %arg0 {offsets = [1], sizes = [1], strides = [1]} : vector<2x3xf32> to vector<1x3xf32>
// CHECK-NEXT: %7 = vector.insert_strided_slice %3, %arg0 {offsets = [1, 1], strides = [1]} : vector<2xf32> into vector<2x3xf32>
// CHECK-NEXT: return
func.func @elements(%v: vector<2x3xf32>, %x: f32, %i: index, %s: vector<[8]xf32>) {
  %0 = vector.extract %v[%i, 2] : f32 from vector<2x3xf32>
  %1 = vector.insert %x, %v[1, %i] {note} : f32 into vector<2x3xf32>
  %2:6 = vector.to_elements %v : vector<2x3xf32>
  %3 = vector.from_elements %x, %2#4 : vector<2xf32>
  %4 = vector.scalable.insert %3, %s[4] : vector<2xf32> into vector<[8]xf32>
  %5 = vector.scalable.extract %s[4] : vector<[4]xf32> from vector<[8]xf32>
  %6 = vector.extract_strided_slice %v {offsets = [1], sizes = [1], strides = [1]} : vector<2x3xf32> to vector<1x3xf32>
  %7 = vector.insert_strided_slice %3, %v {offsets = [1, 1], strides = [1]} : vector<2xf32> into vector<2x3xf32>
  return
}

// CHECK-LABEL: @shapes(
// CHECK-NEXT: %0 = vector.broadcast %arg1 : vector<f32> to vector<[2]x4xf32>
// CHECK-NEXT: %1 = vector.shuffle %arg0, %arg0 [3, -1, 0] : vector<2x4xf32>, vector<2x4xf32>
// CHECK-NEXT: %2 = vector.interleave %arg1, %arg1 : vector<f32> -> vector<2xf32>
// CHECK-NEXT: %res1, %res2 = vector.deinterleave %arg0 : vector<2x4xf32> -> vector<2x2xf32>
// CHECK-NEXT: %3 = vector.shape_cast %arg0 : vector<2x4xf32> to vector<8xf32>
// CHECK-NEXT: %4 = vector.bitcast %arg0 : vector<2x4xf32> to vector<2x2xi64>
// CHECK-NEXT: %5 = vector.transpose %arg0, [1, 0] : vector<2x4xf32> to vector<4x2xf32>
// CHECK-NEXT: %6 = vector.step : vector<[4]xindex>
// CHECK-NEXT: %vscale = vector.vscale
// CHECK-NEXT: return
func.func @shapes(%v: vector<2x4xf32>, %z: vector<f32>) {
  %0 = vector.broadcast %z : vector<f32> to vector<[2]x4xf32>
  %1 = vector.shuffle %v, %v [3, -1, 0] : vector<2x4xf32>, vector<2x4xf32>
  %2 = vector.interleave %z, %z : vector<f32> -> vector<2xf32>
  %3:2 = vector.deinterleave %v : vector<2x4xf32> -> vector<2x2xf32>
  %4 = vector.shape_cast %v : vector<2x4xf32> to vector<8xf32>
  %5 = vector.bitcast %v : vector<2x4xf32> to vector<2x2xi64>
  %6 = vector.transpose %v, [1, 0] : vector<2x4xf32> to vector<4x2xf32>
  %7 = vector.step : vector<[4]xindex>
  %8 = vector.vscale
  return
}

// CHECK-LABEL: @reductions(
// CHECK-NEXT: %0 = vector.contract {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d1)>, affine_map<(d0, d1) -> (d0)>], iterator_types = ["parallel", "reduction"], kind = #vector.kind<add>} %arg0, %arg2, %arg1 : vector<2x3xf32>, vector<3xf32> into vector<2xf32>
// CHECK-NEXT: %1 = vector.reduction <minnumf>, %arg1, %arg3 fastmath<nnan,ninf> : vector<2xf32> into f32
// CHECK-NEXT: %2 = vector.multi_reduction <mul>, %arg0, %arg2 [0] : vector<2x3xf32> to vector<3xf32>
// CHECK-NEXT: %dest, %accumulated_value = vector.scan <add>, %arg0, %arg1 {inclusive = true, reduction_dim = 1 : i64} : vector<2x3xf32>, vector<2xf32>
// CHECK-NEXT: %3 = vector.outerproduct %arg1, %arg2, %arg0 {kind = #vector.kind<add>} : vector<2xf32>, vector<3xf32>
// CHECK-NEXT: %4 = vector.outerproduct %arg1, %arg3 : vector<2xf32>, f32
// CHECK-NEXT: %5 = vector.fma %arg1, %arg1, %arg1 : vector<2xf32>
// CHECK-NEXT: return
func.func @reductions(%m: vector<2x3xf32>, %a: vector<2xf32>, %b: vector<3xf32>, %x: f32) {
  %0 = vector.contract {indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (k)>, affine_map<(i, k) -> (i)>], iterator_types = ["parallel", "reduction"]} %m, %b, %a : vector<2x3xf32>, vector<3xf32> into vector<2xf32>
  %1 = vector.reduction <minnumf>, %a, %x fastmath<nnan,ninf> : vector<2xf32> into f32
  %2 = vector.multi_reduction <mul>, %m, %b [0] : vector<2x3xf32> to vector<3xf32>
  %3:2 = vector.scan <add>, %m, %a {inclusive = true, reduction_dim = 1} : vector<2x3xf32>, vector<2xf32>
  %4 = vector.outerproduct %a, %b, %m : vector<2xf32>, vector<3xf32>
  %5 = vector.outerproduct %a, %x : vector<2xf32>, f32
  %6 = vector.fma %a, %a, %a : vector<2xf32>
  return
}

// CHECK-LABEL: @memory(
// CHECK-NEXT: %0 = vector.load %arg0[%arg1] {nontemporal = true} : memref<4xf32>, vector<2xf32>
// CHECK-NEXT: vector.store %arg2, %arg0[%arg1] {alignment = 8 : i64} : memref<4xf32>, vector<2xf32>
// CHECK-NEXT: %1 = vector.maskedload %arg0[%arg1], %arg3, %arg2 : memref<4xf32>, vector<2xi1>, vector<2xf32> into vector<2xf32>
// CHECK-NEXT: vector.maskedstore %arg0[%arg1], %arg3, %arg2 : memref<4xf32>, vector<2xi1>, vector<2xf32>
// CHECK-NEXT: %2 = vector.expandload %arg0[%arg1], %arg3, %arg2 : memref<4xf32>, vector<2xi1>, vector<2xf32> into vector<2xf32>
// CHECK-NEXT: vector.compressstore %arg0[%arg1], %arg3, %arg2 : memref<4xf32>, vector<2xi1>, vector<2xf32>
// CHECK-NEXT: %3 = vector.gather %arg0[%arg1] [%arg4], %arg3, %arg2 : memref<4xf32>, vector<2xi8>, vector<2xi1>, vector<2xf32> into vector<2xf32>
// CHECK-NEXT: vector.scatter %arg0[%arg1] [%arg4], %arg3, %arg2 : memref<4xf32>, vector<2xi8>, vector<2xi1>, vector<2xf32>
// CHECK-NEXT: %4 = vector.type_cast %arg0 : memref<4xf32> to memref<vector<4xf32>>
// CHECK-NEXT: return
func.func @memory(%m: memref<4xf32>, %i: index, %v: vector<2xf32>, %mask: vector<2xi1>, %lanes: vector<2xi8>) {
  %0 = vector.load %m[%i] {nontemporal = true} : memref<4xf32>, vector<2xf32>
  vector.store %v, %m[%i] {alignment = 8} : memref<4xf32>, vector<2xf32>
  %1 = vector.maskedload %m[%i], %mask, %v : memref<4xf32>, vector<2xi1>, vector<2xf32> into vector<2xf32>
  vector.maskedstore %m[%i], %mask, %v : memref<4xf32>, vector<2xi1>, vector<2xf32>
  %2 = vector.expandload %m[%i], %mask, %v : memref<4xf32>, vector<2xi1>, vector<2xf32> into vector<2xf32>
  vector.compressstore %m[%i], %mask, %v : memref<4xf32>, vector<2xi1>, vector<2xf32>
  %3 = vector.gather %m[%i][%lanes], %mask, %v : memref<4xf32>, vector<2xi8>, vector<2xi1>, vector<2xf32> into vector<2xf32>
  vector.scatter %m[%i][%lanes], %mask, %v : memref<4xf32>, vector<2xi8>, vector<2xi1>, vector<2xf32>
  %4 = vector.type_cast %m : memref<4xf32> to memref<vector<4xf32>>
  return
}

// CHECK-LABEL: @transfers(
// CHECK-NEXT: %0 = vector.create_mask %arg2, %arg2 : vector<3x2xi1>
// CHECK-NEXT: %1 = vector.transfer_read %arg0[%arg2, %arg2], %arg3, %0 {in_bounds = [true, false], permutation_map = affine_map<(d0, d1) -> (d1, d0)>} : tensor<?x?xf32>, vector<2x3xf32>
// CHECK-NEXT: %2 = vector.transfer_write %1, %arg0[%arg2, %arg2] : vector<2x3xf32>, tensor<?x?xf32>
// CHECK-NEXT: %3 = vector.transfer_read %arg1[%arg2], %arg4 : memref<?xvector<2xf32>>, vector<5x2xf32>
// CHECK-NEXT: %4 = vector.constant_mask [1] : vector<2xi1>
// CHECK-NEXT: %5 = vector.mask %4, %arg4 { vector.transfer_read %arg0[%arg2, %arg2], %arg3 : tensor<?x?xf32>, vector<2xf32> } : vector<2xi1> -> vector<2xf32>
// CHECK-NEXT: vector.mask %4 { vector.yield } {note} : vector<2xi1>
// CHECK-NEXT: return
func.func @transfers(%t: tensor<?x?xf32>, %m: memref<?xvector<2xf32>>, %i: index, %x: f32, %row: vector<2xf32>) {
  %mask = vector.create_mask %i, %i : vector<3x2xi1>
  %0 = vector.transfer_read %t[%i, %i], %x, %mask {in_bounds = [true, false], permutation_map = affine_map<(i, j) -> (j, i)>} : tensor<?x?xf32>, vector<2x3xf32>
  %1 = vector.transfer_write %0, %t[%i, %i] {in_bounds = [false, false]} : vector<2x3xf32>, tensor<?x?xf32>
  %2 = vector.transfer_read %m[%i], %row : memref<?xvector<2xf32>>, vector<5x2xf32>
  %some = vector.constant_mask [1] : vector<2xi1>
  %3 = vector.mask %some, %row { vector.transfer_read %t[%i, %i], %x : tensor<?x?xf32>, vector<2xf32> } : vector<2xi1> -> vector<2xf32>
  vector.mask %some { } {note} : vector<2xi1>
  return
}

// CHECK-LABEL: @printing(
// CHECK-NEXT: vector.print %arg0 : vector<2xf32>
// CHECK-NEXT: vector.print %arg0 : vector<2xf32> punctuation <comma>
// CHECK-NEXT: vector.print str "done\0A"
// CHECK-NEXT: vector.print punctuation <close>
// CHECK-NEXT: return
func.func @printing(%v: vector<2xf32>) {
  vector.print %v : vector<2xf32>
  vector.print %v : vector<2xf32> punctuation <comma>
  vector.print str "done\n"
  vector.print punctuation <close>
  return
}
