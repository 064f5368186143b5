// RUN: refold-opt %s --allow-unregistered-dialect --symbol-dce > %t && FileCheck %s < %t && not grep dead %t

// CHECK: func.func private @called()
func.func private @called()
// CHECK: func.func private @mentioned()
func.func private @mentioned()
// CHECK: func.func private @in_unknown_region()
func.func private @in_unknown_region()
// CHECK: memref.global "private" @table
memref.global "private" @table : memref<2xi8>
memref.global "private" @dead_table : memref<2xi8>

// CHECK: func.func @main()
func.func @main() attributes {other.list = [{key = @mentioned}, @inner::@reached]} {
  call @called() : () -> ()
  %0 = memref.get_global @table : memref<2xi8>
  "other.region"() ({
    "other.use"() {of = @in_unknown_region} : () -> ()
  }) : () -> ()
  return
}

func.func private @dead_ping() {
  call @dead_pong() : () -> ()
  return
}
func.func nested @dead_pong() {
  call @dead_ping() : () -> ()
  %0 = memref.get_global @dead_table : memref<2xi8>
  return
}

// CHECK: module @inner
// CHECK-NEXT: func.func nested @reached()
// CHECK-NEXT: }
module @inner attributes {sym_visibility = "private"} {
  func.func nested @reached()
  func.func private @called()
  func.func nested @dead_nested()
}
module @dead_module attributes {sym_visibility = "private"} {
  func.func @inside() {
    return
  }
}
