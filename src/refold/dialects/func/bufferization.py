"""How functions take and return buffers, and what a call does to them."""

from collections.abc import Sequence
from itertools import combinations

import refold.extend as ir
from refold.dialects import memref
from refold.dialects.bufferization.copies import cast_to
from refold.dialects.bufferization.models import Structure
from refold.dialects.bufferization.ops import ACCESS, LAYOUT, WRITABLE
from refold.dialects.func import Call, Func, Return
from refold.extend import BufferAlias, BufferBuilder, Bufferizable, TensorFacts, is_tensor


def returns_of(function: Func) -> list[Return]:
    return [block.last for block in function.body.blocks if isinstance(block.last, Return)]


def returned_at(function: Func, index: int) -> list[ir.Value]:
    """All that may be result number `index`."""
    return [end.operand(index) for end in returns_of(function)]


def _hint(function: Func, index: int, name: str) -> ir.Attribute | None:
    return function.arg_attrs[index].mapping.get(name) if function.arg_attrs else None


def _input_type(function: Func, index: int, buffers: BufferBuilder) -> ir.Type:
    type_, layout = function.function_type.inputs[index], _hint(function, index, LAYOUT)
    if not isinstance(type_, ir.TensorType):
        return type_
    try:
        if layout is None or (isinstance(layout, ir.MemRefLayout) and type_.has_rank):
            return buffers.boundary_type(type_, layout)
    except ValueError:
        pass
    raise function.error(f"has '{layout}' as the '{LAYOUT}' of argument #{index}, which is no layout for '{type_}'")


def _result_type(function: Func, index: int, buffers: BufferBuilder) -> ir.Type:
    type_ = function.function_type.results[index]
    return buffers.boundary_type(type_) if isinstance(type_, ir.TensorType) else type_


@ir.implements(Bufferizable, Func)
class _Func(Structure):
    op: Func

    def is_writable(self, tensor: ir.Value, facts: TensorFacts) -> bool:
        return tensor.block is not self.op.body.entry or _hint(self.op, tensor.index, WRITABLE) is not ir.false

    def buffer_type(self, tensor: ir.ShapedValue, buffers: BufferBuilder) -> ir.BaseMemRefType:
        is_input = tensor.block is self.op.body.entry
        type_ = _input_type(self.op, tensor.index, buffers) if is_input else buffers.boundary_type(tensor.type)
        assert isinstance(type_, ir.BaseMemRefType)
        return type_

    def bufferize(self, buffers: BufferBuilder) -> None:
        op, signature = self.op, self.op.function_type
        inputs = tuple(_input_type(op, index, buffers) for index in range(len(signature.inputs)))
        results = tuple(_result_type(op, index, buffers) for index in range(len(signature.results)))
        super().bufferize(buffers)
        kept = [{k: v for k, v in each.mapping.items() if k not in (LAYOUT, WRITABLE)} for each in op.arg_attrs or ()]
        hints = tuple(map(ir.DictionaryAttr.of, kept)) if any(kept) else None
        buffers.rewriter.update(op, function_type=ir.FunctionType(inputs, results), arg_attrs=hints)


@ir.implements(Bufferizable, Return)
class _Return(Bufferizable):
    def bufferize(self, buffers: BufferBuilder) -> None:
        for use, type_ in zip(self.op.uses, self.op.parent_op.function_type.results, strict=True):
            if isinstance(type_, ir.BaseMemRefType):
                buffers.convert_operand(use, type_)


def tighten_results(function: Func, indices: Sequence[int], rw: ir.Rewriter) -> None:
    """Give these results the types that they have before their last cast, where all returns agree."""
    types, ends = list(function.function_type.results), returns_of(function)
    for index in indices:
        values = returned_at(function, index)
        sources = [cast.source if isinstance(cast := value.defining_op, memref.Cast) else value for value in values]
        if len({source.type for source in sources}) == 1:
            types[index] = sources[0].type
            for end, value, source in zip(ends, values, sources, strict=True):
                rw.set_operand(end.uses[index], source)
                if value.defining_op is not None and not value.has_uses():
                    rw.erase(value.defining_op)
    rw.update(function, function_type=ir.FunctionType(function.function_type.inputs, tuple(types)))


