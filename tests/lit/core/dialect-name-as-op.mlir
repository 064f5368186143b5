// An op whose name has no mnemonic belongs to no dialect.
// RUN: refold-opt --allow-unregistered-dialect %s | FileCheck %s
// RUN: refold-opt --allow-unregistered-dialect %s --emit-bytecode | refold-opt --allow-unregistered-dialect | FileCheck %s

// CHECK: "index"() : () -> index
// CHECK: "scf"()
// CHECK: "arith."()
%0 = "index"() : () -> index
"scf"() : () -> ()
"arith."() : () -> ()
