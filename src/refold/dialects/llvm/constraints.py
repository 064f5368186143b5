"""Constraints on the operands and results of LLVM's ops."""

from collections.abc import Callable
from typing import Annotated

import refold.extend as ir
from refold.dialects.llvm import types
from refold.dialects.llvm.types import ArrayType, PointerType, StructType, is_float, is_integer, is_pointer, is_vector


def _vector_of(noun: str, holds: Callable[[ir.Type], bool]) -> ir.Constraint:
    return ir.Constraint(f"LLVM dialect-compatible vector of {noun}", lambda t: is_vector(t) and holds(t.element_type))


def _scalar_or_vector(noun: str, holds: Callable[[ir.Type], bool]) -> ir.Constraint:
    return ir.Constraint(
        f"{noun} or LLVM dialect-compatible vector of {noun}", lambda t: holds(t.element_type if is_vector(t) else t)
    )


def _is_bit(type_: ir.Type) -> bool:
    return type_ is ir.i1


def _is_primitive(type_: ir.Type) -> bool:
    return types.is_outwardly_compatible(type_) and not isinstance(type_, types.VoidType | types.FunctionType)


def _is_non_aggregate(type_: ir.Type) -> bool:
    return types.is_outwardly_compatible(type_) and not types.is_aggregate(type_)


Compatible = Annotated[ir.Type, ir.Constraint("LLVM dialect-compatible type", types.is_outwardly_compatible)]
Primitive = Annotated[ir.Type, ir.Constraint("primitive LLVM type", _is_primitive)]
Loadable = Annotated[ir.Type, ir.Constraint("LLVM type with size", types.is_loadable)]
NonAggregate = Annotated[ir.Type, ir.Constraint("LLVM-compatible non-aggregate type", _is_non_aggregate)]
Aggregate = Annotated[StructType | ArrayType, ir.Constraint("LLVM aggregate type", types.is_aggregate)]
Pointer = Annotated[PointerType, ir.Constraint("LLVM pointer type", is_pointer)]
DefaultPointer = Annotated[PointerType, ir.Constraint.exactly(types.ptr, "LLVM pointer in address space 0")]
Token = Annotated[ir.Type, ir.Constraint.exactly(types.token, "LLVM token type")]
I8 = Annotated[ir.IntegerType, ir.Constraint.exactly(ir.i8, "8-bit signless integer")]
AnyFloat = Annotated[ir.Type, ir.Constraint("floating point LLVM type", is_float)]

Vector = Annotated[ir.VectorType, ir.Constraint("LLVM dialect-compatible vector type", is_vector)]
IntegerVector = Annotated[ir.VectorType, _vector_of("signless integer", is_integer)]
FloatVector = Annotated[ir.VectorType, _vector_of("floating-point", is_float)]
PointerVector = Annotated[ir.VectorType, _vector_of("LLVM pointer type", is_pointer)]
Mask = Annotated[ir.VectorType, _vector_of("1-bit signless integer", _is_bit)]

BoolLike = Annotated[ir.Type, _scalar_or_vector("1-bit signless integer", _is_bit)]
IntegerLike = Annotated[ir.Type, _scalar_or_vector("signless integer", is_integer)]
FloatLike = Annotated[ir.Type, _scalar_or_vector("floating point LLVM type", is_float)]
PointerLike = Annotated[ir.Type, _scalar_or_vector("LLVM pointer type", is_pointer)]
Comparable = Annotated[ir.Type, _scalar_or_vector("integer or pointer", lambda t: is_integer(t) or is_pointer(t))]
