"""What all structured ops are: a nest of loops, a map from its indices into each operand, and a scalar body."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import Annotated, TypeAlias

import refold.extend as ir
from refold.dialects import memref
from refold.dialects.linalg.base import IteratorType, dialect, element_of, shape_of

Body: TypeAlias = Callable[..., ir.ValueLike | Sequence[ir.ValueLike]]
"""`body(builder, *elements)` gives what to yield. It has an element of each input, and then of each output."""


class Yield(
    ir.Op,
    name=dialect / "yield",
    traits=[ir.Pure, ir.ReturnLike, ir.Terminator],
    syntax="($values^)? attr-dict (`:` type($values)^)?",
):
    """Ends a body with the new element of each output."""

    values: ir.Operands = ir.field(default=())

    def verify(self) -> None:
        parent = self.parent_op
        if not isinstance(parent, Structured):
            raise self.error("expected parent op with LinalgOp interface")
        wanted = tuple(element_of(output.type) for output in parent.outputs)
        if self.operand_types != wanted:
            raise self.error(f"must yield an element of each output: ({', '.join(map(str, wanted))})")


class Index(ir.Expr, name=dialect / "index", traits=[ir.Pure], syntax="$dim attr-dict `:` type($result)"):
    """The current index of loop number `dim` of the structured op around it."""

    dim: Annotated[int, ir.IntegerCodec(ir.i64, "64-bit integer attribute that is at least 0", lambda dim: dim >= 0)]
    result: ir.Result[ir.Index] = ir.inferred()

    def verify(self) -> None:
        parent = self.parent_op
        if not isinstance(parent, Structured):
            raise self.error("expected parent op with LinalgOp interface")
        if self.dim >= parent.loop_count:
            raise self.error(f"expected dim ({self.dim}) to be lower than the number of loops ({parent.loop_count})")

    def fold(self) -> ir.Folded:
        parent = self.parent_op
        is_zero = isinstance(parent, Structured) and parent.static_loop_sizes[self.dim] == 1
        return ir.IntegerAttr(0, ir.index) if is_zero else None


def _has_static_shapes(op: ir.Operation) -> bool:
    return all(ir.DYNAMIC not in shape_of(type_) for type_ in op.operand_types)


class Structured(
    ir.DestinationStyle,
    ir.ConditionallySpeculatable,
    traits=[ir.RecursiveEffects, ir.ImplicitTerminator(Yield), ir.DefinedIf(_has_static_shapes)],
):
    """Runs `body` at each point of a nest of loops, on the elements that `indexing_maps` select there.

    The operands are the inputs and then the outputs. The body has an argument for each. On tensors the results are
    the updated outputs; on memrefs there are none. The operands' sizes bound the loops.
    """

    @property
    def inputs(self) -> Sequence[ir.Value]:
        """What is only read: tensors or memrefs, and scalars."""
        return self.operands[:-1]

    @property
    def outputs(self) -> Sequence[ir.Value[ir.ShapedType]]:
        """What is updated."""
        return self.operands[-1:]  # type: ignore[return-value]  # verified to be shaped

    @property
    def indexing_maps(self) -> tuple[ir.AffineMap, ...]:
        """For each operand, the map from the loops' indices to its own."""
        raise NotImplementedError

    @property
    def iterator_types(self) -> tuple[IteratorType, ...]:
        """The kind of each loop, outermost first."""
        return iterators_for(self.indexing_maps[len(self.inputs) :])

    @property
    def destinations(self) -> Sequence[ir.Use]:
        return self.uses[len(self.inputs) :]

    @property
    def body(self) -> ir.Block:
        return self.regions[0].entry

    @property
    def yielded(self) -> Sequence[ir.Value]:
        """The new element of each output."""
        return self.body.terminator.operands

    @property
    def loop_count(self) -> int:
        return len(self.iterator_types)

    @property
    def is_all_parallel(self) -> bool:
        return IteratorType.reduction not in self.iterator_types

    @property
    def is_on_tensors(self) -> bool:
        return any(isinstance(type_, ir.TensorType) for type_ in self.operand_types)

    @property
    def is_on_buffers(self) -> bool:
        return any(isinstance(type_, ir.BaseMemRefType) for type_ in self.operand_types)

    @property
    def index_ops(self) -> list[Index]:
        """The ops by which the body asks for the loops' indices."""
        return [op for op in self.body.ops if isinstance(op, Index)]

    @property
    def loop_sources(self) -> list[tuple[int, int]]:
        """For each loop, the first operand and dimension that it indexes alone, whose size is thus the loop's."""
        found = first_uses(self.indexing_maps)
        return [found[loop] for loop in range(len(found))]

    @property
    def static_loop_sizes(self) -> tuple[int, ...]:
        """The size of each loop as its source states it, or `DYNAMIC`."""
        return tuple(shape_of(self.operand(number).type)[dim] for number, dim in self.loop_sources)

    def reads(self, use: ir.Use) -> bool:
        """Whether the body looks at the elements of this operand."""
        return self.body.arguments[use.index].has_uses()

    def overwrites(self, use: ir.Use) -> bool:
        """Whether the op is sure to write every element of this output."""
        map_, shape = self.indexing_maps[use.index], shape_of(use.value.type)
        loops = [loop for loop, size in zip(map_.dim_positions, shape, strict=True) if loop is not None or size != 1]
        others = [size for loop, size in enumerate(self.static_loop_sizes) if loop not in loops]
        return None not in loops and len(set(loops)) == len(loops) and all(size > 0 for size in others)

    def effects(self) -> Iterable[ir.Effect]:
        first_output = len(self.inputs)
        for use in self.uses:
            if isinstance(use.value.type, ir.MemRefType):
                if use.index < first_output or self.reads(use):
                    yield ir.Effect("read", use.value)
                if use.index >= first_output:
                    yield ir.Effect("write", use.value)

    def is_speculatable(self) -> bool:
        return not self.is_on_buffers

    def verify_form(self) -> None:
        """Check what `indexing_maps` and `iterator_types` rely on."""

    def verify_signature(self) -> None:
        verify_destinations(self)
        if self.is_on_tensors and self.is_on_buffers:
            raise self.error("expected to have pure tensor or buffer semantics")
        if any(isinstance(type_, ir.ShapedType) and not type_.has_rank for type_ in self.operand_types):
            raise self.error("expected operands to be ranked")
        self.verify_form()
        self._verify_maps()
        self._verify_bounds()

    def _verify_maps(self) -> None:
        maps, loops = self.indexing_maps, self.loop_count
        if len(maps) != len(self.uses):
            raise self.error(f"expected an indexing map for each of {len(self.uses)} operands, but has {len(maps)}")
        for number, (map_, type_) in enumerate(zip(maps, self.operand_types, strict=True)):
            if map_.num_symbols:
                raise self.error(f"unexpected symbols in indexing_map #{number}")
            if map_.num_dims != loops:
                raise self.error(f"expected indexing_map #{number} to have {loops} dim(s) to match the number of loops")
            if len(map_.results) != (rank := len(shape_of(type_))):
                raise self.error(
                    f"expected operand #{number} of rank {rank} to match the result rank of its indexing_map "
                    f"({len(map_.results)})"
                )
        if unbounded := set(range(loops)) - first_uses(maps).keys():
            raise self.error(f"invalid indexing maps: no operand gives the size of loop d{min(unbounded)}")

    def _verify_bounds(self) -> None:
        sizes = self.static_loop_sizes
        if ir.DYNAMIC in sizes:
            return
        for number, (map_, type_) in enumerate(zip(self.indexing_maps, self.operand_types, strict=True)):
            for dim, (expr, size) in enumerate(zip(map_.results, shape_of(type_), strict=True)):
                if size not in (ir.DYNAMIC, 0) and (fault := _bounds_fault(expr, sizes, size)):
                    raise self.error(f"dimension #{dim} of operand #{number} {fault}")

    def verify(self) -> None:
        if self.regions[0].is_empty:
            raise self.error("expects to have 1 region with 1 block")
        wanted = tuple(map(element_of, self.operand_types))
        if self.body.argument_types != wanted:
            raise self.error(f"expected its body to take an element of each operand: ({', '.join(map(str, wanted))})")


