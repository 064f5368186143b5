"""--convert-math-to-libm."""

from collections.abc import Sequence

import refold.extend as ir
from refold.dialects import arith, func, math, vector

_SAME_NAME = """acos acosh asin asinh atan atan2 atanh cbrt ceil cos cosh erf erfc exp exp2 expm1 floor fma log log10
    log1p log2 round roundeven sin sinh sqrt tan tanh trunc"""
# Few C libraries have an `rsqrt`, so that is one over `sqrt`.
_FUNCTIONS = {f"math.{name}": name for name in _SAME_NAME.split()} | {
    "math.absf": "fabs",
    "math.powf": "pow",
    "math.rsqrt": "sqrt",
}


def _can_call(op: ir.Operation) -> bool:
    if op.name not in _FUNCTIONS:
        return False
    type_ = op.result_types[0]
    is_fixed_vector = isinstance(type_, ir.VectorType) and not type_.is_scalable
    return (ir.element_type(type_) if is_fixed_vector else type_) in (ir.f16, ir.bf16, ir.f32, ir.f64)


class _Calls:
    """Inserts the calls that stand for `op`, and declares their functions."""

    def __init__(self, op: ir.Operation, table: ir.Operation, symbols: ir.SymbolTables, rw: ir.Rewriter) -> None:
        self.op, self.table, self.declared, self.rw = op, table, symbols.symbols(table), rw

    def _declare(self, name: str, signature: ir.FunctionType) -> None:
        if (found := self.declared.get(name)) is None:
            with self.rw.keep_position():
                self.rw.position_at_start(self.table.regions[0].entry)
                declaration = func.Func(name, signature, sym_visibility="private")
                self.declared[name] = self.rw.insert(declaration.set_attributes({"llvm.readnone": ir.unit}))
        elif not isinstance(found, func.Func) or found.signature is not signature or not found.is_declaration:
            error = self.op.error(f"is lowered to a call of '@{name}' as '{signature}', but that name is taken")
            raise error.note(found.location, "declared here")

    def of(self, operands: Sequence[ir.Value]) -> ir.Value:
        type_, rw = operands[0].type, self.rw
        if isinstance(type_, ir.VectorType):
            whole = rw.value(arith.Constant.of(0, type_))
            for place in ir.positions(type_.shape):
                lane = self.of([rw.value(vector.Extract.of(operand, place)) for operand in operands])
                whole = rw.value(vector.Insert.of(lane, whole, place))
            return whole
        if type_ not in (ir.f32, ir.f64):
            return rw.value(arith.TruncF(self.of([rw.value(arith.ExtF(each, ir.f32)) for each in operands]), type_))
        name = _FUNCTIONS[self.op.name] + "f" * (type_ is ir.f32)
        self._declare(name, ir.FunctionType((type_,) * len(operands), (type_,)))
        [result] = rw.insert(func.Call(name, operands, [type_])).results
        return rw.value(arith.DivF(arith.Constant.of(1, type_), result)) if isinstance(self.op, math.Rsqrt) else result


def _call_library(op: ir.Operation, table: ir.Operation, symbols: ir.SymbolTables, rw: ir.Rewriter) -> None:
    rw.position_before(op)
    rw.location = op.location
    rw.replace(op, _Calls(op, table, symbols, rw).of(op.operands))


class MathToLibm(ir.Pass, name="convert-math-to-libm"):
    """Replace math ops with calls of the C library. Those for which it has no function stay."""

    def run(self, op: ir.Operation) -> None:
        if not op.definition.is_symbol_table:
            raise op.error("is no module, which the pass needs for its declarations")
        rw, symbols = ir.Rewriter(), ir.SymbolTables()
        for inner in op.walk():
            if _can_call(inner) and rw.begin(_CALLING, inner):
                _call_library(inner, ir.nearest_symbol_table(inner) or op, symbols, rw)
                rw.end()


_CALLING = ir.PassStep(_call_library)
