// RUN: refold run %s | FileCheck %s

memref.global "private" @grid : memref<3x4xi32> = dense<[[0, 1, 2, 3], [4, 5, 6, 7], [8, 9, 10, 11]]>

func.func @show(%m: memref<?x?xi32, strided<[?, ?], offset: ?>>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = memref.dim %m, %c0 : memref<?x?xi32, strided<[?, ?], offset: ?>>
  %columns = memref.dim %m, %c1 : memref<?x?xi32, strided<[?, ?], offset: ?>>
  affine.for %i = 0 to %rows {
    affine.for %j = 0 to %columns {
      %x = affine.load %m[%i, %j] : memref<?x?xi32, strided<[?, ?], offset: ?>>
      vector.print %x : i32 punctuation <comma>
    }
  }
  vector.print punctuation <newline>
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %grid = memref.get_global @grid : memref<3x4xi32>

  // CHECK: 5, 9, 7, 11,
  %part = memref.subview %grid[1, 1] [2, 2] [1, 2] : memref<3x4xi32> to memref<2x2xi32, strided<[4, 2], offset: 5>>
  %turned = memref.transpose %part (i, j) -> (j, i) : memref<2x2xi32, strided<[4, 2], offset: 5>> to memref<2x2xi32, strided<[2, 4], offset: 5>>
  %a = memref.cast %turned : memref<2x2xi32, strided<[2, 4], offset: 5>> to memref<?x?xi32, strided<[?, ?], offset: ?>>
  call @show(%a) : (memref<?x?xi32, strided<[?, ?], offset: ?>>) -> ()

  // CHECK-NEXT: 7
  %flat = memref.collapse_shape %grid [[0, 1]] : memref<3x4xi32> into memref<12xi32>
  %halves = memref.expand_shape %flat [[0, 1]] output_shape [2, 6] : memref<12xi32> into memref<2x6xi32>
  %seven = memref.load %halves[%c1, %c1] : memref<2x6xi32>
  vector.print %seven : i32

  // CHECK-NEXT: 1, 2, 2, 3,
  %overlapping = memref.reinterpret_cast %grid to offset: [%c1], sizes: [2, 2], strides: [1, 1] : memref<3x4xi32> to memref<2x2xi32, strided<[1, 1], offset: ?>>
  %b = memref.cast %overlapping : memref<2x2xi32, strided<[1, 1], offset: ?>> to memref<?x?xi32, strided<[?, ?], offset: ?>>
  call @show(%b) : (memref<?x?xi32, strided<[?, ?], offset: ?>>) -> ()

  // The upper half of the float 1.
  // CHECK-NEXT: 16256
  %bytes = memref.alloc() : memref<8xi8>
  %floats = memref.view %bytes[%c4][] : memref<8xi8> to memref<1xf32>
  %shorts = memref.view %bytes[%c4][] : memref<8xi8> to memref<2xi16>
  %one = arith.constant 1.0 : f32
  memref.store %one, %floats[%c0] : memref<1xf32>
  %upper = memref.load %shorts[%c1] : memref<2xi16>
  vector.print %upper : i16
  memref.dealloc %bytes : memref<8xi8>

  // CHECK-NEXT: 4
  // CHECK-NEXT: 78
  %old = memref.generic_atomic_rmw %flat[%c4] : memref<12xi32> {
  ^bb0(%x: i32):
    %square = arith.muli %x, %x : i32
    memref.atomic_yield %square : i32
  }
  vector.print %old : i32
  %total = affine.parallel (%i, %j) = (0, 0) to (3, 4) reduce ("addi") -> i32 {
    %x = affine.load %grid[%i, %j] : memref<3x4xi32>
    affine.yield %x : i32
  }
  vector.print %total : i32

  // CHECK-NEXT: 15
  %c12 = arith.constant 12 : index
  %zero = arith.constant 0 : i32
  %sum = scf.parallel (%i) = (%c1) to (%c12) step (%c4) init (%zero) -> i32 {
    %digits:2 = affine.delinearize_index %i into (3, 4) : index, index
    %x = memref.load %grid[%digits#0, %digits#1] : memref<3x4xi32>
    scf.reduce(%x : i32) {
    ^bb0(%lhs: i32, %rhs: i32):
      %both = arith.addi %lhs, %rhs : i32
      scf.reduce.return %both : i32
    }
  }
  vector.print %sum : i32
  return
}
