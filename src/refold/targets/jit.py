"""Compiling a module to machine code, and calling its functions from Python."""

import ctypes
import os
import weakref
from collections.abc import Container, Mapping, Sequence
from contextlib import ExitStack
from typing import Any

import refold.extend as ir
from refold.conversions.to_llvm.types import index_width
from refold.dialects import builtin, llvm
from refold.execution.implied_sizes import with_implied_size
from refold.ir.queries.symbols import symbol_name, symbol_references
from refold.ir.support.stack import on_deep_stack
from refold.targets import aborts, pool, runtime
from refold.targets.arguments import Symbols, returns_stack_memory, written_arguments
from refold.targets.cache import DiskCache
from refold.targets.deferred import parsed_in_place
from refold.targets.entry_points import add_entry_point
from refold.targets.llvm_ir import to_llvm_ir
from refold.targets.lowering import lowered
from refold.targets.machine import Host
from refold.targets.marshalling import Exchange, require_passable
from refold.targets.tensors import Schedule, has_tensors, may_overwrite_tensors
from refold.targets.unsupported import avoid_unsupported
from refold.targets.weights import take_weights

_MOST_THREADS = 1024
_EntryPoint = ctypes.CFUNCTYPE(None, ctypes.c_char_p, ctypes.c_char_p)


class CompiledFunction:
    """Takes numbers, and NumPy arrays for tensors and memrefs. Gives None, the one result, or a tuple of results."""

    def __init__(
        self, source: ir.Function, function: llvm.Func, entry_name: str, symbols: Symbols | None = None
    ) -> None:
        self.name, self.signature, self.location = function.sym_name, source.signature, source.location
        self.entry_name, self._source = entry_name, source
        arguments = source.regions[0].arguments
        self._locations = [argument.location for argument in arguments]
        self._is_written = [
            may_overwrite_tensors(source) if isinstance(type_, ir.TensorType) else is_written
            for type_, is_written in zip(source.signature.inputs, written_arguments(source, symbols or {}), strict=True)
        ]
        self.obstacle = ""
        """Why Python cannot call it."""
        try:
            for type_ in self.signature.inputs + self.signature.results:
                require_passable(type_)
            if returns_stack_memory(source):
                raise ValueError("it returns a memref.alloca, which ends with the call")
            assert function.parent_op is not None
            self._arguments, self._results = add_entry_point(function.parent_op, function, entry_name)
        except (TypeError, ValueError) as error:
            self.obstacle = str(error)

    def bind(self, library: Any, calls_out: bool, may_abort: bool = False) -> None:
        self._library, self._calls_out = library, calls_out
        address = library[self.entry_name]
        self._entry = aborts.guarded(address) if may_abort else _EntryPoint(address)

    def __repr__(self) -> str:
        return f"<compiled function @{self.name} : {self.signature}>"

    def __call__(self, *arguments: object) -> Any:
        inputs = self.signature.inputs
        if self.obstacle:
            raise ir.DiagnosticError(self.location, f"@{self.name} cannot be called from Python: {self.obstacle}")
        if len(arguments) != len(inputs):
            arguments = tuple(with_implied_size(self._source, arguments))
        if len(arguments) != len(inputs):
            expected = f"{len(inputs)} argument{'s' * (len(inputs) != 1)} ({', '.join(map(str, inputs))})"
            raise ir.DiagnosticError(self.location, f"@{self.name} takes {expected}, but got {len(arguments)}")
        exchange = Exchange()
        for number, argument in enumerate(arguments):
            self._send(exchange, number, argument)
        output = ctypes.create_string_buffer(self._results.size)
        if self._calls_out:
            runtime.flush()
        try:
            self._entry(self._arguments.pack(exchange.scalars), output)
        finally:
            if self._calls_out:
                runtime.flush()
        scalars = self._results.unpack(output.raw)
        results = [exchange.receive(scalars, type_) for type_ in self.signature.results]
        return results[0] if len(results) == 1 else tuple(results) or None

    def _send(self, exchange: Exchange, number: int, argument: Any) -> None:
        type_, location = self.signature.inputs[number], self._locations[number]
        try:
            exchange.is_written = self._is_written[number]
            exchange.send(argument, type_)
        except (ValueError, OverflowError) as error:
            name = f"'{location.name}', " if isinstance(location, ir.NameLoc) else ""
            place = location if location.file_position() else self.location
            raise ir.DiagnosticError(place, f"argument #{number} of @{self.name} ({name}{type_}): {error}") from None


