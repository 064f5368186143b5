// RUN: refold run %s --entry slices [[1,2,3],[4,5,6]] | FileCheck %s --check-prefix=SLICES
// RUN: refold run %s --entry shapes [[1],[2]] [1,2,3] | FileCheck %s --check-prefix=SHAPES

// SLICES: [4, 6]
// SLICES-NEXT: {{\[}}[1, 4, 3], [4, 6, 6]]
// SLICES-NEXT: [0, 1, 4, 6, 4]
// SLICES-NEXT: {{\[}}[3, 6], [1, 4]]
// SLICES-NEXT: {{\[}}[4, 5, 6], [1, 2, 3]]
// SLICES-NEXT: {{\[}}[4, 6], [4, 6]]
func.func @slices(%t: tensor<2x3xi32>) -> (tensor<2xi32>, tensor<2x3xi32>, tensor<5xi32>, tensor<2x2xi32>, tensor<2x3xi32>, tensor<2x2xi32>) {
  %ends = tensor.extract_slice %t[1, 0] [1, 2] [1, 2] : tensor<2x3xi32> to tensor<2xi32>
  %put = tensor.insert_slice %ends into %t[0, 1] [2, 1] [1, 1] : tensor<2xi32> into tensor<2x3xi32>
  %padded = tensor.pad %ends low[2] high[1] {
  ^bb0(%i: index):
    %x = arith.index_cast %i : index to i32
    tensor.yield %x : i32
  } : tensor<2xi32> to tensor<5xi32>
  %which = arith.constant dense<[[2], [0]]> : tensor<2x1xindex>
  %columns = tensor.gather %t[%which] gather_dims([1]) : (tensor<2x3xi32>, tensor<2x1xindex>) -> tensor<2x2xi32>
  %flipped = scf.forall (%i) in (2) shared_outs(%out = %t) -> tensor<2x3xi32> {
    %row = tensor.extract_slice %t[%i, 0] [1, 3] [1, 1] : tensor<2x3xi32> to tensor<3xi32>
    %j = affine.apply affine_map<(i) -> (1 - i)>(%i)
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %row into %out[%j, 0] [1, 3] [1, 1] : tensor<3xi32> into tensor<2x3xi32>
    }
  }
  %joined = tensor.concat dim(0) %ends, %ends : (tensor<2xi32>, tensor<2xi32>) -> tensor<4xi32>
  %square = tensor.expand_shape %joined [[0, 1]] output_shape [2, 2] : tensor<4xi32> into tensor<2x2xi32>
  return %ends, %put, %padded, %columns, %flipped, %square : tensor<2xi32>, tensor<2x3xi32>, tensor<5xi32>, tensor<2x2xi32>, tensor<2x3xi32>, tensor<2x2xi32>
}

// SHAPES: [2, 3]
// SHAPES-NEXT: 6
// SHAPES-NEXT: [3]
// SHAPES-NEXT: poison
func.func @shapes(%a: tensor<?x?xi8>, %b: tensor<*xi8>) -> (!shape.shape, !shape.size, !shape.shape, !shape.shape) {
  %first = shape.shape_of %a : tensor<?x?xi8> -> !shape.shape
  %second = shape.shape_of %b : tensor<*xi8> -> !shape.shape
  %fits = shape.cstr_broadcastable %first, %second : !shape.shape, !shape.shape
  %both = shape.assuming %fits -> !shape.shape {
    %wide = shape.broadcast %first, %second : !shape.shape, !shape.shape -> !shape.shape
    shape.assuming_yield %wide : !shape.shape
  }
  %count = shape.num_elements %both : !shape.shape -> !shape.size
  %last = arith.constant -1 : index
  %head, %tail = "shape.split_at"(%both, %last) : (!shape.shape, index) -> (!shape.shape, !shape.shape)
  %error = shape.broadcast %head, %tail : !shape.shape, !shape.shape -> !shape.shape
  return %both, %count, %tail, %error : !shape.shape, !shape.size, !shape.shape, !shape.shape
}
