"""Running the cf dialect."""

import refold.extend as ir
from refold.dialects import cf
from refold.dialects.common.execution import switch_successor
from refold.extend import AbortError, Frame, InterpretedInBulk, implements, interprets


@interprets(cf.Assert)
def assert_(op: cf.Assert, frame: Frame) -> None:
    if not frame.defined(op.arg):
        raise AbortError(op.msg)


@implements(InterpretedInBulk, cf.Assert)
def assert_in_bulk(op: cf.Assert, lanes: "ir.Lanes") -> None:
    if not lanes.defined(op.arg).values.all():
        raise AbortError(op.msg)


@interprets(cf.Br)
def br(op: cf.Br, frame: Frame) -> int:
    return 0


@interprets(cf.CondBr)
def cond_br(op: cf.CondBr, frame: Frame) -> int:
    return 0 if frame.defined(op.condition) else 1


@interprets(cf.Switch)
def switch(op: cf.Switch, frame: Frame) -> int:
    return switch_successor(frame.defined(op.flag), op.case_values)
