// RUN: refold-opt %s --sroa --mem2reg | FileCheck %s

!pair = !llvm.struct<(i16, i16)>
!padded = !llvm.struct<(i8, i32)>
#count = #llvm.di_local_variable<scope = #llvm.di_file<"a.c" in "">, name = "count">

// CHECK-LABEL: @nested_members
// CHECK-NOT: llvm.alloca
// CHECK: llvm.return %arg0
llvm.func @nested_members(%x: i16) -> i16 {
  %one = llvm.mlir.constant(1 : i32) : i32
  %slot = llvm.alloca %one x !llvm.array<3 x !pair> : (i32) -> !llvm.ptr
  llvm.intr.lifetime.start %slot : !llvm.ptr
  %typed = llvm.getelementptr %slot[0, 2, 1] : (!llvm.ptr) -> !llvm.ptr, !llvm.array<3 x !pair>
  %by_bytes = llvm.getelementptr %slot[10] : (!llvm.ptr) -> !llvm.ptr, i8
  llvm.store %x, %typed : i16, !llvm.ptr
  %0 = llvm.load %by_bytes : !llvm.ptr -> i16
  llvm.return %0 : i16
}

// CHECK-LABEL: @debug_values
// CHECK: llvm.intr.dbg.value #{{.*}} = %arg1 : i32
// CHECK: ^bb1:
// CHECK-NEXT: llvm.intr.dbg.value #{{.*}} = %arg1 : i32
// CHECK-NEXT: llvm.intr.dbg.value #{{.*}} = %arg2 : i32
// CHECK: ^bb2(%[[MERGED:.*]]: i32):
// CHECK-NEXT: llvm.intr.dbg.value #{{.*}} = %[[MERGED]] : i32
// CHECK-NEXT: %[[GONE:.*]] = llvm.mlir.undef : !llvm.ptr
// CHECK-NEXT: llvm.intr.dbg.value #{{.*}} = %[[GONE]] : !llvm.ptr
llvm.func @debug_values(%c: i1, %a: i32, %b: i32) -> i32 {
  %one = llvm.mlir.constant(1 : i32) : i32
  %slot = llvm.alloca %one x i32 : (i32) -> !llvm.ptr
  llvm.intr.dbg.declare #count = %slot : !llvm.ptr
  llvm.store %a, %slot : i32, !llvm.ptr
  llvm.cond_br %c, ^side, ^join
^side:
  %same = llvm.load %slot : !llvm.ptr -> i32
  llvm.store %same, %slot : i32, !llvm.ptr
  llvm.store %b, %slot : i32, !llvm.ptr
  llvm.br ^join
^join:
  llvm.intr.dbg.value #count = %slot : !llvm.ptr
  %0 = llvm.load %slot : !llvm.ptr -> i32
  llvm.return %0 : i32
}

// The bits that the narrow store leaves alone come from either path.
// CHECK-LABEL: @narrow_store_after_merge
// CHECK: ^bb2(%[[MERGED:.*]]: i32):
// CHECK-NEXT: %[[LOW:.*]] = llvm.zext %arg3 : i8 to i32
// CHECK-NEXT: %[[MASK:.*]] = llvm.mlir.constant(-256 : i32)
// CHECK-NEXT: %[[HIGH:.*]] = llvm.and %[[MERGED]], %[[MASK]]
// CHECK-NEXT: %[[BITS:.*]] = llvm.or %[[HIGH]], %[[LOW]]
// CHECK-NEXT: llvm.bitcast %[[BITS]] : i32 to f32
llvm.func @narrow_store_after_merge(%c: i1, %a: i32, %b: i32, %low: i8) -> f32 {
  %one = llvm.mlir.constant(1 : i32) : i32
  %slot = llvm.alloca %one x i32 : (i32) -> !llvm.ptr
  llvm.store %a, %slot : i32, !llvm.ptr
  llvm.cond_br %c, ^side, ^join
^side:
  llvm.store %b, %slot : i32, !llvm.ptr
  llvm.br ^join
^join:
  llvm.store %low, %slot : i8, !llvm.ptr
  %0 = llvm.load %slot : !llvm.ptr -> f32
  llvm.return %0 : f32
}

module attributes {dlti.dl_spec = #dlti.dl_spec<"dlti.endianness" = "big">} {
  // CHECK-LABEL: @first_byte_of_big_endian
  // CHECK: %[[BITS:.*]] = llvm.bitcast %arg0 : f32 to i32
  // CHECK-NEXT: %[[SHIFT:.*]] = llvm.mlir.constant(24 : i32)
  // CHECK-NEXT: %[[TOP:.*]] = llvm.lshr %[[BITS]], %[[SHIFT]]
  // CHECK-NEXT: llvm.trunc %[[TOP]] : i32 to i8
  llvm.func @first_byte_of_big_endian(%x: f32) -> i8 {
    %one = llvm.mlir.constant(1 : i32) : i32
    %slot = llvm.alloca %one x f32 : (i32) -> !llvm.ptr
    llvm.store %x, %slot : f32, !llvm.ptr
    %0 = llvm.load %slot : !llvm.ptr -> i8
    llvm.return %0 : i8
  }
}

