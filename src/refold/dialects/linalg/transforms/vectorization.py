"""Computing all iterations of a structured op at once, on vectors."""

from collections.abc import Sequence

import refold.extend as ir
from refold.dialects import affine, arith, ub, vector
from refold.dialects.linalg.accumulation import Accumulation, accumulation, repeating_loops, risky_ops
from refold.dialects.linalg.base import element_of
from refold.dialects.linalg.sizes import index_value, size_of
from refold.dialects.linalg.structured import Index, Structured
from refold.dialects.linalg.transforms.tiling import start_before
from refold.dialects.vector.transforms import plain_transfers, raising

SCALARS = ir.IntegerType, ir.FloatType, ir.IndexType


def size_fault(static: Sequence[int], sizes: Sequence[int]) -> str | None:
    """Why vectors of these sizes, or else of the static ones, do not suit loops of the static sizes."""
    if sizes and len(sizes) != len(static):
        return f"it has {len(static)} loops, and not {len(sizes)}"
    if not sizes and ir.DYNAMIC in static:
        return "its sizes are dynamic, and those of the vectors are not given"
    if any(size < 1 or size < needed for size, needed in zip(sizes or static, static, strict=True)):
        return "a vector would be empty, or shorter than its loop"
    return None


def vectorization_fault(op: Structured, sizes: Sequence[int] = (), maps: Sequence[ir.AffineMap] = ()) -> str | None:
    """Why the op cannot be computed at once, with these indexing maps or else its own."""
    if fault := size_fault(op.static_loop_sizes, sizes):
        return fault
    for number, (map_, type_) in enumerate(zip(maps or op.indexing_maps, op.operand_types, strict=True)):
        if not map_.is_projected_permutation(allow_zeros=True):
            return f"the dimensions of operand #{number} are not indexed by one loop each"
        if not isinstance(element_of(type_), SCALARS):
            return f"vectors cannot hold the elements of operand #{number}"
    for output in range(len(op.outputs)):
        if repeating_loops(op, output) and accumulation(op, output) is None:
            return f"output {output} is not accumulated by one associative and commutative op"
    varying: set[ir.Value] = {
        arg for arg, t in zip(op.body.arguments, op.operand_types, strict=True) if arg.type is not t
    }
    for inner in op.body.ops[:-1]:
        if inner.regions or not ir.is_effect_free(inner):
            return f"'{inner.name}' has regions or effects"
        if isinstance(inner, Index) or varying.intersection(inner.operands):
            is_scalar = all(isinstance(type_, SCALARS) for type_ in inner.operand_types + inner.result_types)
            if not is_scalar or not (isinstance(inner, Index | affine.Apply) or inner.has_trait(ir.Elementwise)):
                return f"'{inner.name}' has no form on vectors"
            varying.update(inner.results)
    return None


def vectorize(
    op: Structured, rw: ir.Rewriter, sizes: Sequence[int] = (), scalable: Sequence[bool] = (), masked: bool = True
) -> list[ir.Value]:
    """Replace an op that has no `vectorization_fault`, and give its new results."""
    start_before(op, rw)
    rw.replace(op, results := _Vectorizer(op, rw, sizes or op.static_loop_sizes, scalable, masked).run())
    return results


@ir.pattern
def structured_op_on_vectors(op: Structured, rw: ir.Rewriter) -> None:
    if fault := vectorization_fault(op):
        rw.decline(fault)
    else:
        vectorize(op, rw)


def vectorize_all(
    root: ir.Operation, listener: ir.Listener | None = None, *, contractions: bool = True, plain_maps: bool = True
) -> None:
    """Vectorize the structured ops in `root` that allow it without masks, and fold slices into their transfers.

    Sums of products become `contractions`. With `plain_maps`, transposes and broadcasts are ops of their own.
    """
    patterns = [structured_op_on_vectors, *plain_transfers.WITHOUT_SLICES]
    patterns += [*raising.PATTERNS * contractions, *plain_transfers.WITHOUT_PERMUTATIONS * plain_maps]
    source = ir.with_canonical_patterns(patterns, vector.TransferRead, vector.TransferWrite)
    ir.apply_greedily(root, source, top_down=False, region_simplify="aggressive", listener=listener)


