"""Whether the slices that the iterations of a parallel loop take make up a whole tensor."""

import refold.extend as ir
from refold.dialects import affine, scf, tensor
from refold.dialects.linalg.base import shape_of
from refold.extend import MixedIndex


class _Formulas:
    """Indices as simplified expressions in which equal sizes are the same symbol."""

    def __init__(self) -> None:
        self.symbols: dict[object, ir.AffineExpr] = {}

    def symbol(self, key: object) -> ir.AffineExpr:
        return self.symbols.setdefault(key, ir.AffineSymbol(len(self.symbols)))

    def size(self, value: ir.Value, dim: int) -> ir.AffineExpr:
        if (size := shape_of(value.type)[dim]) != ir.DYNAMIC:
            return ir.AffineConstant(size)
        if isinstance(op := value.defining_op, ir.DestinationStyle):
            return self.size(op.destinations[value.index].value, dim)
        owner = value.block and value.block.parent_op
        if isinstance(owner, scf.Forall) and value in owner.output_args:
            return self.size(owner.shared_outs[value.index - owner.rank], dim)
        return self.symbol((value, dim))

    def results(self, op: affine.Apply | affine.Min) -> list[ir.AffineExpr]:
        inputs = {leaf: self.of(value) for leaf, value in op.applied_map.bindings.items()}
        return [result.substitute(inputs) for result in op.map.results]

    def of(self, index: MixedIndex) -> ir.AffineExpr:
        if (known := ir.constant_index(index)) is not None:
            return ir.AffineConstant(known)
        assert isinstance(index, ir.Value)
        op = index.defining_op
        if isinstance(op, tensor.Dim) and op.source.type.has_rank:
            dim = ir.constant_index(op.index)
            if dim is not None and 0 <= dim < op.source.type.rank:
                return self.size(op.source, dim)
        return self.results(op)[0] if isinstance(op, affine.Apply) else self.symbol(index)

    def choices(self, index: MixedIndex) -> list[ir.AffineExpr]:
        """The expressions of which `index` is the least."""
        op = index.defining_op if isinstance(index, ir.Value) else None
        return self.results(op) if isinstance(op, affine.Min) else [self.of(index)]

    def are_equal(self, first: ir.AffineExpr, second: ir.AffineExpr) -> bool:
        forms = ir.AffineMap(0, len(self.symbols), (first, second, first - second)).simplified().results
        return forms[0] is forms[1] or ir.affine_constant_value(forms[2]) == 0

    def is_tiled(
        self, counter: ir.Value, bounds: ir.Bounds, at: MixedIndex, size: MixedIndex, whole: ir.AffineExpr
    ) -> bool:
        """Whether the counter steps through all tiles of a dimension."""
        lower, upper, step = map(self.of, bounds)
        offset, index, choices = self.of(at), self.of(counter), self.choices(size)
        for tile in choices:
            counts_offsets = (
                self.are_equal(offset, index) and self.are_equal(step, tile) and self.are_equal(upper, whole)
            )
            counts_tiles = self.are_equal(offset, index * tile) and ir.affine_constant_value(step) == 1
            if not tile.uses(index) and (
                counts_offsets or (counts_tiles and self.are_equal(upper, whole.ceildiv(tile)))
            ):
                rest = all(other is tile or self.are_equal(other, whole - offset) for other in choices)
                return rest and ir.affine_constant_value(lower) == 0
        return False


def are_same(first: ir.Window, second: ir.Window) -> bool:
    """Whether two windows of the same rank are known to be equal."""
    formulas = _Formulas()
    pairs = (pair for lists in zip(first, second, strict=True) for pair in zip(*lists, strict=True))
    return all(formulas.are_equal(formulas.of(a), formulas.of(b)) for a, b in pairs)


def covers(loop: scf.Forall, part: tensor.ExtractSlice) -> bool:
    """Whether each element of the source is known to be in the slice of exactly one iteration."""
    formulas, window = _Formulas(), part.window
    counters = dict(zip(loop.induction_variables, loop.dimensions, strict=True))
    for dim, (offset, size) in enumerate(zip(window.offsets, window.sizes, strict=True)):
        whole = formulas.size(part.source, dim)
        own = [
            counter for counter, bounds in counters.items() if formulas.is_tiled(counter, bounds, offset, size, whole)
        ]
        if own:
            del counters[own[0]]
        elif ir.constant_index(offset) != 0 or not formulas.are_equal(formulas.of(size), whole):
            return False
    return part.parent is loop.body and window.has_unit_strides and not counters
