// Views, dynamic shapes, globals and copies. Each result is shown through an unranked memref.

memref.global "private" constant @table : memref<2x3xi32> = dense<[[1, 2, 3], [4, 5, 6]]>
memref.global "private" @scalar : memref<i32> = dense<42>
memref.global "private" @scratch : memref<4xi32> = uninitialized {alignment = 64}
memref.global "private" @indices : memref<2xindex> = dense<[6, 4]>

func.func private @printMemrefI32(memref<*xi32>) attributes {llvm.emit_c_interface}

func.func @counting(%rows: index, %columns: index) -> memref<?x?xi32> {
  %0 = arith.constant 0 : index
  %1 = arith.constant 1 : index
  %m = memref.alloc(%rows, %columns) {alignment = 128} : memref<?x?xi32>
  scf.for %i = %0 to %rows step %1 {
    scf.for %j = %0 to %columns step %1 {
      %row = arith.muli %i, %columns : index
      %n = arith.addi %row, %j : index
      %v = arith.index_cast %n : index to i32
      memref.store %v, %m[%i, %j] : memref<?x?xi32>
    }
  }
  return %m : memref<?x?xi32>
}

func.func @erased(%m: memref<?x?xi32>) -> (memref<*xi32>, index) {
  %u = memref.cast %m : memref<?x?xi32> to memref<*xi32>
  %r = memref.rank %u : memref<*xi32>
  return %u, %r : memref<*xi32>, index
}

func.func @show(%m: memref<?x?xi32, strided<[?, ?], offset: ?>>) {
  %u = memref.cast %m : memref<?x?xi32, strided<[?, ?], offset: ?>> to memref<*xi32>
  call @printMemrefI32(%u) : (memref<*xi32>) -> ()
  return
}

func.func @views(%m: memref<?x?xi32>, %1: index, %2: index, %3: index) {
  %s = memref.subview %m[%1, %1] [%2, %3] [%2, %2] : memref<?x?xi32> to memref<?x?xi32, strided<[?, ?], offset: ?>>
  call @show(%s) : (memref<?x?xi32, strided<[?, ?], offset: ?>>) -> ()
  %t = memref.transpose %s (i, j) -> (j, i) : memref<?x?xi32, strided<[?, ?], offset: ?>> to memref<?x?xi32, strided<[?, ?], offset: ?>>
  call @show(%t) : (memref<?x?xi32, strided<[?, ?], offset: ?>>) -> ()
  %column = memref.subview %t[0, 1] [3, 1] [1, 1] : memref<?x?xi32, strided<[?, ?], offset: ?>> to memref<3xi32, strided<[?], offset: ?>>
  %cu = memref.cast %column : memref<3xi32, strided<[?], offset: ?>> to memref<*xi32>
  call @printMemrefI32(%cu) : (memref<*xi32>) -> ()
  %6 = memref.dim %m, %1 : memref<?x?xi32>
  %4 = arith.addi %2, %2 : index
  %e = memref.expand_shape %m [[0], [1, 2]] output_shape [%4, %2, 3] : memref<?x?xi32> into memref<?x?x3xi32>
  %eu = memref.cast %e : memref<?x?x3xi32> to memref<*xi32>
  call @printMemrefI32(%eu) : (memref<*xi32>) -> ()
  %c = memref.collapse_shape %e [[0, 1], [2]] : memref<?x?x3xi32> into memref<?x3xi32>
  %collapsed = memref.cast %c : memref<?x3xi32> to memref<*xi32>
  call @printMemrefI32(%collapsed) : (memref<*xi32>) -> ()
  %r = memref.reinterpret_cast %eu to offset: [%3], sizes: [%2, %2], strides: [%6, %3] : memref<*xi32> to memref<?x?xi32, strided<[?, ?], offset: ?>>
  call @show(%r) : (memref<?x?xi32, strided<[?, ?], offset: ?>>) -> ()
  %base, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %t : memref<?x?xi32, strided<[?, ?], offset: ?>> -> memref<i32>, index, index, index, index, index
  %first = memref.load %base[] : memref<i32>
  vector.print %first : i32
  vector.print %offset : index
  vector.print %sizes#0 : index
  vector.print %strides#1 : index
  vector.print %6 : index
  %inner = memref.dim %eu, %2 : memref<*xi32>
  vector.print %inner : index

  %dense = memref.alloca(%3, %2) : memref<?x?xi32>
  memref.copy %t, %dense : memref<?x?xi32, strided<[?, ?], offset: ?>> to memref<?x?xi32>
  %again = memref.alloc(%3, %2) : memref<?x?xi32>
  memref.copy %dense, %again : memref<?x?xi32> to memref<?x?xi32>
  %au, %rank = call @erased(%again) : (memref<?x?xi32>) -> (memref<*xi32>, index)
  call @printMemrefI32(%au) : (memref<*xi32>) -> ()
  vector.print %rank : index
  %corner = memref.subview %m[0, 0] [%3, %2] [1, 1] : memref<?x?xi32> to memref<?x?xi32, strided<[?, 1]>>
  %ku = memref.cast %corner : memref<?x?xi32, strided<[?, 1]>> to memref<*xi32>
  memref.copy %au, %ku : memref<*xi32> to memref<*xi32>
  memref.dealloc %au : memref<*xi32>
  return
}

