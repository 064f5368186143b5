"""What the lowering patterns write llvm ops with, and how they are declared."""

from collections.abc import Callable, Iterable, Sequence
from itertools import product
from math import prod
from typing import Any, TypeVar

import refold.extend as ir
from refold.conversions.to_llvm import types
from refold.conversions.to_llvm.interfaces import ConvertsToLLVM
from refold.dialects import llvm
from refold.dialects.llvm.types import is_compatible
from refold.ir.definitions.definition import find_definition
from refold.ir.queries.symbols import nearest_symbol_table
from refold.rewriting.conversion.driver import ConversionPattern
from refold.rewriting.conversion.values import Anything

Lowering = TypeVar("Lowering", bound=Callable[..., "ir.Replacement | None"])
Index = ir.Value | int
"""An integer as wide as an index, which may be known."""

_MOST_TYPE_STEPS = 8
_MOST_ROWS = 1 << 12
_MOST_LANES = 1 << 16


class Emitter:
    """Inserts ops before the op that is being lowered, with its location."""

    def __init__(self, op: ir.Operation, new: ir.Converted) -> None:
        self.op = op
        self.new = new
        self.rewriter = new.rewriter
        self.index_type = types.index_type()

    def __call__(self, op: ir.Operation) -> ir.Value:
        """Insert `op`, and give its first result."""
        return self.rewriter.insert(op).results[0]

    def __getitem__(self, value: ir.Value) -> ir.Value:
        return self.new.cast(value, self.type(value.type))

    def all(self, values: Iterable[ir.Value]) -> list[ir.Value]:
        return [self[value] for value in values]

    def type(self, type_: ir.Type) -> ir.Type:
        """Rules apply again and again, as a user's may give an index or a memref."""
        for _ in range(_MOST_TYPE_STEPS):
            type_, before = self.new.type(type_), type_
            if type_ is before:
                break
        return type_

    def declines_types(self, given: Iterable[ir.Type]) -> bool:
        """Whether one of them has no form in the llvm dialect. If so, that is noted as the reason to decline."""
        for type_ in given:
            if not is_compatible(self.type(type_)):
                self.decline(f"'{type_}' has no form in the llvm dialect")
                return True
            if isinstance(type_, ir.VectorType) and _is_too_large(type_):
                self.decline(f"'{type_}' has more than {_MOST_ROWS} rows or {_MOST_LANES} lanes")
                return True
            if isinstance(type_, ir.BaseMemRefType) and self.declines_types([type_.element_type]):
                return True
            if isinstance(type_, ir.FunctionType) and self.declines_types(type_.inputs + type_.results):
                return True
        return False

    def decline(self, reason: str) -> Anything | None:
        return self.new.decline(reason)

    def create(
        self, name: str, operands: Sequence[ir.Value], result: ir.Type | None = None, **fields: object
    ) -> ir.Operation:
        """Insert `llvm.NAME`. Most intrinsics have no class to import."""
        definition = find_definition(f"llvm.{name}")
        assert definition is not None, name
        op = definition.create(operands, [] if result is None else [result])
        for field, value in fields.items():
            setattr(op, field, value)
        return self.rewriter.insert(op)

    def value(
        self, name: str, operands: Sequence[ir.Value], result: ir.Type | None = None, **fields: object
    ) -> ir.Value:
        """The result of a new `llvm.NAME`, by default of the type of its last operand."""
        return self.create(name, operands, result or operands[-1].type, **fields).results[0]

    # Numbers

    def constant(self, number: float, type_: ir.Type) -> ir.Value:
        """A scalar, or a vector that has it in every lane."""
        element = ir.element_type(type_)
        value: ir.Attribute = (
            ir.FloatAttr.of(number, element)
            if isinstance(element, ir.FloatType)
            else ir.IntegerAttr.wrapping(int(number), element)
        )
        if isinstance(type_, ir.VectorType):
            value = ir.DenseElementsAttr.splat(type_, value)
        return self(llvm.Constant(value, type_))

    def index(self, index: Index) -> ir.Value:
        return (
            self(llvm.Constant(ir.IntegerAttr.wrapping(index, ir.index), self.index_type))
            if isinstance(index, int)
            else index
        )

    def known(self, value: ir.Value) -> int | None:
        """The value of an integer constant, whether or not it is lowered yet."""
        before = ir.constant(value)
        return ir.constant(self[value]) if before is None else before

    def sum_of_products(self, *terms: Sequence[Index], flags: llvm.Overflow = llvm.Overflow.none) -> Index:
        """What is known is worked out here."""
        known = 0
        total: ir.Value | None = None
        for factors in terms:
            scale = prod(factor for factor in factors if isinstance(factor, int))
            values = [factor for factor in factors if not isinstance(factor, int)]
            if not values or scale == 0:
                known += scale
                continue
            term = values[0]
            for factor in values[1:] + ([] if scale == 1 else [self.index(scale)]):
                term = self(llvm.Mul(term, factor, overflow_flags=flags))
            total = term if total is None else self(llvm.Add(total, term, overflow_flags=flags))
        if total is None:
            return known
        return self(llvm.Add(total, self.index(known), overflow_flags=flags)) if known else total

    def resize(self, value: ir.Value, type_: ir.Type, *, signed: bool) -> ir.Value:
        """Extend or truncate integers."""
        old, new = width_of(value.type), width_of(type_)
        return (
            value if old == new else self.value("trunc" if new < old else "sext" if signed else "zext", [value], type_)
        )

    def compare(self, predicate: str, lhs: ir.Value, rhs: ir.Value) -> ir.Value:
        return self(llvm.ICmp(llvm.ICmpPredicate[predicate], lhs, rhs))

    # Aggregates

    def member(self, aggregate: ir.Value, *position: int) -> ir.Value:
        return self(llvm.ExtractValue(aggregate, position)) if position else aggregate

    def aggregate(self, type_: ir.Type, members: Iterable[tuple[tuple[int, ...], ir.Value]]) -> ir.Value:
        """A struct or an array, from the position and value of each member. The position `()` is the whole."""
        whole: ir.Value | None = None
        for position, member in members:
            whole = self(llvm.InsertValue(whole or llvm.Poison(type_), member, position)) if position else member
        return whole or self(llvm.Poison(type_))

    def by_row(self, compute: Callable[..., ir.Value | Sequence[ir.Value]]) -> list[ir.Value]:
        """The results of an elementwise op, as `compute` gives them for scalars or vectors of one dimension."""
        operands = self.all(self.op.operands)
        positions = row_positions(self.op.result_types[0])
        rows = []
        for position in positions:
            parts = [self.member(x, *position) if isinstance(x.type, llvm.ArrayType) else x for x in operands]
            computed = compute(*parts)
            rows.append([computed] if isinstance(computed, ir.Value) else computed)
        return [
            self.aggregate(self.type(type_), zip(positions, column, strict=True))
            for type_, column in zip(self.op.result_types, zip(*rows, strict=True), strict=True)
        ]

    def row_type(self, type_: ir.Type) -> ir.Type:
        """The scalar or the vector of one dimension that `by_row` works on."""
        lowered = self.type(type_)
        while isinstance(type_, ir.VectorType) and isinstance(lowered, llvm.ArrayType):
            lowered = lowered.element_type
        return lowered

    # Memory

    def size_of(self, type_: ir.Type, count: Index = 1) -> ir.Value:
        """In bytes. The address of an element after null leaves the padding to the target."""
        return self(llvm.PtrToInt(llvm.GEP.of(self(llvm.Zero(llvm.ptr)), type_, [self.index(count)]), self.index_type))

    def on_stack(self, value: ir.Value) -> ir.Value:
        """The address of a copy."""
        slot = self(llvm.Alloca(self.index(1), value.type))
        self.rewriter.insert(llvm.Store(value, slot))
        return slot

    def copy_bytes(self, target: ir.Value, source: ir.Value, count: ir.Value) -> None:
        self.create("intr.memcpy", [target, source, count], is_volatile=False)

    # Symbols

    @property
    def symbols(self) -> dict[str, ir.Operation]:
        return self.new.symbols.symbols(self._symbol_table())

    def _symbol_table(self) -> ir.Operation:
        table = nearest_symbol_table(self.op)
        if table is None:
            raise self.op.error("must be in a module to be lowered, as it needs a declaration there")
        return table

    def define(self, symbol: llvm.Func | llvm.Global) -> None:
        """Add `symbol` at the start of the module."""
        with self.rewriter.keep_position():
            self.rewriter.position_at_start(self._symbol_table().regions[0].entry)
            self.symbols[symbol.sym_name] = self.rewriter.insert(symbol)

    def call(self, name: str, arguments: Sequence[ir.Value], result: ir.Type | None = None) -> ir.Operation:
        """Call a library function, which is declared if need be."""
        inputs = tuple(argument.type for argument in arguments)
        signature = llvm.FunctionType(result or llvm.void, inputs)
        existing = self.symbols.get(name)
        if existing is None:
            self.define(llvm.Func(name, signature))
        elif not self._has_signature(existing, signature):
            error = self.op.error(f"is lowered to a call of '@{name}' as '{signature}', but that name is taken")
            raise error.note(existing.location, "declared here")
        return self.rewriter.insert(llvm.Call(name, arguments, result))

    def _has_signature(self, symbol: ir.Operation, wanted: llvm.FunctionType) -> bool:
        if not isinstance(symbol, ir.Function):
            return False
        inputs, results = (tuple(map(self.type, side)) for side in (symbol.signature.inputs, symbol.signature.results))
        return (inputs, results) == (wanted.inputs, wanted.results)

    def string(self, name: str, text: str) -> ir.Value:
        """The address of a new constant that holds `text` and a zero byte."""
        suffix = len(self.symbols)
        unique = name
        while unique in self.symbols:
            unique, suffix = f"{name}_{suffix}", suffix + 1
        data = ir.StringAttr(text + "\0")
        type_ = llvm.ArrayType(len(data.data), ir.i8)
        self.define(llvm.Global(unique, global_type=type_, value=data, constant=True, linkage=llvm.Linkage.private))
        return self(llvm.AddressOf(unique))


