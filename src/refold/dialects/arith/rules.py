from collections.abc import Iterator

import refold as ir
from refold import Lit, Rewrite, Value, lit, rewrite
from refold.dialects.arith.integer import AddI, MulI, SubI

# mlir-opt matches operands only in the order written, and the text must agree.
fold = ir.fold_rule(commute=False)
rule = ir.canonical_rule(commute=False)


@fold
def neutral_operand(x: Value) -> Iterator[Rewrite]:
    yield rewrite(AddI(x, lit(0)), to=x)
    yield rewrite(SubI(x, lit(0)), to=x)
    yield rewrite(MulI(x, lit(1)), to=x)


@fold
def sub_self(x: Value) -> Rewrite:
    return rewrite(SubI(x, x), to=lit(0))


@rule
def add_add_constant(x: Value, a: Lit, b: Lit) -> Rewrite:
    return rewrite(AddI(AddI(x, a), b), to=AddI(x, a + b))
