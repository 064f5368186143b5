"""Declaring the dialects that a module defines in IRDL."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Self, TypeVar

import refold.extend as ir
from refold.dialects import irdl

Member = TypeVar("Member", bound=ir.Op)
Bindings = dict[ir.Value, ir.Attribute]

_BUILT_IN: dict[str, Any] = {
    "!integer": ir.IntegerType,
    "!index": ir.IndexType,
    "!none": ir.NoneType,
    "!complex": ir.ComplexType,
    "!tuple": ir.TupleType,
    "!function": ir.FunctionType,
    "!vector": ir.VectorType,
    "!tensor": ir.RankedTensorType,
    "!unranked_tensor": ir.UnrankedTensorType,
    "!memref": ir.MemRefType,
    "!unranked_memref": ir.UnrankedMemRefType,
    "!opaque": ir.OpaqueType,
    "#integer": ir.IntegerAttr,
    "#float": ir.FloatAttr,
    "#string": ir.StringAttr,
    "#type": ir.TypeAttr,
    "#unit": ir.UnitAttr,
    "#array": ir.ArrayAttr,
    "#dictionary": ir.DictionaryAttr,
    "#symbol_ref": ir.SymbolRefAttr,
    "#affine_map": ir.AffineMap,
    "#integer_set": ir.IntegerSet,
    "#dense_array": ir.DenseArrayAttr,
    "#dense_int_or_fp_elements": ir.DenseElementsAttr,
    "#dense_string_elements": ir.DenseStringElementsAttr,
    "#dense_resource_elements": ir.DenseResourceAttr,
    "#sparse_elements": ir.SparseElementsAttr,
    "#strided_layout": ir.StridedLayoutAttr,
    "#opaque": ir.OpaqueAttr,
}


class _WithArguments:
    """The syntax of a type or an attribute from IRDL, whose parameters are all attributes."""

    @classmethod
    def parse(cls, p: Any) -> Self:
        make: Callable[[Any], Self] = cls
        return make(tuple(p.delimited("<", p.attribute)) if p.at("<") else ())

    def print(self: Any, p: Any) -> None:
        if self.arguments:
            p.emit("<", list(self.arguments), ">")


def load_irdl(module: ir.Operation) -> list[ir.Dialect]:
    """Declare the dialect of each `irdl.dialect` in a module. Its ops have the generic form, and are verified."""
    with ir.registry_scope():  # a trial, so that a bad module declares nothing
        _Loader().load(module)
    return _Loader().load(module)


def _children(definition: ir.Operation, cls: type[Member]) -> list[Member]:
    return [op for op in definition.regions[0].walk() if isinstance(op, cls)]


def _listed(definition: ir.Operation, cls: type[ir.Op]) -> list[ir.Value]:
    return [value for member in _children(definition, cls) for value in member.operands]


def _unwrapped(attribute: ir.Attribute) -> Any:
    return attribute.value if isinstance(attribute, ir.TypeAttr) else attribute


class _Loader:
    def __init__(self) -> None:
        self._classes: dict[ir.Operation, type] = {}
        self._bases: dict[ir.Operation, tuple[str, Callable[[Any], bool]]] = {}

    def load(self, module: ir.Operation) -> list[ir.Dialect]:
        for op in module.walk():
            if isinstance(op, irdl.CPred):
                raise op.error("cannot be loaded, as its constraint is C++")
            if isinstance(op, irdl.DialectOp) and ir.find_dialect(op.sym_name) is not None:
                raise op.error(f"cannot be loaded: the name '{op.sym_name}' is taken by another dialect")
        dialects = [self._declare(op) for op in module.walk() if isinstance(op, irdl.DialectOp)]
        symbols = ir.SymbolTables()
        for op in module.walk():
            if isinstance(op, irdl.Base | irdl.Parametric):
                self._bases[op] = self._base(op, symbols)
        return dialects

    def _declare(self, definition: irdl.DialectOp) -> ir.Dialect:
        dialect = ir.Dialect(definition.sym_name)
        for op in definition.body.walk():
            if isinstance(op, irdl.OperationOp):
                fields = {"inputs": ir.Operands, "outputs": ir.Results, "bodies": Sequence[ir.Region]}
                ir.declare(ir.Op, dialect / op.sym_name, fields, {"verify": self._op_verifier(op)})
            elif isinstance(op, irdl.TypeOp | irdl.AttributeOp):
                self._classes[op] = ir.declare(
                    _WithArguments,
                    dialect / op.sym_name,
                    {"arguments": tuple[ir.Attribute, ...]},
                    {"verify": self._parameter_verifier(_listed(op, irdl.Parameters))},
                    interfaces=[ir.Type if isinstance(op, irdl.TypeOp) else ir.Attribute],
                )
        return dialect

    def _base(self, op: irdl.Base | irdl.Parametric, symbols: ir.SymbolTables) -> tuple[str, Callable[[Any], bool]]:
        """The name of the class that a constraint asks for, and the test for it."""
        reference = op.base_type if isinstance(op, irdl.Parametric) else op.base_ref
        cls: Any
        if reference is not None:
            cls = self._classes[irdl.find_referenced(op, reference, symbols)]
            written = f"{'!' if issubclass(cls, ir.Type) else '#'}{cls.qualified_name}"
        else:
            written = (isinstance(op, irdl.Base) and op.base_name) or ""
            prefix, _, mnemonic = written[1:].partition(".")
            if written.startswith("!builtin.") and mnemonic.startswith(("f", "bf", "tf")) and mnemonic != "function":
                return written, lambda item: isinstance(item, ir.TypeAttr) and str(item.value) == mnemonic
            if (dialect := ir.find_dialect(prefix)) is not None:
                dialect.load_deferred()
            table = {} if dialect is None else dialect.types if written[0] == "!" else dialect.attributes
            cls = _BUILT_IN.get(written[0] + mnemonic) if prefix == "builtin" else table.get(mnemonic)
            if cls is None:
                raise op.error(f"names no registered {'type' if written[0] == '!' else 'attribute'}: {written}")
        return written, lambda item: isinstance(item, cls) or isinstance(_unwrapped(item), cls)

    def _match(self, variable: ir.Value, attribute: ir.Attribute, bindings: Bindings) -> None:
        """Bind the variable, or raise ValueError."""
        op: Any = variable.defining_op
        expected = op.expected if isinstance(op, irdl.Is) else bindings.get(variable, attribute)
        if expected is not attribute:
            raise ValueError(f"expected '{expected}' but got '{attribute}'")
        if variable in bindings:
            return
        if op in self._bases and not self._bases[op][1](attribute):
            raise ValueError(f"expected base '{self._bases[op][0]}' but got '{attribute}'")
        if isinstance(op, irdl.Parametric):
            self._match_all(op.args, _unwrapped(attribute).arguments, bindings, "parameters")
        elif isinstance(op, irdl.AllOf):
            self._match_all(op.args, [attribute] * len(op.args), bindings, "")
        elif isinstance(op, irdl.AnyOf) and not any(self._attempt(option, attribute, bindings) for option in op.args):
            raise ValueError(f"'{attribute}' does not satisfy the constraint")
        bindings[variable] = attribute

    def _attempt(self, variable: ir.Value, attribute: ir.Attribute, bindings: Bindings) -> bool:
        tried = dict(bindings)
        try:
            self._match(variable, attribute, tried)
        except ValueError:
            return False
        bindings.update(tried)
        return True

    def _match_all(self, variables: Sequence[ir.Value], items: Sequence[Any], bindings: Bindings, noun: str) -> None:
        if len(variables) != len(items):
            raise ValueError(f"expected {len(variables)} {noun}, but got {len(items)}")
        for variable, item in zip(variables, items, strict=True):
            self._match(variable, ir.TypeAttr(item) if isinstance(item, ir.Type) else item, bindings)

    def _parameter_verifier(self, variables: list[ir.Value]) -> Callable[[Any], None]:
        return lambda item: self._match_all(variables, item.arguments, {}, "parameters")

    def _op_verifier(self, definition: irdl.OperationOp) -> Callable[[ir.Operation], None]:
        def counts(cls: type[irdl.OperandsOp | irdl.ResultsOp]) -> list[irdl.Variadicity]:
            return [count for member in _children(definition, cls) for count in member.variadicity.value]

        operands = _listed(definition, irdl.OperandsOp), counts(irdl.OperandsOp)
        results = _listed(definition, irdl.ResultsOp), counts(irdl.ResultsOp)
        names = [name for member in _children(definition, irdl.Attributes) for name in member.names]
        attributes = dict(zip(names, _listed(definition, irdl.Attributes), strict=True))
        regions = _listed(definition, irdl.Regions)

        def verify(op: ir.Operation) -> None:
            bindings: Bindings = {}
            try:
                for name, variable in attributes.items():
                    if (attribute := op.attribute(name)) is None:
                        raise ValueError(f"attribute {name} is expected but not provided")
                    self._match(variable, attribute, bindings)
                for noun, types, (variables, kinds) in (
                    ("operand", op.operand_types, operands),
                    ("result", op.result_types, results),
                ):
                    sizes = _segments(op, noun, len(types), kinds)
                    repeated = [variable for variable, size in zip(variables, sizes, strict=True) for _ in range(size)]
                    self._match_all(repeated, types, bindings, f"{noun}s")
                self._match_regions(regions, op.regions)
            except ValueError as error:
                raise op.error(str(error)) from None

        return verify

    def _match_regions(self, variables: Sequence[ir.Value], regions: Sequence[ir.Region]) -> None:
        if len(variables) != len(regions):
            raise ValueError(f"unexpected number of regions: expected {len(variables)} but got {len(regions)}")
        bindings: Bindings = {}
        for number, (variable, region) in enumerate(zip(variables, regions, strict=True)):
            wanted: Any = variable.defining_op
            if wanted.block_count not in (None, len(region.blocks)):
                raise ValueError(
                    f"expected region {number} to have {wanted.block_count} block(s) but got {len(region.blocks)}"
                )
            if wanted.constrains_arguments:
                types = [argument.type for argument in region.arguments]
                self._match_all(wanted.arguments, types, bindings, f"arguments in region {number}")


def _segments(op: ir.Operation, noun: str, total: int, kinds: Sequence[irdl.Variadicity]) -> Sequence[int]:
    """How many of an op's operands or results each constraint is for."""
    singles = kinds.count(irdl.Variadicity.single)
    sizes: Sequence[Any] = [1 if kind is irdl.Variadicity.single else max(total - singles, 0) for kind in kinds]
    if len(kinds) - singles > 1:
        stated = op.attribute(f"{noun}SegmentSizes")
        if not isinstance(stated, ir.DenseArrayAttr) or stated.element_type is not ir.i32:
            raise ValueError(f"'{noun}SegmentSizes' attribute is expected, as a dense i32 array")
        sizes = stated.values
        if len(sizes) != len(kinds):
            raise ValueError(f"'{noun}SegmentSizes' must have {len(kinds)} elements, but got {len(sizes)}")
    for number, (kind, size) in enumerate(zip(kinds, sizes, strict=True)):
        if size < (kind is irdl.Variadicity.single) or (size > 1 and kind is not irdl.Variadicity.variadic):
            raise ValueError(f"{noun} #{number} is {kind.name}, but has {size} values")
    if sum(sizes) != total:
        raise ValueError(f"expected {sum(sizes)} {noun}s, but got {total}")
    return sizes
