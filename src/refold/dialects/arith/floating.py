"""Float arithmetic, rounded to nearest with ties to even."""

from typing import ClassVar

import refold.extend as ir
from refold.dialects.arith.constant import dialect
from refold.dialects.arith.float_flags import FastMath
from refold.extend import Float, apply_function


class FloatFunction(ir.Expr, traits=[ir.Pure, ir.SameType, ir.Elementwise, ir.FoldsPoison]):
    """An op whose meaning is `function`, as `Float.apply` names it, under its fast-math flags."""

    function: ClassVar[str]

    result: ir.Result[ir.FloatLike] = ir.inferred()
    fastmath: FastMath = ir.field(default=FastMath.none, kw_only=True)

    def compute(self, *operands: Float) -> Float:
        return apply_function(self.fastmath, self.function, *operands)


class FloatUnary(FloatFunction, syntax="$input (`fastmath` `` $fastmath^)? attr-dict `:` type($result)"):
    input: ir.Operand[ir.FloatLike]

    def semantics(self, x: Float) -> Float:
        return self.fastmath.applied(self.compute(x), x)


class FloatBinary(FloatFunction, syntax="$lhs `,` $rhs (`fastmath` `` $fastmath^)? attr-dict `:` type($result)"):
    lhs: ir.Operand[ir.FloatLike]
    rhs: ir.Operand[ir.FloatLike]

    def semantics(self, lhs: Float, rhs: Float) -> Float:
        return self.fastmath.applied(self.compute(lhs, rhs), lhs, rhs)


class NegF(FloatUnary, name=dialect / "negf"):
    """Flips the sign."""

    function = "neg"


class AddF(FloatBinary, name=dialect / "addf", traits=[ir.Commutative]):
    """Float addition."""

    function = "add"


class SubF(FloatBinary, name=dialect / "subf"):
    """Float subtraction."""

    function = "sub"


class MulF(FloatBinary, name=dialect / "mulf", traits=[ir.Commutative]):
    """Float multiplication."""

    function = "mul"


class DivF(FloatBinary, name=dialect / "divf"):
    """Float division."""

    function = "div"


class RemF(FloatBinary, name=dialect / "remf"):
    """The remainder of a division rounded toward zero, with the sign of the dividend."""

    function = "rem"


class MaximumF(FloatBinary, name=dialect / "maximumf", traits=[ir.Commutative]):
    """The greater of two floats, or NaN if either is. +0 is greater than -0."""

    function = "maximum"


class MinimumF(FloatBinary, name=dialect / "minimumf", traits=[ir.Commutative]):
    """The lesser of two floats, or NaN if either is. -0 is less than +0."""

    function = "minimum"


class MaxNumF(FloatBinary, name=dialect / "maxnumf", traits=[ir.Commutative]):
    """The greater of two floats. A NaN yields to the other operand, and of -0 and +0 it may give either."""

    function = "maxnum"


class MinNumF(FloatBinary, name=dialect / "minnumf", traits=[ir.Commutative]):
    """The lesser of two floats. A NaN yields to the other operand, and of -0 and +0 it may give either."""

    function = "minnum"
