"""Carrying shapes from operands to results."""

from refold.analysis.call_graph import referenced_symbols
from refold.interfaces.shapes import InfersShapes
from refold.interfaces.symbols import Function
from refold.ir.builtin.attributes import TypeAttr
from refold.ir.builtin.shaped import ShapedType
from refold.ir.builtin.types import FunctionType
from refold.ir.core.base import Type
from refold.ir.core.operation import Operation
from refold.ir.declare.traits import ReturnLike
from refold.ir.editing.rewriter import Rewriter
from refold.ir.queries.symbols import SymbolTables, nearest_symbol_table
from refold.passes.base import Pass
from refold.passes.steps import PassStep


class InferShapes(Pass, name="infer-shapes"):
    """Give the results of ops that implement `InfersShapes` the shapes that follow from their operands."""

    def run(self, op: Operation) -> None:
        rewriter = Rewriter()
        pending = [
            inner for inner in op.walk() if any(map(_is_open, inner.result_types)) and InfersShapes.model_of(inner)
        ]
        while waiting := [inner for inner in pending if not _refine(inner, rewriter)]:
            if len(waiting) == len(pending):
                raise waiting[0].error("cannot have its shapes inferred, as the rank of an operand is not known")
            pending = waiting
        tables = SymbolTables()
        scope = op if op.definition.is_symbol_table else nearest_symbol_table(op) or op
        used = {symbol for inner in scope.walk() for symbol in referenced_symbols(inner, tables)}
        for function in op.walk():
            if isinstance(function, Function) and function not in used:
                _update_signature(function, rewriter)


def _is_open(type_: Type) -> bool:
    return isinstance(type_, ShapedType) and not type_.has_static_shape


def _refine(op: Operation, rewriter: Rewriter) -> bool:
    """False if the op has to wait for its operands."""
    model = InfersShapes.model_of(op)
    if model is None or any(isinstance(type_, ShapedType) and not type_.has_rank for type_ in op.operand_types):
        return False
    try:
        types = tuple(model.infer_shapes())
    except ValueError as error:
        raise op.error(str(error)) from None
    if len(types) != len(op.results):
        raise op.error(f"has {len(op.results)} results, but inferred {len(types)} types")
    if types != op.result_types and rewriter.begin(_REFINING, op):
        for result, type_ in zip(op.results, types, strict=True):
            result.type = type_
        rewriter.modified(op)
        rewriter.end()
    return True


def _update_signature(function: Function, rewriter: Rewriter) -> None:
    ends = [block.last for block in function.regions[0].blocks]
    returned = {end.operand_types for end in ends if end is not None and end.has_trait(ReturnLike)}
    if len(returned) == 1 and function.attribute("function_type") is not None:
        signature = FunctionType(function.signature.inputs, returned.pop())
        if signature is not function.signature and rewriter.begin(_UPDATING, function):
            function.set_attribute("function_type", TypeAttr(signature))
            rewriter.modified(function)
            rewriter.end()


_REFINING = PassStep(_refine)
_UPDATING = PassStep(_update_signature)
