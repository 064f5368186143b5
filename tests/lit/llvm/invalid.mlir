// RUN: refold-opt %s --split-input-file --verify-diagnostics

llvm.func @f(%p: !llvm.ptr, %n: i32, %pair: !llvm.array<2 x i8>) {
  // expected-error @below {{must reference a function defined by}}
  llvm.blockaddress <function = @nowhere, tag = <id = 7>> : !llvm.ptr
  llvm.return
}

// -----

llvm.func @f(%p: !llvm.ptr, %n: i32, %pair: !llvm.array<2 x i8>) {
  // expected-error @below {{expects an existing block label}}
  llvm.blockaddress <function = @f, tag = <id = 7>> : !llvm.ptr
  llvm.return
}

// -----

llvm.func @f(%p: !llvm.ptr, %n: i32, %pair: !llvm.array<2 x i8>) {
  // expected-error @below {{must reference a global}}
  llvm.mlir.addressof @nowhere : !llvm.ptr
  llvm.return
}

// -----

llvm.func @f(%p: !llvm.ptr, %n: i32, %pair: !llvm.array<2 x i8>) {
  // expected-error @below {{index 1 indexing a struct is out of bounds}}
  llvm.getelementptr %p[0, 1] : (!llvm.ptr) -> !llvm.ptr, !llvm.struct<(i8)>
  llvm.return
}

// -----

llvm.func @f(%p: !llvm.ptr, %n: i32, %pair: !llvm.array<2 x i8>) {
  // expected-error @below {{indexing a struct to be constant}}
  llvm.getelementptr %p[0, %n] : (!llvm.ptr, i32) -> !llvm.ptr, !llvm.struct<(i8)>
  llvm.return
}

// -----

llvm.func @f(%p: !llvm.ptr, %n: i32, %pair: !llvm.array<2 x i8>) {
  // expected-error @below {{expected as many dynamic indices}}
  "llvm.getelementptr"(%p, %n) <{elem_type = i8, rawConstantIndices = array<i32: 0>}> : (!llvm.ptr, i32) -> !llvm.ptr
  llvm.return
}

// -----

llvm.func @f(%p: !llvm.ptr, %n: i32, %pair: !llvm.array<2 x i8>) {
  // expected-error @below {{expected alignment for atomic access}}
  llvm.load %p atomic acquire : !llvm.ptr -> i32
  llvm.return
}

// -----

llvm.func @f(%p: !llvm.ptr, %n: i32, %pair: !llvm.array<2 x i8>) {
  // expected-error @below {{unsupported ordering 'acquire'}}
  llvm.store %n, %p atomic acquire {alignment = 4} : i32, !llvm.ptr
  llvm.return
}

// -----

llvm.func @f(%p: !llvm.ptr, %n: i32, %pair: !llvm.array<2 x i8>) {
  // expected-error @below {{expected LLVM IR floating point type}}
  llvm.atomicrmw fadd %p, %n monotonic : !llvm.ptr, i32
  llvm.return
}

// -----

llvm.func @f(%p: !llvm.ptr, %n: i32, %pair: !llvm.array<2 x i8>) {
  // expected-error @below {{failure ordering cannot be}}
  llvm.cmpxchg %p, %n, %n seq_cst release : !llvm.ptr, i32
  llvm.return
}

// -----

llvm.func @f(%p: !llvm.ptr, %n: i32, %pair: !llvm.array<2 x i8>) {
  // expected-error @below {{must be wider}}
  llvm.sext %n : i32 to i8
  llvm.return
}

// -----

llvm.func @f(%p: !llvm.ptr, %n: i32, %pair: !llvm.array<2 x i8>) {
  // expected-error @below {{can only cast pointers from and to pointers}}
  llvm.bitcast %p : !llvm.ptr to i64
  llvm.return
}

// -----

llvm.func @f(%p: !llvm.ptr, %n: i32, %pair: !llvm.array<2 x i8>) {
  // expected-error @below {{position out of bounds: 2}}
  llvm.extractvalue %pair[2] : !llvm.array<2 x i8>
  llvm.return
}

// -----

llvm.func @f(%p: !llvm.ptr, %n: i32, %pair: !llvm.array<2 x i8>) {
  // expected-error @below {{different number of elements}}
  llvm.mlir.constant(dense<0> : tensor<3xi8>) : !llvm.array<2 x i8>
  llvm.return
}

// -----

llvm.func @f(%p: !llvm.ptr, %n: i32, %pair: !llvm.array<2 x i8>) {
  // expected-error @below {{different float semantics}}
  llvm.mlir.constant(1.0 : f32) : f64
  llvm.return
}

// -----

llvm.func @f(%p: !llvm.ptr, %n: i32, %pair: !llvm.array<2 x i8>) {
  // expected-error @below {{incorrect number of operands (1)}}
  llvm.call @f(%p) : (!llvm.ptr) -> ()
  llvm.return
}

// -----

llvm.func @f(%p: !llvm.ptr, %n: i32, %pair: !llvm.array<2 x i8>) {
  // expected-error @below {{needs to be in a function with a personality}}
  llvm.landingpad cleanup : i32
  llvm.return
}

// -----

llvm.func @f(%p: !llvm.ptr, %n: i32, %pair: !llvm.array<2 x i8>) {
  // expected-error @below {{must start with 'llvm.'}}
  llvm.call_intrinsic "sqrt"() : () -> ()
  llvm.return
}

// -----

// expected-error @below {{already used with a different body}}
llvm.func @f(!llvm.struct<"a", (i8)>, !llvm.struct<"a", (i16)>)

// -----

// expected-error @below {{only allowed in a recursive struct}}
llvm.func @f(!llvm.struct<"a">)

// -----

// expected-error @below {{invalid array element type}}
llvm.func @f(!llvm.array<2 x void>)

// -----

// expected-error @below {{expected LLVM type}}
llvm.func @f(index)

// -----

// expected-error @below {{attached to non-pointer}}
llvm.func @f(i32 {llvm.noalias})

// -----

// expected-error @below {{must have 'external' or 'extern_weak' linkage}}
llvm.func internal @f()

// -----

// expected-error @below {{expected comdat symbol}}
llvm.func @f() comdat(@groups::@missing)

// -----

// expected-error @below {{requires an i8 array type}}
llvm.mlir.global @g("abc") : !llvm.array<2 x i8>

// -----

// expected-error @below {{expected zero value for 'common' linkage}}
llvm.mlir.global common @g(1 : i32) : i32

// -----

// expected-error @below {{does not reference a valid LLVM function}}
llvm.mlir.global_dtors dtors = [@gone], priorities = [0 : i32], data = [#llvm.zero]

// -----

// expected-error @below {{invalid debug info tag name}}
#type = #llvm.di_basic_type<tag = DW_TAG_bass_type, name = "int">

// -----

// expected-error @below {{missing required parameter: scope}}
#variable = #llvm.di_local_variable<name = "x">

// -----

// expected-error @below {{duplicate or unknown struct parameter name: line}}
#label = #llvm.di_module<line = 1, line = 2>

// -----

// expected-error @below {{repeated DLTI key}}
#spec = #dlti.dl_spec<index = 32, index = 64>

// -----

// expected-error @below {{either 'big' or 'little'}}
#spec = #dlti.dl_spec<"dlti.endianness" = "middle">

// -----

// expected-error @below {{preferred alignment}}
#spec = #dlti.dl_spec<i32 = dense<[64, 32]> : vector<2xi64>>
