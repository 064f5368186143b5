// The attributes of float ops are known before any such op is.
// RUN: refold-opt %s | FileCheck %s

// CHECK: module attributes {user.flags = #arith.fastmath<nnan,ninf>}
module attributes {user.flags = #arith.fastmath<nnan, ninf>} {}
