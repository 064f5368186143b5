"""What may become of `tensor.empty` before bufferization."""

from collections.abc import Iterator

import refold.extend as ir
from refold.dialects import tensor
from refold.dialects.bufferization.one_shot.analysis import InPlaceAnalysis
from refold.dialects.bufferization.one_shot.driver import analyze
from refold.dialects.bufferization.one_shot.options import Options
from refold.dialects.bufferization.one_shot.tensor_flow import keeps_positions
from refold.dialects.bufferization.ops import AllocTensor, MaterializeInDestination, ToTensor
from refold.dialects.bufferization.steps import run_step
from refold.dialects.tensor.slices import SliceUpdate


@ir.pattern
def allocate_empty_tensor(op: tensor.Empty, rw: ir.Rewriter) -> None:
    rw.replace(op, AllocTensor(op.dynamic_sizes, op.type))


class EmptyTensorToAllocTensor(ir.Pass, name="empty-tensor-to-alloc-tensor"):
    """Replace each `tensor.empty` with a `bufferization.alloc_tensor`."""

    def run(self, op: ir.Operation) -> None:
        ir.apply_greedily(op, [allocate_empty_tensor], top_down=False)


class EliminateEmptyTensors(ir.Pass, name="eliminate-empty-tensors"):
    """Compute a tensor that is inserted into another right there, and not in a `tensor.empty`."""

    def run(self, op: ir.Operation) -> None:
        run_step(eliminate_empty_tensors, op)


def eliminate_empty_tensors(root: ir.Operation, rw: ir.Rewriter) -> None:
    """The elements of an empty tensor are unspecified, so those of the destination do as well."""
    analysis, dominance = analyze(root, Options(bufferize_function_boundaries=True)), ir.Dominance()
    for op in root.walk_post_order():
        if not isinstance(op, SliceUpdate | MaterializeInDestination):
            continue
        for use in list(_uses_of_empty_tensors(op.uses[0], analysis)):
            is_buffer = isinstance(op, MaterializeInDestination) and not op.results
            place = _place_for(op.operands[1:], use, dominance)
            if place is None or (is_buffer and op.attribute("restrict") is None):
                continue
            rw.position_before(place)
            rw.location = use.value.location
            if isinstance(op, SliceUpdate):
                part = rw.value(tensor.ExtractSlice.of(op.dest, op.window, op.source.type))
            elif is_buffer:
                type_ = op.source.type.replace(shape=op.dest.type.shape) if op.dest.type.has_rank else op.source.type
                part = rw.value(ToTensor(op.dest, type_, True, op.writable))
                rw.update(op, restrict=False)
            else:
                part = op.dest
            rw.set_operand(use, tensor.cast_to(part, use.value.type))


def _uses_of_empty_tensors(start: ir.Use, analysis: InPlaceAnalysis) -> Iterator[ir.Use]:
    """Those through which `start` has the very buffer of an empty tensor."""
    pending, seen = [start], {start}
    while pending:
        use = pending.pop()
        if isinstance(use.value.defining_op, tensor.Empty):
            yield use
        for source, _ in analysis.flow.sources.get(use.value, ()) if use.value.defining_op else ():
            aliases = analysis.flow.model(source.owner).operand_aliases(source, analysis)
            is_whole = any(alias.value is use.value and alias.is_whole for alias in aliases)
            if is_whole and source not in seen and keeps_positions(source.value, use.value):
                seen.add(source)
                pending.append(source)


def _place_for(needed: list[ir.Value], use: ir.Use, dominance: ir.Dominance) -> ir.Operation | None:
    """An op before which all of `needed` exist, and which is not after `use`."""
    afterwards = [
        value.defining_op.next if value.defining_op else value.block and value.block.first for value in needed
    ]
    for op in filter(None, (use.value.defining_op, *afterwards)):
        is_early = op is use.owner or dominance.properly_dominates(op, use.owner)
        if is_early and all(dominance.is_available(value, op) for value in needed):
            return op
    return None
