// RUN: refold-opt %s --canonicalize --mlir-print-local-scope | FileCheck %s

// Ops that move elements. The expected text is that of mlir-opt 22.

// CHECK-LABEL: @extract_nothing(
// CHECK-NEXT: return %arg0 : vector<2x3xf32>
func.func @extract_nothing(%v: vector<2x3xf32>) -> vector<2x3xf32> {
  %0 = vector.extract %v[] : vector<2x3xf32> from vector<2x3xf32>
  return %0 : vector<2x3xf32>
}

// CHECK-LABEL: @constant_indices_become_static_unless_out_of_bounds(
// CHECK-NEXT: %c7 = arith.constant 7 : index
// CHECK-NEXT: %0 = vector.extract %arg0[1, %c7] : f32 from vector<2x3xf32>
// CHECK-NEXT: %1 = vector.insert %arg1, %arg0 [%c7, 1] : f32 into vector<2x3xf32>
// CHECK-NEXT: return %0, %1 : f32, vector<2x3xf32>
func.func @constant_indices_become_static_unless_out_of_bounds(%v: vector<2x3xf32>, %x: f32) -> (f32, vector<2x3xf32>) {
  %c1 = arith.constant 1 : index
  %c7 = arith.constant 7 : index
  %0 = vector.extract %v[%c1, %c7] : f32 from vector<2x3xf32>
  %1 = vector.insert %x, %v[%c7, %c1] : f32 into vector<2x3xf32>
  return %0, %1 : f32, vector<2x3xf32>
}

// CHECK-LABEL: @poison_spreads(
// CHECK-NEXT: %0 = ub.poison : i8
// CHECK-NEXT: %1 = ub.poison : vector<3xi8>
// CHECK-NEXT: %2 = ub.poison : vector<2x3xi8>
// CHECK-NEXT: %3 = ub.poison : vector<3x1xi8>
// CHECK-NEXT: return %0, %0, %1, %2, %3 : i8, i8, vector<3xi8>, vector<2x3xi8>, vector<3x1xi8>
func.func @poison_spreads(%v: vector<3xi8>, %x: i8) -> (i8, i8, vector<3xi8>, vector<2x3xi8>, vector<3x1xi8>) {
  %minus_one = arith.constant -1 : index
  %p = ub.poison : vector<3xi8>
  %0 = vector.extract %p[1] : i8 from vector<3xi8>
  %1 = vector.extract %v[%minus_one] : i8 from vector<3xi8>
  %2 = vector.insert %x, %v[-1] : i8 into vector<3xi8>
  %3 = vector.broadcast %p : vector<3xi8> to vector<2x3xi8>
  %4 = vector.shape_cast %p : vector<3xi8> to vector<3x1xi8>
  return %0, %1, %2, %3, %4 : i8, i8, vector<3xi8>, vector<2x3xi8>, vector<3x1xi8>
}

// CHECK-LABEL: @extract_from_constants(
// CHECK-NEXT{LITERAL}: %cst = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : vector<2x3xi16>
// CHECK-NEXT: %cst_0 = arith.constant dense<[4, 5, 6]> : vector<3xi16>
// CHECK-NEXT: %c3_i16 = arith.constant 3 : i16
// CHECK-NEXT: %cst_1 = arith.constant dense<5.000000e-01> : vector<[2]xf32>
// CHECK-NEXT: %0 = vector.extract %cst[0, %arg0] : i16 from vector<2x3xi16>
// CHECK-NEXT: return %cst_0, %c3_i16, %cst_1, %0 : vector<3xi16>, i16, vector<[2]xf32>, i16
func.func @extract_from_constants(%i: index) -> (vector<3xi16>, i16, vector<[2]xf32>, i16) {
  %dense = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : vector<2x3xi16>
  %splat = arith.constant dense<0.5> : vector<3x[2]xf32>
  %0 = vector.extract %dense[1] : vector<3xi16> from vector<2x3xi16>
  %1 = vector.extract %dense[0, 2] : i16 from vector<2x3xi16>
  %2 = vector.extract %splat[%i] : vector<[2]xf32> from vector<3x[2]xf32>
  %3 = vector.extract %dense[0, %i] : i16 from vector<2x3xi16>
  return %0, %1, %2, %3 : vector<3xi16>, i16, vector<[2]xf32>, i16
}

