"""Constants, and the ops that give an address which is known when the program is linked."""

import math

import refold.extend as ir
from refold.dialects.llvm import types
from refold.dialects.llvm.attributes import (
    BlockAddressAttr,
    BlockTagAttr,
    DSOLocalEquivalentAttr,
    PoisonAttr,
    UndefAttr,
    ZeroAttr,
)
from refold.dialects.llvm.base import dialect
from refold.dialects.llvm.constraints import Compatible, Pointer, Token
from refold.dialects.llvm.enums import Linkage
from refold.dialects.llvm.symbols import Alias, Func, Global, IFunc
from refold.dialects.llvm.types import ArrayType, StructType, TargetType

_PLACEHOLDERS = (ZeroAttr, UndefAttr, PoisonAttr)


class Constant(
    ir.Expr,
    name=dialect / "mlir.constant",
    traits=[ir.Pure, ir.ConstantLike],
    syntax="`(` $value `)` attr-dict `:` type($res)",
):
    """A number, a string, or a vector or aggregate of numbers."""

    value: ir.Attribute
    res: ir.Result[Compatible]

    @classmethod
    def of(cls, value: int, type_: ir.Type) -> "Constant":
        """An integer of `type_`."""
        return cls(ir.IntegerAttr.of(value, type_), type_)

    def verify_signature(self) -> None:
        value, type_ = self.value, self.type
        if isinstance(value, ir.StringAttr):
            if type_ is not ArrayType(len(value.data), ir.i8):
                raise self.error(f"expected array type of {len(value.data)} i8 elements for the string constant")
        elif isinstance(type_, StructType):
            _check_struct(value, type_)
        elif isinstance(type_, TargetType):
            raise self.error("does not support target extension type.")
        elif isinstance(value, ir.IntegerAttr):
            if not isinstance(type_, ir.IntegerType):
                raise self.error("expected integer type")
        elif isinstance(value, ir.FloatAttr):
            _check_float(value.type, _flattened(type_)[1])
        elif isinstance(value, ir.ElementsAttr):
            _check_elements(value, type_)
        elif isinstance(value, ir.ArrayAttr):
            _check_array(value, type_)
        else:
            raise self.error("only supports integer, float, string or elements attributes")


def _check_float(given: ir.FloatType, wanted: ir.Type) -> None:
    """A float of a format that LLVM lacks may stand for the integer with its bits."""
    if isinstance(wanted, ir.FloatType | ir.IntegerType) and wanted not in (given, ir.IntegerType(given.width)):
        raise ValueError(f"attribute and type have different float semantics: '{given}' and '{wanted}'")


def _check_struct(value: ir.Attribute, struct: StructType) -> None:
    if not isinstance(value, ir.ArrayAttr):
        raise ValueError("expected array attribute for struct type")
    if len(value.elements) != len(struct.fields):
        raise ValueError(f"expected array attribute of size {len(struct.fields)}")
    for index, (element, field) in enumerate(zip(value.elements, struct.fields, strict=True)):
        if not isinstance(field, ir.IntegerType | ir.FloatType):
            raise ValueError("expected struct element types to be floating point type or integer type")
        if not isinstance(element, ir.IntegerAttr | ir.FloatAttr) or element.type is not field:
            raise ValueError(f"struct element at index {index} is of wrong type")


def _flattened(type_: ir.Type) -> tuple[int, ir.Type]:
    """How many scalars nested arrays and vectors hold, and their type."""
    count = 1
    while isinstance(type_, ArrayType | ir.VectorType):
        count *= type_.size if isinstance(type_, ArrayType) else math.prod(type_.shape)
        type_ = type_.element_type
    return count, type_


def _check_elements(value: ir.ElementsAttr, type_: ir.Type) -> None:
    if not isinstance(type_, ArrayType | ir.VectorType):
        raise ValueError("expected vector or array type")
    innermost: ir.Type = type_
    while isinstance(innermost, ArrayType):
        innermost = innermost.element_type
    (count, scalar), given = _flattened(type_), value.type.element_type
    if isinstance(innermost, ir.VectorType) and innermost.is_scalable:
        if not (isinstance(value, ir.DenseElementsAttr) and value.is_splat):
            raise ValueError("scalable vector type requires a splat attribute")
    elif count != (given_count := math.prod(value.type.shape)):
        raise ValueError(f"type and attribute have a different number of elements: {count} vs. {given_count}")
    if isinstance(given, ir.FloatType):
        _check_float(given, scalar)
    elif isinstance(given, ir.IntegerType) and not isinstance(scalar, ir.IntegerType):
        raise ValueError("expected integer element type for integer elements attribute")


def _check_array(value: ir.ArrayAttr, type_: ir.Type) -> None:
    if not isinstance(type_, ArrayType):
        raise ValueError("expected array or struct type for array attribute")
    if not isinstance(_flattened(type_)[1], StructType):
        raise ValueError("for array with an array attribute must have a struct element type")
    if len(value.elements) != type_.size:
        raise ValueError(f"array attribute size does not match array type size: {len(value.elements)} vs. {type_.size}")
    for element in dict.fromkeys(value.elements):
        if isinstance(element, _PLACEHOLDERS):
            continue
        if not isinstance(element, ir.ArrayAttr):
            raise ValueError("each element must be an array attribute, or zero, undef or poison")
        if not isinstance(type_.element_type, StructType):
            _check_array(element, type_.element_type)
        elif len(element.elements) != len(type_.element_type.fields):
            raise ValueError("nested attribute for struct element must have as many elements as the struct has fields")


