"""One process that handles many modules, in turn or in threads, and that may be interrupted."""

import gc
import json
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import programs
import pytest

import refold as ir
from refold.bytecode.reader import read_source
from refold.bytecode.writer import write_source
from refold.ir.definitions.definition import OpDefinition
from refold.ir.support import registry
from refold.ir.support.stack import on_deep_stack
from refold.text.io import parse_source


def distinct_module(n):
    """Its symbol, vector type, map, location and other attributes are its own."""
    return f"""func.func @f{n}(%i: index) {{
      %c = arith.constant dense<{n}.5> : vector<{n + 1}xf32> loc("file{n}":{n}:1)
      %j = affine.apply affine_map<(d0) -> (d0 * {n + 2})>(%i)
      "other.op"(%c, %j) {{key{n} = #other.thing<{n}>}} : (vector<{n + 1}xf32>, index) -> ()
      return
    }}"""


def living(*classes):
    while gc.collect():
        pass
    return sum(isinstance(item, classes) for item in gc.get_objects())


def test_no_ir_and_no_data_is_left_of_a_thousand_modules():
    kinds = ir.Operation, ir.Block, ir.Value, ir.DenseElementsAttr, ir.OpaqueAttr
    ir.opt(distinct_module(1000), "canonicalize", allow_unregistered=True)  # rules hold ops of their own
    before = living(*kinds)
    for n in range(1000):
        ir.opt(distinct_module(n), "canonicalize", allow_unregistered=True)
        if n % 20 == 0:
            source = parse_source(distinct_module(n), allow_unregistered=True)
            read_source(write_source(source), "-", allow_unregistered=True)
            with pytest.raises(ir.DiagnosticError):
                ir.parse(distinct_module(n))
    assert living(*kinds) < before + 20  # the last `source`


def test_what_is_remembered_of_kinds_of_ops_is_bounded():
    before = living(OpDefinition), living(ir.IntegerAttr)
    for start in range(0, 20_000, 1000):
        lines = [f"%{n} = arith.constant {n}" for n in range(start, start + 1000)]
        lines += [f'"other.op{n}"() : () -> ()' for n in range(start, start + 250)]
        ir.parse("\n".join(lines), allow_unregistered=True)
    assert living(OpDefinition) < before[0] + 4200
    assert living(ir.IntegerAttr) < before[1] + 17_000


def test_garbage_is_collected_while_another_call_runs():
    started, release = threading.Event(), threading.Event()
    other = threading.Thread(target=on_deep_stack, args=[lambda: (started.set(), release.wait())])
    text = "%0 = arith.constant 1 : i8\n" + "".join(f"%{n + 1} = arith.addi %{n}, %{n} : i8\n" for n in range(200))
    before = living(ir.Operation)
    other.start()
    try:
        started.wait()
        for _ in range(50):
            ir.parse(text)
        assert sum(isinstance(item, ir.Operation) for item in gc.get_objects()) - before < 25 * 200
    finally:
        release.set()
        other.join()
    assert gc.isenabled()


FIRST_USE = """
import json, sys, threading
import refold

jobs = json.load(sys.stdin)
barrier, results = threading.Barrier(len(jobs)), [None] * len(jobs)

def work(number, text, pipeline):
    barrier.wait()
    results[number] = refold.opt(text, pipeline)

sys.setswitchinterval(1e-5)
threads = [threading.Thread(target=work, args=(number, *job)) for number, job in enumerate(jobs)]
[thread.start() for thread in threads]
[thread.join() for thread in threads]
json.dump(results, sys.stdout)
"""
LOWERING = "convert-vector-to-scf,expand-strided-metadata,lower-affine,convert-scf-to-cf,convert-to-llvm"


@pytest.mark.parametrize("seed", range(2))
def test_threads_that_load_dialects_and_passes_at_once(seed):
    tests = Path(__file__).parents[1]
    jobs = [
        (programs.module(seed + n, 1, 15), steps) for n, steps in enumerate(["canonicalize", "mem2reg,sccp,inline"])
    ]
    jobs += [(path.read_text(), f"canonicalize,{LOWERING}") for path in sorted(tests.glob("lowering/*.mlir"))]
    jobs += [((tests / "inputs/instructions.mlir").read_text(), "sroa,mem2reg,canonicalize")]
    jobs += [(programs.module(seed, 1, 5), LOWERING), *jobs]
    done = subprocess.run(
        [sys.executable, "-c", FIRST_USE], input=json.dumps(jobs), capture_output=True, text=True, timeout=300
    )
    assert not done.stderr, done.stderr
    assert json.loads(done.stdout) == [ir.opt(*job) for job in jobs]


def test_an_interrupt_stops_the_work():
    stopped = []

    class Endless(ir.Pass):
        def run(self, op):
            try:
                signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
                while True:
                    time.sleep(0.001)
            finally:
                stopped.append(True)

    limit = sys.getrecursionlimit()
    with pytest.raises(KeyboardInterrupt):
        ir.Pipeline(Endless()).run(ir.parse(""))
    assert stopped
    assert gc.isenabled() and sys.getrecursionlimit() == limit


def test_a_rule_that_comes_while_the_others_are_sorted_is_not_lost(monkeypatch):
    listing = registry.Listing()

    def sort_and_be_interrupted(entries, key):
        ordered = sorted(entries, key=key)
        monkeypatch.undo()
        listing.add("second", ir.parse)
        return ordered

    listing.add("first", ir.opt)
    monkeypatch.setattr(registry, "sorted", sort_and_be_interrupted, raising=False)
    assert listing.ordered() == ["first"]
    assert set(listing.ordered()) == {"first", "second"}
