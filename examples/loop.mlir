// refold-opt examples/loop.mlir --canonicalize --cse
// The constants fold and leave the loop, the dead branch goes, and the two products become one.
func.func @sum_of_squares(%n: index) -> i64 {
  %zero = arith.constant 0 : i64
  %first = arith.constant 0 : index
  %step = arith.constant 1 : index
  %sum = scf.for %i = %first to %n step %step iter_args(%total = %zero) -> (i64) {
    %two = arith.constant 2 : i64
    %three = arith.constant 3 : i64
    %six = arith.muli %two, %three : i64
    %x = arith.index_cast %i : index to i64
    %square = arith.muli %x, %x : i64
    %again = arith.muli %x, %x : i64
    %is_ordered = arith.cmpi slt, %two, %three : i64
    %term = scf.if %is_ordered -> (i64) {
      %scaled = arith.muli %again, %six : i64
      scf.yield %scaled : i64
    } else {
      scf.yield %zero : i64
    }
    %both = arith.addi %square, %term : i64
    %next = arith.addi %total, %both : i64
    scf.yield %next : i64
  }
  return %sum : i64
}