// CHECK-LABEL: @extract_from_broadcast_at_dynamic_position(
// CHECK-NEXT: %0 = vector.extract %arg0[0, %arg2] : f32 from vector<1x3xf32>
// CHECK-NEXT: %1 = vector.broadcast %arg0 : vector<1x3xf32> to vector<5x3xf32>
// CHECK-NEXT: return %0, %1 : f32, vector<5x3xf32>
func.func @extract_from_broadcast_at_dynamic_position(%v: vector<1x3xf32>, %i: index, %j: index) -> (f32, vector<5x3xf32>) {
  %b = vector.broadcast %v : vector<1x3xf32> to vector<2x5x3xf32>
  %0 = vector.extract %b[%i, %i, %j] : f32 from vector<2x5x3xf32>
  %1 = vector.extract %b[%i] : vector<5x3xf32> from vector<2x5x3xf32>
  return %0, %1 : f32, vector<5x3xf32>
}

// CHECK-LABEL: @extract_stops_at_dynamic_insert(
// CHECK-NEXT: %0 = vector.insert %arg1, %arg0 [0, %arg2] : f32 into vector<2x3xf32>
// CHECK-NEXT: %1 = vector.extract %0[0, 1] : f32 from vector<2x3xf32>
// CHECK-NEXT: %2 = vector.extract %arg0[1, 1] : f32 from vector<2x3xf32>
// CHECK-NEXT: return %1, %2 : f32, f32
func.func @extract_stops_at_dynamic_insert(%v: vector<2x3xf32>, %x: f32, %i: index) -> (f32, f32) {
  %0 = vector.insert %x, %v[0, %i] : f32 into vector<2x3xf32>
  %same_row = vector.extract %0[0, 1] : f32 from vector<2x3xf32>
  %other_row = vector.extract %0[1, 1] : f32 from vector<2x3xf32>
  return %same_row, %other_row : f32, f32
}

// CHECK-LABEL: @extract_through_transposes(
// CHECK-NEXT: %0 = vector.extract %arg0[1, 2] : vector<4xf32> from vector<2x3x4xf32>
// CHECK-NEXT: %1 = vector.transpose %arg0, [0, 2, 1] : vector<2x3x4xf32> to vector<2x4x3xf32>
// CHECK-NEXT: %2 = vector.extract %1[1, 3] : vector<3xf32> from vector<2x4x3xf32>
// CHECK-NEXT: return %0, %2 : vector<4xf32>, vector<3xf32>
func.func @extract_through_transposes(%v: vector<2x3x4xf32>) -> (vector<4xf32>, vector<3xf32>) {
  %0 = vector.transpose %v, [1, 0, 2] : vector<2x3x4xf32> to vector<3x2x4xf32>
  %1 = vector.extract %0[2, 1] : vector<4xf32> from vector<3x2x4xf32>
  %2 = vector.transpose %v, [0, 2, 1] : vector<2x3x4xf32> to vector<2x4x3xf32>
  %3 = vector.extract %2[1, 3] : vector<3xf32> from vector<2x4x3xf32>
  return %1, %3 : vector<4xf32>, vector<3xf32>
}

// CHECK-LABEL: @extract_from_shuffle(
// CHECK-NEXT: %0 = ub.poison : i8
// CHECK-NEXT: %1 = vector.extract %arg1[2] : i8 from vector<3xi8>
// CHECK-NEXT: return %1, %0 : i8, i8
func.func @extract_from_shuffle(%a: vector<2xi8>, %b: vector<3xi8>) -> (i8, i8) {
  %s = vector.shuffle %a, %b [4, -1, 0] : vector<2xi8>, vector<3xi8>
  %0 = vector.extract %s[0] : i8 from vector<3xi8>
  %1 = vector.extract %s[1] : i8 from vector<3xi8>
  return %0, %1 : i8, i8
}

