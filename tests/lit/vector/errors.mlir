// RUN: refold-opt %s --split-input-file --verify-diagnostics

func.func @f(%v: vector<2xf32>) {
  // expected-error@+1 {{position attribute #1 to be in [0, 2)}}
  %0 = vector.extract %v[2] : f32 from vector<2xf32>
  return
}

// -----

func.func @f(%v: vector<2xf32>) {
  // expected-error@+1 {{rank no greater than vector rank}}
  %0 = vector.extract %v[0, 0] : f32 from vector<2xf32>
  return
}

// -----

func.func @f(%v: vector<2x3xf32>) {
  // expected-error@+1 {{is incompatible with result type}}
  %0 = vector.extract %v[0] : vector<2xf32> from vector<2x3xf32>
  return
}

// -----

func.func @f(%v: vector<2xf32>) {
  // expected-error@+1 {{a scalar instead of a 0-d vector}}
  %0 = vector.extract %v[0] : vector<f32> from vector<2xf32>
  return
}

// -----

func.func @f(%v: vector<2x3xf32>, %w: vector<2xf32>) {
  // expected-error@+1 {{expected a value of type 'vector<3xf32>'}}
  %0 = vector.insert %w, %v[0] : vector<2xf32> into vector<2x3xf32>
  return
}

// -----

func.func @f(%v: vector<99999x99999xi8>) {
  // expected-error@+1 {{too many elements}}
  vector.to_elements %v : vector<99999x99999xi8>
  return
}

// -----

func.func @f(%v: vector<[8]xf32>) {
  // expected-error@+1 {{position is a multiple}}
  %0 = vector.scalable.extract %v[3] : vector<2xf32> from vector<[8]xf32>
  return
}

// -----

func.func @f(%v: vector<4xf32>) {
  // expected-error@+1 {{size of dimension 0 to be confined}}
  %0 = vector.extract_strided_slice %v {offsets = [3], sizes = [2], strides = [1]} : vector<4xf32> to vector<2xf32>
  return
}

// -----

func.func @f(%v: vector<4xf32>) {
  // expected-error@+1 {{strides to be confined}}
  %0 = vector.insert_strided_slice %v, %v {offsets = [0], strides = [2]} : vector<4xf32> into vector<4xf32>
  return
}

// -----

func.func @f(%v: vector<[1]xf32>) {
  // expected-error@+1 {{dimension mismatch ([1] vs. [4])}}
  %0 = vector.broadcast %v : vector<[1]xf32> to vector<[4]xf32>
  return
}

// -----

func.func @f(%v: vector<2xf32>) {
  // expected-error@+1 {{mask index #2 out of range}}
  %0 = vector.shuffle %v, %v [0, 4] : vector<2xf32>, vector<2xf32>
  return
}

// -----

func.func @f(%v: vector<2xf32>) {
  // expected-error@+1 {{invalid mask length}}
  %0 = vector.shuffle %v, %v [] : vector<2xf32>, vector<2xf32>
  return
}

// -----

func.func @f(%v: vector<3xf32>) {
  // expected-error@+1 {{even number of elements}}
  %0:2 = vector.deinterleave %v : vector<3xf32> -> vector<1xf32>
  return
}

// -----

func.func @f(%v: vector<[4]xf32>) {
  // expected-error@+1 {{different number of scalable dims}}
  %0 = vector.shape_cast %v : vector<[4]xf32> to vector<4xf32>
  return
}

// -----

func.func @f(%v: vector<2xf32>) {
  // expected-error@+1 {{bitwidth of the minor 1-D vectors}}
  %0 = vector.bitcast %v : vector<2xf32> to vector<2xi16>
  return
}

// -----

func.func @f(%v: vector<2x2xf32>) {
  // expected-error@+1 {{expected a permutation of 2 dimensions}}
  %0 = vector.transpose %v, [1, 1] : vector<2x2xf32> to vector<2x2xf32>
  return
}

// -----

func.func @f(%v: vector<2xf32>) {
  // expected-error@+1 {{unsupported reduction type 'f32' for kind 'and'}}
  %0 = vector.reduction <and>, %v : vector<2xf32> into f32
  return
}

// -----

func.func @f(%v: vector<2xf32>, %x: f32) {
  // expected-error@+1 {{reduction dimensions to be confined}}
  %0 = vector.multi_reduction <add>, %v, %x [1] : vector<2xf32> to f32
  return
}

// -----

func.func @f(%v: vector<2x3xf32>, %w: vector<2xf32>) {
  // expected-error@+1 {{incompatible input/initial value shapes}}
  %0:2 = vector.scan <add>, %v, %w {inclusive = true, reduction_dim = 0} : vector<2x3xf32>, vector<2xf32>
  return
}

