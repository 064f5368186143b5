"""The memory accesses of affine code, and the conditions under which they run, as integer sets."""

from typing import final

import refold.extend as ir
from refold.dialects.affine.control import If, Structured
from refold.dialects.affine.memory import Prefetch, Read, VectorLoad, VectorStore, Write
from refold.dialects.affine.scopes import is_valid_symbol
from refold.dialects.affine.transforms.conditions import conditions_in, context_of, terms_of
from refold.extend import Aliasing, Formula, MemoryAccess, is_allocation, viewed_buffer

_ANYWHERE = Formula("true")


@final
class _Place:
    """The points at which a block runs. Without `is_exact`, it may skip some, or run several times at one."""

    def __init__(self, counters: tuple[ir.Value, ...], domain: tuple[Formula, ...], is_exact: bool) -> None:
        self.counters = counters
        self.domain = domain
        self.is_exact = is_exact


def accesses_in(root: ir.Operation, aliasing: Aliasing) -> list[MemoryAccess]:
    """In the order of the text. The counters are those of affine loops; what is defined outside `root` stays fixed."""
    nest = _Nest(root, aliasing)
    nest.visit(root, _Place((), tuple(context_of(root)), True))
    return nest.accesses


@final
class _Nest:
    def __init__(self, root: ir.Operation, aliasing: Aliasing) -> None:
        self.root = root
        self.aliasing = aliasing
        self.accesses: list[MemoryAccess] = []
        self._inner_blocks: set[ir.Block] = set()
        self._private_depths: dict[ir.Value, int] = {}

    def visit(self, op: ir.Operation, place: _Place) -> None:
        if isinstance(op, (Read, Write)):
            self.accesses.append(self._transfer(op, op.memref, place))
            return
        for kind, buffer in [] if isinstance(op, Prefetch) else self.aliasing.effects(op):
            if kind != "allocate":
                self.accesses.append(self._access(op, buffer, kind != "read", place))
            elif buffer is not None:
                self._private_depths[buffer] = len(place.counters)
        for region in op.regions:
            if op is not self.root or not op.has_trait(ir.AffineScope):  # what its body defines is fixed while in use
                self._inner_blocks.update(region.blocks)
            inside = self._enter(region, place)
            for inner in region.ops:
                self.visit(inner, inside)

    def _enter(self, region: ir.Region, place: _Place) -> _Place:
        op = region.parent
        if not isinstance(op, Structured):
            return _Place(place.counters, place.domain, False)
        counters = place.counters if isinstance(op, If) else place.counters + tuple(_counters_of(op))
        conditions = conditions_in(region)
        known = [formula for formula in conditions if formula is not None and self._is_known(formula, counters)]
        return _Place(counters, place.domain + tuple(known), place.is_exact and len(known) == len(conditions))

    def _is_known(self, formula: Formula, counters: tuple[ir.Value, ...]) -> bool:
        """Not if a value in it changes in ways that the counters do not tell."""
        return all(
            value in counters or value.block not in self._inner_blocks or self._is_fixed(value)
            for value in formula.values
        )

    def _is_fixed(self, value: ir.Value) -> bool:
        """A symbol, unless its affine scope is itself inside the nest."""
        op = value.defining_op
        while op is not None and op is not self.root and not op.has_trait(ir.AffineScope):
            op = op.parent_op
        return op is self.root and is_valid_symbol(value)

    def _access(self, op: ir.Operation, buffer: ir.Value | None, writes: bool, place: _Place) -> MemoryAccess:
        depths = self._private_depths
        depth = depths.get(viewed_buffer(buffer), 0) if buffer is not None and depths else 0
        return MemoryAccess(op, buffer, writes, place.counters, place.domain, (), False, depth)

    def _transfer(self, op: Read | Write, buffer: ir.Value, place: _Place) -> MemoryAccess:
        access = self._access(op, buffer, isinstance(op, Write), place)
        if _has_distinct_elements(op.memref.type) and (buffer.block not in self._inner_blocks or is_allocation(buffer)):
            element = [
                each if each is not None and self._is_known(each, place.counters) else _ANYWHERE
                for each in _element(op)
            ]
            access.element = tuple(element)
            access.is_exact = place.is_exact and _ANYWHERE not in element
        return access


def _counters_of(op: ir.Operation) -> list[ir.Value]:
    return list(op.induction_variables) if isinstance(op, ir.Loop) else []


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


def _element(op: Read | Write) -> list[Formula | None]:
    terms = terms_of(op.map, op.map_operands)
    vector = op.transferred.type if isinstance(op, (VectorLoad, VectorStore)) else None
    lanes = vector.shape if isinstance(vector, ir.VectorType) else ()
    for axis, term in enumerate(terms):
        lane = axis + len(lanes) - len(terms)
        if term is not None and (lane < 0 or lanes[lane] == 1):
            term.text = f"e{axis} = {term.text}"
        elif term is not None:
            terms[axis] = Formula(f"{term.text} <= e{axis} < {term.text} + {lanes[lane]}", term.values)
    return terms
