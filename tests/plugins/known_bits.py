"""A plugin that uses only public names: an interface of its own, an analysis on it, and an op that compiles."""

from abc import abstractmethod
from typing import NamedTuple

import refold as ir
from refold.conversions.to_llvm import LowersToLLVM
from refold.dialects import arith


class Known(NamedTuple):
    """The lowest `count` bits are those of `bits`."""

    count: int = 0
    bits: int = 0


class HasKnownBits(ir.Interface):
    @abstractmethod
    def known_bits(self, *operands: Known) -> Known: ...


@ir.implements(HasKnownBits, arith.AddI)
def add(op, lhs, rhs):
    return Known(count := min(lhs.count, rhs.count), (lhs.bits + rhs.bits) % 2**count)


@ir.implements(HasKnownBits, arith.Constant)
def constant(op):
    return Known(op.type.width, ir.constant(op.result) % 2**op.type.width)


class KnownBits(ir.ForwardAnalysis[Known]):
    unknown = Known()

    def join(self, first, second):
        differing = first.bits ^ second.bits | 1 << min(first.count, second.count)
        return Known(count := (differing & -differing).bit_length() - 1, first.bits % 2**count)

    def transfer(self, op, operands):
        return (model := HasKnownBits.model_of(op)) and [model.known_bits(*operands)]


bits = ir.Dialect("bits")


class Twice(
    ir.Expr, HasKnownBits, name=bits / "twice", traits=[ir.Pure, ir.SameType], syntax="$x attr-dict `:` type($x)"
):
    x: ir.Operand[ir.SignlessInteger]
    result: ir.Result = ir.inferred()

    def known_bits(self, x):
        return add(self, x, x)


@ir.implements(LowersToLLVM, Twice)
def lower_twice(op, new):
    return arith.AddI(new[op.x], new[op.x])
