// RUN: refold-opt %s | FileCheck %s
// RUN: refold-opt %s --mlir-print-op-generic | refold-opt | FileCheck %s

// CHECK: memref.global "private" constant @primes : memref<3xi16> = dense<[2, 3, 5]> {alignment = 16 : i64}
memref.global "private" constant @primes : memref<3xi16> = dense<[2, 3, 5]> {alignment = 16}
// CHECK-NEXT: memref.global @scratch : memref<2x2xf32> = uninitialized
memref.global @scratch : memref<2x2xf32> = uninitialized
// CHECK-NEXT: memref.global @elsewhere : memref<i8>{{$}}
memref.global @elsewhere : memref<i8>

// CHECK-LABEL: @allocation
func.func @allocation(%n: index) {
  // CHECK-NEXT: %alloc = memref.alloc(%arg0) {alignment = 32 : i64} : memref<?xi8>
  %heap = memref.alloc(%n) {alignment = 32} : memref<?xi8>
  // CHECK-NEXT: %alloca = memref.alloca()[%arg0] : memref<3xi8, strided<[1], offset: ?>>
  %stack = memref.alloca()[%n] : memref<3xi8, strided<[1], offset: ?>>
  // CHECK-NEXT: %0 = memref.realloc %alloc(%arg0) : memref<?xi8> to memref<?xi8>
  %grown = memref.realloc %heap(%n) : memref<?xi8> to memref<?xi8>
  // CHECK-NEXT: memref.dealloc %0 : memref<?xi8>
  memref.dealloc %grown : memref<?xi8>
  // CHECK-NEXT: %1 = memref.get_global @primes : memref<3xi16>
  %primes = memref.get_global @primes : memref<3xi16>
  // CHECK-NEXT: %2 = memref.alloca_scope -> (index) {
  // CHECK-NEXT:   memref.alloca_scope.return %arg0 : index
  %same = memref.alloca_scope -> index {
    memref.alloca_scope.return %n : index
  }
  // CHECK: memref.alloca_scope {
  // CHECK-NEXT: }
  memref.alloca_scope {
  }
  return
}

// CHECK-LABEL: @access
func.func @access(%m: memref<6xf32>, %tag: memref<i32>, %i: index) {
  // CHECK-NEXT: %0 = memref.load %arg0[%arg2] {nontemporal = true} : memref<6xf32>
  %x = memref.load %m[%i] {nontemporal = true} : memref<6xf32>
  // CHECK-NEXT: memref.store %0, %arg0[%arg2] {alignment = 4 : i64} : memref<6xf32>
  memref.store %x, %m[%i] {alignment = 4} : memref<6xf32>
  // CHECK-NEXT: memref.copy %arg0, %arg0 : memref<6xf32> to memref<6xf32>
  memref.copy %m, %m : memref<6xf32> to memref<6xf32>
  // CHECK-NEXT: memref.prefetch %arg0[%arg2], write, locality<2>, instr : memref<6xf32>
  memref.prefetch %m[%i], write, locality<2>, instr : memref<6xf32>
  // CHECK-NEXT: %1 = memref.atomic_rmw maximumf %0, %arg0[%arg2] : (f32, memref<6xf32>) -> f32
  %old = memref.atomic_rmw "maximumf" %x, %m[%i] : (f32, memref<6xf32>) -> f32
  // CHECK-NEXT: %2 = memref.generic_atomic_rmw %arg0[%arg2] : memref<6xf32> {
  // CHECK-NEXT: ^bb0(%arg3: f32):
  // CHECK-NEXT:   memref.atomic_yield %arg3 : f32
  %older = memref.generic_atomic_rmw %m[%i] : memref<6xf32> {
  ^bb0(%current: f32):
    memref.atomic_yield %current : f32
  }
  // CHECK: memref.dma_start %arg0[%arg2], %arg0[%arg2], %arg2, %arg1[], %arg2, %arg2 : memref<6xf32>, memref<6xf32>, memref<i32>
  memref.dma_start %m[%i], %m[%i], %i, %tag[], %i, %i : memref<6xf32>, memref<6xf32>, memref<i32>
  // CHECK-NEXT: memref.dma_wait %arg1[], %arg2 : memref<i32>
  memref.dma_wait %tag[], %i : memref<i32>
  return
}