def _is_too_large(vector: ir.VectorType) -> bool:
    """Ops are unrolled by row, and masks and shuffles list every lane."""
    return prod(vector.shape[:-1]) > _MOST_ROWS or prod(vector.shape[-1:]) > _MOST_LANES


def width_of(type_: ir.Type) -> int:
    element = ir.element_type(type_)
    assert isinstance(element, ir.IntegerType | ir.FloatType | ir.IndexType)
    return element.width


def row_positions(type_: ir.Type) -> list[tuple[int, ...]]:
    """The position of each row in the arrays that a vector becomes. Anything else is one row, at `()`."""
    return list(product(*map(range, type_.shape[:-1]))) if isinstance(type_, ir.VectorType) else [()]


class Lowerings(ir.Conversion):
    """A conversion to the llvm dialect, made of `parts`. It is the model of `ConvertsToLLVM` for the dialect `of`."""

    def __init__(self, *parts: ir.Conversion, of: ir.Dialect | None = None) -> None:
        super().__init__()
        self.include(types.conversion, *parts)
        if of is not None:
            ir.implements(ConvertsToLLVM, of)(lambda _: self)

    def run(self, op: ir.Operation) -> None:
        """A module with a layout of its own goes first, as its index may have another width."""
        for region in op.regions:
            for inner in region.ops:
                if inner.definition.is_symbol_table:
                    self.run(inner)
        super().run(op)

    def lower(self, *roots: type[ir.Operation]) -> Callable[[Lowering], Lowering]:
        """Decorates `(op, emit)` for `roots`, or else its annotation. It sees only ops whose types can be lowered."""

        def register(function: Lowering) -> Lowering:
            def convert(op: Any, new: ir.Converted) -> "ir.Replacement | None":
                emit = Emitter(op, new)
                return None if emit.declines_types(op.operand_types + op.result_types) else function(op, emit)

            self.include(ConversionPattern(function, convert, roots))
            return function

        return register
