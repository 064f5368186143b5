"""Settling before the run what a `bufferization.dealloc` would have to find out by comparing addresses."""

from collections import Counter

import refold.extend as ir
from refold.dialects import arith
from refold.dialects.bufferization import rules
from refold.dialects.bufferization.deallocation.origins import OriginAnalysis
from refold.dialects.bufferization.ops import Dealloc
from refold.dialects.bufferization.rules import set_candidates


def _also_owned_if(op: Dealloc, result: ir.Value, condition: ir.Value, rw: ir.Rewriter) -> None:
    rw.position_after(op)
    rw.replace_uses(result, arith.OrI(result, condition))


def simplify_deallocations(root: ir.Operation) -> None:
    """Drop and split off what is known to alias, or known not to."""
    origins = OriginAnalysis()
    same = origins.is_same_allocation

    @ir.pattern
    def keep_what_is_retained(op: Dealloc, rw: ir.Rewriter) -> None:
        remaining = []
        for buffer, condition in op.candidates:
            answers = [same(retained, buffer) for retained in op.retained]
            if None in answers or True not in answers:
                remaining.append((buffer, condition))
                continue
            for result, is_same in zip(op.results, answers, strict=True):
                if is_same:
                    _also_owned_if(op, result, condition, rw)
        set_candidates(op, remaining, rw)

    @ir.pattern
    def drop_unrelated_retained(op: Dealloc, rw: ir.Rewriter) -> None:
        related = [any(same(retained, buffer) is not False for buffer in op.memrefs) for retained in op.retained]
        if not all(related):
            false = rw.value(arith.Constant.of(0, ir.i1))
            retained = [buffer for buffer, is_related in zip(op.retained, related, strict=True) if is_related]
            results = iter(rw.insert(Dealloc(op.memrefs, op.conditions, retained)).results)
            rw.replace(op, [next(results) if is_related else false for is_related in related])

    @ir.pattern
    def split_off_unrelated_candidates(op: Dealloc, rw: ir.Rewriter) -> None:
        """By counting, as a large function frees thousands of buffers at once."""
        found = [origins.of(buffer) for buffer in op.memrefs]
        claims = Counter(value for each in found for value in each.values)
        old = sum(not each.are_allocations for each in found)
        if len(found) < 2 or not all(each.are_allocations_or_arguments for each in found):
            return
        remaining, parts = [], []
        for (buffer, condition), each in zip(op.candidates, found, strict=True):
            if (each.are_allocations or old == 1) and all(claims[value] == 1 for value in each.values):
                parts.append(rw.insert(Dealloc([buffer], [condition], op.retained)))
            else:
                remaining.append((buffer, condition))
        set_candidates(op, remaining, rw)
        rw.position_after(op)
        for result in op.results if parts else ():
            uses, owned = result.uses, result
            for part in parts if uses else ():
                owned = rw.value(arith.OrI(owned, part.results[result.index]))
            for use in uses:
                rw.set_operand(use, owned)

    @ir.pattern
    def hand_over_certain_ownership(op: Dealloc, rw: ir.Rewriter) -> None:
        """A retained view of what is surely owned is surely owned. If all are, those buffers need no check."""
        certain = [(buffer, condition) for buffer, condition in op.candidates if ir.constant(condition)]
        matches = [[pair for pair in certain if same(retained, pair[0])] for retained in op.retained]
        for result, pairs in zip(op.results, matches, strict=True):
            if pairs and result.has_uses():
                rw.replace_uses(result, pairs[0][1])
        if all(matches):
            set_candidates(op, [pair for pair in op.candidates if not any(pair in pairs for pairs in matches)], rw)

    patterns = [keep_what_is_retained, drop_unrelated_retained, split_off_unrelated_candidates]
    ir.apply_greedily(root, [*patterns, hand_over_certain_ownership, *rules.DEALLOC_PATTERNS], top_down=False)