class CompiledModule:
    """Has each function with a body as an attribute, and by `[name]`."""

    __slots__ = "__dict__", "__state", "__weakref__"

    def __init__(self, functions: Mapping[str, CompiledFunction], state: pool.State | None = None) -> None:
        vars(self).update(functions)
        self.__state = state

    def profile(self) -> list[pool.KernelTime]:
        """The time that each kernel has taken in all calls so far, with its source location. The longest is first."""
        return self.__state.profile() if self.__state else []

    def __getitem__(self, name: str) -> CompiledFunction:
        function: CompiledFunction = vars(self)[name]
        return function

    def __getattr__(self, name: str) -> CompiledFunction:
        raise AttributeError(f"there is no function @{name}; the module defines {', '.join(vars(self)) or 'none'}")


def _make_null(module: ir.Operation, name: str) -> None:
    for op in module.walk():
        if isinstance(op, llvm.AddressOf) and op.global_name == name and op.parent is not None:
            op.parent.insert(null := llvm.Zero(op.type), op)
            op.res.replace_all_uses_with(null.res)
            op.erase()


def _resolve_imports(module: ir.Operation, exit_name: str, weights: Container[str]) -> dict[str, int]:
    """The addresses of what the module uses and does not define, but for its weights."""
    used = {reference.root for op in module.walk() for reference in symbol_references(op)}
    addresses = {}
    for op in module.regions[0].ops:
        if isinstance(op, llvm.Global) and op.thread_local:
            raise op.error("is thread-local, which the JIT does not support")
        if isinstance(op, llvm.IFunc):
            raise op.error("is not supported by the JIT")
        if not isinstance(op, llvm.Func | llvm.Global) or op.sym_name not in used or op.sym_name.startswith("llvm."):
            continue
        has_value = op.sym_name in weights or (isinstance(op, llvm.Global) and op.value is not None)
        if op.linkage not in (llvm.Linkage.external, llvm.Linkage.extern_weak) or has_value or op.regions[0].blocks:
            continue
        address = aborts.exit_address() if op.sym_name == exit_name else runtime.address_of(op.sym_name)
        if address is None and op.linkage is llvm.Linkage.extern_weak:
            _make_null(module, op.sym_name)
            address = runtime.address_of("abort")  # for calls, as the linker takes no address of 0
        if address is None:
            raise ir.DiagnosticError(op.location, f"@{op.sym_name} is defined neither here nor in this process")
        addresses[op.sym_name] = address
    return addresses


def _take_structors(module: ir.Operation, kind: type[llvm.GlobalCtors | llvm.GlobalDtors]) -> list[str]:
    """The functions that the ops of `kind` list, by priority. The linker would not run them."""
    entries: list[tuple[int, str]] = []
    for op in module.regions[0].ops:
        if isinstance(op, kind):
            entries += zip(op.priorities, op.functions, strict=True)
            op.erase()
    return [name for _, name in sorted(entries, key=lambda entry: entry[0])]


def _call_each(functions: list[CompiledFunction]) -> None:
    for function in functions:
        function()


def default_schedule(module: ir.Operation) -> None:
    """Turn the structured ops on tensors into vector kernels for this processor. Float sums may be reordered.

    An op for which there is no kernel stays as it is, and becomes plain loops.
    """
    from refold.targets.schedule import apply  # a module without tensors need not wait for it

    apply(module, lambda weights: jit(weights, opt_level=1, schedule=apply).weights())


