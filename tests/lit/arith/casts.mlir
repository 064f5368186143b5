// RUN: refold-opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @extensions_merge(
// CHECK-NEXT: %0 = arith.extui %arg0 : i8 to i64
// CHECK-NEXT: return %0 : i64
func.func @extensions_merge(%x: i8) -> i64 {
  %0 = arith.extui %x : i8 to i16
  %1 = arith.extui %0 : i16 to i32
  %r = arith.extsi %1 : i32 to i64
  return %r : i64
}

// CHECK-LABEL: @extend_less(
// CHECK-NEXT: %0 = arith.extsi %arg0 : i8 to i16
// CHECK-NEXT: return %0 : i16
func.func @extend_less(%x: i8) -> i16 {
  %0 = arith.extsi %x : i8 to i64
  %r = arith.trunci %0 : i64 to i16
  return %r : i16
}

// CHECK-LABEL: @truncate_back(
// CHECK-NEXT: return %arg0 : i8
func.func @truncate_back(%x: i8) -> i8 {
  %0 = arith.extui %x : i8 to i64
  %1 = arith.trunci %0 : i64 to i32
  %r = arith.trunci %1 : i32 to i8
  return %r : i8
}

// 65536 passes both truncations, but not one with nuw.
// CHECK-LABEL: @truncations_keep_common_flags(
// CHECK-NEXT: %0 = arith.trunci %arg0 : i32 to i8
// CHECK-NEXT: return %0 : i8
func.func @truncations_keep_common_flags(%x: i32) -> i8 {
  %0 = arith.trunci %x : i32 to i16
  %r = arith.trunci %0 overflow<nuw> : i16 to i8
  return %r : i8
}

// CHECK-LABEL: @sign_copies_are_dropped(
// CHECK-NEXT: %c8_i16 = arith.constant 8 : i16
// CHECK-NEXT: %0 = arith.shrui %arg0, %c8_i16 : i16
// CHECK-NEXT: %1 = arith.trunci %0 : i16 to i8
// CHECK-NEXT: return %1 : i8
func.func @sign_copies_are_dropped(%x: i16) -> i8 {
  %c = arith.constant 8 : i16
  %0 = arith.shrsi %x, %c : i16
  %r = arith.trunci %0 : i16 to i8
  return %r : i8
}

// CHECK-LABEL: @logic_before_extension(
// CHECK-NEXT: %0 = arith.ori %arg0, %arg1 : i8
// CHECK-NEXT: %1 = arith.extsi %0 : i8 to i32
// CHECK-NEXT: return %1 : i32
func.func @logic_before_extension(%x: i8, %y: i8) -> i32 {
  %0 = arith.extsi %x : i8 to i32
  %1 = arith.extsi %y : i8 to i32
  %r = arith.ori %0, %1 : i32
  return %r : i32
}

// CHECK-LABEL: @through_index(
// CHECK-NEXT: return %arg0 : i8
func.func @through_index(%x: i8) -> i8 {
  %0 = arith.extsi %x : i8 to i32
  %1 = arith.index_cast %0 : i32 to index
  %r = arith.index_cast %1 : index to i8
  return %r : i8
}

// 256 comes back as 0.
// CHECK-LABEL: @through_narrow_type(
// CHECK-NEXT: %0 = arith.index_castui %arg0 : index to i8
// CHECK-NEXT: %1 = arith.index_castui %0 : i8 to index
// CHECK-NEXT: return %1 : index
func.func @through_narrow_type(%x: index) -> index {
  %0 = arith.index_castui %x : index to i8
  %r = arith.index_castui %0 : i8 to index
  return %r : index
}

// CHECK-LABEL: @bitcasts_merge(
// CHECK-NEXT: %0 = arith.bitcast %arg0 : f16 to bf16
// CHECK-NEXT: return %0 : bf16
func.func @bitcasts_merge(%x: f16) -> bf16 {
  %0 = arith.bitcast %x : f16 to i16
  %r = arith.bitcast %0 : i16 to bf16
  return %r : bf16
}

// CHECK-LABEL: @round_extension(
// CHECK-NEXT: %0 = arith.truncf %arg0 : f32 to f16
// CHECK-NEXT: return %0 : f16
func.func @round_extension(%x: f32) -> f16 {
  %0 = arith.extf %x : f32 to f64
  %r = arith.truncf %0 : f64 to f16
  return %r : f16
}

// CHECK-LABEL: @contracted_rounding(
// CHECK-NEXT: return %arg0 : f32
func.func @contracted_rounding(%x: f32) -> f32 {
  %0 = arith.truncf %x fastmath<contract> : f32 to f16
  %r = arith.extf %0 fastmath<contract> : f16 to f32
  return %r : f32
}

// CHECK-LABEL: @one_rounding(
// CHECK-NEXT: %0 = arith.sitofp %arg0 : i32 to f32
// CHECK-NEXT: return %0 : f32
func.func @one_rounding(%x: i32) -> f32 {
  %0 = arith.sitofp %x : i32 to f64
  %r = arith.truncf %0 : f64 to f32
  return %r : f32
}

// The first rounding can land on a tie of the second.
// CHECK-LABEL: @two_roundings(
// CHECK-NEXT: %0 = arith.sitofp %arg0 : i64 to f64
// CHECK-NEXT: %1 = arith.truncf %0 : f64 to f32
// CHECK-NEXT: return %1 : f32
func.func @two_roundings(%x: i64) -> f32 {
  %0 = arith.sitofp %x : i64 to f64
  %r = arith.truncf %0 : f64 to f32
  return %r : f32
}

// CHECK-LABEL: @only_exact_rounding_folds(
// CHECK-NEXT: %cst = arith.constant 1.000000e-01 : f32
// CHECK-NEXT: %cst_0 = arith.constant 1.500000e+00 : f16
// CHECK-NEXT: %0 = arith.truncf %cst : f32 to f16
// CHECK-NEXT: return %cst_0, %0 : f16, f16
func.func @only_exact_rounding_folds() -> (f16, f16) {
  %a = arith.constant 1.5 : f32
  %b = arith.constant 0.1 : f32
  %r = arith.truncf %a : f32 to f16
  %s = arith.truncf %b : f32 to f16
  return %r, %s : f16, f16
}

// CHECK-LABEL: @only_integers_in_range_fold(
// CHECK-NEXT: %cst = arith.constant -3.750000e+00 : f32
// CHECK-NEXT: %c-3_i8 = arith.constant -3 : i8
// CHECK-NEXT: %0 = arith.fptoui %cst : f32 to i8
// CHECK-NEXT: return %c-3_i8, %0 : i8, i8
func.func @only_integers_in_range_fold() -> (i8, i8) {
  %a = arith.constant -3.75 : f32
  %r = arith.fptosi %a : f32 to i8
  %s = arith.fptoui %a : f32 to i8
  return %r, %s : i8, i8
}
