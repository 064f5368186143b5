"""Patterns for `scf.parallel` and `scf.forall`."""

from collections.abc import Sequence

import refold.extend as ir
from refold.dialects import arith
from refold.dialects.scf.forall import Dimension, Forall
from refold.dialects.scf.parallel import Parallel
from refold.dialects.scf.rules.bodies import copy_ops, insert_with_contents, replace_results
from refold.dialects.scf.trip_counts import trip_count
from refold.extend import MixedIndex, fold_constants


@ir.canonical_pattern
def drop_trivial_parallel_dimensions(op: Parallel, rw: ir.Rewriter) -> None:
    """Those with one iteration. With none, the whole loop goes."""
    lower, upper, step = op.lower_bound, op.upper_bound, op.step
    counts = list(map(trip_count, lower, upper, step))
    if 0 in counts:
        replace_results(op, op.init_vals, rw)
    if 0 in counts or 1 not in counts:
        return
    mapping: dict[ir.Value, ir.Value] = {
        op.induction_variables[dim]: lower[dim] for dim, n in enumerate(counts) if n == 1
    }
    if kept := [dim for dim, count in enumerate(counts) if count != 1]:
        lower, upper, step = ([values[dim] for dim in kept] for values in (lower, upper, step))
        loop = Parallel(lower, upper, step, op.init_vals, op.result_types, ir.clone_region(op.region, mapping))
        rw.replace(op, insert_with_contents(loop, rw))
        return
    results = []
    reduced = copy_ops(op.body, mapping, rw)
    for initial, value, reduction in zip(op.init_vals, reduced, op.body.terminator.regions, strict=True):
        mapping.update(zip(reduction.arguments, (initial, value), strict=True))
        results += copy_ops(reduction.entry, mapping, rw)
    replace_results(op, results, rw)


@ir.canonical_pattern
def merge_nested_parallel_loops(op: Parallel, rw: ir.Rewriter) -> None:
    inner = op.body.first
    if not isinstance(inner, Parallel) or inner.next is not op.body.last or op.results or inner.results:
        return
    if any(value.block is op.body for value in inner.operands):
        return
    lower, upper = [*op.lower_bound, *inner.lower_bound], [*op.upper_bound, *inner.upper_bound]
    loop = rw.insert(Parallel.build(lower, upper, [*op.step, *inner.step], location=op.location))
    counters = [*op.induction_variables, *inner.induction_variables]
    rw.position_at_start(loop.body)
    copy_ops(inner.body, dict(zip(counters, loop.induction_variables, strict=True)), rw)
    rw.erase(op)


def _as_value(index: MixedIndex, rw: ir.Rewriter) -> ir.Value:
    return rw.value(arith.Constant.of(index)) if isinstance(index, int) else index


def _rebuilt(op: Forall, dimensions: Sequence[Dimension], shared_outs: Sequence[ir.Value], region: ir.Region) -> Forall:
    """Another loop with the same mapping and attributes."""
    loop = Forall.build(dimensions, shared_outs, region, op.location).set_attributes(op.attributes)
    loop.mapping = op.mapping
    return loop


def _empty_loop(op: Forall, shared_outs: Sequence[ir.Value], rw: ir.Rewriter) -> Forall:
    """Insert a loop over the same grid, with nothing in its body."""
    types = [*[ir.index] * op.rank, *[value.type for value in shared_outs]]
    return rw.insert(_rebuilt(op, op.dimensions, shared_outs, ir.Region(ir.Block(types, op.location))))


@ir.canonical_pattern
def measure_shared_output(op: Forall, rw: ir.Rewriter) -> None:
    """A result has the sizes of the tensor that it started from."""
    for result, initial in zip(op.results, op.shared_outs, strict=True):
        rw.replace_uses(result, initial, lambda use: use.owner.name == "tensor.dim")


@ir.canonical_pattern
def share_tensors_before_casts(op: Forall, rw: ir.Rewriter) -> None:
    """Moves the casts that forget sizes of the shared outputs into the body, and to the results."""
    if not op.results:
        return
    from refold.dialects import tensor  # slow to import, and needed only by programs that have tensors

    shared_outs = [tensor.before_vague_cast(value) or value for value in op.shared_outs]
    if shared_outs == op.shared_outs:
        return
    loop = _empty_loop(op, shared_outs, rw)
    for old, new in zip(op.output_args, loop.output_args, strict=True):
        rw.replace_uses(old, new, lambda use: _is_updated(op, use))
    rw.position_at_end(loop.body)
    outputs = [rw.value(tensor.cast_to(*pair)) for pair in zip(loop.output_args, op.result_types, strict=True)]
    rw.inline_block(op.body, loop.body, [*loop.induction_variables, *outputs])
    rw.replace(op, [tensor.cast_to(*pair) for pair in zip(loop.results, op.result_types, strict=True)])


