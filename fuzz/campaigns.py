"""Where each fuzzer's inputs come from."""

import os
import random
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import seeds
from findings import Check, Findings
from mutations import Mutator
from properties import check_bytecode, check_mutant, check_pipeline, check_text, with_pipeline

from refold.bytecode.writer import write_source
from refold.text.io import parse_source

CHECKS: dict[str, Check] = {
    "text": check_text,
    "bytecode": check_bytecode,
    "structure": check_mutant,
    "pipelines": check_pipeline,
}
_STARTING_INPUTS = 600  # libFuzzer runs them all before it begins


def mutant(mutator: Mutator, data: bytes, rng: random.Random, findings: Findings) -> bytes:
    """Mutating parses and prints, so it can find faults too."""
    mutator.data = data
    findings.attempt(lambda: mutator.mutate(rng), lambda: mutator.data)
    return mutator.data


def mutants(mutator: Mutator, rng: random.Random, findings: Findings) -> Iterator[bytes]:
    while True:
        yield mutant(mutator, rng.choice(mutator.valid_texts).encode(), rng, findings)


def programs(rng: random.Random) -> Iterator[bytes]:
    while True:
        yield with_pipeline(seeds.generated(rng.getrandbits(32), rng.randint(1, 3), rng.randint(2, 25)), rng)


def bytecode_of(text: str, rng: random.Random) -> bytes:
    return write_source(parse_source(text, allow_unregistered=True), rng.choice([0, 1, 2, 3, 4, 5, 6, 6, 6, 6]))


def _guided(fuzzer: str, folder: Path, findings: Findings, texts: Sequence[str], seconds: int, seed: int) -> None:
    """Runs atheris, which does not return."""
    import atheris

    rng, corpus = random.Random(seed), folder / "corpus"
    texts = rng.sample(texts, min(len(texts), _STARTING_INPUTS))
    mutator = Mutator(texts)
    corpus.mkdir(exist_ok=True)
    starts = (
        [text.encode() for text in texts] if fuzzer == "text" else [bytecode_of(t, rng) for t in mutator.valid_texts]
    )
    for number, data in enumerate(starts):
        (corpus / f"seed-{seed}-{number}").write_bytes(data)
    (folder / "dictionary").write_text("".join(f'"{word}"\n' for word in seeds.dictionary()))

    def mutate(data: bytes, max_size: int, choice: int) -> bytes:
        if fuzzer == "text" and choice % 4 == 0:
            return mutant(mutator, data, random.Random(choice), findings)[:max_size]
        changed: bytes = atheris.Mutate(data, max_size)
        return changed

    def execute(data: bytes) -> None:
        findings.run(CHECKS[fuzzer], data)
        if time.monotonic() > deadline:
            print(findings.summary(), flush=True)
            os._exit(bool(findings.kinds))

    deadline = time.monotonic() + seconds
    flags = [
        f"-seed={seed}",
        "-max_len=8000",
        f"-dict={folder}/dictionary",
        f"-artifact_prefix={folder}/",
        "-timeout=120",
    ]
    atheris.Setup([sys.argv[0], str(corpus), *flags], execute, custom_mutator=mutate)
    atheris.Fuzz()


def _replay(folder: Path, findings: Findings) -> None:
    for fuzzer, check in CHECKS.items():
        for path in sorted([*folder.glob(f"{fuzzer}/corpus/*"), *folder.glob(f"{fuzzer}/*.input")]):
            findings.run(check, path.read_bytes())


def run(fuzzer: str, folder: Path, seconds: int, seed: int, more_seeds: Sequence[Path]) -> int:
    findings, rng = Findings(folder / fuzzer), random.Random(seed)
    if fuzzer == "replay":
        _replay(folder, findings)
    elif fuzzer in ("text", "bytecode"):
        _guided(fuzzer, folder / fuzzer, findings, seeds.texts(more_seeds), seconds, seed)
    else:
        inputs = programs(rng) if fuzzer == "pipelines" else mutants(Mutator(seeds.texts(more_seeds)), rng, findings)
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            findings.run(CHECKS[fuzzer], next(inputs))
    print(findings.summary())
    return bool(findings.kinds)
