// RUN: refold-opt %s --allow-unregistered-dialect --cse | FileCheck %s

// CHECK-LABEL: @dominating_only
// CHECK-COUNT-1: arith.muli
// CHECK-NOT: arith.muli
// CHECK-COUNT-2: arith.subi
func.func @dominating_only(%c: i1, %x: i32) -> i32 {
  %a = arith.muli %x, %x : i32
  cf.cond_br %c, ^left, ^right
^left:
  %b = arith.muli %x, %x : i32
  %l = arith.subi %a, %b : i32
  return %l : i32
^right:
  %r = arith.subi %a, %a : i32
  return %r : i32
}

// CHECK-LABEL: @reads
// CHECK-NEXT: memref.load
// CHECK-NEXT: memref.store
// CHECK-NEXT: memref.load
// CHECK-NEXT: return %0, %0, %1
func.func @reads(%m: memref<i32>, %x: i32) -> (i32, i32, i32) {
  %a = memref.load %m[] : memref<i32>
  %b = memref.load %m[] : memref<i32>
  memref.store %x, %m[] : memref<i32>
  %c = memref.load %m[] : memref<i32>
  return %a, %b, %c : i32, i32, i32
}

// CHECK-LABEL: @regions
// CHECK: return %0, %0, %1
func.func @regions(%c: i1, %x: i32, %y: i32) -> (i32, i32, i32) {
  %a = scf.if %c -> i32 { scf.yield %x : i32 } else { scf.yield %y : i32 }
  %b = scf.if %c -> i32 { scf.yield %x : i32 } else { scf.yield %y : i32 }
  %d = scf.if %c -> i32 { scf.yield %y : i32 } else { scf.yield %x : i32 }
  return %a, %b, %d : i32, i32, i32
}

// An unknown op may be isolated from above.
// CHECK-LABEL: @unknown_region
// CHECK-COUNT-2: arith.constant 1
func.func @unknown_region() -> i32 {
  %a = arith.constant 1 : i32
  "x.region"() ({
    %b = arith.constant 1 : i32
    "x.yield"(%b) : (i32) -> ()
  }) : () -> ()
  return %a : i32
}
