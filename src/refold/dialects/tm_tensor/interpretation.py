"""Running the tm_tensor dialect, on all lines at once."""

from collections.abc import Sequence

import numpy as np

import refold.extend as ir
from refold.dialects.common.execution import deliver
from refold.dialects.tm_tensor.ops import Scan, Sort
from refold.extend import Array, Bulk, Frame, Lanes, UndefinedBehaviorError, interprets


def _lines(values: Sequence[ir.Value], dimension: int, frame: Frame) -> list[Bulk]:
    """With `dimension` first."""
    parts = [frame.bulk(value) for value in values]
    if len({part.shape for part in parts}) > 1:
        raise UndefinedBehaviorError(f"the operands differ in their sizes: {[list(part.shape) for part in parts]}")
    return [part.moved(lambda values: np.moveaxis(values, dimension, 0)) for part in parts]


@interprets(Scan)
def scan(op: Scan, frame: Frame) -> list[Array]:
    source, totals = _lines([op.inputs[0], op.outputs[0]], op.dimension, frame)
    total, lanes, rows = frame.bulk(op.outputs[1]), Lanes(frame), []
    if total.shape != source.shape[1:]:
        raise UndefinedBehaviorError(f"the accumulator has the sizes {list(total.shape)}, not {list(source.shape[1:])}")
    for index in range(source.shape[0]):
        if index:
            [total] = lanes.run(op.body, [total, source[index if op.inclusive else index - 1]])
        elif op.inclusive:
            total = source[0]
        rows.append(total)
    if rows:
        totals = Bulk.combined(lambda *values: np.stack(values), *rows)
    return deliver(op.outputs, [totals.moved(lambda values: np.moveaxis(values, 0, op.dimension)), total], frame)


@interprets(Sort)
def sort(op: Sort, frame: Frame) -> list[Array]:
    """Merges runs as the lowering does, so that both agree even where the body is no order, as with NaN."""
    lines = _lines(op.outputs, op.dimension, frame)
    length, lanes, width = lines[0].shape[0], Lanes(frame), 1
    across = np.indices(lines[0].shape[1:], sparse=True)
    while width < length and lines[0].size:
        starts = np.arange(0, length, 2 * width).reshape(-1, *[1] * len(across))
        middle, end = np.minimum(starts + width, length), np.minimum(starts + 2 * width, length)
        left, right, merged = starts + np.zeros(lines[0].shape[1:], int), middle, []
        for _ in range(min(2 * width, length)):
            pair = [(np.minimum(side, length - 1), *across) for side in (left, right)]
            [is_in_order] = lanes.run(op.body, [line[place] for line in lines for place in pair])
            if is_in_order.poison is not None and (is_in_order.poison & (left < middle) & (right < end)).any():
                raise UndefinedBehaviorError("the order of two elements is poison")
            takes_left = (left < middle) & ((right >= end) | is_in_order.values)
            merged.append(np.where(takes_left, left, right))
            left, right = left + takes_left, right + ~takes_left
        order = np.stack(merged, 1).reshape(-1, *lines[0].shape[1:])[:length]
        lines, width = [line[(order, *across)] for line in lines], 2 * width
    return deliver(
        op.outputs, [line.moved(lambda values: np.moveaxis(values, 0, op.dimension)) for line in lines], frame
    )