class _Vectorizer:
    """A value of the body becomes a scalar, or a vector along all loops or just the last one."""

    def __init__(
        self, op: Structured, rw: ir.Rewriter, sizes: Sequence[int], scalable: Sequence[bool], masked: bool
    ) -> None:
        self.op, self.rw = op, rw
        self.dims = list(zip(sizes, scalable or [False] * len(sizes), strict=True))
        self.loops = tuple(range(len(sizes)))
        self.partial = {
            loop
            for loop, size in enumerate(op.static_loop_sizes)
            if self.dims[loop] != (size, False) and (masked or size != ir.DYNAMIC)
        }
        self.extents = [index_value(rw, size_of(rw, op.operand(number), dim)) for number, dim in op.loop_sources]
        self.masks: dict[tuple[int, ...], ir.Value] = {}
        self.values: dict[ir.Value, ir.Value] = {}

    def type_along(self, loops: Sequence[int], element: ir.Type) -> ir.VectorType:
        dims = [self.dims[loop] for loop in loops]
        return ir.VectorType(tuple(size for size, _ in dims), element, tuple(flag for _, flag in dims))

    def mask(self, loops: tuple[int, ...]) -> ir.Value | None:
        if loops not in self.masks and self.partial.intersection(loops):
            bounds = [self.extents[loop] for loop in loops]
            self.masks[loops] = self.rw.value(vector.CreateMask(bounds, self.type_along(loops, ir.i1)))
        return self.masks.get(loops)

    def insert_masked(self, op: ir.Operation, loops: Sequence[int | None]) -> Sequence[ir.Value]:
        for operand in op.operands:
            self.rw.value(operand)
        mask = self.mask(tuple(loop for loop in loops if loop is not None))
        if mask is None:
            return self.rw.insert(op).results
        block = ir.Block()
        inner = ir.Builder(block, self.rw.location)
        inner.insert(vector.Yield(inner.insert(op).results))
        return self.rw.insert(vector.Mask(mask, op.result_types, ir.Region(block))).results

    def spread(self, value: ir.Value, loops: Sequence[int]) -> ir.Value:
        type_ = self.type_along(loops, ir.element_type(value.type))
        if isinstance(number := ir.constant_attribute(value), ir.IntegerAttr | ir.FloatAttr):
            return self.rw.value(arith.Constant(ir.DenseElementsAttr.splat(type_, number)))
        return value if value.type is type_ else self.rw.value(vector.Broadcast(value, type_))

    def layout(self, use: ir.Use) -> tuple[Sequence[int], ir.AffineMap]:
        """The loops along which an operand is transferred, and the transfer's map."""
        own = self.op.indexing_maps[use.index].dim_positions
        loops = [loop for loop in self.loops if loop in own or use.index < len(self.op.inputs)]
        results = tuple(ir.AffineDim(own.index(loop)) if loop in own else ir.AffineConstant(0) for loop in loops)
        return loops, ir.AffineMap(len(own), 0, results)

    def run(self) -> list[ir.Value]:
        op, rw = self.op, self.rw
        zero = rw.value(arith.Constant.of(0))
        for use, argument in zip(op.uses, op.body.arguments, strict=True):
            self.values[argument] = use.value if use.value.type is argument.type else self.read(use, zero)
        sums = {
            found.combiner: (found, output)
            for output in range(len(op.outputs))
            if repeating_loops(op, output) and (found := accumulation(op, output))
        }
        risky = risky_ops(op)
        for inner in op.body.ops[:-1]:
            rw.location = inner.location
            if inner in sums:
                results = self.reduce(*sums[inner])
            elif isinstance(inner, Index):
                results = [self.indices(inner.dim)]
            elif isinstance(inner, affine.Apply):
                results = [self.expand(inner.map.results[0], inner.applied_map)]
            else:
                results = self.elementwise(inner, [self.values.get(v, v) for v in inner.operands], inner in risky)
            self.values.update(zip(inner.results, results, strict=True))
        rw.location = op.location
        pairs = zip(op.destinations, op.yielded, strict=True)
        return [result for use, value in pairs for result in self.write(use, self.values.get(value, value), zero)]

    def read(self, use: ir.Use, zero: ir.Value) -> ir.Value:
        (loops, map_), element = self.layout(use), element_of(use.value.type)
        padding, type_ = ub.Poison(element), self.type_along(loops, element)
        read = vector.TransferRead.of(use.value, [zero] * map_.num_dims, padding, type_, map_, [True] * len(loops))
        (value,) = self.insert_masked(read, self.op.indexing_maps[use.index].dim_positions)
        return value if loops else self.rw.value(vector.Extract.of(value))

    def write(self, use: ir.Use, value: ir.Value, zero: ir.Value) -> Sequence[ir.Value]:
        loops, map_ = self.layout(use)
        whole, indices = self.spread(value, loops), [zero] * map_.num_dims
        write = vector.TransferWrite.of(whole, use.value, indices, map_, [True] * len(loops))
        return self.insert_masked(write, self.op.indexing_maps[use.index].dim_positions)

    def reduce(self, found: Accumulation, output: int) -> Sequence[ir.Value]:
        terms = self.spread(self.values.get(found.term, found.term), self.loops)
        start = self.values[self.op.body.arguments[len(self.op.inputs) + output]]
        kind, reduced = vector.CombiningKind[found.kind], tuple(repeating_loops(self.op, output))
        return self.insert_masked(vector.MultiReduction(kind, terms, start, reduced), self.loops)

    def indices(self, loop: int) -> ir.Value:
        steps = self.rw.value(vector.Step(self.type_along([loop], ir.index)))
        if loop == self.loops[-1]:
            return steps
        order = list(self.loops)
        order[loop], order[-1] = order[-1], loop
        return self.rw.value(vector.Transpose.of(self.spread(steps, order), order))

    def expand(self, expr: ir.AffineExpr, applied: affine.AppliedMap) -> ir.Value:
        if isinstance(expr, ir.AffineConstant):
            return self.rw.value(arith.Constant.of(expr.value))
        if not isinstance(expr, ir.AffineBinary):
            return self.values.get(operand := applied.bindings[expr], operand)
        if expr.kind is ir.MOD:
            quotient = ir.AffineBinary(ir.FLOORDIV, expr.lhs, expr.rhs)
            lhs, times, rhs = (self.expand(part, applied) for part in (expr.lhs, quotient, expr.rhs))
            return self.binary(arith.SubI, lhs, self.binary(arith.MulI, times, rhs))
        kinds = {ir.ADD: arith.AddI, ir.MUL: arith.MulI, ir.FLOORDIV: arith.FloorDivSI, ir.CEILDIV: arith.CeilDivSI}
        result = self.binary(kinds[expr.kind], self.expand(expr.lhs, applied), self.expand(expr.rhs, applied))
        if isinstance(product := result.defining_op, arith.MulI):
            product.overflow = arith.Overflow.nsw
        return result

    def binary(self, kind: type[ir.Op], *operands: ir.Value) -> ir.Value:
        return self.rw.insert(kind(*self.alike(operands))).results[0]

    def alike(self, operands: Sequence[ir.Value]) -> Sequence[ir.Value]:
        """The operands, all along as many loops as any is."""
        rank = max((value.type.rank for value in operands if isinstance(value.type, ir.VectorType)), default=0)
        return [self.spread(value, self.loops[-rank:]) for value in operands] if rank else operands

    def elementwise(self, inner: ir.Operation, operands: Sequence[ir.Value], is_risky: bool) -> Sequence[ir.Value]:
        is_uniform = all(new.type is old.type for new, old in zip(operands, inner.operands, strict=True))
        if not is_uniform and is_risky and (mask := self.mask(self.loops)):
            # The lanes that are masked off hold poison, by which nothing may divide.
            spread = [self.spread(value, self.loops) for value in operands]
            operands = [self.rw.value(arith.Select(mask, value, arith.Constant.of(1, value.type))) for value in spread]
        operands = operands if is_uniform else self.alike(operands)
        copy = ir.clone(inner)
        copy.set_operands(operands)
        for result in () if is_uniform else copy.results:
            result.type = ir.with_element_type(operands[0].type, result.type)
        return self.rw.insert(copy).results