class SeesThroughCasts(Structured):
    """A structured op that can take the source of a `memref.cast` in the place of its result."""

    def fold(self) -> ir.Folded:
        return memref.fold_casts(self) if self.is_on_buffers else None


def _bounds_fault(expr: ir.AffineExpr, loop_sizes: Sequence[int], size: int) -> str | None:
    if isinstance(expr, ir.AffineDim):
        wanted = loop_sizes[expr.position]
        return None if wanted == size else f"has size {size}, but its loop has size {wanted}"
    if 0 in loop_sizes:
        return None
    try:
        ends = [expr.evaluate(point) or 0 for point in ([0] * len(loop_sizes), [n - 1 for n in loop_sizes])]
    except ir.UndefinedAffineValueError:
        return "has an undefined index"
    if min(ends) < 0:
        return "is indexed below 0"
    return f"has size {size}, but needs at least {max(ends) + 1}" if max(ends) >= size else None


def verify_destinations(op: ir.DestinationStyle) -> None:
    types = [use.value.type for use in op.destinations]
    if not all(isinstance(type_, ir.TensorType | ir.BaseMemRefType) for type_ in types):
        raise op.error("expected each output to be a tensor or a memref")
    wanted = tuple(type_ for type_ in types if isinstance(type_, ir.TensorType))
    if op.result_types != wanted:
        raise op.error(f"expected its results to have the types of its tensor outputs: ({', '.join(map(str, wanted))})")