// CHECK-LABEL: @extract_from_scalable_shape_cast(
// CHECK-NEXT: %0 = vector.extract %arg0[5] : vector<[2]xi8> from vector<6x[2]xi8>
// CHECK-NEXT: %1 = vector.extract %arg0[5, 1] : i8 from vector<6x[2]xi8>
// CHECK-NEXT: return %0, %1 : vector<[2]xi8>, i8
func.func @extract_from_scalable_shape_cast(%v: vector<6x[2]xi8>) -> (vector<[2]xi8>, i8) {
  %0 = vector.shape_cast %v : vector<6x[2]xi8> to vector<2x3x[2]xi8>
  %1 = vector.extract %0[1, 2] : vector<[2]xi8> from vector<2x3x[2]xi8>
  %2 = vector.extract %0[1, 2, 1] : i8 from vector<2x3x[2]xi8>
  return %1, %2 : vector<[2]xi8>, i8
}

// CHECK-LABEL: @rank_zero(
// CHECK-NEXT: %0 = vector.extract %arg1[] : f32 from vector<f32>
// CHECK-NEXT: %1 = vector.broadcast %arg0 : f32 to vector<f32>
// CHECK-NEXT: %2 = vector.broadcast %arg2 : vector<f32> to vector<1xf32>
// CHECK-NEXT: %3 = vector.extract %arg2[] : f32 from vector<f32>
// CHECK-NEXT: return %arg0, %0, %1, %2, %arg0, %3 : f32, f32, vector<f32>, vector<1xf32>, f32, f32
func.func @rank_zero(%x: f32, %v: vector<f32>, %w: vector<f32>) -> (f32, f32, vector<f32>, vector<1xf32>, f32, f32) {
  %b = vector.broadcast %x : f32 to vector<f32>
  %0 = vector.extract %b[] : f32 from vector<f32>
  %wide = vector.broadcast %v : vector<f32> to vector<2xf32>
  %1 = vector.extract %wide[1] : f32 from vector<2xf32>
  %2 = vector.insert %x, %v[] : f32 into vector<f32>
  %3 = vector.shuffle %v, %w [1] : vector<f32>, vector<f32>
  %4 = vector.extract %2[] : f32 from vector<f32>
  %c = vector.shape_cast %w : vector<f32> to vector<1x1xf32>
  %5 = vector.extract %c[0, 0] : f32 from vector<1x1xf32>
  return %0, %1, %2, %3, %4, %5 : f32, f32, vector<f32>, vector<1xf32>, f32, f32
}

// CHECK-LABEL: @extract_as_vector_of_one(
// CHECK-NEXT: %0 = vector.broadcast %arg1 : f32 to vector<1xf32>
// CHECK-NEXT: %1 = vector.extract %arg0[1] : vector<1xf32> from vector<3xf32>
// CHECK-NEXT: return %0, %1 : vector<1xf32>, vector<1xf32>
func.func @extract_as_vector_of_one(%v: vector<3xf32>, %x: f32) -> (vector<1xf32>, vector<1xf32>) {
  %b = vector.broadcast %x : f32 to vector<3xf32>
  %0 = vector.extract %b[1] : vector<1xf32> from vector<3xf32>
  %1 = vector.extract %v[1] : vector<1xf32> from vector<3xf32>
  return %0, %1 : vector<1xf32>, vector<1xf32>
}

// CHECK-LABEL: @insert_into_constant(
// CHECK-NEXT{LITERAL}: %cst = arith.constant dense<[[0, 9], [3, 4]]> : vector<2x2xi8>
// CHECK-NEXT{LITERAL}: %cst_0 = arith.constant dense<[[3, 4], [3, 4]]> : vector<2x2xi8>
// CHECK-NEXT: return %cst, %cst_0 : vector<2x2xi8>, vector<2x2xi8>
func.func @insert_into_constant() -> (vector<2x2xi8>, vector<2x2xi8>) {
  %zeros = arith.constant dense<0> : vector<2x2xi8>
  %row = arith.constant dense<[3, 4]> : vector<2xi8>
  %nine = arith.constant 9 : i8
  %0 = vector.insert %row, %zeros[1] : vector<2xi8> into vector<2x2xi8>
  %1 = vector.insert %nine, %0[0, 1] : i8 into vector<2x2xi8>
  %2 = vector.insert_strided_slice %row, %1 {offsets = [0, 0], strides = [1]} : vector<2xi8> into vector<2x2xi8>
  return %1, %2 : vector<2x2xi8>, vector<2x2xi8>
}