def _compile(
    module: ir.Operation, host: Host, instruments: Sequence[ir.Instrument], schedule: Schedule | None, threads: int
) -> CompiledModule:
    with index_width(ir.IndexType.width):  # as arguments are passed, whatever the module's layout says
        copy = lowered(module, instruments, schedule)
    sources = {symbol_name(op): op for op in module.regions[0].ops if isinstance(op, ir.Function)}
    constructors, destructors = _take_structors(copy, llvm.GlobalCtors), _take_structors(copy, llvm.GlobalDtors)
    prefix, names = "refold.entry", [symbol_name(op) or "" for op in copy.regions[0].ops]
    while any(name.startswith(prefix) for name in names):
        prefix += "_"
    functions: dict[str, CompiledFunction] = {}
    for op in copy.regions[0].ops:
        if isinstance(op, llvm.Func) and (source := sources.get(op.sym_name)) and not source.is_declaration:
            functions[op.sym_name] = CompiledFunction(source, op, f"{prefix}{len(functions)}", sources)
    copy.set_attribute("llvm.target_triple", ir.StringAttr(host.triple))
    copy.set_attribute("llvm.data_layout", ir.StringAttr(host.data_layout))
    sites = aborts.redirect_aborts(copy, f"{prefix}.abort")
    avoid_unsupported(copy)
    weights, state = take_weights(copy), pool.State(copy, threads)
    addresses = state.addresses | {name: array.ctypes.data for name, array in weights.items()}
    imports = _resolve_imports(copy, f"{prefix}.abort", addresses)
    text = to_llvm_ir(copy, line_tables=False)
    callable_ = [function for function in functions.values() if not function.obstacle]
    try:
        library = host.load(text, imports | addresses, [function.entry_name for function in callable_])
    except RuntimeError as error:
        raise ir.DiagnosticError(module.location, f"LLVM cannot compile the module: {str(error).strip()}") from None
    library.sites, library.weights, library.state = sites, weights, state
    for function in callable_:
        function.bind(
            library, calls_out=bool(imports.keys() - {"malloc", "free", f"{prefix}.abort"}), may_abort=bool(sites)
        )
    _call_each([functions[name] for name in constructors])
    if destructors:  # they hold on to the library, so they run when Python exits
        weakref.finalize(library, _call_each, [functions[name] for name in reversed(destructors)])
    return CompiledModule(functions, state)


def jit(
    module: ir.Operation | str,
    *,
    opt_level: int = 3,
    pipeline: ir.Pipeline | str = "",
    instruments: Sequence[ir.Instrument] = (),
    schedule: Schedule | None = default_schedule,
    threads: int = 1,
    cache: str | os.PathLike[str] | None = None,
) -> CompiledModule:
    """Compile a copy of `module` for this processor. The passes of `pipeline` run on it before the usual lowering.

    The `instruments` hear of every pass. `schedule` is given the copy while its ops are on tensors; with None they
    become plain loops, in written order. Kernels run on `threads` threads. The folder `cache` keeps machine code.
    Raises `DiagnosticError` at an op that cannot be compiled, and for an argument that does not fit its type.
    A call raises it too if an assertion fails.
    """
    if opt_level not in range(4):
        raise ValueError(f"opt_level must be 0, 1, 2 or 3, not {opt_level!r}")
    if not isinstance(threads, int) or not 1 <= threads <= _MOST_THREADS:
        raise ValueError(f"threads must be a whole number from 1 to {_MOST_THREADS}, not {threads!r}")
    if schedule is not None and not callable(schedule):
        raise TypeError(f"schedule must be a function of a module, or None, not {schedule!r}")
    # What the caller's code is shown may outlive the compilation, and must then have its weights.
    is_private = not instruments and not pipeline and schedule in (None, default_schedule)
    with ExitStack() as stack:
        if isinstance(module, str):
            module = stack.enter_context(parsed_in_place(module)) if is_private else ir.parse(module)
        if not isinstance(module, builtin.Module):
            raise TypeError(f"expected a module or its text, not {module!r}")
        parsed = ir.clone(module) if pipeline else module
        if pipeline:
            passes = ir.Pipeline(pipeline) if isinstance(pipeline, str) else pipeline
            passes.run(parsed, strict_semantics=True, instruments=instruments)
        # A model has hundreds of nests of loops, and unrolling them would take most of the time to compile it.
        unrolls = not any(map(has_tensors, parsed.walk()))
        host = Host(opt_level, unrolls=unrolls, cache=None if cache is None else DiskCache(cache))
        return on_deep_stack(lambda: _compile(parsed, host, instruments, schedule, threads))
