// RUN: refold run %s | FileCheck %s

llvm.func @printI64(i64)
llvm.func @printNewline()
llvm.func @malloc(i64) -> !llvm.ptr
llvm.func @free(!llvm.ptr)

llvm.mlir.global internal @table(dense<[[1, 2], [3, 4]]> : tensor<2x2xi16>) : !llvm.array<2 x array<2 x i16>>
llvm.mlir.global internal constant @callback() : !llvm.ptr {
  %f = llvm.mlir.addressof @show : !llvm.ptr
  llvm.return %f : !llvm.ptr
}

llvm.func @show(%x: i64) {
  llvm.call @printI64(%x) : (i64) -> ()
  llvm.call @printNewline() : () -> ()
  llvm.return
}

llvm.func @clobber(%copy: !llvm.ptr {llvm.byval = i64}) {
  %zero = llvm.mlir.zero : i64
  llvm.store %zero, %copy : i64, !llvm.ptr
  llvm.return
}

llvm.func @main() {
  // Two elements read as one integer, and shown through a pointer to a function.
  // CHECK: 262147
  %table = llvm.mlir.addressof @table : !llvm.ptr
  %row = llvm.getelementptr inbounds %table[0, 1] : (!llvm.ptr) -> !llvm.ptr, !llvm.array<2 x array<2 x i16>>
  %pair = llvm.load %row : !llvm.ptr -> i32
  %x = llvm.zext %pair : i32 to i64
  %slot = llvm.mlir.addressof @callback : !llvm.ptr
  %f = llvm.load %slot : !llvm.ptr -> !llvm.ptr
  llvm.call %f(%x) : !llvm.ptr, (i64) -> ()

  // The second field lies after three bytes of padding: 0x0004000301010109.
  // CHECK-NEXT: 1125912808587529
  %eight = llvm.mlir.constant(8 : i64) : i64
  %nine = llvm.mlir.constant(9 : i8) : i8
  %heap = llvm.call @malloc(%eight) : (i64) -> !llvm.ptr
  %fill = llvm.mlir.constant(1 : i8) : i8
  "llvm.intr.memset"(%heap, %fill, %eight) <{isVolatile = false}> : (!llvm.ptr, i8, i64) -> ()
  %blank = llvm.mlir.poison : !llvm.struct<(i8, i32)>
  %half = llvm.insertvalue %nine, %blank[0] : !llvm.struct<(i8, i32)>
  %full = llvm.insertvalue %pair, %half[1] : !llvm.struct<(i8, i32)>
  llvm.store %full, %heap : !llvm.struct<(i8, i32)>, !llvm.ptr
  llvm.call @clobber(%heap) : (!llvm.ptr {llvm.byval = i64}) -> ()
  %bytes = llvm.load %heap : !llvm.ptr -> i64
  llvm.call @show(%bytes) : (i64) -> ()

  // CHECK-NEXT: 8
  %old = llvm.atomicrmw umin %heap, %eight monotonic : !llvm.ptr, i64
  %swap = llvm.cmpxchg %heap, %eight, %x monotonic monotonic : !llvm.ptr, i64
  %seen = llvm.extractvalue %swap[0] : !llvm.struct<(i64, i1)>
  llvm.call @show(%seen) : (i64) -> ()
  llvm.call @free(%heap) : (!llvm.ptr) -> ()

  // CHECK-NEXT: 1
  %big = llvm.mlir.constant(120 : i8) : i8
  %sum = "llvm.intr.sadd.with.overflow"(%big, %nine) : (i8, i8) -> !llvm.struct<(i8, i1)>
  %carried = llvm.extractvalue %sum[1] : !llvm.struct<(i8, i1)>
  %later = llvm.icmp "ugt" %row, %table : !llvm.ptr
  %both = llvm.and %carried, %later : i1
  %flag = llvm.zext %both : i1 to i64
  llvm.call @show(%flag) : (i64) -> ()

  // CHECK-NEXT: 9
  %all = llvm.load %table {alignment = 2} : !llvm.ptr -> vector<4xi16>
  %some = llvm.shufflevector %all, %all [3, 7, 0] : vector<4xi16>
  %total = "llvm.intr.vector.reduce.add"(%some) : (vector<3xi16>) -> i16
  %wide = llvm.sext %total : i16 to i64
  llvm.call @show(%wide) : (i64) -> ()
  llvm.return
}
