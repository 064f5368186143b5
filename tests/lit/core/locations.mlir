// RUN: refold-opt %s --allow-unregistered-dialect --mlir-print-debuginfo | refold-opt --allow-unregistered-dialect --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s

// CHECK: "x.range"() : () -> () loc("a.c":1:2 to 3:4)
"x.range"() : () -> () loc("a.c":1:2 to 3:4)
// CHECK: "x.line"() : () -> () loc("a.c":1:2 to :9)
"x.line"() : () -> () loc("a.c":1:2 to :9)
// CHECK: "x.flat"() : () -> () loc(fused["a", "b"])
"x.flat"() : () -> () loc(fused["a", unknown, fused["b", "a"]])
// CHECK: "x.single"() : () -> () loc("a")
"x.single"() : () -> () loc(fused["a", "a"])
// CHECK: "x.tagged"() : () -> () loc(fused<"tag">["a", fused["b", "c"]])
"x.tagged"() : () -> () loc(fused<"tag">["a", fused["b", "c"]])
// CHECK: ^bb0(%arg0: i1 loc("name"("b.c":5:6))):
// CHECK: }) : () -> () loc(callsite("name"("b.c":5:6) at unknown))
"x.later"() ({
^bb0(%a: i1 loc(#named)):
  "x.end"() : () -> ()
}) : () -> () loc(#call)
#named = loc("name"("b.c":5:6))
#call = loc(callsite(#named at unknown))