func.func @reshapes(%m: memref<?x?xi32>, %2: index) {
  %shape = memref.get_global @indices : memref<2xindex>
  %ranked = memref.reshape %m(%shape) : (memref<?x?xi32>, memref<2xindex>) -> memref<?x4xi32>
  %ru = memref.cast %ranked : memref<?x4xi32> to memref<*xi32>
  call @printMemrefI32(%ru) : (memref<*xi32>) -> ()
  %any = memref.cast %shape : memref<2xindex> to memref<?xindex>
  %unranked = memref.reshape %m(%any) : (memref<?x?xi32>, memref<?xindex>) -> memref<*xi32>
  %far = memref.memory_space_cast %unranked : memref<*xi32> to memref<*xi32, 1>
  %back = memref.cast %far : memref<*xi32, 1> to memref<?x?xi32, 1>
  %near = memref.memory_space_cast %back : memref<?x?xi32, 1> to memref<?x?xi32>
  %v = memref.load %near[%2, %2] : memref<?x?xi32>
  vector.print %v : i32

  %bytes = memref.alloca() {alignment = 4} : memref<64xi8>
  %0 = arith.constant 0 : index
  %8 = arith.constant 8 : index
  %words = memref.view %bytes[%8][%2] : memref<64xi8> to memref<?x3xi32>
  %word = arith.constant 258 : i32
  memref.store %word, %words[%0, %2] : memref<?x3xi32>
  %17 = arith.constant 17 : index
  %byte = memref.load %bytes[%17] : memref<64xi8>
  vector.print %byte : i8
  return
}

func.func @globals_and_atomics(%1: index) {
  %table = memref.get_global @table : memref<2x3xi32>
  %tu = memref.cast %table : memref<2x3xi32> to memref<*xi32>
  call @printMemrefI32(%tu) : (memref<*xi32>) -> ()
  %scalar = memref.get_global @scalar : memref<i32>
  %5 = arith.constant 5 : i32
  %a = memref.atomic_rmw addi %5, %scalar[] : (i32, memref<i32>) -> i32
  %b = memref.generic_atomic_rmw %scalar[] : memref<i32> {
  ^bb0(%old: i32):
    %new = arith.muli %old, %5 : i32
    memref.atomic_yield %new : i32
  }
  %c = memref.atomic_rmw mins %5, %scalar[] : (i32, memref<i32>) -> i32
  %d = memref.alloca_scope -> i32 {
    %slot = memref.alloca() : memref<i32>
    memref.copy %scalar, %slot : memref<i32> to memref<i32>
    %read = memref.load %slot[] : memref<i32>
    memref.alloca_scope.return %read : i32
  }
  %all = vector.from_elements %a, %b, %c, %d : vector<4xi32>
  vector.print %all : vector<4xi32>
  %scratch = memref.get_global @scratch : memref<4xi32>
  %aligned = memref.assume_alignment %scratch, 64 : memref<4xi32>
  %one, %other = memref.distinct_objects %aligned, %table : memref<4xi32>, memref<2x3xi32>
  memref.prefetch %one[%1], read, locality<3>, data : memref<4xi32>
  %address = memref.extract_aligned_pointer_as_index %one : memref<4xi32> -> index
  %64 = arith.constant 64 : index
  %misalignment = arith.remui %address, %64 : index
  vector.print %misalignment : index

  %short = memref.alloc() : memref<2xi32>
  memref.store %5, %short[%1] : memref<2xi32>
  %long = memref.realloc %short(%64) : memref<2xi32> to memref<?xi32>
  %kept = memref.load %long[%1] : memref<?xi32>
  vector.print %kept : i32
  return
}

func.func @main() {
  %1 = arith.constant 1 : index
  %2 = arith.constant 2 : index
  %3 = arith.constant 3 : index
  %4 = arith.constant 4 : index
  %6 = arith.constant 6 : index
  %make = func.constant @counting : (index, index) -> memref<?x?xi32>
  %m = func.call_indirect %make(%4, %6) : (index, index) -> memref<?x?xi32>
  %address = memref.extract_aligned_pointer_as_index %m : memref<?x?xi32> -> index
  %128 = arith.constant 128 : index
  %misalignment = arith.remui %address, %128 : index
  vector.print %misalignment : index
  call @views(%m, %1, %2, %3) : (memref<?x?xi32>, index, index, index) -> ()
  call @reshapes(%m, %2) : (memref<?x?xi32>, index) -> ()
  call @globals_and_atomics(%1) : (index) -> ()
  memref.dealloc %m : memref<?x?xi32>
  return
}
