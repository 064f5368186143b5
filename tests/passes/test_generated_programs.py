"""Properties that hold for every program of `programs`."""

import random

import programs
import pytest

import refold as ir

SEEDS = range(4)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("generic", [False, True])
def test_text_round_trips_with_locations(seed, generic):
    original = ir.opt(programs.module(seed, 2, 25), debug_info=True)
    assert ir.opt(ir.opt(original, generic=generic, debug_info=True), debug_info=True) == original


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("pipeline", ["canonicalize,cse", "canonicalize{top-down=false}", "constant-fold,cse"])
def test_passes_keep_the_value(seed, pipeline, execute):
    text = programs.module(seed, 4, 40)
    simplified = ir.opt(text, pipeline)
    assert simplified.count("\n") < text.count("\n")
    assert execute(simplified) == execute(text)


@pytest.mark.parametrize("generic", [False, True])
def test_damaged_text_is_refused_or_stays_valid(generic):
    rng = random.Random(1)
    words = ir.opt(programs.module(3, 1, 12), generic=generic).split(" ")
    refused = 0
    for _ in range(150):
        damaged = list(words)
        damaged[rng.randrange(len(words))] = rng.choice([*words, ""])
        try:
            simplified = ir.opt(" ".join(damaged), "canonicalize")
        except ir.DiagnosticError:
            refused += 1
        else:
            ir.parse(simplified)
    assert 0 < refused < 150