// -----

func.func @f(%v: vector<2xf32>, %w: vector<3xf32>, %x: f32) {
  // expected-error@+1 {{differ in a shared dimension}}
  %0 = vector.contract {indexing_maps = [affine_map<(k) -> (k)>, affine_map<(k) -> (k)>, affine_map<(k) -> ()>], iterator_types = ["reduction"]} %v, %w, %x : vector<2xf32>, vector<3xf32> into f32
  return
}

// -----

func.func @f(%v: vector<2xf32>, %x: f32) {
  // expected-error@+1 {{unexpected iterator_type (window)}}
  %0 = vector.contract {indexing_maps = [], iterator_types = ["window"]} %v, %v, %x : vector<2xf32>, vector<2xf32> into f32
  return
}

// -----

func.func @f(%v: vector<2x2xf32>) {
  // expected-error@+1 {{1-d vector for operand #1}}
  %0 = vector.outerproduct %v, %v : vector<2x2xf32>, vector<2x2xf32>
  return
}

// -----

func.func @f() {
  // expected-error@+1 {{all mask dim sizes to be zeros}}
  %0 = vector.constant_mask [0, 1] : vector<2x2xi1>
  return
}

// -----

func.func @f(%i: index) {
  // expected-error@+1 {{an operand for each result vector dimension}}
  %0 = vector.create_mask %i : vector<2x2xi1>
  return
}

// -----

func.func @f(%m: vector<2xi1>, %v: vector<2xf32>) {
  // expected-error@+1 {{expects a maskable operation}}
  %0 = vector.mask %m { arith.negf %v : vector<2xf32> } : vector<2xi1> -> vector<2xf32>
  return
}

// -----

func.func @f(%m: vector<3xi1>, %v: vector<2xf32>) {
  // expected-error@+1 {{expects a 'vector<2xi1>' mask}}
  %0 = vector.mask %m { vector.reduction <add>, %v : vector<2xf32> into f32 } : vector<3xi1> -> f32
  return
}

// -----

func.func @f(%m: vector<2xi1>) {
  // expected-error@+1 {{expects a terminator}}
  "vector.mask"(%m) ({}) : (vector<2xi1>) -> ()
  return
}

// -----

func.func @f(%m: memref<4xf32, strided<[2]>>, %i: index) {
  // expected-error@+1 {{must have unit stride}}
  %0 = vector.load %m[%i] : memref<4xf32, strided<[2]>>, vector<2xf32>
  return
}

// -----

func.func @f(%m: memref<4xf32>, %i: index) {
  // expected-error@+1 {{positive power of two}}
  %0 = vector.load %m[%i] {alignment = 3} : memref<4xf32>, vector<2xf32>
  return
}

// -----

func.func @f(%m: memref<4xf32>, %i: index, %k: vector<3xi1>, %v: vector<2xf32>) {
  // expected-error@+1 {{match mask shape}}
  vector.maskedstore %m[%i], %k, %v : memref<4xf32>, vector<3xi1>, vector<2xf32>
  return
}

// -----

func.func @f(%m: memref<4xf32>) {
  // expected-error@+1 {{concatenated shape}}
  %0 = vector.type_cast %m : memref<4xf32> to memref<vector<2xf32>>
  return
}

// -----

func.func @f(%m: memref<4xf32>, %i: index, %x: f32) {
  // expected-error@+1 {{expected a custom permutation_map}}
  %0 = vector.transfer_read %m[%i], %x : memref<4xf32>, vector<2x2xf32>
  return
}

// -----

func.func @f(%m: memref<4xf32>, %i: index, %x: f32) {
  // expected-error@+1 {{distinct dims or the constant 0}}
  %0 = vector.transfer_read %m[%i], %x {permutation_map = affine_map<(i) -> (i + 1)>} : memref<4xf32>, vector<2xf32>
  return
}

// -----

func.func @f(%m: memref<4xf32>, %i: index, %x: f32) {
  // expected-error@+1 {{in_bounds attr of same rank}}
  %0 = vector.transfer_read %m[%i], %x {in_bounds = []} : memref<4xf32>, vector<2xf32>
  return
}

// -----

func.func @f(%m: memref<4xf32>, %i: index, %v: vector<2xf32>) {
  // expected-error@+1 {{should not have broadcast dimensions}}
  vector.transfer_write %v, %m[%i] {permutation_map = affine_map<(i) -> (0)>} : vector<2xf32>, memref<4xf32>
  return
}

// -----

func.func @f(%x: f32) {
  // expected-error@+1 {{not set when printing strings}}
  vector.print %x : f32 str "x"
  return
}
