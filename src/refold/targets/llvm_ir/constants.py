"""Constants, which LLVM writes where they are used."""

import math
from collections.abc import Sequence
from typing import TypeAlias

import refold.extend as ir
from refold.dialects import llvm
from refold.dialects.llvm.types import is_aggregate, member_count, member_type
from refold.ir.builtin.dense import DenseResourceAttr
from refold.ir.definitions.signatures import Signature, signature_of
from refold.targets.llvm_ir.spelling import Types, blaming, braced, keyword, listed, named, quoted, words

Tree: TypeAlias = "str | list[Tree]"
"""A constant without its type: text, or the members of a vector or an aggregate."""

_ZERO = "zeroinitializer"
_FILLERS: dict[type, str] = {
    **dict.fromkeys((llvm.Zero, llvm.ZeroAttr), _ZERO),
    **dict.fromkeys((llvm.Undef, llvm.UndefAttr), "undef"),
    **dict.fromkeys((llvm.Poison, llvm.PoisonAttr), "poison"),
    llvm.NoneToken: "none",
}
LITERALS = (
    *(llvm.Constant, llvm.Zero, llvm.Undef, llvm.Poison, llvm.NoneToken),
    *(llvm.AddressOf, llvm.DSOLocalEquivalent, llvm.BlockAddress),
)
"""The ops that become no instruction."""

_MAX_MEMBERS = 1 << 26


def gep_flags(op: llvm.GEP) -> str:
    if llvm.GEPFlags.inbounds in op.no_wrap_flags:
        return words("inbounds", keyword(op.no_wrap_flags & llvm.GEPFlags.nuw))
    return keyword(op.no_wrap_flags)


def _float(bits: int, name: str) -> str:
    """The exact bits, so that a NaN keeps its payload."""
    if name == "f32":  # written as the double of the same value
        is_special = bits >> 23 & 0xFF == 0xFF
        widened = bits >> 31 << 63 | 0x7FF << 52 | (bits & 0x7FFFFF) << 29
        return _float(widened if is_special else ir.FloatAttr.of(ir.FloatAttr(bits, ir.f32).value).bits, "f64")
    if name == "f128":  # the low half comes first
        return f"0xL{bits % (1 << 64):016X}{bits >> 64:016X}"
    prefix, digits = {"f16": ("H", 4), "bf16": ("R", 4), "f64": ("", 16), "f80": ("K", 20)}[name]
    return f"0x{prefix}{bits:0{digits}X}"


def _number(value: ir.Attribute, type_: ir.Type) -> str:
    if isinstance(type_, ir.IntegerType) and isinstance(value, ir.IntegerAttr):
        is_unsigned = isinstance(value.type, ir.IntegerType) and (value.type.is_unsigned or value.width == 1)
        number = ir.IntegerAttr.wrapping((value.unsigned if is_unsigned else value.signed) % (1 << type_.width), type_)
        if type_.width == 1:
            return "true" if number.unsigned else "false"
        return str(number.signed) if type_.width <= 128 else f"u0x{number.unsigned:X}"
    if isinstance(value, ir.FloatAttr):
        if type_ is ir.IntegerType(value.type.width):
            return _number(ir.IntegerAttr(value.bits, type_), type_)
        if type_ is value.type:
            return _float(value.bits, value.type.name)
    raise ValueError(f"{value} is not a constant of type '{type_}'")


def _member_types(type_: ir.Type) -> Sequence[ir.Type]:
    if isinstance(type_, llvm.StructType):
        return type_.fields
    if not isinstance(type_, llvm.ArrayType | ir.VectorType):
        raise ValueError(f"'{type_}' has no members")
    count = type_.size if isinstance(type_, llvm.ArrayType) else type_.shape[0]
    if count > _MAX_MEMBERS:
        raise ValueError(f"a constant of type '{type_}' is too large to write out")
    return [type_.element_type] * count