// CHECK-LABEL: @insert_overwrites_insert(
// CHECK-NEXT: %0 = vector.insert %arg2, %arg0 [%arg3] : i8 into vector<3xi8>
// CHECK-NEXT: return %0 : vector<3xi8>
func.func @insert_overwrites_insert(%v: vector<3xi8>, %x: i8, %y: i8, %i: index) -> vector<3xi8> {
  %0 = vector.insert %x, %v[%i] : i8 into vector<3xi8>
  %1 = vector.insert %y, %0[%i] : i8 into vector<3xi8>
  return %1 : vector<3xi8>
}

// CHECK-LABEL: @inserts_fill_a_vector(
// CHECK-NEXT: %0:2 = vector.to_elements %arg1 : vector<2xi8>
// CHECK-NEXT: %1 = vector.from_elements %arg2, %arg3, %0#0, %0#1 : vector<2x2xi8>
// CHECK-NEXT: return %1 : vector<2x2xi8>
func.func @inserts_fill_a_vector(%v: vector<2x2xi8>, %row: vector<2xi8>, %x: i8, %y: i8) -> vector<2x2xi8> {
  %0 = vector.insert %row, %v[1] : vector<2xi8> into vector<2x2xi8>
  %1 = vector.insert %x, %0[0, 0] : i8 into vector<2x2xi8>
  %2 = vector.insert %y, %1[0, 1] : i8 into vector<2x2xi8>
  return %2 : vector<2x2xi8>
}

// CHECK-LABEL: @splat_into_splat(
// CHECK-NEXT: %0 = vector.broadcast %arg0 : i8 to vector<2x3xi8>
// CHECK-NEXT: %1 = vector.broadcast %arg0 : i8 to vector<2x3xi8>
// CHECK-NEXT: %2 = vector.broadcast %arg1 : vector<3xi8> to vector<1x3xi8>
// CHECK-NEXT: return %1, %0, %2 : vector<2x3xi8>, vector<2x3xi8>, vector<1x3xi8>
func.func @splat_into_splat(%x: i8, %row: vector<3xi8>, %v: vector<1x3xi8>) -> (vector<2x3xi8>, vector<2x3xi8>, vector<1x3xi8>) {
  %part = vector.broadcast %x : i8 to vector<3xi8>
  %whole = vector.broadcast %x : i8 to vector<2x3xi8>
  %0 = vector.insert %part, %whole[1] : vector<3xi8> into vector<2x3xi8>
  %1 = vector.insert_strided_slice %part, %whole {offsets = [1, 0], strides = [1]} : vector<3xi8> into vector<2x3xi8>
  %2 = vector.insert %row, %v[0] : vector<3xi8> into vector<1x3xi8>
  return %0, %1, %2 : vector<2x3xi8>, vector<2x3xi8>, vector<1x3xi8>
}

// CHECK-LABEL: @elements_of_broadcast(
// CHECK-NEXT: %0:2 = vector.to_elements %arg0 : vector<2x1xi8>
// CHECK-NEXT: return %0#0, %0#1, %0#0 : i8, i8, i8
func.func @elements_of_broadcast(%v: vector<2x1xi8>) -> (i8, i8, i8) {
  %b = vector.broadcast %v : vector<2x1xi8> to vector<2x2x2xi8>
  %e:8 = vector.to_elements %b : vector<2x2x2xi8>
  return %e#1, %e#2, %e#5 : i8, i8, i8
}