@ir.implements(Bufferizable, Call)
class _Call(Bufferizable):
    """Of a callee that has no body, or is not analyzed yet, the worst is assumed."""

    op: Call

    def callee(self, symbols: ir.SymbolTables) -> Func:
        found = symbols.lookup(self.op, self.op.callee)
        assert isinstance(found, Func)
        return found

    def analyzed_callee(self, facts: TensorFacts) -> Func | None:
        callee = self.callee(facts.symbols)
        return callee if facts.has_analyzed(callee) and not callee.is_declaration else None

    def declared_access(self, use: ir.Use, facts: TensorFacts) -> str | None:
        access = _hint(self.callee(facts.symbols), use.index, ACCESS)
        return access.value if isinstance(access, ir.StringAttr) else None

    def reads_operand(self, use: ir.Use, facts: TensorFacts) -> bool:
        if (access := self.declared_access(use, facts)) is not None:
            return "read" in access
        callee = self.analyzed_callee(facts)
        return callee is None or facts.is_read(callee.body.arguments[use.index])

    def writes_operand(self, use: ir.Use, facts: TensorFacts) -> bool:
        if (access := self.declared_access(use, facts)) is not None:
            return "write" in access
        callee = self.analyzed_callee(facts)
        return callee is None or facts.is_written(callee.body.arguments[use.index])

    def operand_aliases(self, use: ir.Use, facts: TensorFacts) -> Sequence[BufferAlias]:
        callee, results = self.analyzed_callee(facts), list(filter(is_tensor, self.op.results))
        if callee is None:
            return [BufferAlias(result, is_whole=False, is_certain=False) for result in results]
        argument = callee.body.arguments[use.index]
        shared = [r for r in results if any(facts.may_alias(argument, v) for v in returned_at(callee, r.index))]
        is_same = len(shared) == 1 and all(
            facts.are_equivalent(argument, value) for value in returned_at(callee, shared[0].index)
        )
        return [BufferAlias(result, is_same, is_same) for result in shared]

    def is_writable(self, tensor: ir.Value, facts: TensorFacts) -> bool:
        """The callee may return a constant."""
        callee = self.analyzed_callee(facts)
        if callee is None:
            return self.callee(facts.symbols).is_declaration
        return all(map(facts.is_writable, returned_at(callee, tensor.index)))

    def shared_results(self, facts: TensorFacts) -> Sequence[tuple[ir.Value, ir.Value]]:
        callee = self.analyzed_callee(facts)
        ends = [] if callee is None else returns_of(callee)
        return [
            (first, second)
            for first, second in combinations(filter(is_tensor, self.op.results), 2)
            if any(facts.may_alias(end.operand(first.index), end.operand(second.index)) for end in ends)
        ]

    def buffer_type(self, tensor: ir.ShapedValue, buffers: BufferBuilder) -> ir.BaseMemRefType:
        type_ = _result_type(self.callee(buffers.symbols), tensor.index, buffers)
        assert isinstance(type_, ir.BaseMemRefType)
        if type_.has_rank != tensor.type.has_rank:
            return buffers.boundary_type(tensor.type)
        return type_.replace(shape=tensor.type.shape) if type_.has_rank else type_

    def bufferize(self, buffers: BufferBuilder) -> None:
        op, rw, callee = self.op, buffers.rewriter, self.callee(buffers.symbols)
        for use in op.uses:
            if isinstance(type_ := _input_type(callee, use.index, buffers), ir.BaseMemRefType):
                buffers.convert_operand(use, type_)
        types = [_result_type(callee, result.index, buffers) for result in op.results]
        call = Call(op.callee, op.arguments, types, op.arg_attrs, op.res_attrs, op.no_inline)
        rw.insert(call.set_attributes(op.attributes))
        wanted = [self.buffer_type(result, buffers) if is_tensor(result) else result.type for result in op.results]
        buffers.replace(op, [cast_to(rw, value, type_) for value, type_ in zip(call.results, wanted, strict=True)])
