// RUN: refold-opt %s | refold-opt | FileCheck %s

// A list has no brackets, so the comma after it may lead to the next key.
// CHECK: #llvm.di_subprogram<retainedNodes = #di_label, #di_label, annotations = #llvm.di_annotation<name = "k", value = "v">>
#label = #llvm.di_label<scope = #llvm.di_file<"a.c" in "">>
#note = #llvm.di_annotation<name = "k", value = "v">
llvm.func @f() attributes {info = #llvm.di_subprogram<annotations = #note, retainedNodes = #label, #label>}
