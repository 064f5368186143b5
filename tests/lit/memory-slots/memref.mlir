// RUN: refold-opt %s --sroa --mem2reg --allow-unregistered-dialect | FileCheck %s

// CHECK-LABEL: @diamond
// CHECK-NEXT: cf.cond_br %arg0, ^bb1, ^bb2(%arg1 : i8)
// CHECK: cf.br ^bb2(%arg2 : i8)
// CHECK-NEXT: ^bb2(%[[MERGED:.*]]: i8):
// CHECK-NEXT: return %[[MERGED]]
func.func @diamond(%c: i1, %a: i8, %b: i8) -> i8 {
  %cell = memref.alloca() : memref<i8>
  %never_read = memref.alloca() : memref<i8>
  memref.store %a, %cell[] : memref<i8>
  cf.cond_br %c, ^side, ^join
^side:
  memref.store %b, %cell[] : memref<i8>
  memref.store %b, %never_read[] : memref<i8>
  cf.br ^join
^join:
  %0 = memref.load %cell[] : memref<i8>
  return %0 : i8
}

// CHECK-LABEL: @elements
// CHECK-NEXT: %[[UNSET:.*]] = ub.poison : i8
// CHECK-NOT: memref.
// CHECK: return %arg0, %[[UNSET]]
func.func @elements(%a: i8) -> (i8, i8) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %grid = memref.alloca() : memref<2x2xi8>
  memref.store %a, %grid[%zero, %one] : memref<2x2xi8>
  %0 = memref.load %grid[%zero, %one] : memref<2x2xi8>
  %1 = memref.load %grid[%one, %zero] : memref<2x2xi8>
  return %0, %1 : i8, i8
}

// The first slot can only go once the second, which holds it, has gone.
// CHECK-LABEL: @slot_in_a_slot
// CHECK-NEXT: return %arg0
func.func @slot_in_a_slot(%a: i8) -> i8 {
  %inner = memref.alloca() : memref<i8>
  %outer = memref.alloca() : memref<memref<i8>>
  memref.store %inner, %outer[] : memref<memref<i8>>
  %same = memref.load %outer[] : memref<memref<i8>>
  memref.store %a, %same[] : memref<i8>
  %0 = memref.load %inner[] : memref<i8>
  return %0 : i8
}

// Each trip has a new slot, so nothing is carried around the loop.
// CHECK-LABEL: @allocated_in_a_loop
// CHECK: ^bb1:
// CHECK-NEXT: %[[UNSET:.*]] = ub.poison
// CHECK-NEXT: "user.use"(%[[UNSET]])
func.func @allocated_in_a_loop(%a: i8) {
  cf.br ^loop
^loop:
  %cell = memref.alloca() : memref<i8>
  %0 = memref.load %cell[] : memref<i8>
  "user.use"(%0) : (i8) -> ()
  memref.store %a, %cell[] : memref<i8>
  cf.br ^loop
}

// CHECK-LABEL: @must_stay
// CHECK-NEXT: memref.alloca() : memref<2xi8>
// CHECK-NEXT: memref.alloca() : memref<17xi8>
// CHECK-COUNT-3: memref.alloca() : memref<i8>
func.func @must_stay(%a: i8, %i: index) -> i8 {
  %indexed = memref.alloca() : memref<2xi8>
  %long = memref.alloca() : memref<17xi8>
  %escapes = memref.alloca() : memref<i8>
  %nested = memref.alloca() : memref<i8>
  %crosses_unknown_branch = memref.alloca() : memref<i8>
  %zero = arith.constant 0 : index
  memref.store %a, %indexed[%i] : memref<2xi8>
  memref.store %a, %long[%zero] : memref<17xi8>
  "user.region"(%escapes) ({
    memref.store %a, %nested[] : memref<i8>
  }) : (memref<i8>) -> ()
  "user.branch"()[^side, ^join] : () -> ()
^side:
  memref.store %a, %crosses_unknown_branch[] : memref<i8>
  cf.br ^join
^join:
  %0 = memref.load %crosses_unknown_branch[] : memref<i8>
  return %0 : i8
}
