// RUN: refold-opt %s 2> %t | FileCheck %s
// RUN: test "$(grep -c warning: %t)" = 1 && grep -q "custom.mlir:4:10: warning: '= type' is an old spelling" %t

!strip = type memref<4x?xf32, offset: ?, strides: [?, 1]>

// CHECK: func.func private @declared(memref<4x?xf32, strided<[?, 1], offset: ?>>)
func @declared(!strip)

// CHECK-LABEL: func.func @numbers
func @numbers(%a: i16, %x: f32) -> i1 {
  // CHECK-NEXT: %c5_i16 = arith.constant 5 : i16
  %five = constant 5 : i16
  // CHECK-NEXT: arith.divsi
  %0 = std.divi_signed %a, %five : i16
  // CHECK-NEXT: arith.xori
  %1 = xor %0, %a : i16
  // CHECK-NEXT: arith.extui
  %2 = zexti %1 : i16 to i64
  // CHECK-NEXT: math.ceil
  %3 = ceilf %x : f32
  // CHECK-NEXT: arith.cmpi slt
  %4 = cmpi "slt", %0, %1 : i16
  // CHECK-NEXT: cf.assert
  assert %4, "ordered"
  // CHECK-NEXT: cf.cond_br
  cond_br %4, ^yes, ^yes
^yes:
  // CHECK: constant @numbers
  %f = std.constant @numbers : (i16, f32) -> i1
  // CHECK-NEXT: return
  std.return %4 : i1
}

// CHECK-LABEL: func.func @containers
func @containers(%t: tensor<?xf32>, %n: index, %strip: !strip) {
  // CHECK-NEXT: memref.alloc(%arg1)
  %m = alloc(%n) : memref<?xf32>
  // CHECK-NEXT: %[[ZERO:.*]] = arith.constant 0 : index
  // CHECK-NEXT: memref.dim %alloc, %[[ZERO]]
  %0 = dim %m, 0 : memref<?xf32>
  // CHECK-NEXT: tensor.dim %arg0, %arg1
  %1 = dim %t, %n : tensor<?xf32>
  // CHECK-NEXT: tensor.rank
  %2 = rank %t : tensor<?xf32>
  // CHECK-NEXT: scf.for
  loop.for %i = %0 to %1 step %2 {
    // CHECK-NEXT: tensor.extract
    %x = extract_element %t[%i] : tensor<?xf32>
    // CHECK-NEXT: memref.store
    store %x, %m[%i] : memref<?xf32>
    // CHECK-NEXT: vector.broadcast %{{.*}} : f32 to vector<4xf32>
    %v = splat %x : vector<4xf32>
    // CHECK-NEXT: tensor.splat
    %s = splat %x : tensor<4xf32>
    // CHECK-NEXT: func.call @declared
    call @declared(%strip) : (!strip) -> ()
  }
  return
}

// CHECK-LABEL: func.func @shapes
func @shapes(%t: tensor<?xf32>, %i: index) {
  // CHECK-NEXT: shape.shape_of %arg0 : tensor<?xf32> -> !shape.shape
  %s = shape.shape_of %t : tensor<?xf32>
  // CHECK-NEXT: shape.const_shape [2, 5] : !shape.shape
  %k = shape.const_shape [2, 5]
  // CHECK-NEXT: shape.cstr_eq %0, %1 : !shape.shape, !shape.shape
  %w = shape.cstr_eq %s, %k
  // CHECK-NEXT: shape.meet %0, %1, error = "clash" : !shape.shape, !shape.shape -> !shape.shape
  %j = shape.join %s, %k, error = "clash"
  // CHECK-NEXT: shape.get_extent %3, %arg1 : !shape.shape, index -> !shape.size
  %n = shape.get_extent %j, %i
  // CHECK-NEXT: shape.size_to_index %4 : !shape.size
  %0 = shape.size_to_index %n
  // CHECK-NEXT: shape.to_extent_tensor %0 : !shape.shape -> tensor<1xindex>
  %1 = shape.to_extent_tensor %s : tensor<1xindex>
  return
}
