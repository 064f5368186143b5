// RUN: refold-opt %s --allow-unregistered-dialect --canonicalize --split-input-file | FileCheck %s

// In a graph region ops may use one another in a ring. Following the ring must end.

// CHECK: "use.casts"
%x = vector.extract %a[1] : i8 from vector<6xi8>
"use.casts"(%x) : (i8) -> ()
%a = vector.shape_cast %b : vector<2x3xi8> to vector<6xi8>
%b = vector.shape_cast %c : vector<3x2xi8> to vector<2x3xi8>
%c = vector.shape_cast %a : vector<6xi8> to vector<3x2xi8>

// -----

// CHECK: "use.inserts"
%x = "make"() : () -> i8
%y = vector.insert %x, %a[0] : i8 into vector<2xi8>
%z = vector.extract %a[1] : i8 from vector<2xi8>
"use.inserts"(%y, %z) : (vector<2xi8>, i8) -> ()
%a = vector.insert %x, %b[0] : i8 into vector<2xi8>
%b = vector.insert %x, %a[0] : i8 into vector<2xi8>

// -----

// CHECK: "use.transposes"
%x = vector.transpose %a, [1, 0] : vector<2x2xi8> to vector<2x2xi8>
%y = vector.extract %a[0, 1] : i8 from vector<2x2xi8>
"use.transposes"(%x, %y) : (vector<2x2xi8>, i8) -> ()
%a = vector.transpose %b, [1, 0] : vector<2x2xi8> to vector<2x2xi8>
%b = vector.transpose %a, [1, 0] : vector<2x2xi8> to vector<2x2xi8>

// -----

// CHECK: "use.writes"
%v, %i, %pad = "make"() : () -> (vector<2xi8>, index, i8)
%x = vector.transfer_write %v, %a[%i] : vector<2xi8>, tensor<4xi8>
%y = vector.transfer_read %a[%i], %pad : tensor<4xi8>, vector<2xi8>
"use.writes"(%x, %y) : (tensor<4xi8>, vector<2xi8>) -> ()
%a = vector.transfer_write %v, %b[%i] : vector<2xi8>, tensor<4xi8>
%b = vector.transfer_write %v, %a[%i] : vector<2xi8>, tensor<4xi8>
