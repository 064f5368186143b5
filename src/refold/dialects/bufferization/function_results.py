"""Passes that keep functions from returning buffers."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

import refold.extend as ir
from refold.dialects import func, memref
from refold.dialects.bufferization.copies import cast_always_holds, cast_to
from refold.dialects.bufferization.steps import run_step
from refold.dialects.func.bufferization import returned_at, returns_of
from refold.dialects.memref.casts import are_cast_compatible


def _functions_and_calls(root: ir.Operation) -> Iterator[tuple[func.Func, list[func.Call]]]:
    """One whose address is taken must keep its type, and is left out."""
    symbols, ops = ir.SymbolTables(), root.walk()
    calls: dict[ir.Operation | None, list[func.Call]] = defaultdict(list)
    for op in ops:
        if isinstance(op, func.Call):
            calls[symbols.lookup(op, op.callee)].append(op)
    fixed = {symbols.lookup(op, op.value) for op in ops if isinstance(op, func.Constant)}
    return ((op, calls[op]) for op in ops if isinstance(op, func.Func) and op not in fixed)


def _hints(given: Sequence[ir.DictionaryAttr] | None, count: int) -> list[ir.DictionaryAttr]:
    return list(given or [ir.DictionaryAttr()] * count)


def _unless_empty(hints: Sequence[ir.DictionaryAttr]) -> tuple[ir.DictionaryAttr, ...] | None:
    return tuple(hints) if any(each.entries for each in hints) else None


def _drop_results(function: func.Func, dropped: Collection[int], rw: ir.Rewriter) -> None:
    signature = function.function_type
    kept = [index for index in range(len(signature.results)) if index not in dropped]
    for end in returns_of(function):
        rw.update(end, values=[end.operand(index) for index in kept])
    hints = _hints(function.res_attrs, len(signature.results))
    shorter = signature.replace(results=tuple(signature.results[index] for index in kept))
    rw.update(function, function_type=shorter, res_attrs=_unless_empty([hints[index] for index in kept]))


def _call_again(call: func.Call, added: list[ir.Value], known: dict[int, ir.Value], rw: ir.Rewriter) -> None:
    """Replace `call` with one that also takes `added`, and does not give the results that are `known`."""
    types = [result.type for result in call.results if result.index not in known]
    new = func.Call(call.callee, [*call.arguments, *added], types, no_inline=call.no_inline)
    others = iter(rw.insert(new.set_attributes(call.attributes)).results)
    rw.replace(call, [cast_to(rw, known.get(result.index) or next(others), result.type) for result in call.results])


class BufferResultsToOutParams(ir.Pass, name="buffer-results-to-out-params"):
    """Make callers allocate the memrefs that functions return, and pass them as arguments."""

    add_result_attr: bool = False
    hoist_static_allocs: bool = False
    hoist_dynamic_allocs: bool = False
    modify_public_functions: bool = False

    def run(self, op: ir.Operation) -> None:
        run_step(results_to_out_params, op, self)


def results_to_out_params(root: ir.Operation, rw: ir.Rewriter, options: BufferResultsToOutParams) -> None:
    """Each memref result becomes a last argument, into which the function copies it or, if hoisted, computes it."""
    for function, calls in _functions_and_calls(root):
        results = enumerate(function.function_type.results)
        moved = {index: type_ for index, type_ in results if isinstance(type_, ir.MemRefType)}
        is_public = function.sym_visibility in (None, "public")
        if not moved or (is_public and not options.modify_public_functions):
            continue
        sizes = {index: _size_arguments(function, index) if options.hoist_dynamic_allocs else None for index in moved}
        for call in calls:
            rw.position_before(call)
            rw.location = call.location
            buffers = {index: _allocate_result(call, type_, sizes[index], rw) for index, type_ in moved.items()}
            _call_again(call, list(buffers.values()), buffers, rw)
        for index, type_ in moved.items():
            hoists = options.hoist_static_allocs if type_.has_static_shape else sizes[index] is not None
            _add_out_param(function, index, rw, hoists=hoists, is_marked=options.add_result_attr)
        _drop_results(function, moved, rw)


def _size_arguments(function: func.Func, index: int) -> list[int] | None:
    """The numbers of the arguments that are the dynamic sizes of a result; None unless it is allocated with those."""
    allocations = [value.defining_op for value in returned_at(function, index)]
    sizes = {tuple(op.dynamic_sizes) if isinstance(op, memref.Alloc) else None for op in allocations}
    found = sizes.pop() if len(sizes) == 1 else None
    if found is None or any(size not in function.body.arguments for size in found):
        return None
    return [size.index for size in found]


def _allocate_result(call: func.Call, type_: ir.MemRefType, sizes: list[int] | None, rw: ir.Rewriter) -> ir.Value:
    plain = type_.replace(layout=None)
    if sizes is None and not type_.has_static_shape:
        raise call.error("cannot create out param for dynamically shaped result")
    if plain is not type_ and not cast_always_holds(plain, type_):
        raise call.error(f"cannot create out param for a result with the layout of '{type_}'")
    return cast_to(rw, rw.value(memref.Alloc.of(plain, [call.operand(index) for index in sizes or ()])), type_)


def _add_out_param(function: func.Func, index: int, rw: ir.Rewriter, *, hoists: bool, is_marked: bool) -> None:
    signature = function.function_type
    type_, hint = signature.results[index], _hints(function.res_attrs, len(signature.results))[index]
    if is_marked:
        hint = ir.DictionaryAttr.of({**hint.mapping, "bufferize.result": ir.unit})
    hints = _unless_empty([*_hints(function.arg_attrs, len(signature.inputs)), hint])
    rw.update(function, function_type=signature.replace(inputs=(*signature.inputs, type_)), arg_attrs=hints)
    if function.is_declaration:
        return
    out, ends = function.body.entry.add_argument(type_, function.location), returns_of(function)
    for end in ends:
        buffer = end.operand(index)
        # With several returns, the buffer that one of them gives might be in use beside that of another.
        if hoists and isinstance(buffer.defining_op, memref.Alloc) and len(set(returned_at(function, index))) == 1:
            rw.replace(buffer.defining_op, out)
        elif buffer is not out:
            rw.position_before(end)
            rw.insert(memref.Copy(buffer, out).at(end.location))


class DropEquivalentBufferResults(ir.Pass, name="drop-equivalent-buffer-results"):
    """Drop the memref results of private functions that are just one of their arguments."""

    def run(self, op: ir.Operation) -> None:
        run_step(drop_equivalent_results, op)


def drop_equivalent_results(root: ir.Operation, rw: ir.Rewriter) -> None:
    """Callers use what they passed instead."""
    for function, calls in _functions_and_calls(root):
        if function.is_declaration or function.sym_visibility in (None, "public"):
            continue
        same: dict[int, int] = {}
        for index, type_ in enumerate(function.function_type.results):
            sources = list(set(map(_before_casts, returned_at(function, index))))
            is_argument = len(sources) == 1 and sources[0] in function.body.arguments
            if is_argument and isinstance(type_, ir.BaseMemRefType) and are_cast_compatible(sources[0].type, type_):
                same[index] = sources[0].index
        for call in calls if same else ():
            rw.position_before(call)
            rw.location = call.location
            _call_again(call, [], {index: call.operand(argument) for index, argument in same.items()}, rw)
        if same:
            _drop_results(function, same, rw)


def _before_casts(buffer: ir.Value) -> ir.ShapedValue:
    while isinstance(cast := buffer.defining_op, memref.Cast) and cast.source is not buffer:
        buffer = cast.source
    return buffer
