// Every instruction and every kind of global, for comparing the export with mlir-translate's.
!pair = !llvm.struct<"a pair", (i32, ptr)>

llvm.comdat @groups { llvm.comdat_selector @group any }
llvm.mlir.global private constant @text("a\22\5C\0A\00\FF") {alignment = 1 : i64}
llvm.mlir.global external @elsewhere() : i32
llvm.mlir.global internal @unset() : i64
llvm.mlir.global linkonce_odr hidden thread_local unnamed_addr @counter(-3 : i16) comdat(@groups::@group) {section = "mine"} : i16
llvm.mlir.global external @table(dense<[[1, 2, 3], [4, 5, -6]]> : tensor<2x3xi8>) {addr_space = 1 : i32} : !llvm.array<2 x array<3 x i8>>
llvm.mlir.global external @zeros(dense<0.0> : tensor<4096xf32>) : !llvm.array<4096 x f32>
llvm.mlir.global external @rows(dense<1.5> : tensor<2x4xf16>) : !llvm.array<2 x vector<4xf16>>
llvm.mlir.global external @few(sparse<[[1]], [7]> : tensor<3xi32>) : !llvm.array<3 x i32>
llvm.mlir.global external @single(0.1 : f32) : f32
llvm.mlir.global external @tiny(0x00000001 : f32) : f32
llvm.mlir.global external @signaling(0xFF800123 : f32) : f32
llvm.mlir.global external @brain(-2.5 : bf16) : bf16
llvm.mlir.global external @extended(-1.0009765625 : f80) : f80
llvm.mlir.global external @quad(0x3FFB999999999999123456789ABCDEF0 : f128) : f128
llvm.mlir.global external @wide(-5 : i200) : i200
llvm.mlir.global external @linked() : !pair {
  %empty = llvm.mlir.undef : !pair
  %seven = llvm.mlir.constant(7 : i32) : i32
  %text = llvm.mlir.addressof @text : !llvm.ptr
  %two = llvm.mlir.constant(2 : i64) : i64
  %inside = llvm.getelementptr inbounds|nuw %text[%two] : (!llvm.ptr, i64) -> !llvm.ptr, i8
  %half = llvm.insertvalue %seven, %empty[0] : !pair
  %whole = llvm.insertvalue %inside, %half[1] : !pair
  llvm.return %whole : !pair
}
llvm.mlir.alias external @tail : i8 {
  %text = llvm.mlir.addressof @text : !llvm.ptr
  %one = llvm.mlir.constant(1 : i64) : i64
  %inside = llvm.getelementptr inbounds|nuw %text[%one] : (!llvm.ptr, i64) -> !llvm.ptr, i8
  llvm.return %inside : !llvm.ptr
}
llvm.mlir.ifunc external @chosen : !llvm.func<void ()>, !llvm.ptr @resolve
llvm.mlir.global_ctors ctors = [@start], priorities = [5 : i32], data = [#llvm.zero]

llvm.func @printf(!llvm.ptr {llvm.noundef, llvm.nocapture}, ...) -> i32
llvm.func @personality(...) -> i32
llvm.func internal fastcc @quick(%p: !llvm.ptr {llvm.byval = i64, llvm.align = 8 : i64}, %n: i8 {llvm.signext}) -> (i8 {llvm.zeroext})
    attributes {no_inline, no_unwind, target_cpu = "x\22", passthrough = ["cold", "mine", ["key", "value"]],
      memory_effects = #llvm.memory_effects<other = none, argMem = read, inaccessibleMem = none, errnoMem = none, targetMem0 = none, targetMem1 = none>} {
  llvm.return %n : i8
}
llvm.func @start() { llvm.return }
llvm.func @resolve() -> !llvm.ptr {
  %start = llvm.mlir.addressof @start : !llvm.ptr
  llvm.return %start : !llvm.ptr
}

llvm.func @numbers(%a: i32, %b: i32, %x: f32, %y: f32, %p: !llvm.ptr) {
  %0 = llvm.add %a, %b overflow<nsw, nuw> : i32
  %1 = llvm.sub %a, %b : i32
  %2 = llvm.mul %a, %b overflow<nuw> : i32
  %3 = llvm.udiv exact %a, %b : i32
  %4 = llvm.sdiv %a, %b : i32
  %5 = llvm.urem %a, %b : i32
  %6 = llvm.srem %a, %b : i32
  %7 = llvm.shl %a, %b : i32
  %8 = llvm.lshr %a, %b : i32
  %9 = llvm.ashr exact %a, %b : i32
  %10 = llvm.and %a, %b : i32
  %11 = llvm.or disjoint %a, %b : i32
  %12 = llvm.xor %a, %b : i32
  %13 = llvm.fadd %x, %y {fastmathFlags = #llvm.fastmath<fast>} : f32
  %14 = llvm.fsub %x, %y {fastmathFlags = #llvm.fastmath<nnan, contract>} : f32
  %15 = llvm.fmul %x, %y : f32
  %16 = llvm.fdiv %x, %y : f32
  %17 = llvm.frem %x, %y : f32
  %18 = llvm.fneg %x : f32
  %19 = llvm.icmp "ule" %a, %b : i32
  %20 = llvm.fcmp "_true" %x, %y : f32
  %21 = llvm.select %19, %x, %y {fastmathFlags = #llvm.fastmath<nsz>} : i1, f32
  %22 = llvm.freeze %a : i32
  %23 = llvm.zext nneg %a : i32 to i64
  %24 = llvm.sext %a : i32 to i64
  %25 = llvm.trunc %a overflow<nsw> : i32 to i8
  %26 = llvm.sitofp %a : i32 to f64
  %27 = llvm.uitofp %a : i32 to f64
  %28 = llvm.fptosi %x : f32 to i8
  %29 = llvm.fptoui %x : f32 to i8
  %30 = llvm.fpext %x : f32 to f64
  %31 = llvm.fptrunc %x : f32 to f16
  %32 = llvm.ptrtoint %p : !llvm.ptr to i64
  %33 = llvm.inttoptr %a : i32 to !llvm.ptr
  %34 = llvm.addrspacecast %p : !llvm.ptr to !llvm.ptr<3>
  %35 = llvm.bitcast %x : f32 to i32
  llvm.return
}

llvm.func @aggregates(%v: vector<2xi32>, %s: vector<[2]xi32>, %pair: !pair, %a: i32) {
  %ones = llvm.mlir.constant(dense<1> : vector<2xi32>) : vector<2xi32>
  %0 = llvm.extractelement %v[%a : i32] : vector<2xi32>
  %1 = llvm.insertelement %a, %ones[%a : i32] : vector<2xi32>
  %2 = llvm.shufflevector %v, %1 [3, -1, 0] : vector<2xi32>
  %3 = llvm.shufflevector %s, %s [0, 0] : vector<[2]xi32>
  %4 = llvm.extractvalue %pair[1] : !pair
  %5 = llvm.insertvalue %a, %pair[0] : !pair
  llvm.return
}

llvm.func @memory(%p: !llvm.ptr, %a: i32) {
  %null = llvm.mlir.zero : !llvm.ptr
  %0 = llvm.alloca %a x !llvm.struct<packed (i8, i32)> {alignment = 16 : i64} : (i32) -> !llvm.ptr
  %1 = llvm.getelementptr inbounds|nuw %p[%a, 1] : (!llvm.ptr, i32) -> !llvm.ptr, !pair
  %2 = llvm.load volatile %p atomic syncscope("one") acquire {alignment = 4 : i64} : !llvm.ptr -> i32
  llvm.store %null, %p {nontemporal} : !llvm.ptr, !llvm.ptr
  %3 = llvm.atomicrmw volatile _and %p, %a acq_rel : !llvm.ptr, i32
  %4 = llvm.cmpxchg weak volatile %p, %a, %2 seq_cst monotonic : !llvm.ptr, i32
  llvm.fence release
  %5 = llvm.va_arg %p : (!llvm.ptr) -> f64
  llvm.return
}

llvm.func @calls(%p: !llvm.ptr, %n: i8, %x: f32) attributes {personality = @personality} {
  %0 = llvm.call @printf(%p, %n) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, i8) -> i32
  %1 = llvm.call fastcc tail @quick(%p, %n) : (!llvm.ptr {llvm.byval = i64}, i8 {llvm.signext}) -> i8
  llvm.call %p(%n) ["deopt"(%x : f32)] : !llvm.ptr, (i8) -> ()
  %2 = llvm.call_intrinsic "llvm.canonicalize"(%x) : (f32) -> f32
  %3 = llvm.inline_asm has_side_effects asm_dialect = intel "mov $0, $1\0A", "=r,r" %n : (i8) -> i8
  %null = llvm.mlir.zero : !llvm.ptr
  llvm.invoke @start() to ^returned unwind ^thrown : () -> ()
^returned:
  llvm.unreachable
^thrown:
  %exception = llvm.landingpad cleanup (catch %null : !llvm.ptr) : !llvm.struct<(ptr, i32)>
  llvm.resume %exception : !llvm.struct<(ptr, i32)>
}

llvm.func @branches(%c: i1, %a: i32) -> i32 {
  llvm.cond_br %c weights([3, 1]), ^choose, ^jump
^choose:
  llvm.switch %a : i32, ^jump [-1: ^end(%a : i32)]
^jump:
  %address = llvm.blockaddress <function = @branches, tag = <id = 1>> : !llvm.ptr
  llvm.indirectbr %address : !llvm.ptr, [^tagged]
^tagged:
  llvm.blocktag <id = 1>
  llvm.br ^end(%a : i32)
^end(%result: i32):
  llvm.return %result : i32
}