// CHECK-LABEL: @from_elements(
// CHECK-NEXT: %cst = arith.constant dense<[1, 2]> : vector<2xi8>
// CHECK-NEXT: %0 = vector.broadcast %arg1 : i8 to vector<2xi8>
// CHECK-NEXT: %1 = vector.extract %arg0[1, 0] : i8 from vector<2x2xi8>
// CHECK-NEXT: %2 = vector.extract %arg0[1, 1] : i8 from vector<2x2xi8>
// CHECK-NEXT: %3 = vector.extract %arg0[1] : vector<2xi8> from vector<2x2xi8>
// CHECK-NEXT: %4 = vector.shape_cast %3 : vector<2xi8> to vector<1x2xi8>
// CHECK-NEXT: %5 = vector.from_elements %2, %1 : vector<2xi8>
// CHECK-NEXT: return %cst, %0, %4, %5 : vector<2xi8>, vector<2xi8>, vector<1x2xi8>, vector<2xi8>
func.func @from_elements(%v: vector<2x2xi8>, %x: i8) -> (vector<2xi8>, vector<2xi8>, vector<1x2xi8>, vector<2xi8>) {
  %c1 = arith.constant 1 : i8
  %c2 = arith.constant 2 : i8
  %0 = vector.from_elements %c1, %c2 : vector<2xi8>
  %1 = vector.from_elements %x, %x : vector<2xi8>
  %a = vector.extract %v[1, 0] : i8 from vector<2x2xi8>
  %b = vector.extract %v[1, 1] : i8 from vector<2x2xi8>
  %2 = vector.from_elements %a, %b : vector<1x2xi8>
  %3 = vector.from_elements %b, %a : vector<2xi8>
  return %0, %1, %2, %3 : vector<2xi8>, vector<2xi8>, vector<1x2xi8>, vector<2xi8>
}

// CHECK-LABEL: @shuffles(
// CHECK-NEXT: %0 = ub.poison : vector<1xi8>
// CHECK-NEXT: %cst = arith.constant dense<[6, 5, 5]> : vector<3xi8>
// CHECK-NEXT: %1 = vector.interleave %arg0, %arg1 : vector<2xi8> -> vector<4xi8>
// CHECK-NEXT: return %arg1, %1, %cst, %0 : vector<2xi8>, vector<4xi8>, vector<3xi8>, vector<1xi8>
func.func @shuffles(%a: vector<2xi8>, %b: vector<2xi8>) -> (vector<2xi8>, vector<4xi8>, vector<3xi8>, vector<1xi8>) {
  %known = arith.constant dense<[5, 6]> : vector<2xi8>
  %p = ub.poison : vector<2xi8>
  %0 = vector.shuffle %a, %b [2, 3] : vector<2xi8>, vector<2xi8>
  %1 = vector.shuffle %a, %b [0, 2, 1, 3] : vector<2xi8>, vector<2xi8>
  %2 = vector.shuffle %p, %known [3, -1, 1] : vector<2xi8>, vector<2xi8>
  %3 = vector.shuffle %p, %p [2] : vector<2xi8>, vector<2xi8>
  return %0, %1, %2, %3 : vector<2xi8>, vector<4xi8>, vector<3xi8>, vector<1xi8>
}

// CHECK-LABEL: @bitcasts(
// CHECK-NEXT: %cst = arith.constant dense<0.00782680511> : vector<1xf32>
// CHECK-NEXT: %cst_0 = arith.constant dense<50529027> : vector<1xi32>
// CHECK-NEXT: %0 = vector.bitcast %arg0 : vector<4xi8> to vector<1xf32>
// CHECK-NEXT: return %0, %cst_0, %cst, %arg0 : vector<1xf32>, vector<1xi32>, vector<1xf32>, vector<4xi8>
func.func @bitcasts(%v: vector<4xi8>) -> (vector<1xf32>, vector<1xi32>, vector<1xf32>, vector<4xi8>) {
  %bytes = arith.constant dense<3> : vector<4xi8>
  %halves = arith.constant dense<1.0> : vector<2xf16>
  %0 = vector.bitcast %v : vector<4xi8> to vector<2xi16>
  %1 = vector.bitcast %0 : vector<2xi16> to vector<1xf32>
  %2 = vector.bitcast %bytes : vector<4xi8> to vector<1xi32>
  %3 = vector.bitcast %halves : vector<2xf16> to vector<1xf32>
  %4 = vector.bitcast %0 : vector<2xi16> to vector<4xi8>
  return %1, %2, %3, %4 : vector<1xf32>, vector<1xi32>, vector<1xf32>, vector<4xi8>
}