// CHECK-LABEL: @fill_and_copy
// CHECK-NOT: llvm.alloca
// CHECK: %[[FILLED:.*]] = llvm.mlir.constant(771 : i16)
// CHECK: llvm.store %[[FILLED]],
// CHECK: llvm.store %arg1,
llvm.func @fill_and_copy(%out: !llvm.ptr, %x: i16) {
  %one = llvm.mlir.constant(1 : i32) : i32
  %four = llvm.mlir.constant(4 : i32) : i32
  %byte = llvm.mlir.constant(3 : i8) : i8
  %slot = llvm.alloca %one x !pair : (i32) -> !llvm.ptr
  "llvm.intr.memset"(%slot, %byte, %four) <{isVolatile = false}> : (!llvm.ptr, i8, i32) -> ()
  %second = llvm.getelementptr %slot[0, 1] : (!llvm.ptr) -> !llvm.ptr, !pair
  llvm.store %x, %second : i16, !llvm.ptr
  "llvm.intr.memcpy"(%out, %slot, %four) <{isVolatile = false}> : (!llvm.ptr, !llvm.ptr, i32) -> ()
  llvm.return
}

// CHECK-LABEL: @copy_from_unaligned
// CHECK: llvm.load %arg0 {alignment = 1 : i64} : !llvm.ptr -> vector<4xf32>
llvm.func @copy_from_unaligned(%in: !llvm.ptr) -> vector<4xf32> {
  %one = llvm.mlir.constant(1 : i32) : i32
  %slot = llvm.alloca %one x vector<4xf32> : (i32) -> !llvm.ptr
  "llvm.intr.memcpy.inline"(%slot, %in) <{arg_attrs = [{}, {llvm.align = 1}], isVolatile = false, len = 16 : i32}> : (!llvm.ptr, !llvm.ptr) -> ()
  %0 = llvm.load %slot : !llvm.ptr -> vector<4xf32>
  llvm.return %0 : vector<4xf32>
}

// Whoever reads the stored pointer may step from it to the other element.
// CHECK-LABEL: @pointer_to_element_escapes
// CHECK: llvm.alloca %{{.*}} x !llvm.array<2 x i8>
llvm.func @pointer_to_element_escapes(%out: !llvm.ptr) {
  %one = llvm.mlir.constant(1 : i32) : i32
  %slot = llvm.alloca %one x !llvm.array<2 x i8> : (i32) -> !llvm.ptr
  %first = llvm.getelementptr %slot[0, 0] : (!llvm.ptr) -> !llvm.ptr, !llvm.array<2 x i8>
  llvm.store %first, %out : !llvm.ptr, !llvm.ptr
  llvm.return
}

// CHECK-LABEL: @bytes_pass_through_padding
// CHECK: llvm.alloca %{{.*}} x !llvm.struct<(i8, i32)>
llvm.func @bytes_pass_through_padding(%in: !llvm.ptr, %out: !llvm.ptr) {
  %one = llvm.mlir.constant(1 : i32) : i32
  %slot = llvm.alloca %one x !padded : (i32) -> !llvm.ptr
  "llvm.intr.memcpy.inline"(%slot, %in) <{isVolatile = false, len = 8 : i32}> : (!llvm.ptr, !llvm.ptr) -> ()
  "llvm.intr.memcpy.inline"(%out, %slot) <{isVolatile = false, len = 8 : i32}> : (!llvm.ptr, !llvm.ptr) -> ()
  llvm.return
}

// CHECK-LABEL: @fill_through_cast
// CHECK: llvm.intr.memset.inline
llvm.func @fill_through_cast(%byte: i8) -> i16 {
  %one = llvm.mlir.constant(1 : i32) : i32
  %slot = llvm.alloca %one x i16 : (i32) -> !llvm.ptr
  %cast = llvm.addrspacecast %slot : !llvm.ptr to !llvm.ptr<1>
  "llvm.intr.memset.inline"(%cast, %byte) <{isVolatile = false, len = 2 : i32}> : (!llvm.ptr<1>, i8) -> ()
  %0 = llvm.load %slot : !llvm.ptr -> i16
  llvm.return %0 : i16
}

// CHECK-LABEL: @volatile_and_wide_accesses
// CHECK: llvm.alloca %{{.*}} x i16
// CHECK-NEXT: llvm.alloca %{{.*}} x !llvm.struct<(i16, i16)>
llvm.func @volatile_and_wide_accesses(%x: i16) -> i32 {
  %one = llvm.mlir.constant(1 : i32) : i32
  %watched = llvm.alloca %one x i16 : (i32) -> !llvm.ptr
  %both = llvm.alloca %one x !pair : (i32) -> !llvm.ptr
  llvm.store volatile %x, %watched : i16, !llvm.ptr
  %0 = llvm.load %both : !llvm.ptr -> i32
  llvm.return %0 : i32
}
