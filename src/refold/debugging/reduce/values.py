"""Values to put in the place of those that a reduction deletes."""

from collections import Counter
from collections.abc import Iterator

from refold.interfaces.symbols import Function
from refold.ir.builtin.attributes import ArrayAttr, DictionaryAttr, FloatAttr, IntegerAttr, TypeAttr
from refold.ir.builtin.dense import DenseElementsAttr
from refold.ir.builtin.shaped import TensorType, VectorType
from refold.ir.builtin.types import FloatType, FunctionType, IndexType, IntegerType
from refold.ir.core.base import Attribute, Type
from refold.ir.core.dialect import loaded_dialects
from refold.ir.core.operation import Operation
from refold.ir.core.values import Value
from refold.ir.editing.builder import materialize
from refold.ir.queries.verifier import is_valid


class NoStandIn(Exception):
    """There is no value of the type that is needed."""


class StandIns:
    """Finds or makes values in the module `root`."""

    def __init__(self, root: Operation) -> None:
        ops = root.walk()
        present = Counter(op.definition.dialect for op in ops)
        with_constants = {op.definition.dialect for op in ops if op.definition.is_constant}
        self._dialects = sorted(loaded_dialects(), key=lambda d: (d not in with_constants, -present[d], d.name))

    def unrelated(self, type_: Type, before: Operation) -> Value:
        """A value that depends on as little as can be, so that more becomes unused."""
        return self._zero(type_, before) or _new_argument(type_, before) or self.nearest(type_, before)

    def nearest(self, type_: Type, before: Operation) -> Value:
        """An operand of `before`, or else another value that is already there."""
        for value in _visible(before):
            if value.type is type_ and value.defining_op is not before:
                return value
        raise NoStandIn

    def _zero(self, type_: Type, before: Operation) -> Value | None:
        zero = _zero_of(type_)
        if zero is None or before.parent is None:
            return None
        for dialect in self._dialects:
            constant = materialize(dialect, zero, type_)
            if constant is not None and is_valid(constant):
                before.parent.insert(constant.at(before.location), before)
                return constant.results[0]
        return None


def _zero_of(type_: Type) -> Attribute | None:
    if isinstance(type_, IntegerType | IndexType):
        return IntegerAttr(0, type_)
    if isinstance(type_, FloatType):
        return FloatAttr(0, type_)
    if isinstance(type_, VectorType | TensorType) and type_.has_static_shape:
        element = _zero_of(type_.element_type)
        return DenseElementsAttr.splat(type_, element) if isinstance(element, IntegerAttr | FloatAttr) else None
    return None


def _visible(op: Operation) -> Iterator[Value]:
    """Values that `op` may use, as far as that is plain without dominance."""
    yield from op.operands
    while op.parent is not None and (region := op.parent.parent) is not None:
        yield from op.parent.arguments
        yield from region.arguments
        earlier = op.previous
        while earlier is not None:
            yield from earlier.results
            earlier = earlier.previous
        if region.parent is None or region.parent.definition.is_isolated:
            return
        op = region.parent


def editable_signature(op: Operation | None) -> FunctionType | None:
    """The type of a function that has a body and keeps its type in the usual property."""
    if isinstance(op, Function) and not op.is_declaration and op.attribute("function_type") is TypeAttr(op.signature):
        return op.signature
    return None


def _new_argument(type_: Type, user: Operation) -> Value | None:
    function = user.parent_op
    while function is not None and not function.definition.is_isolated:
        function = function.parent_op
    signature = editable_signature(function)
    if function is None or signature is None:
        return None
    function.set_attribute("function_type", TypeAttr(FunctionType((*signature.inputs, type_), signature.results)))
    if isinstance(dictionaries := function.attribute("arg_attrs"), ArrayAttr):
        function.set_attribute("arg_attrs", ArrayAttr((*dictionaries.elements, DictionaryAttr(()))))
    return function.regions[0].entry.add_argument(type_, user.location)
