// RUN: refold-opt %s --llvm-type-consistency | FileCheck %s
// RUN: refold-opt %s --llvm-type-consistency=max-vector-split-size=32 | FileCheck %s --check-prefix=SMALL
// RUN: refold-opt %s --llvm-type-consistency --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s --check-prefix=WHERE

!nested = !llvm.struct<(array<2 x struct<(f32, i32)>>, i8, i32)>
!halves = !llvm.struct<(i16, i16)>

// CHECK-LABEL: @first_member
// CHECK: %[[FIRST:.*]] = llvm.getelementptr %{{.*}}[0, 0, 0, 0]
// CHECK: %[[FLOAT:.*]] = llvm.load %[[FIRST]] : !llvm.ptr -> f32
// CHECK: %[[BITS:.*]] = llvm.bitcast %[[FLOAT]] : f32 to i32
// CHECK: llvm.return %[[BITS]]
llvm.func @first_member(%n: i32) -> i32 {
  %slot = llvm.alloca %n x !nested : (i32) -> !llvm.ptr
  %bits = llvm.load %slot : !llvm.ptr -> i32
  llvm.return %bits : i32
}

// CHECK-LABEL: @byte_offsets
// CHECK: llvm.getelementptr inbounds %{{.*}}[0, 0, 1, 1]
// CHECK: llvm.getelementptr %{{.*}}[17] {{.*}}, i8
// CHECK: llvm.getelementptr %{{.*}}[2] {{.*}}, i8
// CHECK: llvm.getelementptr %{{.*}}[-4] {{.*}}, i8
func.func @byte_offsets(%n: i32) -> (!llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr) {
  %slot = llvm.alloca %n x !nested : (i32) -> !llvm.ptr
  %field = llvm.getelementptr inbounds %slot[12] : (!llvm.ptr) -> !llvm.ptr, i8
  %padding = llvm.getelementptr %slot[17] : (!llvm.ptr) -> !llvm.ptr, i8
  %inside = llvm.getelementptr %slot[2] : (!llvm.ptr) -> !llvm.ptr, i8
  %before = llvm.getelementptr %slot[-4] : (!llvm.ptr) -> !llvm.ptr, i8
  return %field, %padding, %inside, %before : !llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr
}

// CHECK-LABEL: @across_elements
// CHECK: %[[LOW:.*]] = llvm.trunc %arg2 : i64 to i32
// CHECK: %[[TO:.*]] = llvm.getelementptr %arg0[%arg1, 0, 0, 1]
// CHECK: llvm.store %[[LOW]], %[[TO]] {alignment = 8 : i64, nontemporal}
// CHECK: llvm.lshr %arg2
// CHECK: llvm.store %{{.*}} {alignment = 4 : i64, nontemporal} : f32
// WHERE-LABEL: @across_elements
// WHERE: llvm.trunc {{.*}} loc("pair.c":4:2)
// WHERE-COUNT-2: llvm.store {{.*}} loc("pair.c":4:2)
llvm.func @across_elements(%p: !llvm.ptr, %i: i64, %value: i64) {
  %second = llvm.getelementptr %p[%i, 0, 0, 1] : (!llvm.ptr, i64) -> !llvm.ptr, !nested
  llvm.store %value, %second {alignment = 8, nontemporal} : i64, !llvm.ptr loc("pair.c":4:2)
  llvm.return
}

// CHECK-LABEL: @after_padding
// CHECK-COUNT-2: llvm.store %{{.*}} : i32, !llvm.ptr
llvm.func @after_padding(%p: !llvm.ptr, %value: i64) {
  %second = llvm.getelementptr %p[0, 1] : (!llvm.ptr) -> !llvm.ptr, !llvm.struct<(i16, i32, i32)>
  llvm.store %value, %second : i64, !llvm.ptr
  llvm.return
}

// CHECK-LABEL: @vector_then_integers
// CHECK-COUNT-4: llvm.store %{{.*}} : i16, !llvm.ptr
// CHECK-NOT: llvm.store
// SMALL-LABEL: @vector_then_integers
// SMALL: llvm.store %arg1, %{{.*}} : vector<2xi32>
llvm.func @vector_then_integers(%n: i32, %value: vector<2xi32>) {
  %slot = llvm.alloca %n x !llvm.array<2 x !halves> : (i32) -> !llvm.ptr
  llvm.store %value, %slot : vector<2xi32>, !llvm.ptr
  llvm.return
}

// CHECK-LABEL: @stores_that_stay_whole
// CHECK-NOT: llvm.trunc
// CHECK-NOT: llvm.bitcast
// CHECK: llvm.return
llvm.func @stores_that_stay_whole(%n: i32, %wide: i64, %flags: vector<32xi1>) {
  %pair = llvm.alloca %n x !halves : (i32) -> !llvm.ptr
  llvm.store volatile %n, %pair : i32, !llvm.ptr
  llvm.store %n, %pair atomic unordered {alignment = 4} : i32, !llvm.ptr
  llvm.store %wide, %pair : i64, !llvm.ptr
  llvm.store %flags, %pair : vector<32xi1>, !llvm.ptr
  %padded = llvm.alloca %n x !llvm.struct<(i8, i16)> : (i32) -> !llvm.ptr
  llvm.store %n, %padded : i32, !llvm.ptr
  %pointer = llvm.alloca %n x !llvm.struct<(ptr)> : (i32) -> !llvm.ptr
  llvm.store %wide, %pointer : i64, !llvm.ptr
  %unknown = llvm.alloca %n x !llvm.struct<"handle", opaque> : (i32) -> !llvm.ptr
  llvm.store %wide, %unknown : i64, !llvm.ptr
  llvm.return
}

// CHECK-LABEL: @big_endian
// CHECK: %[[SHIFTED:.*]] = llvm.lshr %arg0
// CHECK: %[[HIGH:.*]] = llvm.trunc %[[SHIFTED]]
// CHECK: llvm.store %[[HIGH]]
// CHECK: %[[LOW:.*]] = llvm.trunc %arg0
// CHECK: %[[SECOND:.*]] = llvm.getelementptr %{{.*}}[0, 1]
// CHECK: llvm.store %[[LOW]], %[[SECOND]]
module attributes {dlti.dl_spec = #dlti.dl_spec<"dlti.endianness" = "big">} {
  llvm.func @big_endian(%n: i32) {
    %slot = llvm.alloca %n x !halves : (i32) -> !llvm.ptr
    llvm.store %n, %slot : i32, !llvm.ptr
    llvm.return
  }
}