class _Placeholder(ir.Expr, traits=[ir.Pure, ir.ConstantLike], syntax="attr-dict `:` type($res)"):
    res: ir.Result[Compatible]


class Undef(_Placeholder, name=dialect / "mlir.undef"):
    """Any value, and maybe another at each use."""

    def fold(self) -> ir.Folded:
        return UndefAttr()


class Poison(_Placeholder, name=dialect / "mlir.poison"):
    """A value that makes whatever depends on it poison too."""

    def fold(self) -> ir.Folded:
        return PoisonAttr()


class Zero(_Placeholder, name=dialect / "mlir.zero"):
    """Zero in every bit, such as a null pointer."""

    def verify_signature(self) -> None:
        if isinstance(self.type, TargetType) and not self.type.has_zero:
            raise self.error("target extension type does not support zero-initializer")

    def fold(self) -> ir.Folded:
        element = ir.element_type(self.type)
        if not isinstance(element, ir.IntegerType | ir.FloatType):
            return ZeroAttr()
        zero = ir.FloatAttr(0, element) if isinstance(element, ir.FloatType) else ir.IntegerAttr(0, element)
        return ir.DenseElementsAttr.splat(self.type, zero) if isinstance(self.type, ir.VectorType) else zero


class NoneToken(ir.Expr, name=dialect / "mlir.none", traits=[ir.Pure], syntax="attr-dict `:` type($res)"):
    """The empty token."""

    res: ir.Result[Token] = ir.inferred()


class AddressOf(
    ir.Expr,
    name=dialect / "mlir.addressof",
    traits=[ir.Pure, ir.ConstantLike],
    syntax="$global_name attr-dict `:` qualified(type($res))",
):
    """The address of a global, an alias or a function."""

    global_name: ir.FlatSymbolRef
    res: ir.Result[Pointer] = ir.field(default=types.ptr)

    def verify_symbols(self, symbols: ir.SymbolTables) -> None:
        symbol = symbols.lookup(self, self.global_name)
        if not isinstance(symbol, Global | Alias | Func | IFunc):
            raise self.error(
                "must reference a global defined by 'llvm.mlir.global', 'llvm.mlir.alias' or 'llvm.func' "
                "or 'llvm.mlir.ifunc'"
            )
        if isinstance(symbol, Global | Alias) and symbol.addr_space != self.res.type.address_space:
            raise self.error("pointer address space must match address space of the referenced global or alias")


class DSOLocalEquivalent(
    ir.Expr,
    name=dialect / "dso_local_equivalent",
    traits=[ir.Pure, ir.ConstantLike],
    syntax="$function_name attr-dict `:` qualified(type($res))",
):
    """The address of something in this library that behaves as the function does."""

    function_name: ir.FlatSymbolRef
    res: ir.Result[Pointer] = ir.field(default=types.ptr)

    def verify_symbols(self, symbols: ir.SymbolTables) -> None:
        symbol = symbols.lookup(self, self.function_name)
        if not isinstance(symbol, Func | Alias):
            raise self.error("must reference a global defined by 'llvm.func' or 'llvm.mlir.alias'")
        if symbol.linkage is Linkage.extern_weak:
            raise self.error("target function with 'extern_weak' linkage not allowed")
        if isinstance(symbol, Alias):
            for op in symbol.initializer.ops:
                if isinstance(op, AddressOf) and isinstance(symbols.lookup(op, op.global_name), Global):
                    raise self.error("must reference an alias to a function")

    def fold(self) -> ir.Folded:
        return DSOLocalEquivalentAttr(ir.SymbolRefAttr(self.function_name))


class BlockTag(ir.Op, name=dialect / "blocktag", syntax="$tag attr-dict"):
    """Marks its block for `llvm.blockaddress`."""

    tag: BlockTagAttr


class BlockAddress(
    ir.Expr,
    name=dialect / "blockaddress",
    traits=[ir.Pure, ir.ConstantLike],
    syntax="$block_addr attr-dict `:` qualified(type($res))",
):
    """The address of a tagged block, for `llvm.indirectbr`."""

    block_addr: BlockAddressAttr
    res: ir.Result[Pointer] = ir.field(default=types.ptr)

    def verify_symbols(self, symbols: ir.SymbolTables) -> None:
        function = symbols.lookup(self, self.block_addr.function)
        if not isinstance(function, Func):
            raise self.error("must reference a function defined by 'llvm.func'")
        leading = [block.first for block in function.body.blocks]  # where importers put tags, which saves a walk
        if not any(map(self._is_target, leading)) and not any(map(self._is_target, function.body.walk())):
            raise self.error("expects an existing block label target in the referenced function")

    def _is_target(self, op: ir.Operation | None) -> bool:
        return isinstance(op, BlockTag) and op.tag is self.block_addr.tag


@dialect.materializer
def materialize(value: ir.Attribute, type_: ir.Type) -> ir.Operation | None:
    if types.is_pointer(type_):
        if isinstance(value, ir.SymbolRefAttr) and not value.nested:
            return AddressOf(value.root, type_)
        if isinstance(value, DSOLocalEquivalentAttr):
            return DSOLocalEquivalent(value.function.root, type_)
        if isinstance(value, BlockAddressAttr):
            return BlockAddress(value, type_)
    if not types.is_compatible(type_):
        return None
    if isinstance(value, _PLACEHOLDERS):
        return (Zero, Undef, Poison)[_PLACEHOLDERS.index(type(value))](type_)
    is_number = isinstance(value, ir.IntegerAttr | ir.FloatAttr | ir.ElementsAttr)
    return Constant(value, type_) if is_number and ir.type_of(value) is type_ else None
