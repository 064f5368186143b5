// This file is as mlir-opt prints it, and comes back the same through either form.
// RUN: refold-opt %s | diff - <(sed 1,3d %s)
// RUN: refold-opt %s --mlir-print-op-generic | refold-opt | diff - <(sed 1,3d %s)
module {
  llvm.comdat @groups {
    llvm.comdat_selector @inline any
  }
  llvm.mlir.global private unnamed_addr constant @greeting("hi\0A\00") {addr_space = 0 : i32, alignment = 1 : i64}
  llvm.mlir.global weak hidden thread_local @counter(7 : i32) comdat(@groups::@inline) {addr_space = 0 : i32, section = ".tdata"} : i32
  llvm.mlir.global external @elsewhere() {addr_space = 3 : i32} : !llvm.struct<"handle", opaque>
  llvm.mlir.global internal @self() {addr_space = 0 : i32} : !llvm.ptr {
    %0 = llvm.mlir.addressof @self : !llvm.ptr
    llvm.return %0 : !llvm.ptr
  }
  llvm.mlir.alias weak_odr protected @other_name {dso_local} : i32 {
    %0 = llvm.mlir.addressof @counter : !llvm.ptr
    llvm.return %0 : !llvm.ptr
  }
  llvm.mlir.ifunc internal @best : !llvm.func<void ()>, !llvm.ptr @choose
  llvm.mlir.global_ctors ctors = [@choose], priorities = [101 : i32], data = [#llvm.zero]
  llvm.linker_options ["-lm"]
  llvm.module_flags [#llvm.mlir.module_flag<max, "PIC Level", 2 : i32>]
  llvm.func @printf(!llvm.ptr {llvm.nocapture, llvm.readonly}, ...) -> (i32 {llvm.range = #llvm.constant_range<i32, -1, 99>})
  llvm.func @types(!llvm.struct<"list", packed (i8, array<1 x struct<"list">>)>, !llvm.target<"spirv.Image", f32, 2>, vector<[2]x!llvm.ptr<1>>, !llvm.ppc_fp128)
  llvm.func internal fastcc @choose() -> !llvm.ptr vscale_range(1, 16) attributes {frame_pointer = #llvm.framePointerKind<"non-leaf">, target_features = #llvm.target_features<["+avx2", "-sse4a"]>} {
    %0 = llvm.dso_local_equivalent @printf : !llvm.ptr
    llvm.return %0 : !llvm.ptr
  }
  llvm.func @arithmetic(%arg0: i32, %arg1: f32, %arg2: vector<2xf32>) {
    %0 = llvm.mul %arg0, %arg0 overflow<nsw, nuw> : i32
    %1 = llvm.ashr exact %arg0, %0 : i32
    %2 = llvm.or disjoint %arg0, %1 : i32
    %3 = llvm.zext nneg %2 : i32 to i64
    %4 = llvm.trunc %3 overflow<nuw> : i64 to i8
    %5 = llvm.fdiv %arg1, %arg1 {fastmathFlags = #llvm.fastmath<nnan, arcp>} : f32
    %6 = llvm.fcmp "_true" %arg2, %arg2 : vector<2xf32>
    %7 = llvm.select %6, %arg2, %arg2 : vector<2xi1>, vector<2xf32>
    %8 = llvm.insertelement %5, %7[%arg0 : i32] : vector<2xf32>
    %9 = llvm.shufflevector %8, %arg2 [3, -1, 0] : vector<2xf32> 
    %10 = llvm.intr.fmuladd(%arg1, %arg1, %arg1) : (f32, f32, f32) -> f32
    %11 = "llvm.intr.umul.with.overflow"(%arg0, %arg0) : (i32, i32) -> !llvm.struct<(i32, i1)>
    %12 = llvm.extractvalue %11[1] : !llvm.struct<(i32, i1)> 
    %13 = llvm.insertvalue %arg0, %11[0] : !llvm.struct<(i32, i1)> 
    %14 = llvm.intr.experimental.constrained.fptrunc %arg1 upward strict : f32 to f16
    llvm.intr.assume %12 ["range"(%arg0, %0 : i32, i32)] : i1
    llvm.return
  }
  llvm.func @memory(%arg0: !llvm.ptr, %arg1: i32, %arg2: vector<2xi1>) {
    %0 = llvm.alloca inalloca %arg1 x i64 {alignment = 16 : i64} : (i32) -> !llvm.ptr
    llvm.intr.lifetime.start %0 : !llvm.ptr
    %1 = llvm.getelementptr inbounds|nuw %arg0[%arg1, 1] : (!llvm.ptr, i32) -> !llvm.ptr, !llvm.struct<(i8, i32)>
    %2 = llvm.load volatile %1 atomic syncscope("agent") acquire {alignment = 4 : i64} : !llvm.ptr -> i32
    llvm.store %2, %0 invariant_group {nontemporal} : i32, !llvm.ptr
    %3 = llvm.atomicrmw _xor %arg0, %arg1 seq_cst : !llvm.ptr, i32
    %4 = llvm.cmpxchg weak %arg0, %2, %3 acq_rel monotonic : !llvm.ptr, i32
    llvm.fence release
    "llvm.intr.memmove"(%0, %arg0, %arg1) <{isVolatile = false}> : (!llvm.ptr, !llvm.ptr, i32) -> ()
    %5 = llvm.intr.masked.load %arg0, %arg2 {alignment = 4 : i32} : (!llvm.ptr, vector<2xi1>) -> vector<2xf32>
    llvm.return
  }
  llvm.func @control(%arg0: !llvm.ptr, %arg1: i32, %arg2: i1) attributes {personality = @printf} {
    %0 = llvm.call tail @printf(%arg0, %arg1) vararg(!llvm.func<i32 (ptr, ...)>) ["deopt"()] : (!llvm.ptr {llvm.nonnull}, i32) -> i32
    %1 = llvm.call_intrinsic "llvm.bswap.i32"(%0) : (i32) -> i32
    llvm.inline_asm has_side_effects asm_dialect = intel "nop", "r" %1 : (i32) -> ()
    %2 = llvm.mlir.zero : !llvm.ptr
    %3 = llvm.blockaddress <function = @control, tag = <id = 4>> : !llvm.ptr
    llvm.invoke coldcc %arg0(%arg1) to ^bb1(%arg1 : i32) unwind ^bb4 : !llvm.ptr, (i32) -> ()
  ^bb1(%4: i32):  // 3 preds: ^bb0, ^bb1, ^bb3
    llvm.switch %4 : i32, ^bb5 [
      -1: ^bb1(%arg1 : i32),
      8: ^bb2
    ]
  ^bb2:  // 2 preds: ^bb1, ^bb3
    llvm.blocktag <id = 4>
    llvm.cond_br %arg2 weights([9, 1]), ^bb3, ^bb5
  ^bb3:  // pred: ^bb2
    llvm.indirectbr %3 : !llvm.ptr, [
    ^bb2,
    ^bb1(%arg1 : i32)
    ]
  ^bb4:  // pred: ^bb0
    %5 = llvm.landingpad cleanup (catch %2 : !llvm.ptr) : i64
    llvm.resume %5 : i64
  ^bb5:  // 2 preds: ^bb1, ^bb2
    llvm.return
  }
}

