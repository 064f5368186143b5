// RUN: refold-opt %s --allow-unregistered-dialect | refold-opt --allow-unregistered-dialect | FileCheck %s
// RUN: refold-opt %s --allow-unregistered-dialect --mlir-print-op-generic | refold-opt --allow-unregistered-dialect | FileCheck %s

!pair = tuple<i1, f16>
#swap = affine_map<(i, j) -> (j, i)>

// Aliases are renamed in the order of first use.
// CHECK-DAG: #map = affine_map<(d0, d1) -> (d1, d0)>
// CHECK-DAG: #set = affine_set<(d0)[s0] : (d0 - s0 >= 0)>

// CHECK: {big = -1 : i128, bit = true, bytes = 200 : ui8, half = 1.500000e+00 : f16, nan = 0x7FC00000 : f32, wide = 3 : i64, wraps = -56 : i8}
"x.numbers"() {wide = 3, wraps = 200 : i8, bytes = 200 : ui8, bit = 1 : i1, half = 1.5 : f16, nan = 0x7FC00000 : f32,
               big = 340282366920938463463374607431768211455 : i128} : () -> ()

// CHECK: {list = [1, 2 : i32, 2.500000e+00, unit], nested = {a, "b c" = @outer::@"in ner"}, text = "caf\C3\A9\0A\22"}
"x.containers"() {list = [1, 2 : i32, 2.5, unit], nested = {"b c" = @outer::@"in ner", a}, text = "café\n\""} : () -> ()

// CHECK: {types = [tuple<i1, f16>, vector<2x[4]xindex>, tensor<0x?xcomplex<f64>, "enc">, tensor<*xsi4>, () -> (() -> ())]}
"x.types"() {types = [!pair, vector<2x[4]xindex>, tensor<0x?xcomplex<f64>, "enc">, tensor<*xsi4>, () -> (() -> ())]} : () -> ()

// CHECK: {types = [memref<2x3xf32, #map>, memref<4xf32>, memref<?xi8, strided<[?], offset: 2>, 1>, memref<*xi8, "far">]}
"x.memrefs"() {types = [memref<2x3xf32, #swap>, memref<4xf32, affine_map<(i) -> (i)>, 0>,
                        memref<?xi8, strided<[?], offset: 2>, 1>, memref<*xi8, "far">]} : () -> ()

// CHECK: {a = distinct[0]<>, b = distinct[1]<>, c = distinct[0]<>, where = #set}
"x.distinct"() {a = distinct[7]<>, b = distinct[2]<>, c = distinct[7]<>, where = affine_set<(i)[n] : (i >= n)>} : () -> ()

// CHECK: <[1]> {a = #far.away<"}", (x) -> y>, b = #far<free form> : i32} : () -> !far.thing
%0 = "x.foreign"() <[1]> {a = #far.away<"}", (x) -> y>, b = #far<free form> : i32} : () -> !far<thing>

// CHECK: dense_resource<blob> : tensor<2xi8>
// CHECK: blob: "0x010000000A0B"
// CHECK-NOT: unused
"x.resource"() {data = dense_resource<blob> : tensor<2xi8>} : () -> ()
{-# dialect_resources: { builtin: { blob: "0x010000000A0B", unused: "0x0100000000" } } #-}