// CHECK-LABEL: @transposes(
// CHECK-NEXT: %0 = vector.transpose %arg0, [2, 1, 0] : vector<2x3x4xi8> to vector<4x3x2xi8>
// CHECK-NEXT: %1 = vector.broadcast %arg1 : vector<4xi8> to vector<3x2x4xi8>
// CHECK-NEXT: %2 = vector.shape_cast %arg2 : vector<6xi8> to vector<2x3x1xi8>
// CHECK-NEXT: return %0, %1, %2 : vector<4x3x2xi8>, vector<3x2x4xi8>, vector<2x3x1xi8>
func.func @transposes(%v: vector<2x3x4xi8>, %w: vector<4xi8>, %u: vector<6xi8>) -> (vector<4x3x2xi8>, vector<3x2x4xi8>, vector<2x3x1xi8>) {
  %0 = vector.transpose %v, [1, 2, 0] : vector<2x3x4xi8> to vector<3x4x2xi8>
  %1 = vector.transpose %0, [1, 0, 2] : vector<3x4x2xi8> to vector<4x3x2xi8>
  %2 = vector.broadcast %w : vector<4xi8> to vector<2x3x4xi8>
  %3 = vector.transpose %2, [1, 0, 2] : vector<2x3x4xi8> to vector<3x2x4xi8>
  %4 = vector.shape_cast %u : vector<6xi8> to vector<1x2x3xi8>
  %5 = vector.transpose %4, [1, 2, 0] : vector<1x2x3xi8> to vector<2x3x1xi8>
  return %1, %3, %5 : vector<4x3x2xi8>, vector<3x2x4xi8>, vector<2x3x1xi8>
}

// CHECK-LABEL: @slices(
// CHECK-NEXT: %0 = vector.extract %arg0[2] : vector<4xi8> from vector<3x4xi8>
// CHECK-NEXT: %1 = vector.shape_cast %0 : vector<4xi8> to vector<1x4xi8>
// CHECK-NEXT: %2 = vector.extract_strided_slice %arg1 {offsets = [1], sizes = [2], strides = [1]} : vector<4xi8> to vector<2xi8>
// CHECK-NEXT: %3 = vector.broadcast %2 : vector<2xi8> to vector<2x2xi8>
// CHECK-NEXT: return %1, %3, %arg0 : vector<1x4xi8>, vector<2x2xi8>, vector<3x4xi8>
func.func @slices(%v: vector<3x4xi8>, %w: vector<4xi8>) -> (vector<1x4xi8>, vector<2x2xi8>, vector<3x4xi8>) {
  %0 = vector.extract_strided_slice %v {offsets = [2], sizes = [1], strides = [1]} : vector<3x4xi8> to vector<1x4xi8>
  %b = vector.broadcast %w : vector<4xi8> to vector<3x4xi8>
  %1 = vector.extract_strided_slice %b {offsets = [1, 1], sizes = [2, 2], strides = [1, 1]} : vector<3x4xi8> to vector<2x2xi8>
  %part = vector.extract_strided_slice %v {offsets = [1, 1], sizes = [2, 2], strides = [1, 1]} : vector<3x4xi8> to vector<2x2xi8>
  %2 = vector.insert_strided_slice %part, %v {offsets = [1, 1], strides = [1, 1]} : vector<2x2xi8> into vector<3x4xi8>
  return %0, %1, %2 : vector<1x4xi8>, vector<2x2xi8>, vector<3x4xi8>
}

// CHECK-LABEL: @steps_below_a_bound(
// CHECK-NEXT: %cst = arith.constant dense<true> : vector<3xi1>
// CHECK-NEXT: %cst_0 = arith.constant dense<false> : vector<3xi1>
// CHECK-NEXT: %cst_1 = arith.constant dense<2> : vector<3xindex>
// CHECK-NEXT: %0 = vector.step : vector<3xindex>
// CHECK-NEXT: %1 = arith.cmpi ult, %0, %cst_1 : vector<3xindex>
// CHECK-NEXT: return %cst, %cst_0, %1 : vector<3xi1>, vector<3xi1>, vector<3xi1>
func.func @steps_below_a_bound() -> (vector<3xi1>, vector<3xi1>, vector<3xi1>) {
  %steps = vector.step : vector<3xindex>
  %two = arith.constant dense<2> : vector<3xindex>
  %three = arith.constant dense<3> : vector<3xindex>
  %0 = arith.cmpi ule, %steps, %two : vector<3xindex>
  %1 = arith.cmpi eq, %steps, %three : vector<3xindex>
  %2 = arith.cmpi ult, %steps, %two : vector<3xindex>
  return %0, %1, %2 : vector<3xi1>, vector<3xi1>, vector<3xi1>
}
