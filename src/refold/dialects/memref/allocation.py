"""Allocating and freeing memory, and globals."""

from collections.abc import Sequence
from typing import Annotated, Self

import refold.extend as ir
from refold.dialects.memref.base import Alignment, Named, dialect, require_no_layout, require_same
from refold.dialects.memref.casts import fold_casts

_Rank1 = Annotated[ir.MemRefType, ir.Constraint("1D memref", lambda t: t.rank == 1)]
_Static = Annotated[ir.MemRefType, ir.Constraint("statically shaped memref", lambda t: t.has_static_shape)]


def _symbol_count(layout: ir.MemRefLayout | None) -> int:
    if isinstance(layout, ir.StridedLayoutAttr):
        return (*layout.strides, layout.offset).count(ir.DYNAMIC)
    return layout.num_symbols if layout is not None and isinstance(layout, ir.AffineMap) else 0


class Allocation(
    Named,
    traits=[ir.Allocates("memref")],
    syntax="`(` $dynamic_sizes `)` (`` `[` $symbol_operands^ `]`)? attr-dict `:` type($memref)",
):
    """New memory, given the dynamic sizes and the symbols of the layout."""

    dynamic_sizes: ir.Operands[ir.Index]
    symbol_operands: ir.Operands[ir.Index]
    memref: ir.Result[ir.MemRefType]
    alignment: Alignment | None = None

    @classmethod
    def of(cls, type_: ir.MemRefType, dynamic_sizes: Sequence[ir.ValueLike] = ()) -> Self:
        return cls(dynamic_sizes, (), type_)

    def verify_signature(self) -> None:
        type_ = self.memref.type
        if len(self.dynamic_sizes) != type_.shape.count(ir.DYNAMIC):
            raise self.error("dimension operand count does not equal memref dynamic dimension count")
        expected, given = _symbol_count(type_.layout), len(self.symbol_operands)
        if given != expected:
            raise self.error(
                f"symbol operand count does not equal memref symbol count: expected {expected}, got {given}"
            )


class Alloc(Allocation, name=dialect / "alloc"):
    """Memory on the heap."""

    result_name = "alloc"


class Alloca(Allocation, name=dialect / "alloca"):
    """Memory on the stack, freed when control leaves the nearest allocation scope."""

    result_name = "alloca"

    def verify(self) -> None:
        scope = self.parent_op
        while scope is not None and scope.definition.is_registered and not scope.has_trait(ir.AllocationScope):
            scope = scope.parent_op
        if scope is None:
            raise self.error("requires an ancestor op with AutomaticAllocationScope trait")


class Realloc(
    ir.Expr,
    name=dialect / "realloc",
    traits=[ir.Frees("source"), ir.Allocates("result")],
    syntax="$source (`(` $dynamic_result_size^ `)`)? attr-dict `:` type($source) `to` type($result)",
):
    """Moves the contents of `source` to memory of another size."""

    source: ir.Operand[_Rank1]
    dynamic_result_size: ir.OptionalOperand[ir.Index]
    result: ir.Result[_Rank1]
    alignment: Alignment | None = None

    def verify_signature(self) -> None:
        source, result = self.source.type, self.result.type
        require_no_layout(self, "source", source)
        require_no_layout(self, "result", result)
        require_same(self, "memory space", source, result)
        require_same(self, "element type", source, result)
        if result.has_static_shape != (self.dynamic_result_size is None):
            fault = "unnecessary" if result.has_static_shape else "missing"
            raise self.error(f"{fault} dimension operand for result type '{result}'")


class Dealloc(
    ir.Op, name=dialect / "dealloc", traits=[ir.Frees("memref")], syntax="$memref attr-dict `:` type($memref)"
):
    """Frees memory on the heap."""

    memref: ir.Operand[ir.BaseMemRefType]

    def fold(self) -> ir.Folded:
        return fold_casts(self)


class AllocaScopeReturn(
    ir.Op,
    name=dialect / "alloca_scope.return",
    traits=[ir.Pure, ir.ReturnLike, ir.HasParent("memref.alloca_scope")],
    syntax="attr-dict ($values^ `:` type($values))?",
):
    """Ends an `alloca_scope` with its results."""

    values: ir.Operands = ir.field(default=())


