"""A short, seeded run of each fuzzer in fuzz/, without coverage guidance."""

import random
import sys
from itertools import islice
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).parent.parent / "fuzz"))

import campaigns
import properties
import seeds
from findings import BrokenPropertyError
from mutations import Mutator

import refold as ir


@pytest.fixture(scope="module")
def mutator():
    """From a few files that seldom change, since other seeds make another run."""
    paths = [*sorted(seeds.TESTS.glob("lit/*/syntax.mlir")), seeds.TESTS / "lit/llvm/ops.mlir"]
    texts = [text for path in paths for text in seeds.pieces(path.read_text()) if len(text) < 2500]
    return Mutator(texts)


def test_text_of_all_dialects_with_changed_structure(mutator):
    rng, valid = random.Random(1), 0
    for _ in range(120):
        mutator.data = rng.choice(mutator.valid_texts).encode()
        mutator.mutate(rng)
        properties.check_mutant(mutator.data)
        valid += seeds.parsed(mutator.data.decode()) is not None
    assert 15 < valid < 105


def test_bytecode_of_all_dialects_spliced(mutator):
    rng, valid = random.Random(2), 0
    for text in mutator.valid_texts:
        data = campaigns.bytecode_of(text, rng)
        for _ in range(4):
            target, source, size = rng.randrange(len(data)), rng.randrange(len(data)), rng.randint(1, 3)
            valid += properties.check_bytecode(data[:target] + data[source : source + size] + data[target + size :])
    assert 10 < valid < 2 * len(mutator.valid_texts)


def test_random_pipelines_keep_the_result():
    for data in islice(campaigns.programs(random.Random(3)), 12):
        properties.check_pipeline(data)


def test_a_pass_that_changes_the_result_is_found(monkeypatch):
    def break_constants(self, module, **options):
        module.walk()[2].set_attribute("value", ir.IntegerAttr(2))

    monkeypatch.setattr(ir.Pipeline, "run", break_constants)
    with pytest.raises(BrokenPropertyError, match="cse changes the result"):
        properties.check_pipeline(b"// cse\nfunc.func @main() -> i64 { %0 = arith.constant 1\n return %0 : i64 }")
