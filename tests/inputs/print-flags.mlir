// Locations of each kind, values with no, one and many users, and sibling regions.
#m = affine_map<(d0)->(d0+1)>
func.func private @d(i32)
func.func @f(%a: i32, %b: i32 loc("nm"("x.c":1:2)), %u: f32, %c: i1, %n: index) -> i32 {
  %k = arith.constant 1 : i32 loc(fused<"m">["a.c":1:2, unknown, "n"])
  %0 = arith.addi %a, %a : i32 loc(callsite("foo"("a.c":1:2) at callsite("b.c":3:4 at "c.c":5:6 to 7:8)))
  %1:2 = "t.two"(%0, %k) {l = loc("q.c":1:1), z=[loc(unknown)]} : (i32, i32) -> (i32, i32) loc(callsite("foo" at "b.c":3:4))
  "t.use"(%1#0, %1#0) : (i32, i32) -> () loc(unknown)
  "t.none"() : () -> ()
  %x:2 = "t.two"(%b, %b, %a) : (i32, i32, i32) -> (i32, i32)
  %s, %o = arith.addui_extended %b, %1#1 : i32, i1
  %r = scf.for %i = %n to %n step %n iter_args(%z = %a) -> i32 {
    %k2 = arith.constant 1 : i32
    %q = affine.apply #m(%i)
    scf.yield %z : i32
  }
  "t.r"() ({^bb0(%w: i32): "t.use"(%w) : (i32) -> ()}, {}, {"t.use"(%u) : (f32) -> ()}, {"t.use"(%u) : (f32) -> ()}) : () -> ()
  cf.cond_br %c, ^a(%0, %r : i32, i32), ^a(%a, %s : i32, i32)
^a(%p: i32, %p2: i32):
  return %p : i32
}
func.func @g(%a: i32) -> i32 {
  %k = arith.constant 1 : i32
  %0 = arith.addi %a, %k : i32
  return %0 : i32
}