class AllocaScope(
    ir.RegionBranch,
    name=dialect / "alloca_scope",
    traits=[ir.AllocationScope, ir.ImplicitTerminator(AllocaScopeReturn), ir.RecursiveEffects, ir.NoRegionArguments],
):
    """Runs its body once, and then frees what that put on the stack."""

    outputs: ir.Results
    body_region: ir.Region

    def edges(self, source: ir.Operation) -> Sequence[ir.Edge]:
        return [ir.Edge(self.body_region, ()) if source is self else ir.Edge(None, self.results)]

    def verify(self) -> None:
        if self.body_region.is_empty:
            raise self.error("region #0 must have 1 block")
        self.verify_edges()

    @classmethod
    def parse(cls, p: ir.Parser) -> Self:
        return cls(p.arrow_types(), p.region()).set_attributes(p.attr_dict())

    def print(self, p: ir.Printer) -> None:
        p.write(" ")
        if self.results:
            p.emit(" -> (", self.result_types, ")")
        p.write(" ")
        p.region(self.body_region, arguments=False, terminator=bool(self.results))
        p.attr_dict(self)


class TypeAndInitialValue:
    """`type`, `type = uninitialized`, or `type = elements`, whose own type is implied."""

    @staticmethod
    def parse(p: ir.Parser) -> tuple[ir.Type, ir.Attribute | None]:
        start, type_ = p.start, p.type()
        if not isinstance(type_, ir.MemRefType) or not type_.has_static_shape:
            raise p.error(f"type should be static shaped memref, but got '{type_}'", start)
        if not p.accept("="):
            return type_, None
        if p.accept("uninitialized"):
            return type_, ir.unit
        start, value = p.start, p.attribute(ir.RankedTensorType(type_.shape, type_.element_type))
        if not isinstance(value, ir.ElementsAttr):
            raise p.error("initial value should be a unit or elements attribute", start)
        return type_, value

    @staticmethod
    def print(p: ir.Printer, type_: ir.Type, value: ir.Attribute | None) -> None:
        p.type(type_)
        if value is ir.unit:
            p.write(" = uninitialized")
        elif value is not None:
            p.write(" = ")
            p.attribute_without_type(value)


class Global(
    ir.Symbol,
    name=dialect / "global",
    syntax="($sym_visibility^)? (`constant` $constant^)? $sym_name `:` "
    "custom<TypeAndInitialValue>($type, $initial_value) attr-dict",
    custom=[TypeAndInitialValue],
):
    """Named memory. It is uninitialized if `initial_value` is the unit, and defined elsewhere if there is none."""

    sym_name: ir.SymbolName
    type: ir.MemRefType
    initial_value: ir.Attribute | None = None
    sym_visibility: str | None = None
    constant: bool = False
    alignment: Alignment | None = None

    def verify_signature(self) -> None:
        type_, value = self.type, self.initial_value
        if not type_.has_static_shape:
            raise self.error(f"type should be static shaped memref, but got '{type_}'")
        if value is None or value is ir.unit:
            return
        if not isinstance(value, ir.ElementsAttr):
            raise self.error(f"initial value should be a unit or elements attribute, but got {value}")
        if (value.type.shape, value.type.element_type) != (type_.shape, type_.element_type):
            raise self.error(f"initial value of type '{value.type}' does not have the shape and elements of '{type_}'")


class GetGlobal(
    ir.Expr, name=dialect / "get_global", traits=[ir.Pure], syntax="$global_name `:` type($result) attr-dict"
):
    """The memory of a global."""

    global_name: ir.FlatSymbolRef = ir.field(name="name")
    result: ir.Result[_Static]

    def verify_symbols(self, symbols: ir.SymbolTables) -> None:
        found = symbols.lookup(self, self.global_name)
        if not isinstance(found, Global):
            raise self.error(f"'{self.global_name}' does not reference a valid global memref")
        if found.type is not self.type:
            raise self.error(
                f"result type '{self.type}' does not match type '{found.type}' of the global memref @{self.global_name}"
            )
