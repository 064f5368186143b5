"""Running the ml_program dialect. A graph runs in the order of its text."""

import refold.extend as ir
from refold.dialects.common.execution import defined_elsewhere
from refold.dialects.ml_program import ops
from refold.extend import Frame, RuntimeValue, UnsupportedError, interprets

_TOKEN = ir.Aggregate(())


def _global_of(op: ops.Access, frame: Frame) -> ops.Global:
    found = op.find_global(frame.interpreter.symbols)
    if found is None:
        raise UnsupportedError(f"the symbol {op.global_name} is not in reach")
    return found


@interprets(ops.Token)
def token(op: ops.Token, frame: Frame) -> RuntimeValue:
    return _TOKEN


@interprets(ops.Global)
def set_up(symbol: ops.Global, frame: Frame) -> None:
    """Its value is the one cell of a buffer, as a run keeps all that may change in those."""
    if symbol in frame.interpreter.globals:
        return
    if isinstance(symbol.value, ops.ExternAttr):
        value = defined_elsewhere(symbol, frame)
    elif symbol.value is None:
        value = ir.poison_of(symbol.type)
    else:
        value = ir.from_attribute(symbol.value, symbol.type, frame.interpreter.vscale)
    frame.interpreter.globals[symbol] = ir.MemRef(
        ir.Buffer([value], ir.GLOBAL if symbol.is_mutable else ir.CONSTANT), ()
    )


@interprets(ops.GlobalLoad, ops.GlobalLoadConst, ops.GlobalLoadGraph)
def load(op: ops.Access, frame: Frame) -> list[RuntimeValue]:
    set_up(symbol := _global_of(op, frame), frame)
    return [frame.interpreter.globals[symbol][()], _TOKEN][: len(op.results)]


@interprets(ops.GlobalStore, ops.GlobalStoreGraph)
def store(op: ops.GlobalStore | ops.GlobalStoreGraph, frame: Frame) -> list[RuntimeValue]:
    unset = ir.MemRef(ir.Buffer([ir.POISON], ir.GLOBAL), ())
    frame.interpreter.globals.setdefault(_global_of(op, frame), unset)[()] = frame[op.value]
    return [_TOKEN] * len(op.results)
