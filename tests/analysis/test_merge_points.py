"""Merge points and nearest definitions on random graphs, against slow statements of what they mean."""

import random

import pytest

import refold as ir
from refold.analysis.merge_points import ControlFlow, Definitions


def random_flow(rng):
    count = rng.randint(2, 10)
    targets = [", ".join(f"^b{rng.randrange(1, count)}" for _ in range(rng.randint(1, 3))) for _ in range(count)]
    blocks = [f'^b{number}: "user.branch"()[{listed}] : () -> ()' for number, listed in enumerate(targets)]
    module = ir.parse("func.func @f() {\n" + "\n".join(blocks) + "\n}", allow_unregistered=True)
    return ControlFlow(module.walk()[1].regions[0])


def is_live_into(block, writers, readers):
    seen, pending = set(), [block]
    while pending:
        current = pending.pop()
        if current in readers:
            return True
        if current not in seen and current not in writers:
            seen.add(current)
            pending.extend(current.successors)
    return False


def iterated_frontier(flow, blocks):
    dominates, found = flow.tree.dominates, set()
    for _ in flow.numbers:
        found |= {
            join
            for source in blocks | found
            for join in flow.numbers
            if any(dominates(source, predecessor) for predecessor in flow.predecessors(join))
            and (source is join or not dominates(source, join))
        }
    return found


@pytest.mark.parametrize("seed", range(5))
def test_merge_points_are_the_live_part_of_the_iterated_frontier(seed):
    rng = random.Random(seed)
    for _ in range(60):
        flow = random_flow(rng)
        entry = next(iter(flow.numbers))
        writers, readers = ({block for block in flow.numbers if rng.random() < 0.3} for _ in range(2))
        expected = {block for block in iterated_frontier(flow, writers) if is_live_into(block, writers, readers)}
        assert flow.merge_points(entry, writers, readers) == expected


@pytest.mark.parametrize("seed", range(5))
def test_definitions_find_the_nearest_dominator(seed):
    rng = random.Random(seed)
    for _ in range(60):
        flow = random_flow(rng)
        chosen = {block for block in flow.numbers if block.is_entry or rng.random() < 0.4}
        definitions = Definitions(flow, chosen)
        for block in flow.numbers:
            nearest = block
            while nearest not in chosen:
                nearest = flow.tree.immediate_dominator(nearest)
            assert definitions.at_exit(block) is nearest