def leaves(type_: ir.Type, *, through_vectors: bool = True) -> tuple[int, ir.Type]:
    """How many elements nested arrays and vectors hold, and their type."""
    count = 1
    while isinstance(type_, llvm.ArrayType) or (through_vectors and isinstance(type_, ir.VectorType)):
        count *= type_.size if isinstance(type_, llvm.ArrayType) else type_.shape[0]
        type_ = type_.element_type
    return count, type_


def _nested(flat: list[Tree], type_: ir.Type) -> Tree:
    if not isinstance(type_, llvm.ArrayType | ir.VectorType):
        return flat[0]
    members = _member_types(type_)
    size = len(flat) // len(members)
    return [_nested(flat[index * size : (index + 1) * size], member) for index, member in enumerate(members)]


def _inserted(container: Tree, type_: ir.Type, position: Sequence[int], value: Tree, in_place: bool) -> Tree:
    if not position:
        return value
    if isinstance(container, str) and container not in _FILLERS.values():
        raise ValueError("a member of a string or a splat cannot be replaced in an initializer")
    members: list[Tree]
    if isinstance(container, str):
        members = [container] * len(_member_types(type_))
    else:
        members = container if in_place else list(container)
    if not 0 <= position[0] < len(members):
        raise ValueError(f"the position {position[0]} is out of bounds")
    inner = member_type(type_, position[:1]) if is_aggregate(type_) else ir.element_type(type_)
    members[position[0]] = _inserted(members[position[0]], inner, position[1:], value, False)
    return members


