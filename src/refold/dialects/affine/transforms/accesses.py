"""The memory accesses of affine code, and the conditions under which they run, as integer sets."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import refold.extend as ir
from refold.dialects.affine.applied_map import AppliedMap
from refold.dialects.affine.composition import compose
from refold.dialects.affine.control import If, Structured
from refold.dialects.affine.loop import For
from refold.dialects.affine.memory import Prefetch, Read, Write
from refold.dialects.affine.parallel import Parallel
from refold.dialects.affine.scopes import is_valid_symbol
from refold.extend import Formula, MemoryAccess

_SIZES = ("memref.dim", "tensor.dim")


class Place(NamedTuple):
    """The points at which a block runs. Without `is_exact`, it may skip some, or run several times at one."""

    counters: tuple[ir.Value, ...] = ()
    domain: tuple[Formula, ...] = ()
    is_exact: bool = True


def composed(applied: AppliedMap) -> AppliedMap:
    """`compose`, skipped where it could only reorder."""
    return compose(applied) if any(value.defining_op for value in applied.operands) else applied


class Nest:
    """What runs inside `root`. The counters are those of its affine loops; what is defined outside stays fixed."""

    def __init__(self, root: ir.Operation) -> None:
        self.root = root
        self._inner_blocks = {block for op in root.walk() for region in op.regions for block in region.blocks}
        if root.has_trait(ir.AffineScope):  # what its own body defines is fixed while it is in use
            self._inner_blocks -= {block for region in root.regions for block in region.blocks}

    def accesses(self, aliasing: ir.Aliasing) -> list[MemoryAccess]:
        """In the order in which they are written."""
        found: list[MemoryAccess] = []
        depths: dict[ir.Value, int] = {}
        pending = [(self.root, Place((), context_of(self.root)))]
        while pending:
            op, place = pending.pop()
            for kind, buffer in () if isinstance(op, Prefetch) else aliasing.effects(op):
                if kind != "allocate":
                    depth = depths.get(ir.viewed_buffer(buffer), 0) if buffer and depths else 0
                    found.append(self._access(op, buffer, kind != "read", place, depth))
                elif buffer is not None:
                    depths[buffer] = len(place.counters)
            for region in reversed(op.regions):
                inside = self.enter(region, place)
                pending += ((inner, inside) for inner in reversed(region.ops))
        return found

    def enter(self, region: ir.Region, place: Place) -> Place:
        """The place of `region`, whose op is at `place`."""
        op = region.parent
        if not isinstance(op, Structured):
            return place._replace(is_exact=False)
        counters = (*place.counters, *region.arguments[: len(op.induction_variables) if isinstance(op, ir.Loop) else 0])
        conditions = [self._kept(formula, counters) for formula in _conditions(region)]
        known = tuple(filter(None, conditions))
        return Place(counters, place.domain + known, place.is_exact and len(known) == len(conditions))

    def _kept(self, formula: Formula | None, counters: Sequence[ir.Value]) -> Formula | None:
        """`formula`, unless a value in it changes in ways that the counters do not tell."""
        varying = [value for value in formula.values if value.block in self._inner_blocks] if formula else []
        return formula if all(value in counters or self._is_fixed(value) for value in varying) else None

    def _is_fixed(self, value: ir.Value) -> bool:
        """A symbol, unless its affine scope is itself inside the nest."""
        op = value.defining_op
        while op is not None and op is not self.root and not op.has_trait(ir.AffineScope):
            op = op.parent_op
        return op is self.root and is_valid_symbol(value)

    def _access(
        self, op: ir.Operation, buffer: ir.Value | None, writes: bool, place: Place, depth: int
    ) -> MemoryAccess:
        access = MemoryAccess(op, buffer, writes, place.counters, place.domain, private_depth=depth)
        if not isinstance(op, Read | Write) or not _has_distinct_elements(op.memref.type):
            return access
        if op.memref.block in self._inner_blocks and not ir.is_allocation(op.memref):
            return access
        element = [self._kept(formula, place.counters) for formula in _element(op)]
        known = tuple(formula or Formula("true") for formula in element)
        return access._replace(element=known, is_exact=place.is_exact and all(element))


def _has_distinct_elements(type_: ir.MemRefType) -> bool:
    """Whether other subscripts mean other memory. Dynamic strides are trusted to."""
    if type_.layout is None:
        return True
    strided = type_.layout.strides_and_offset(type_.shape)
    if strided is None:
        return False
    reach = 0
    for stride, size in sorted((abs(s), n) for s, n in zip(strided[0], type_.shape, strict=True) if s != ir.DYNAMIC):
        if size != 1 and stride <= reach:
            return False
        reach += stride * (size - 1 if size != ir.DYNAMIC else 1)
    return True


def _terms(applied: AppliedMap) -> Iterator[tuple[str | None, Sequence[ir.Value]]]:
    applied = composed(applied)
    for result in applied.map.results:
        yield ir.isl_term(result, applied.map.num_dims), list(applied.operands)


def _element(op: Read | Write) -> Iterator[Formula | None]:
    type_, rank = op.transferred.type, op.memref.type.rank
    extents = (*[1] * rank, *(type_.shape if op.is_vector() and isinstance(type_, ir.VectorType) else ()))
    for axis, (term, values) in enumerate(_terms(op.applied_map)):
        extent = extents[len(extents) - rank + axis]
        text = f"e{axis} = {term}" if extent == 1 else f"{term} <= e{axis} < {term} + {extent}"
        yield Formula(text, values) if term else None


def _conditions(region: ir.Region) -> list[Formula | None]:
    """What holds on entry to a region of an affine op. None is what cannot be said."""
    op = region.parent
    if isinstance(op, For):
        return list(_range(op.induction_variables[0], op.lower_bound, op.upper_bound, op.step))
    if isinstance(op, Parallel):
        ranges = zip(op.induction_variables, op.bounds, op.steps, strict=True)
        return [formula for counter, bounds, step in ranges for formula in _range(counter, *bounds, step)]
    assert isinstance(op, If)
    tests = [
        Formula(f"{term} {'=' if is_equality else '>='} 0", values) if term else None
        for (term, values), is_equality in zip(_terms(op.constraints), op.condition.is_equality, strict=True)
    ]
    known = list(filter(None, tests))
    if region is op.then_region:
        return tests
    text = " and ".join(test.text for test in known)
    return [Formula(f"(not ({text}))", known[0].values) if len(known) == len(tests) else None]


def _range(counter: ir.Value, lower: AppliedMap, upper: AppliedMap, step: int) -> Iterator[Formula | None]:
    starts = list(_terms(lower))
    for relation, terms in (">=", starts), ("<", _terms(upper)):
        for term, values in terms:
            yield Formula(f"{{{len(values)}}} {relation} {term}", [*values, counter]) if term else None
    if step != 1:
        term, values = starts[0]
        is_known = term and len(starts) == 1 and step > 0
        yield Formula(f"({{{len(values)}}} - {term}) mod {step} = 0", [*values, counter]) if is_known else None


def context_of(op: ir.Operation) -> tuple[Formula, ...]:
    """What the affine ops around `op` say about the values that it can use."""
    known: list[Formula] = []
    while (region := op.parent_region) is not None and isinstance(region.parent, Structured):
        known += filter(None, _conditions(region))
        op = region.parent
    return tuple(known)


def is_at_least(op: ir.Operation, applied: AppliedMap, least: int) -> bool:
    """Whether every result of the map is known to be `least` or more where `op` runs."""
    applied = compose(applied)
    if (constants := applied.map.constant_results) is not None:
        return all(constant >= least for constant in constants)
    terms = [term for term, _ in _terms(applied) if term]
    sizes = [value for value in applied.operands if value.defining_op and value.defining_op.name in _SIZES]
    if len(terms) != len(applied.map.results) or not (sizes or isinstance(op.parent_op, Structured)):
        return False
    names = ir.Parameters()
    failure = Formula(f"({' or '.join(f'{term} < {least}' for term in terms)})", applied.operands)
    facts = [*context_of(op), *(Formula("{0} >= 0", [size]) for size in sizes), failure]
    return ir.is_empty_set(names.around(f": {names.conjunction(facts)}"))


def is_never_entered(region: ir.Region) -> bool:
    """Whether no values at all meet the conditions of a region of an affine op."""
    names = ir.Parameters()
    return ir.is_empty_set(names.around(f": {names.conjunction(filter(None, _conditions(region)))}"))
