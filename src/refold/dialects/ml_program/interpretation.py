"""Running the ml_program dialect. A graph runs in the order of its text."""

import refold.extend as ir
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


@interprets(ops.GlobalLoad, ops.GlobalLoadConst, ops.GlobalLoadGraph)
def load(op: ops.Access, frame: Frame) -> list[RuntimeValue]:
    symbol, known, vscale = _global_of(op, frame), frame.interpreter.globals, frame.interpreter.vscale
    if symbol not in known:
        if isinstance(symbol.value, ops.ExternAttr):
            raise UnsupportedError(f"@{symbol.sym_name} is defined elsewhere")
        is_unset = symbol.value is None
        known[symbol] = ir.poison_of(symbol.type) if is_unset else ir.from_attribute(symbol.value, symbol.type, vscale)
    return [known[symbol], _TOKEN][: len(op.results)]


@interprets(ops.GlobalStore, ops.GlobalStoreGraph)
def store(op: ops.GlobalStore | ops.GlobalStoreGraph, frame: Frame) -> list[RuntimeValue]:
    frame.interpreter.globals[_global_of(op, frame)] = frame[op.value]
    return [_TOKEN] * len(op.results)
