// RUN: refold translate %s | FileCheck %s

// CHECK: @keywords() sanitize_realtime uwtable(sync) vscale_range(1, 16) "unknown" "uwtable"="no number"
llvm.func @keywords() attributes {
  passthrough = ["sanitize_realtime", ["uwtable", "1"], ["vscale_range", "4294967312"], "unknown", ["uwtable", "no number"]]
}

// CHECK: @allocate({{.*}}) allocsize(0) allockind("alloc,uninitialized") memory(read, argmem: readwrite, inaccessiblemem: none)
llvm.func @allocate(i64) -> !llvm.ptr attributes {
  passthrough = [["allocsize", "4294967295"], ["allockind", "9"], ["memory", "1363"]]
}