// CHECK-LABEL: @views
func.func @views(%m: memref<6x?xi8>, %bytes: memref<96xi8>, %shape: memref<2xindex>, %i: index) {
  // CHECK-NEXT: %cast = memref.cast %arg0 : memref<6x?xi8> to memref<*xi8>
  %0 = memref.cast %m : memref<6x?xi8> to memref<*xi8>
  // CHECK-NEXT: %memspacecast = memref.memory_space_cast %arg0 : memref<6x?xi8> to memref<6x?xi8, 2>
  %1 = memref.memory_space_cast %m : memref<6x?xi8> to memref<6x?xi8, 2>
  // CHECK-NEXT: %subview = memref.subview %arg0[2, %arg3] [1, 3] [1, 2] : memref<6x?xi8> to memref<3xi8, strided<[2], offset: ?>>
  %2 = memref.subview %m[2, %i] [1, 3] [1, 2] : memref<6x?xi8> to memref<3xi8, strided<[2], offset: ?>>
  // CHECK-NEXT: %reinterpret_cast = memref.reinterpret_cast %cast to offset: [5], sizes: [%arg3], strides: [-1] :
  %3 = memref.reinterpret_cast %0 to offset: [5], sizes: [%i], strides: [-1] : memref<*xi8> to memref<?xi8, strided<[-1], offset: 5>>
  // CHECK-NEXT: %expand_shape = memref.expand_shape %arg0 {{\[\[}}0, 1], [2]] output_shape [2, 3, %arg3] : memref<6x?xi8> into memref<2x3x?xi8>
  %4 = memref.expand_shape %m [[0, 1], [2]] output_shape [2, 3, %i] : memref<6x?xi8> into memref<2x3x?xi8>
  // CHECK-NEXT: %collapse_shape = memref.collapse_shape %arg0 {{\[\[}}0, 1]] : memref<6x?xi8> into memref<?xi8>
  %5 = memref.collapse_shape %m [[0, 1]] : memref<6x?xi8> into memref<?xi8>
  // CHECK-NEXT: %reshape = memref.reshape %arg1(%arg2) : (memref<96xi8>, memref<2xindex>) -> memref<?x?xi8>
  %6 = memref.reshape %bytes(%shape) : (memref<96xi8>, memref<2xindex>) -> memref<?x?xi8>
  // CHECK-NEXT: %transpose = memref.transpose %arg0 (d0, d1) -> (d1, d0) : memref<6x?xi8> to memref<?x6xi8, strided<[1, ?]>>
  %7 = memref.transpose %m (row, column) -> (column, row) : memref<6x?xi8> to memref<?x6xi8, strided<[1, ?]>>
  // CHECK-NEXT: %view = memref.view %arg1[%arg3][%arg3] : memref<96xi8> to memref<?x2xf64>
  %8 = memref.view %bytes[%i][%i] : memref<96xi8> to memref<?x2xf64>
  // CHECK-NEXT: %assume_align = memref.assume_alignment %arg1, 8 : memref<96xi8>
  %9 = memref.assume_alignment %bytes, 8 : memref<96xi8>
  // CHECK-NEXT: %0:2 = memref.distinct_objects %arg0, %arg1 : memref<6x?xi8>, memref<96xi8>
  %10:2 = memref.distinct_objects %m, %bytes : memref<6x?xi8>, memref<96xi8>
  return
}

// CHECK-LABEL: @queries
func.func @queries(%m: memref<6x?xi8>, %i: index) {
  // CHECK-NEXT: %dim = memref.dim %arg0, %arg1 : memref<6x?xi8>
  %0 = memref.dim %m, %i : memref<6x?xi8>
  // CHECK-NEXT: %0 = memref.rank %arg0 : memref<6x?xi8>
  %1 = memref.rank %m : memref<6x?xi8>
  // CHECK-NEXT: %intptr = memref.extract_aligned_pointer_as_index %arg0 : memref<6x?xi8> -> index
  %2 = memref.extract_aligned_pointer_as_index %m : memref<6x?xi8> -> index
  // CHECK-NEXT: %base_buffer, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %arg0 :
  %3:6 = memref.extract_strided_metadata %m : memref<6x?xi8> -> memref<i8>, index, index, index, index, index
  return
}
