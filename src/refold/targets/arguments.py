"""What a function does with the memory that it is given, and with that which it returns."""

from collections.abc import Mapping

import refold.extend as ir
from refold.dialects import func, llvm, memref
from refold.ir.queries.effects import own_effects

Symbols = Mapping[str | None, ir.Function]

_HIDE_ADDRESSES = ("llvm.ptrtoint", "memref.extract_aligned_pointer_as_index", "builtin.unrealized_conversion_cast")


def _may_hold_address(type_: ir.Type) -> bool:
    is_pointer = isinstance(ir.element_type(type_), llvm.PointerType)
    return is_pointer or isinstance(type_, ir.BaseMemRefType | llvm.StructType | llvm.ArrayType)


def _receivers(user: ir.Operation, value: ir.Value, symbols: Symbols) -> list[ir.Value] | None:
    """The values to which `user` may pass the address in `value`; None if it may write there, or it cannot be told."""
    if isinstance(user, func.Call | llvm.Call):
        callee = symbols.get(user.callee)
        if callee is None or callee.is_declaration:
            return None
        parameters = callee.regions[0].arguments
        if len(parameters) != len(user.operands):
            return None
        return [p for p, given in zip(parameters, user.operands, strict=True) if given is value] + list(user.results)
    if user.regions or user.name in _HIDE_ADDRESSES:
        return None
    if user.definition.is_terminator and not user.successors:
        return [] if isinstance(user.parent_op, ir.Function) else None
    effects = own_effects(user)
    if effects is None:
        return None
    written = [effect.value for effect in effects if effect.kind == "write"]
    if written and (value in written or None in written or value not in [effect.value for effect in effects]):
        return None
    if isinstance(user, llvm.Load):
        return []
    return [*user.results, *(a for block in user.successors for a in block.arguments if a.type is value.type)]


def written_arguments(function: ir.Function, symbols: Symbols) -> list[bool]:
    """Follows views, branches and calls. An address that is passed on in any other way counts as written."""

    def may_be_written(argument: ir.Value) -> bool:
        pending, seen = [argument], {argument}
        while pending:
            value = pending.pop()
            for user in value.users:
                receivers = _receivers(user, value, symbols)
                if receivers is None:
                    return True
                new = {receiver for receiver in receivers if _may_hold_address(receiver.type)} - seen
                pending += new
                seen |= new
        return False

    return [_may_hold_address(a.type) and may_be_written(a) for a in function.regions[0].arguments]


def returns_stack_memory(function: ir.Function) -> bool:
    """Follows views, but not branches or calls."""
    ends = [block.last for block in function.regions[0].blocks]
    pending = [value for end in ends if isinstance(end, func.Return) for value in end.operands]
    seen = set[ir.Operation]()
    while pending:
        value = pending.pop()
        source = value.defining_op
        if isinstance(source, memref.Alloca):
            return True
        if source and source not in seen and isinstance(value.type, ir.BaseMemRefType) and ir.is_effect_free(source):
            seen.add(source)
            pending += source.operands
    return False
