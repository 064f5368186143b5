// RUN: refold-opt %s --split-input-file --verify-diagnostics

func.func @f(%n: index) {
  // expected-error @+1 {{expected 1 dimension operands, but got 2}}
  %0 = affine.apply affine_map<(i) -> (i)>(%n, %n)
  return
}

// -----

func.func @f(%n: index) {
  // expected-error @+1 {{mapping must produce one value}}
  %0 = affine.apply affine_map<(i) -> (i, i)>(%n)
  return
}

// -----

func.func @f(%n: index) {
  // expected-error @+1 {{operand count and affine map}}
  %0 = "affine.min"(%n) <{map = affine_map<() -> (1)>}> : (index) -> index
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{at least one result}}
  %0 = affine.max affine_map<() -> ()>()
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{dimensional operand cannot be used as a symbol}}
  affine.for %i = 0 to 4 { %0 = affine.apply affine_map<()[s] -> (s)>()[%i] }
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{cannot be used as a symbol}}
  affine.for %i = 0 to 4 { affine.for %j = 0 to %i { } }
  return
}

// -----

func.func @f(%m: memref<?xf32>) {
  // expected-error @+1 {{cannot be used as a dimension id}}
  affine.for %i = 0 to 4 { %0 = arith.muli %i, %i : index  %1 = affine.load %m[%0] : memref<?xf32> }
  return
}

// -----

func.func @f(%n: index, %m: memref<?xf32>) {
  // expected-error @+1 {{valid dimension or symbol}}
  scf.for %i = %n to %n step %n { affine.dma_wait %m[%i], %n : memref<?xf32> }
  return
}

// -----

func.func @f(%m: memref<?xf32>) {
  // expected-error @+1 {{must equal memref rank}}
  %0 = affine.load %m[0, 0] : memref<?xf32>
  return
}

// -----

func.func @f(%m: memref<?xf32>) {
  // expected-error @+1 {{element type must be that of}}
  %0 = affine.vector_load %m[0] : memref<?xf32>, vector<2xi32>
  return
}

// -----

func.func @f(%m: memref<?xf32>) {
  // expected-error @+1 {{'read' or 'write'}}
  affine.prefetch %m[0], peek, locality<1>, data : memref<?xf32>
  return
}

// -----

func.func @f(%m: memref<?xf32>) {
  // expected-error @+1 {{from 0 to 3}}
  affine.prefetch %m[0], read, locality<4>, data : memref<?xf32>
  return
}

// -----

func.func @f(%n: index, %m: memref<?xf32>) {
  // expected-error @+1 {{incorrect number of operands}}
  affine.dma_start %m[0], %m[1], %m[2], %n, %n : memref<?xf32>, memref<?xf32>, memref<?xf32>
  return
}

// -----

func.func @f(%n: index, %m: memref<?xf32>) {
  // expected-error @+1 {{requires an affine map}}
  "affine.dma_wait"(%m, %n) : (memref<?xf32>, index) -> ()
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{requires 'min' prefix}}
  affine.for %i = 0 to affine_map<() -> (1, 2)>() { }
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{positive signed integer}}
  affine.for %i = 0 to 4 step -1 { }
  return
}

// -----

func.func @f(%n: index) {
  // expected-error @+1 {{same number of results}}
  %0 = affine.for %i = 0 to 4 iter_args(%x = %n) -> index { }
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{region with 1 blocks}}
  "affine.if"() <{condition = affine_set<() : (0 == 0)>}> ({}, {}) : () -> ()
  return
}

// -----

func.func @f(%n: index) {
  // expected-error @+1 {{must have an else region}}
  %0 = affine.if affine_set<() : (0 == 0)>() -> index { affine.yield %n : index }
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{2 groups of upper bounds, but 1 steps}}
  affine.parallel (%i) = (0) to (4, 4) { }
  return
}

// -----

func.func @f(%n: index) {
  // expected-error @+1 {{steps must be constant}}
  affine.parallel (%i) = (0) to (4) step (%n) { }
  return
}

// -----

func.func @f(%n: index) {
  // expected-error @+1 {{invalid reduction value}}
  %0 = affine.parallel (%i) = (0) to (4) reduce ("sum") -> index { affine.yield %n : index }
  return
}

// -----

func.func @f(%n: index) {
  // expected-error @+1 {{cannot match reduction}}
  %0 = affine.parallel (%i) = (0) to (4) reduce ("addf") -> index { affine.yield %n : index }
  return
}

// -----

func.func @f(%n: index) {
  // expected-error @+1 {{statically non-positive}}
  %0:2 = affine.delinearize_index %n into (0) : index, index
  return
}

// -----

func.func @f(%n: index) {
  // expected-error @+1 {{an index for each basis element}}
  %0 = affine.linearize_index [%n] by (2, 3) : index
  return
}
