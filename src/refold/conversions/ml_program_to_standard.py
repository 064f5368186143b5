"""--convert-ml-program-to-standard."""

from collections.abc import Sequence

import refold.extend as ir
from refold.dialects import arith, bufferization, func, memref, ub
from refold.dialects.ml_program import ops


def _storage(symbol: ops.Global) -> ir.MemRefType:
    type_ = symbol.type
    if not isinstance(type_, ir.TensorType):
        return ir.MemRefType((), type_)
    if not type_.has_static_shape:
        raise symbol.error("can be kept in memory only with a static shape")
    return ir.MemRefType(type_.shape, type_.element_type)


def _initial_value(symbol: ops.Global) -> ir.Attribute | None:
    value, storage = symbol.value, _storage(symbol)
    if value is None or isinstance(value, ops.ExternAttr):
        return ir.unit if value is None else None
    if ir.type_of(value) is not symbol.type:
        raise symbol.error(f"has an initial value that is not of its type, '{symbol.type}'")
    if isinstance(symbol.type, ir.TensorType):
        return value
    if not isinstance(value, ir.IntegerAttr | ir.FloatAttr):
        raise symbol.error("can be kept in memory only if it holds a number or a tensor")
    return ir.DenseElementsAttr.splat(ir.RankedTensorType((), storage.element_type), value)


def _access(op: ops.Access, symbol: ops.Global, builder: ir.Builder) -> list[ir.Value]:
    """A load copies a tensor that may change, as it is a value from then on."""
    if symbol.parent_op is not ir.nearest_symbol_table(op):
        raise op.error("names a global of another module, which a memref's global cannot be")
    is_tensor = isinstance(symbol.type, ir.TensorType)
    if not symbol.is_mutable and isinstance(symbol.value, ir.ElementsAttr) and symbol.value.type is symbol.type:
        return [builder.value(arith.Constant(symbol.value))]
    memory = builder.value(memref.GetGlobal(symbol.sym_name, _storage(symbol)))
    if isinstance(op, ops.GlobalStore | ops.GlobalStoreGraph):
        store = bufferization.MaterializeInDestination(op.value, memory, None, writable=True)
        builder.insert(store if is_tensor else memref.Store(op.value, memory, []))
        return []
    if not is_tensor:
        return [builder.value(memref.Load(memory, []))]
    copy = builder.value(bufferization.Clone(memory, memory.type))
    return [builder.value(bufferization.ToTensor(copy, symbol.type, restrict=True, writable=True))]


def to_standard(symbols: ir.SymbolTables, op: ir.Operation, builder: ir.Builder) -> Sequence[ir.Value]:
    """Tokens become poison, as the ops now run in the order of their text."""
    results = []
    if isinstance(op, ops.Access):
        symbol = op.find_global(symbols)
        assert symbol is not None
        results = _access(op, symbol, builder)
    return results + [builder.value(ub.Poison(type_)) for type_ in op.result_types[len(results) :]]


class MLProgramToStandard(ir.Pass, name="convert-ml-program-to-standard"):
    """Turn functions and graphs into those of func, and keep globals in memrefs. A graph must be written in order."""

    def run(self, op: ir.Operation) -> None:
        rw, symbols = ir.Rewriter(), ir.SymbolTables()
        if not rw.begin(_CONVERTING, op):
            return
        inside = op.walk()
        for inner in inside:
            if isinstance(inner, ops.Access | ops.Token):
                rw.position_before(inner)
                rw.location = inner.location
                rw.replace(inner, to_standard(symbols, inner, rw))
        for inner in inside:
            if isinstance(inner, ops.Return | ops.Output):
                rw.replace(inner, func.Return(inner.operands))
            elif isinstance(inner, ops.Global):
                fields = _storage(inner), _initial_value(inner), inner.sym_visibility, not inner.is_mutable
                rw.replace(inner, memref.Global(inner.sym_name, *fields))
            elif isinstance(inner, ops.Func | ops.Subgraph):
                signature = inner.sym_visibility, inner.arg_attrs, inner.res_attrs
                rw.position_before(inner)
                rw.location = inner.location
                function = rw.insert(func.Func(inner.sym_name, inner.signature, ir.Region(), *signature))
                rw.inline_region(inner.body, function.set_attributes(inner.attributes).body)
                rw.erase(inner)
        for inner in op.walk():
            if isinstance(inner, ub.Poison) and isinstance(inner.type, ops.TokenType) and not inner.has_uses():
                rw.erase(inner)
        rw.end()


_CONVERTING = ir.PassStep(to_standard)
