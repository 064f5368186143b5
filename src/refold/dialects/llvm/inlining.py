"""When a call of an `llvm.func` can be inlined, and what becomes of the callee's stack frame."""

from typing import cast

import refold.extend as ir
from refold.dialects import llvm
from refold.dialects.llvm.data_layout import DataLayout
from refold.dialects.llvm.enums import Linkage, TailCallKind
from refold.dialects.llvm.memory import MemoryAccess

# The linker may choose another body for these.
_REPLACEABLE = (Linkage.weak, Linkage.linkonce, Linkage.extern_weak)
_FORBIDDING = ("noduplicate", "presplitcoroutine", "returns_twice", "strictfp")
_TIED_TO_FRAME = ("llvm.intr.vastart", "llvm.blocktag")
_SCOPE_DECLARATION = "llvm.intr.experimental.noalias.scope.decl"


def can_inline(function: llvm.Func, call: ir.Call) -> bool:
    if not isinstance(call, llvm.Call) or call.no_inline or call.op_bundle_operands or _scope_of(call) is None:
        return False
    if function.no_inline or function.personality or function.function_type.is_variadic:
        return False
    if function.linkage in _REPLACEABLE or any("llvm.inalloca" in each.mapping for each in function.arg_attrs or ()):
        return False
    passed_through = function.passthrough.elements if function.passthrough else ()
    if any(isinstance(entry, ir.StringAttr) and entry.value in _FORBIDDING for entry in passed_through):
        return False
    return not any(
        op.name in _TIED_TO_FRAME or (isinstance(op, llvm.Call) and op.tail_call_kind is TailCallKind.musttail)
        for op in function.body.ops
    )


def prepare_body(function: llvm.Func, call: ir.Call, body: ir.Region, rw: ir.Rewriter) -> None:
    """Copy what is passed by value, give fixed allocas to the caller's frame, and free the others at each return."""
    rw.location = call.location
    returns = [block.terminator for block in body.blocks if isinstance(block.terminator, llvm.Return)]
    allocas = [op for op in body.walk() if isinstance(op, llvm.Alloca)]
    fixed = [op for op in allocas if op.parent is body.entry and _constant_size(op) is not None]
    for op in body.walk():
        _forget_frame(op, rw)
    for use, attributes in zip(call.uses, function.arg_attrs or (), strict=False):
        if isinstance(copied := attributes.mapping.get("llvm.byval"), ir.TypeAttr):
            _pass_copy(use, copied.value, attributes.mapping.get("llvm.align"), rw)
    if len(fixed) < len(allocas):
        rw.position_at_start(body.entry)
        saved = rw.insert(_intrinsic("stacksave").create([], [llvm.ptr])).results[0]
        for end in returns:
            rw.position_before(end)
            rw.insert(_intrinsic("stackrestore").create([saved], []))
    for op in fixed:
        if _constant_size(op) and not _has_lifetime(op.res):
            rw.position_before(op)
            rw.insert(llvm.LifetimeStart(op.res).at(op.location))
            for end in returns:
                rw.position_before(end)
                rw.insert(llvm.LifetimeEnd(op.res).at(op.location))
    for op in reversed(fixed):
        _move_to_frame(op, call, rw)


def _intrinsic(name: str) -> ir.OpDefinition:
    definition = ir.find_definition(f"llvm.intr.{name}")
    assert definition is not None
    return definition


def _forget_frame(op: ir.Operation, rw: ir.Rewriter) -> None:
    """A scope of `noalias` holds within one call, and a tail call promises not to touch its own function's stack."""
    if op.name == _SCOPE_DECLARATION:
        rw.erase(op)
        return
    if isinstance(op, MemoryAccess) and (op.alias_scopes or op.noalias_scopes):
        rw.update(op, alias_scopes=None, noalias_scopes=None)
    if isinstance(op, llvm.Call) and op.tail_call_kind is TailCallKind.tail:
        rw.update(op, tail_call_kind=TailCallKind.none)


def _constant_size(op: llvm.Alloca) -> int | None:
    size = ir.constant_attribute(op.array_size)
    return size.value if isinstance(size, ir.IntegerAttr) else None


def _has_lifetime(address: ir.Value) -> bool:
    return any(isinstance(user, llvm.LifetimeStart | llvm.LifetimeEnd) for user in address.users)


def _scope_of(op: ir.Operation) -> ir.Region | None:
    """The region whose stack frame `op` runs in."""
    while (parent := op.parent_op) is not None and not parent.has_trait(ir.AllocationScope):
        op = parent
    return None if parent is None else op.parent_region


def _move_to_frame(op: llvm.Alloca, call: ir.Operation, rw: ir.Rewriter) -> None:
    scope, size = _scope_of(call), op.array_size.defining_op
    assert scope is not None
    assert size is not None
    rw.move(op, scope.entry, scope.entry.first)
    rw.update(op, array_size=ir.clone(size).results[0])


def _pass_copy(use: ir.Use, type_: ir.Type, alignment: ir.Attribute | None, rw: ir.Rewriter) -> None:
    call, layout = use.owner, DataLayout.of(use.owner)
    wanted = max(layout.alignment(type_), alignment.value if isinstance(alignment, ir.IntegerAttr) else 1)
    rw.position_before(call)
    one, size = (rw.value(llvm.Constant(ir.IntegerAttr(number, ir.i64), ir.i64)) for number in (1, layout.size(type_)))
    copy = rw.insert(llvm.Alloca(one, type_, cast("llvm.PointerType", use.value.type), wanted))
    _move_to_frame(copy, call, rw)
    rw.position_before(call)
    rw.insert(llvm.Memcpy(copy.res, use.value, size, is_volatile=False))
    rw.set_operand(use, copy.res)
