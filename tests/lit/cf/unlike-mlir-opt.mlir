// RUN: refold-opt %s --allow-unregistered-dialect --canonicalize | FileCheck %s

// The first of two equal cases decides, also once it has been dropped for being like the default.
func.func @repeated_case(%k: i32) {
  cf.switch %k : i32, [default: ^a, 1: ^a, 1: ^b]
^a:
  "t.a"() : () -> ()
  return
^b:
  "t.b"() : () -> ()
  return
}
// CHECK-LABEL: func.func @repeated_case(
// CHECK-NEXT:   "t.a"() : () -> ()
// CHECK-NEXT:   return
// CHECK-NEXT: }

// A case keeps all its bits in text.
func.func @wide_case(%k: i128) {
  cf.switch %k : i128, [default: ^a, -1: ^b]
^a:
  "t.a"() : () -> ()
  return
^b:
  "t.b"() : () -> ()
  return
}
// CHECK-LABEL: func.func @wide_case(
// CHECK-NEXT:   cf.switch %arg0 : i128, [
// CHECK-NEXT:     default: ^bb1,
// CHECK-NEXT:     -1: ^bb2
// CHECK-NEXT:   ]
// CHECK-NEXT: ^bb1:
// CHECK-NEXT:   "t.a"() : () -> ()
// CHECK-NEXT:   return
// CHECK-NEXT: ^bb2:
// CHECK-NEXT:   "t.b"() : () -> ()
// CHECK-NEXT:   return
// CHECK-NEXT: }
