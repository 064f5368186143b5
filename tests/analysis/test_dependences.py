"""Dependences are those that running the loops shows, whether the cheap test or isl decides."""

import itertools
import random

import pytest

import refold
from refold.dialects import affine
from refold.dialects.affine.transforms.accesses import accesses_in
from refold.extend import Aliasing, Distances, dependence_between

SUBSCRIPTS = ["I", "J", "I + 1", "J - 2", "I * 2", "J * 2 + 1", "3", "4 - J", "I + J", "I floordiv 2", "J mod 3"]
INNER_BOUNDS = ["0", "4", "I", "I + 2", "5 - I", "I floordiv 2 + 1"]
DISTANCES = [
    (Distances.zero([]), lambda _: True),
    (Distances.zero([0, 1]), lambda step: step == (0, 0)),
    (Distances.forward([0, 1]), lambda step: step > (0, 0)),
    (Distances.forward([0, 1]) & Distances.forward([1, 0], -1), lambda step: step[0] > 0 > step[1]),
    (Distances.between(0, 2, 3) | Distances.between(1, most=-3), lambda step: 2 <= step[0] <= 3 or step[1] <= -3),
]


def value_of(text, i, j=0):
    return eval(text.replace("floordiv", "//").replace("mod", "%"), {"I": i, "J": j})


@pytest.mark.parametrize("seed", range(150))
def test_dependences_are_exact(seed):
    draw = random.Random(seed)
    rows, step, ends = draw.randint(0, 5), draw.choice([1, 1, 1, 2]), draw.sample(INNER_BOUNDS, 2)
    written, read = draw.choices(SUBSCRIPTS, k=(rank := draw.randint(1, 2))), draw.choices(SUBSCRIPTS, k=rank)
    lower, upper = (f"affine_map<(d) -> ({end.replace('I', 'd')})>(%i)" for end in ends)
    text = f"""func.func @f(%m: memref<{"?x" * rank}i8>, %x: i8) {{
      affine.for %i = 0 to {rows} {{
        affine.for %j = {lower} to {upper} step {step} {{
          affine.store %x, %m[{", ".join(written)}] : memref<{"?x" * rank}i8>
          %v = affine.load %m[{", ".join(read)}] : memref<{"?x" * rank}i8>
        }}
      }}
      return
    }}"""
    module = refold.parse(text.replace("I", "%i").replace("J", "%j"))
    nest = next(op for op in module.walk() if isinstance(op, affine.For))
    store, load = accesses_in(nest, Aliasing(nest))
    points = [(i, j) for i in range(rows) for j in range(*(value_of(end, i) for end in ends), step)]
    steps = {
        (second[0] - first[0], second[1] - first[1])
        for first, second in itertools.product(points, points)
        if [value_of(each, *first) for each in written] == [value_of(each, *second) for each in read]
    }
    for distances, holds in DISTANCES:
        expected, found = set(filter(holds, steps)), dependence_between(store, load, distances)
        assert found.distance in expected if found else not expected