class Constants:
    """Spells the constants of one module."""

    def __init__(self, types: Types) -> None:
        self.types = types
        self.symbols = ir.SymbolTables()
        self._labels: dict[ir.Block, str] = {}
        self._literals: dict[Signature, str] = {}

    def literal(self, op: ir.Operation) -> str:
        """The text of one of `LITERALS`, without its type."""
        signature = signature_of(op)
        if signature not in self._literals:
            with blaming(op):
                self._literals[signature] = self.text(self.of_literal(op), op.results[0].type)
        return self._literals[signature]

    def label(self, block: ir.Block) -> str:
        if block not in self._labels:
            assert block.parent is not None
            self._labels.update({each: f"%b{number}" for number, each in enumerate(block.parent.blocks)})
        return self._labels[block]

    def text(self, tree: Tree, type_: ir.Type) -> str:
        if isinstance(tree, str):
            return "null" if tree == _ZERO and isinstance(type_, llvm.PointerType) else tree
        members = map(self.typed, tree, _member_types(type_))
        if isinstance(type_, llvm.StructType):
            return braced(members, type_.is_packed)
        return f"<{listed(*members)}>" if isinstance(type_, ir.VectorType) else f"[{listed(*members)}]"

    def typed(self, tree: Tree, type_: ir.Type) -> str:
        return f"{self.types(type_)} {self.text(tree, type_)}"

    def of_attribute(self, value: ir.Attribute, type_: ir.Type) -> Tree:
        self.types(type_)
        if type(value) in _FILLERS:
            return _FILLERS[type(value)]
        if isinstance(value, ir.StringAttr) and type_ is llvm.ArrayType(len(value.data), ir.i8):
            return "c" + quoted(value.data)
        if isinstance(value, ir.SymbolRefAttr) and isinstance(type_, llvm.PointerType):
            return named("@", value.root)
        if isinstance(value, ir.ArrayAttr) and len(value.elements) == member_count(type_):
            return list(map(self.of_attribute, value.elements, _member_types(type_)))
        if isinstance(value, ir.ElementsAttr):
            return self._elements(value, type_)
        if isinstance(type_, llvm.ArrayType | ir.VectorType) and not isinstance(value, ir.ArrayAttr):
            return self._splat(value, type_)
        return _number(value, type_)

    def _splat(self, element: ir.Attribute, type_: ir.Type) -> Tree:
        if isinstance(type_, ir.VectorType):
            return f"splat ({self.typed(self.of_attribute(element, type_.element_type), type_.element_type)})"
        if not isinstance(type_, llvm.ArrayType):
            return self.of_attribute(element, type_)
        if leaves(type_)[0] > _MAX_MEMBERS:
            raise ValueError(f"a constant of type '{type_}' is too large to write out")
        return [self._splat(element, type_.element_type)] * type_.size

    def _elements(self, value: ir.ElementsAttr, type_: ir.Type) -> Tree:
        if isinstance(value, DenseResourceAttr):
            if value.resource.data is None:
                raise ValueError(f"the resource '{value.resource.name}' has no data")
            value = ir.DenseElementsAttr(value.type, value.resource.data)
        if not isinstance(value, ir.DenseElementsAttr | ir.SparseElementsAttr):
            raise ValueError(f"the elements of '{value.type}' are not numbers")
        count, leaf = leaves(type_)
        if isinstance(value, ir.DenseElementsAttr):
            if value.data.count(0) == len(value.data):
                return _ZERO
            if (element := value.splat_value) is not None:
                return self._splat(element, type_)
        if count != math.prod(value.type.shape) or count > _MAX_MEMBERS:
            raise ValueError(f"the elements of '{value.type}' cannot be written out as '{type_}'")
        elements = value.elements() if isinstance(value, ir.DenseElementsAttr) else map(value.element, range(count))
        return _nested([self.of_attribute(element, leaf) for element in elements], type_) if count else _ZERO

    def of_literal(self, op: ir.Operation) -> Tree:
        """The value of one of `LITERALS`."""
        match op:
            case llvm.Constant():
                return self.of_attribute(op.value, op.type)
            case llvm.AddressOf():
                return named("@", op.global_name)
            case llvm.DSOLocalEquivalent():
                return f"dso_local_equivalent {named('@', op.function_name)}"
            case llvm.BlockAddress():
                function = self.symbols.lookup(op, op.block_addr.function) or op
                tag = next(t for t in function.walk() if isinstance(t, llvm.BlockTag) and t.tag is op.block_addr.tag)
                if tag.parent is None or tag.parent.is_entry:
                    raise ValueError("an entry block has no address")
                return f"blockaddress({named('@', op.block_addr.function.root)}, {self.label(tag.parent)})"
        return _FILLERS[type(op)]

    def of_initializer(self, region: ir.Region) -> str:
        """The value that the region returns, with its type."""
        known: dict[ir.Value, Tree] = {}
        *ops, end = region.entry.ops
        for op in ops:
            with blaming(op):
                tree = self._expression(op, known)
            known[op.results[0]] = tree
        return self.typed(known[end.operand(0)], end.operand(0).type)

    def _expression(self, op: ir.Operation, known: dict[ir.Value, Tree]) -> Tree:
        def typed(value: ir.Value | int) -> str:
            return f"i32 {value}" if isinstance(value, int) else self.typed(known[value], value.type)

        if isinstance(op, LITERALS):
            return self.of_literal(op)
        opcode = op.name.removeprefix("llvm.")
        match op:
            case llvm.InsertValue():
                return _inserted(known[op.container], op.type, op.position, known[op.value], op.container.has_one_use())
            case llvm.InsertElement() if (position := ir.constant(op.position)) is not None:
                return _inserted(known[op.vector], op.type, [position], known[op.value], op.vector.has_one_use())
            case llvm.GEP():
                operands = listed(self.types(op.elem_type), typed(op.base), *map(typed, op.indices))
                return words(opcode, gep_flags(op), f"({operands})")
            case llvm.Bitcast() | llvm.PtrToInt() | llvm.IntToPtr() | llvm.AddrSpaceCast() | llvm.Trunc():
                return f"{opcode} ({typed(op.arg)} to {self.types(op.type)})"
            case llvm.Add() | llvm.Sub() | llvm.XOr():
                return f"{opcode} ({typed(op.lhs)}, {typed(op.rhs)})"
        raise ValueError("LLVM has no such constant expression")
