"""Leaving compiled code where it would end the process, so that Python can raise an error instead."""

import ctypes
import itertools
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any
from weakref import WeakValueDictionary

import refold.extend as ir
from refold.dialects import llvm
from refold.execution.faults import AbortError
from refold.ir.queries.symbols import symbol_name
from refold.targets import runtime
from refold.targets.machine import Host

_TRAPS = ("llvm.intr.trap", "llvm.intr.debugtrap", "llvm.intr.ubsantrap")

# Each thread keeps, under `key`, the place to which its innermost call from Python returns.
_JUMPS = """
declare i32 @_setjmp(ptr) returns_twice
declare void @_longjmp(ptr, i32) noreturn
declare i32 @pthread_key_create(ptr, ptr)
declare ptr @pthread_getspecific(i64)
declare i32 @pthread_setspecific(i64, ptr)
declare void @abort() noreturn

@key = internal global i64 0

define void @start() {
  call i32 @pthread_key_create(ptr @key, ptr null)
  ret void
}

define i32 @guarded(ptr %entry, ptr %arguments, ptr %results) {
  %place = alloca [128 x i64], align 16
  %key = load i64, ptr @key
  %outer = call ptr @pthread_getspecific(i64 %key)
  call i32 @pthread_setspecific(i64 %key, ptr %place)
  %site = call i32 @_setjmp(ptr %place)
  %is_first = icmp eq i32 %site, 0
  br i1 %is_first, label %run, label %done
run:
  call void %entry(ptr %arguments, ptr %results)
  br label %done
done:
  call i32 @pthread_setspecific(i64 %key, ptr %outer)
  ret i32 %site
}

define void @leave(i32 %site) {
  %key = load i64, ptr @key
  %place = call ptr @pthread_getspecific(i64 %key)
  %is_foreign = icmp eq ptr %place, null
  br i1 %is_foreign, label %stop, label %jump
stop:
  call void @abort()
  unreachable
jump:
  call void @_longjmp(ptr %place, i32 %site)
  unreachable
}
"""


@dataclass
class Site:
    """Where compiled code may abort. It is known for as long as that code's owner holds on to it."""

    op_name: str
    reason: str
    location: ir.Location


_sites = WeakValueDictionary[int, Site]()
_numbers = itertools.count(1)


@cache
def _library() -> Any:
    library = Host(0).load(_JUMPS, {"abort": runtime.address_of("abort") or 0}, ["start", "guarded", "leave"])
    ctypes.CFUNCTYPE(None)(library["start"])()
    return library


def exit_address() -> int:
    """That of the function which `redirect_aborts` declares."""
    return int(_library()["leave"])


def guarded(entry: int) -> Callable[[bytes, Any], None]:
    """Calls the entry point at that address, and raises `AbortError` if it aborts."""
    call = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_char_p)(_library()["guarded"])

    def run(arguments: bytes, results: Any) -> None:
        if number := call(entry, arguments, results):
            site = _sites[number]
            raise AbortError(site.reason).at(site.op_name, site.location)

    return run


def _assertion_message(call: ir.Operation | None, symbols: dict[str | None, ir.Operation]) -> str | None:
    """If `call` is what a lowered `cf.assert` does before it aborts."""
    if not isinstance(call, llvm.Call) or call.callee != "puts" or len(call.operands) != 1 or call.results:
        return None
    source = call.operand(0).defining_op
    if isinstance(source, llvm.GEP):
        source = source.operand(0).defining_op
    if not isinstance(source, llvm.AddressOf) or not source.global_name.startswith("assert_msg"):
        return None
    text = getattr(symbols.get(source.global_name), "value", None)
    return text.value.removesuffix("\0") if isinstance(text, ir.StringAttr) else None


def redirect_aborts(module: ir.Operation, exit_name: str) -> list[Site]:
    """Make each failed assertion, trap and call of C's `abort` in a lowered module call `exit_name` instead."""
    symbols = {symbol_name(op): op for op in module.regions[0].ops}
    abort = symbols.get("abort")
    is_from_c = isinstance(abort, llvm.Func) and abort.is_declaration
    sites = []
    for op in module.walk():
        if op.name in _TRAPS:
            site = Site(op.name, "it was reached", op.location)
        elif not isinstance(op, llvm.Call) or op.callee != "abort" or op.results:
            continue
        elif op.previous is not None and (message := _assertion_message(op.previous, symbols)) is not None:
            site = Site("cf.assert", message, op.location)
            op.previous.erase()
        elif is_from_c:
            site = Site(op.name, "@abort was called", op.location)
        else:
            continue
        assert op.parent is not None
        number = llvm.Constant.of(key := next(_numbers), ir.i32)
        op.parent.insert(number, op)
        op.parent.insert(llvm.Call(exit_name, number.results), op)
        op.erase()
        _sites[key] = site
        sites.append(site)
    if sites:
        ir.Builder(module, location=module.location).insert(
            llvm.Func(exit_name, llvm.FunctionType(llvm.void, (ir.i32,)))
        )
    return sites
