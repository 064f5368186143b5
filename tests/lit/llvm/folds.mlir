// RUN: refold-opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @scalar_constants
// CHECK-DAG: %[[BITS:.*]] = llvm.mlir.constant(13 : i64)
// CHECK-DAG: %[[ONES:.*]] = llvm.mlir.constant(4294967295 : i64)
// CHECK: return %[[BITS]], %[[ONES]]
func.func @scalar_constants() -> (i64, i64) {
  %one = llvm.mlir.constant(1 : i8) : i8
  %six = llvm.mlir.constant(6 : i8) : i8
  %twelve = llvm.shl %six, %one : i8
  %bits = llvm.or %twelve, %one : i8
  %wide = llvm.zext %bits : i8 to i64
  // The attribute is sign-extended to the constant's type before `zext` sees it.
  %narrow = llvm.mlir.constant(-1 : i8) : i32
  %ones = llvm.zext %narrow : i32 to i64
  return %wide, %ones : i64, i64
}

// CHECK-LABEL: @left_to_llvm
// CHECK: llvm.mul
// CHECK: llvm.shl
// CHECK: llvm.add %arg0, %{{.*}} : i8
func.func @left_to_llvm(%x: i8) -> (i8, i8, i8) {
  %eight = llvm.mlir.constant(8 : i8) : i8
  %product = llvm.mul %eight, %eight : i8
  %too_far = llvm.shl %eight, %eight : i8
  %sum = llvm.add %eight, %x : i8
  return %product, %too_far, %sum : i8, i8, i8
}

// CHECK-LABEL: @comparisons
// CHECK-DAG: %[[TRUE:.*]] = llvm.mlir.constant(true)
// CHECK-DAG: %[[NONE:.*]] = llvm.mlir.constant(dense<false> : vector<2xi1>)
// CHECK: return %[[TRUE]], %[[NONE]]
func.func @comparisons(%n: i32, %v: vector<2xi8>) -> (i1, vector<2xi1>) {
  %slot = llvm.alloca %n x i8 : (i32) -> !llvm.ptr
  %null = llvm.mlir.zero : !llvm.ptr
  %exists = llvm.icmp "ne" %null, %slot : !llvm.ptr
  %differs = llvm.icmp "ne" %v, %v : vector<2xi8>
  return %exists, %differs : i1, vector<2xi1>
}

// CHECK-LABEL: @casts_and_addresses
// CHECK-NEXT: %[[HALVES:.*]] = llvm.bitcast %arg0 : f32 to vector<2xi16>
// CHECK-NEXT: %[[FIELD:.*]] = llvm.getelementptr %arg1[0, 3]
// CHECK-NEXT: return %[[HALVES]], %[[FIELD]]
func.func @casts_and_addresses(%x: f32, %p: !llvm.ptr) -> (vector<2xi16>, !llvm.ptr) {
  %bits = llvm.bitcast %x : f32 to i32
  %halves = llvm.bitcast %bits : i32 to vector<2xi16>
  %there = llvm.addrspacecast %p : !llvm.ptr to !llvm.ptr<1>
  %back = llvm.addrspacecast %there : !llvm.ptr<1> to !llvm.ptr
  %zero = llvm.mlir.zero : i64
  %three = llvm.mlir.constant(3 : i64) : i64
  %same = llvm.getelementptr %back[%zero] : (!llvm.ptr, i64) -> !llvm.ptr, f32
  %field = llvm.getelementptr %same[0, %three] : (!llvm.ptr, i64) -> !llvm.ptr, !llvm.array<4 x f32>
  return %halves, %field : vector<2xi16>, !llvm.ptr
}

!pair = !llvm.array<2 x i8>
!pairs = !llvm.array<2 x array<2 x i8>>

// CHECK-LABEL: @members
// CHECK-DAG: %[[NINE:.*]] = llvm.mlir.constant(9 : i8)
// CHECK-DAG: %[[POISON:.*]] = llvm.mlir.poison : i8
// CHECK: %[[UNTOUCHED:.*]] = llvm.extractvalue %arg0[1, 0]
// CHECK: return %arg2, %[[UNTOUCHED]], %[[NINE]], %[[POISON]]
func.func @members(%all: !pairs, %pair: !pair, %x: i8) -> (i8, i8, i8, i8) {
  %changed = llvm.insertvalue %x, %pair[1] : !pair
  %outer = llvm.insertvalue %changed, %all[0] : !pairs
  %inserted = llvm.extractvalue %outer[0, 1] : !pairs
  %row = llvm.extractvalue %outer[1] : !pairs
  %untouched = llvm.extractvalue %row[0] : !pair
  %table = llvm.mlir.constant(dense<[4, 9]> : tensor<2xi8>) : !pair
  %nine = llvm.extractvalue %table[1] : !pair
  %nothing = llvm.mlir.poison : !pairs
  %poison = llvm.extractvalue %nothing[1, 1] : !pairs
  return %inserted, %untouched, %nine, %poison : i8, i8, i8, i8
}

llvm.func @callee()

// CHECK-LABEL: @two_kinds_of_address
// CHECK-DAG: llvm.mlir.addressof @callee
// CHECK-DAG: llvm.dso_local_equivalent @callee
func.func @two_kinds_of_address() -> (!llvm.ptr, !llvm.ptr) {
  %public = llvm.mlir.addressof @callee : !llvm.ptr
  %local = llvm.dso_local_equivalent @callee : !llvm.ptr
  return %public, %local : !llvm.ptr, !llvm.ptr
}

// CHECK-LABEL: @unused_reads
// CHECK-NEXT: llvm.load volatile
// CHECK-NEXT: atomic acquire
// CHECK-NEXT: return
func.func @unused_reads(%p: !llvm.ptr) {
  %plain = llvm.load %p : !llvm.ptr -> i8
  %volatile = llvm.load volatile %p : !llvm.ptr -> i8
  %unordered = llvm.load %p atomic unordered {alignment = 1} : !llvm.ptr -> i8
  %acquired = llvm.load %p atomic acquire {alignment = 1} : !llvm.ptr -> i8
  return
}
