"""Timing `refold.jit` beside the framework that wrote a model."""

import argparse
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from measuring import chart

import refold


class Entry(NamedTuple):
    """A model as MLIR, its arguments, and a call of the framework that gives the same results."""

    text: str
    arguments: Sequence[Any]
    rival: Callable[[], Sequence[Any]]


def options(description: str | None, names: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("names", nargs="*", default=names, help=" ".join(names))
    parser.add_argument("--threads", type=int, default=1, help="with more than one, times are wall times")
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--profile", action="store_true", help="also list the slowest kernels")
    parser.add_argument("--chart", type=Path)
    return parser.parse_args()


def race(rival: str, enter: Callable[[str], Entry], options: argparse.Namespace) -> None:
    """The two sides take turns, and each is given its best time. Results that differ end the race."""
    clock = time.process_time if options.threads == 1 else time.perf_counter

    def timed(call: Callable[..., Any], *arguments: Any, **keywords: Any) -> tuple[float, Any]:
        start = clock()
        result = call(*arguments, **keywords)
        return clock() - start, result

    print(f"| Model | Compiling | refold | {rival} | Time |\n" + "|---" * 5 + "|")
    ratios = {}
    for name in options.names:
        entry = enter(name)
        compiling, compiled = timed(refold.jit, entry.text, threads=options.threads)
        results = compiled.main(*entry.arguments)
        for got, want in zip(results if isinstance(results, tuple) else [results], entry.rival(), strict=True):
            np.testing.assert_allclose(got, want, rtol=1e-3, atol=1e-4 * np.abs(np.asarray(want)).max(), err_msg=name)
        turns = [(timed(compiled.main, *entry.arguments)[0], timed(entry.rival)[0]) for _ in range(options.runs)]
        ours, theirs = map(min, zip(*turns, strict=True))
        ratios[name] = ours / theirs
        print(
            f"| {name} | {compiling:.1f} s | {ours * 1e3:.1f} ms | {theirs * 1e3:.1f} ms | {ratios[name]:.2f}x |",
            flush=True,
        )
        for kernel in compiled.profile()[:8] if options.profile else ():
            print(str(kernel)[:100])
    if options.chart:
        options.chart.write_text(chart(ratios, rival))
