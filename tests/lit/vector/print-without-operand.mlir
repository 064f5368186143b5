// The results of the next op are not the operand of a bare vector.print.
// RUN: refold-opt %s | refold-opt | FileCheck %s

// CHECK:      vector.print{{$}}
// CHECK-NEXT: %0 = arith.addi
// CHECK-NEXT: vector.print{{$}}
// CHECK-NEXT: %low, %high = arith.mului_extended
// CHECK-NEXT: vector.print{{$}}
// CHECK-NEXT: %1:2 = call
// CHECK-NEXT: vector.print %0 : i32
func.func @f(%x: i32) -> (i32, i32) {
  vector.print punctuation <newline>
  %sum = arith.addi %x, %x : i32
  "vector.print"() : () -> ()
  %low, %high = arith.mului_extended %x, %x : i32
  vector.print
  %pair:2 = call @f(%x) : (i32) -> (i32, i32)
  vector.print
    %sum : i32
  return %low, %high : i32, i32
}
