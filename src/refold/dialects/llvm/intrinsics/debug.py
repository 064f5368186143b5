"""Intrinsics that tie values and places to the source program."""

import refold.extend as ir
from refold.dialects.llvm import debug_info
from refold.dialects.llvm.constraints import Compatible, Pointer
from refold.dialects.llvm.intrinsics.family import intrinsic


def _syntax(operand: str) -> str:
    return f"qualified($var_info) (qualified($location_expr)^)? `=` {operand} `:` qualified(type({operand})) attr-dict"


class DbgDeclare(ir.Op, name=intrinsic("dbg.declare"), syntax=_syntax("$addr")):
    """A variable lives at this address."""

    addr: ir.Operand[Pointer]
    var_info: debug_info.DILocalVariable = ir.field(name="varInfo")
    location_expr: debug_info.DIExpression = ir.field(default=debug_info.DIExpression(), name="locationExpr")


class DbgValue(ir.Op, name=intrinsic("dbg.value"), syntax=_syntax("$value")):
    """From here on, a variable has this value."""

    value: ir.Operand[Compatible]
    var_info: debug_info.DILocalVariable = ir.field(name="varInfo")
    location_expr: debug_info.DIExpression = ir.field(default=debug_info.DIExpression(), name="locationExpr")


class DbgLabel(ir.Op, name=intrinsic("dbg.label"), syntax="$label attr-dict"):
    """A label of the source program stands here."""

    label: debug_info.DILabel
