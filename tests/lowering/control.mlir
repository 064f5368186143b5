// Branches that carry indices and memrefs, assertions, and printing.

func.func @pick(%n: i32, %i: index, %a: memref<f32>, %b: memref<f32>) -> (index, f32) {
  %true = arith.constant true
  cf.assert %true, "first"
  %next = index.add %i, %i
  cf.assert %true, "second"
  cf.switch %n : i32, [default: ^join(%i, %a : index, memref<f32>), 3: ^join(%next, %b : index, memref<f32>), -1: ^other]
^other:
  %size = index.sizeof
  %is_small = index.cmp ult(%i, %size)
  cf.cond_br %is_small weights([1, 9]), ^join(%size, %a : index, memref<f32>), ^never
^never:
  ub.unreachable
^unreached(%lost: index):
  %poison = ub.poison : index
  cf.br ^join(%lost, %b : index, memref<f32>)
^join(%j: index, %m: memref<f32>):
  %x = memref.load %m[] : memref<f32>
  return %j, %x : index, f32
}

func.func @main() {
  %a = memref.alloca() : memref<f32>
  %b = memref.alloca() : memref<f32>
  %x = arith.constant 1.5 : f32
  %y = arith.constant -2.0 : f32
  memref.store %x, %a[] : memref<f32>
  memref.store %y, %b[] : memref<f32>
  %7 = index.constant 7
  affine.for %k = -1 to 4 {
    %n = index.casts %k : index to i32
    %j, %z = func.call @pick(%n, %7, %a, %b) : (i32, index, memref<f32>, memref<f32>) -> (index, f32)
    vector.print %j : index punctuation <comma>
    vector.print %z : f32
  }
  vector.print str "one\n"
  vector.print str "two\n"
  return
}
