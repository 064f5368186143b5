"""The ways in which the memrefs among a function's arguments can lie to one another."""

from collections.abc import Iterator, Sequence
from itertools import islice, product

from refold.checking.runs.inputs import Sharing, may_alias
from refold.interfaces.symbols import Function
from refold.ir.builtin.shaped import DYNAMIC, MemRefType, ShapedType
from refold.ir.core.base import Type

_MOST_OVERLAPS = 150


def all_overlaps(function: Function) -> list[Sharing] | None:
    """None if they are too many."""
    inputs = function.signature.inputs
    groups = may_alias(function, inputs)
    if any(is_open(inputs[place]) for group in groups for place in group):
        return None
    spans = [{place: _span(inputs[place]) for place in group} for group in groups]
    layouts = [list(islice(_layouts(list(group), group), _MOST_OVERLAPS + 1)) for group in spans]
    choices = list(islice(product(*layouts), _MOST_OVERLAPS + 1))
    overlaps: list[Sharing] = [[starts for layout in each for starts in layout if len(starts) > 1] for each in choices]
    return list(filter(None, overlaps)) if len(choices) <= _MOST_OVERLAPS else None


def is_open(type_: Type) -> bool:
    """Whether values of the type differ in their sizes or their layout."""
    layout = type_.strides_and_offset() if isinstance(type_, MemRefType) else ((), 0)
    is_static = not isinstance(type_, ShapedType) or (type_.has_static_shape and not getattr(type_, "is_scalable", 0))
    return not is_static or layout is None or DYNAMIC in (*layout[0], layout[1])


def _span(type_: Type) -> int:
    """How many elements from its start a memref may reach."""
    layout = type_.strides_and_offset() if isinstance(type_, MemRefType) and not is_open(type_) else None
    if layout is None or not isinstance(type_, MemRefType):
        return 1
    return (
        1 + layout[1] + sum(max(size - 1, 0) * abs(stride) for size, stride in zip(type_.shape, layout[0], strict=True))
    )


def _layouts(places: Sequence[int], spans: dict[int, int]) -> Iterator[list[dict[int, int]]]:
    """Each has buffers, with the start of each argument in them: in a buffer of its own, or near others."""
    if not places:
        yield []
        return
    *earlier, last = places
    reach = sum(spans[place] for place in spans if place > last) + spans[last] - 1  # later ones may bridge a gap
    for layout in _layouts(earlier, spans):
        yield [*layout, {last: 0}]
        for number, starts in enumerate(layout):
            end = max(start + spans[place] for place, start in starts.items())
            for start in range(-reach, end + reach - spans[last] + 1):
                moved = {place: at - min(start, 0) for place, at in (starts | {last: start}).items()}
                yield [*layout[:number], moved, *layout[number + 1 :]]