def _is_updated(op: Forall, use: ir.Use) -> bool:
    """Whether this is the destination of one of the loop's combining ops, and not its source."""
    return use.owner.parent_op is op.body.last and use.index > 0


@ir.canonical_pattern
def make_bounds_static(op: Forall, rw: ir.Rewriter) -> None:
    dimensions = [Dimension(*fold_constants(dimension)) for dimension in op.dimensions]
    if dimensions != op.dimensions:
        folded = Forall.build(dimensions, op.shared_outs, ir.Region())
        op.set_operands(folded.operands)
        folded.mapping = op.mapping
        op.properties = folded.properties
        rw.modified(op)


@ir.canonical_pattern
def drop_idle_shared_outputs(op: Forall, rw: ir.Rewriter) -> None:
    """Those that nothing updates, and those whose result is unused."""
    updated = {value for combining in op.combining_ops for value in combining.updated_destinations}
    arguments, shared_outs = op.output_args, op.shared_outs
    kept = [result.index for result in op.results if result.has_uses() and arguments[result.index] in updated]
    if len(kept) == len(op.results):
        return
    for combining in op.combining_ops:
        if not any(arguments[index] in combining.updated_destinations for index in kept):
            rw.erase(combining)
    loop = _empty_loop(op, [shared_outs[index] for index in kept], rw)
    inner: list[ir.Value] = list(shared_outs)
    results = inner.copy()
    for index, argument, result in zip(kept, loop.output_args, loop.results, strict=True):
        inner[index], results[index] = argument, result
    rw.inline_block(op.body, loop.body, [*loop.induction_variables, *inner])
    replace_results(op, results, rw)


@ir.canonical_pattern
def drop_trivial_forall_dimensions(op: Forall, rw: ir.Rewriter) -> None:
    """Those with one iteration. With none, the whole loop goes. Dimensions that map to processors stay."""
    if op.mapping:
        return
    dimensions = op.dimensions
    counts = [trip_count(*dimension) for dimension in dimensions]
    if 0 in counts:
        replace_results(op, op.shared_outs, rw)
    elif all(count == 1 for count in counts):
        _run_once(op, rw)
    elif 1 in counts:
        mapping = {
            counter: _as_value(dimension.lower, rw)
            for counter, dimension, count in zip(op.induction_variables, dimensions, counts, strict=True)
            if count == 1
        }
        kept = [dimension for dimension, count in zip(dimensions, counts, strict=True) if count != 1]
        loop = _rebuilt(op, kept, op.shared_outs, ir.clone_region(op.region, mapping))
        rw.replace(op, insert_with_contents(loop, rw))


def _run_once(op: Forall, rw: ir.Rewriter) -> None:
    """Inline the body. Its parallel updates become ordinary ones, each applied to what the last one gave."""
    updates = [(update, update.updated_destinations[0].index - op.rank) for update in op.combining_ops]
    if any(update.name != "tensor.parallel_insert_slice" for update, _ in updates):
        return
    terminator, results = op.body.terminator, list(op.shared_outs)
    rw.inline_block(op.body, op, [*[_as_value(dimension.lower, rw) for dimension in op.dimensions], *results])
    for update, index in updates:
        from refold.dialects import tensor

        assert isinstance(update, tensor.ParallelInsertSlice)
        results[index] = rw.insert(tensor.InsertSlice.of(update.source, results[index], update.window)).result
    rw.erase(terminator)
    replace_results(op, results, rw)


@ir.canonical_pattern
def fix_single_iteration_counters(op: Forall, rw: ir.Rewriter) -> None:
    """For the dimensions that have to stay."""
    for counter, dimension in zip(op.induction_variables, op.dimensions, strict=True):
        if counter.has_uses() and trip_count(*dimension) == 1:
            rw.replace_uses(counter, _as_value(dimension.lower, rw))