def first_uses(maps: Sequence[ir.AffineMap]) -> dict[int, tuple[int, int]]:
    """For each loop that is a whole result of some map, the first such map and result."""
    found: dict[int, tuple[int, int]] = {}
    for number, map_ in enumerate(maps):
        for dim, expr in enumerate(map_.results):
            if isinstance(expr, ir.AffineDim):
                found.setdefault(expr.position, (number, dim))
    return found


@lru_cache(maxsize=256)
def iterators_for(output_maps: tuple[ir.AffineMap, ...]) -> tuple[IteratorType, ...]:
    """A loop is a reduction if some output does not depend on it."""
    reduced = {loop for map_ in output_maps for loop in map_.unused_dims()}
    loops = range(output_maps[0].num_dims if output_maps else 0)
    return tuple(IteratorType.reduction if loop in reduced else IteratorType.parallel for loop in loops)


def elementwise_maps(types: Sequence[ir.Type]) -> tuple[ir.AffineMap, ...]:
    """The identity in the rank of the last operand, but for those that have a single element by their rank."""
    rank = len(shape_of(types[-1]))
    return tuple(ir.AffineMap.identity(rank) if shape_of(type_) else ir.AffineMap(rank, 0, ()) for type_ in types)


def tensor_types(outputs: Sequence[ir.ValueLike]) -> list[ir.Type]:
    """The result types of an op with these outputs."""
    return [type_ for output in outputs if isinstance(type_ := ir.as_value(output).type, ir.TensorType)]


def new_body(operands: Sequence[ir.ValueLike], body: Body | None, location: ir.Location) -> ir.Region:
    """The region of an op with these operands. Without `body`, its block is empty."""
    block = ir.Block([element_of(ir.as_value(operand).type) for operand in operands], location)
    if body is not None:
        builder = ir.Builder(block, location)
        values = body(builder, *block.arguments)
        builder.insert(Yield(values if isinstance(values, Sequence) else [values]))
    return ir.Region(block)
