// RUN: refold run %s --entry shifted [1,0,0,0,0,0,0,0,0,0] | FileCheck %s --check-prefix=SHIFTED
// RUN: refold run %s --entry branching 0 | FileCheck %s --check-prefix=BRANCHING
// RUN: not refold run %s --entry gather [1,2,3] [0,1,2,0,1,2,0,1,3] 2>&1 | FileCheck %s --check-prefix=OUTSIDE
// RUN: not refold run %s --entry unequal [1,2] [1,2,3] 2>&1 | FileCheck %s --check-prefix=UNEQUAL

// Each point reads what the one before it wrote.
// SHIFTED: [1, 1, 1, 1, 1, 1, 1, 1, 1, 1]
func.func @shifted(%all: memref<10xi8>) -> memref<10xi8> {
  %head = memref.subview %all[0] [9] [1] : memref<10xi8> to memref<9xi8, strided<[1]>>
  %tail = memref.subview %all[1] [9] [1] : memref<10xi8> to memref<9xi8, strided<[1], offset: 1>>
  linalg.copy ins(%head : memref<9xi8, strided<[1]>>) outs(%tail : memref<9xi8, strided<[1], offset: 1>>)
  return %all : memref<10xi8>
}

// Only the lanes that take the branch divide.
// BRANCHING: [0, 12, 6, 4, 3, 2, 2, 1, 1]
func.func @branching(%t: tensor<9xindex>) -> tensor<9xindex> {
  %c12 = arith.constant 12 : index
  %r = linalg.map outs(%t : tensor<9xindex>) (%old: index) {
    %i = linalg.index 0 : index
    %is_zero = arith.cmpi eq, %i, %old : index
    %x = scf.if %is_zero -> index {
      scf.yield %old : index
    } else {
      %quotient = arith.divui %c12, %i : index
      scf.yield %quotient : index
    }
    linalg.yield %x : index
  }
  return %r : tensor<9xindex>
}

// OUTSIDE: error: undefined behaviour in 'tensor.extract': the index 3 in dimension 0 is outside the size 3
func.func @gather(%table: tensor<3xindex>, %places: tensor<9xindex>) -> tensor<9xindex> {
  %r = linalg.map outs(%places : tensor<9xindex>) (%place: index) {
    %x = tensor.extract %table[%place] : tensor<3xindex>
    linalg.yield %x : index
  }
  return %r : tensor<9xindex>
}

// UNEQUAL: error: undefined behaviour in 'linalg.copy': dimension #0 of operand #1 has size 3, but its loop has size 2
func.func @unequal(%a: tensor<?xi8>, %b: tensor<?xi8>) -> tensor<?xi8> {
  %r = linalg.copy ins(%a : tensor<?xi8>) outs(%b : tensor<?xi8>) -> tensor<?xi8>
  return %r : tensor<?xi8>
}
