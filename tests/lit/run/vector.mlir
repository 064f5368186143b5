// RUN: refold run %s | FileCheck %s

func.func @main() {
  %m = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : vector<2x3xi32>
  call @moves(%m) : (vector<2x3xi32>) -> ()
  call @reductions(%m) : (vector<2x3xi32>) -> ()
  call @memory(%m) : (vector<2x3xi32>) -> ()
  return
}

func.func @moves(%m: vector<2x3xi32>) {
  // CHECK: ( ( 1, 4 ), ( 2, 5 ), ( 3, 6 ) )
  %t = vector.transpose %m, [1, 0] : vector<2x3xi32> to vector<3x2xi32>
  vector.print %t : vector<3x2xi32>
  // CHECK-NEXT: ( ( 4, 5, 6 ), ( 4, 5, 6 ) )
  %row = vector.extract %m[1] : vector<3xi32> from vector<2x3xi32>
  %twice = vector.insert %row, %m[0] : vector<3xi32> into vector<2x3xi32>
  vector.print %twice : vector<2x3xi32>
  // CHECK-NEXT: ( ( 2, 2, 2 ), ( 5, 5, 5 ) )
  %column = vector.extract_strided_slice %m {offsets = [0, 1], sizes = [2, 1], strides = [1, 1]} : vector<2x3xi32> to vector<2x1xi32>
  %wide = vector.broadcast %column : vector<2x1xi32> to vector<2x3xi32>
  vector.print %wide : vector<2x3xi32>
  // CHECK-NEXT: ( ( 1, 2, 2 ), ( 4, 5, 5 ) )
  %put = vector.insert_strided_slice %column, %m {offsets = [0, 2], strides = [1, 1]} : vector<2x1xi32> into vector<2x3xi32>
  vector.print %put : vector<2x3xi32>
  // CHECK-NEXT: ( ( 2, 2, 2 ), ( 4, 5, 6 ) )
  %rows = vector.shuffle %m, %wide [2, 1] : vector<2x3xi32>, vector<2x3xi32>
  vector.print %rows : vector<2x3xi32>
  // CHECK-NEXT: ( 4, 0, 5, 0, 6, 0 )
  %halves = vector.bitcast %row : vector<3xi32> to vector<6xi16>
  vector.print %halves : vector<6xi16>
  // CHECK-NEXT: ( 0, 4, 0, 5, 0, 6 )
  %even, %odd = vector.deinterleave %halves : vector<6xi16> -> vector<3xi16>
  %swapped = vector.interleave %odd, %even : vector<3xi16> -> vector<6xi16>
  vector.print %swapped : vector<6xi16>
  return
}

func.func @reductions(%m: vector<2x3xi32>) {
  // CHECK-NEXT: ( 40, 100, 180 )
  %tens = arith.constant dense<10> : vector<3xi32>
  %products = vector.multi_reduction <mul>, %m, %tens [0] : vector<2x3xi32> to vector<3xi32>
  vector.print %products : vector<3xi32>
  // CHECK-NEXT: 140
  %two = vector.constant_mask [2] : vector<3xi1>
  %sum = vector.mask %two { vector.reduction <add>, %products : vector<3xi32> into i32 } : vector<3xi1> -> i32
  vector.print %sum : i32
  // CHECK-NEXT: ( ( 7, 8, 10 ), ( 1, 5, 10 ) )
  // CHECK-NEXT: ( 10, 10 )
  %start = arith.constant dense<[7, 1]> : vector<2xi32>
  %scan:2 = vector.scan <add>, %m, %start {inclusive = false, reduction_dim = 1} : vector<2x3xi32>, vector<2xi32>
  vector.print %scan#0 : vector<2x3xi32>
  vector.print %scan#1 : vector<2xi32>
  // CHECK-NEXT: ( 67, 151 )
  %image = vector.contract {
    indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (k)>, affine_map<(i, k) -> (i)>],
    iterator_types = ["parallel", "reduction"]} %m, %tens, %start : vector<2x3xi32>, vector<3xi32> into vector<2xi32>
  vector.print %image : vector<2xi32>
  // CHECK-NEXT: ( ( 71, 72, 73 ), ( 14, 15, 16 ) )
  %outer = vector.outerproduct %start, %tens, %m : vector<2xi32>, vector<3xi32>
  vector.print %outer : vector<2x3xi32>
  return
}

func.func @memory(%m: vector<2x3xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %pad = arith.constant -1 : i32
  %buffer = memref.alloca() : memref<2x3xi32>
  vector.transfer_write %m, %buffer[%c0, %c0] : vector<2x3xi32>, memref<2x3xi32>
  // CHECK-NEXT: ( ( 2, 5 ), ( 3, -1 ), ( -1, -1 ) )
  %mask = arith.constant dense<[[1, 1, 1], [1, 0, 1]]> : vector<2x3xi1>
  %turned = vector.transfer_read %buffer[%c0, %c1], %pad, %mask {permutation_map = affine_map<(i, j) -> (j, i)>} : memref<2x3xi32>, vector<3x2xi32>
  vector.print %turned : vector<3x2xi32>
  // CHECK-NEXT: ( 4, 0, 5 )
  %ends = arith.constant dense<[true, false, true]> : vector<3xi1>
  %zeros = arith.constant dense<0> : vector<3xi32>
  %spread = vector.expandload %buffer[%c1, %c0], %ends, %zeros : memref<2x3xi32>, vector<3xi1>, vector<3xi32> into vector<3xi32>
  vector.print %spread : vector<3xi32>
  // CHECK-NEXT: ( 6, 0, 2 )
  %places = arith.constant dense<[4, 99, 0]> : vector<3xi32>
  %picked = vector.gather %buffer[%c0, %c1][%places], %ends, %zeros : memref<2x3xi32>, vector<3xi32>, vector<3xi1>, vector<3xi32> into vector<3xi32>
  vector.print %picked : vector<3xi32>
  // CHECK-NEXT: ( 6, 2, 2 )
  vector.maskedstore %buffer[%c0, %c0], %ends, %picked : memref<2x3xi32>, vector<3xi1>, vector<3xi32>
  %first = vector.load %buffer[%c0, %c0] : memref<2x3xi32>, vector<3xi32>
  vector.print %first : vector<3xi32>
  // CHECK-NEXT: ( 4, 5, 6 )
  %whole = memref.alloca() : memref<vector<2x3xi32>>
  memref.store %m, %whole[] : memref<vector<2x3xi32>>
  %rows = vector.type_cast %whole : memref<vector<2x3xi32>> to memref<2xvector<3xi32>>
  %second = memref.load %rows[%c1] : memref<2xvector<3xi32>>
  vector.print %second : vector<3xi32>
  return
}
