// `struct point { int x, y; }` arrives in one 64-bit register, which clang stores over both fields at once.
//
//   refold-opt examples/type-consistency.mlir --sroa --mem2reg
//
// keeps the alloca, as the store belongs to neither field. With the store split first, nothing is left in memory:
//
//   refold-opt examples/type-consistency.mlir --llvm-type-consistency --sroa --mem2reg

!point = !llvm.struct<"point", (i32, i32)>

llvm.func @coordinate_sum(%packed: i64) -> i32 {
  %one = llvm.mlir.constant(1 : i32) : i32
  %point = llvm.alloca %one x !point : (i32) -> !llvm.ptr
  llvm.store %packed, %point {alignment = 4} : i64, !llvm.ptr
  %x_address = llvm.getelementptr %point[0, 0] : (!llvm.ptr) -> !llvm.ptr, !point
  %y_address = llvm.getelementptr %point[0, 1] : (!llvm.ptr) -> !llvm.ptr, !point
  %x = llvm.load %x_address : !llvm.ptr -> i32
  %y = llvm.load %y_address : !llvm.ptr -> i32
  %sum = llvm.add %x, %y : i32
  llvm.return %sum : i32
}
