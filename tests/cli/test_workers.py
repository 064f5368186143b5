"""Worker processes change nothing that is printed or reported."""

import os
import sys

import programs
import pytest

from refold.cli import job, opt, workers
from refold.ir.core.diagnostics import emit
from refold.ir.support import registry
from refold.passes.simplify import CSE

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="workers are for Linux"),
    pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning"),
]
PIPELINE = "--pass-pipeline=builtin.module(symbol-dce,func.func(canonicalize,cse))"


@pytest.fixture
def run(monkeypatch, tmp_path, capfd):
    """`run(text)` gives the status, the output and the diagnostics, having checked them against one process's."""
    forks, fork = [], os.fork
    monkeypatch.setattr(job, "FEWEST_BYTES_FOR_WORKERS", 0)
    monkeypatch.setattr(workers, "FEWEST_OPS_FOR_A_WORKER", 1)
    monkeypatch.setattr(registry, "has_users_declarations", False)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1, 2})
    monkeypatch.setattr(os, "fork", lambda: forks.append(1) or fork())

    def both_ways(text, *flags, workers=2):
        (tmp_path / "in.mlir").write_text(text)
        arguments = [str(tmp_path / "in.mlir"), PIPELINE, *flags]
        alone = opt.run([*arguments, "--mlir-disable-threading"]), *capfd.readouterr()
        assert not forks
        assert (opt.run(arguments), *capfd.readouterr()) == alone
        assert len(forks) == workers
        return alone

    return both_ways


def functions(*attributes):
    body = "%k = arith.constant 2 : i32\n%r = arith.addi %k, %k : i32\nreturn {{app.a = {}}} %r : i32"
    return "".join(f"func.func @f{n}() -> i32 {{\n{body.format(each)}\n}}\n" for n, each in enumerate(attributes))


def shifted(number):
    return f"affine_map<(d0) -> (d0 + {number})>"


@pytest.mark.parametrize("flags", [[], ["--mlir-print-local-scope"]])
def test_generated_functions(run, flags):
    status, output, _ = run(programs.module(3, 9, 20), *flags)
    assert status == 0
    assert output.count("func.func") >= 9


def test_aliases_are_numbered_by_the_whole_file(run):
    nested = f'loc(fused<{shifted(9)}>["a":1:2, "b"])'
    inner = functions(shifted(3), shifted(1), nested, f"[{shifted(5)}, {shifted(3)}]", shifted(2), nested)
    between = f'memref.global "public" @g : memref<i32> {{app.a = {shifted(4)}}}\nfunc.func @f2'
    text = f"module attributes {{app.a = {shifted(2)}}} {{\n{inner.replace('func.func @f2', between)}}}"
    assert run(text)[1].count("= affine_map") == 6


@pytest.mark.parametrize("attribute", ["distinct[{}]<>", "dense_resource<blob{}> : tensor<1xi8>"])
@pytest.mark.parametrize("place", range(3))
def test_what_only_the_whole_file_can_name(run, attribute, place):
    attributes = [shifted(1), shifted(2), shifted(3)]
    attributes[place] = f"[{attribute.format(7)}, {attribute.format(8)}]"
    assert run(functions(*attributes))[1].count("arith.constant 4") == 3


def test_diagnostics_come_in_order_up_to_the_first_error(run, monkeypatch):
    def complain(self, op):
        if op.sym_name == "f4":
            raise op.error("fails")
        emit("warning", op.location, f"in {op.sym_name}")

    monkeypatch.setattr(CSE, "run", complain)
    status, _, diagnostics = run(functions(*range(6)))
    assert status == 1
    assert [name for name in ("f0", "f1", "f2", "f3", "f5") if f"in {name}" in diagnostics] == ["f0", "f1", "f2", "f3"]


def test_a_worker_that_dies_costs_only_time(run, monkeypatch):
    first, merge = os.getpid(), CSE.run
    monkeypatch.setattr(CSE, "run", lambda self, op: merge(self, op) if os.getpid() == first else os._exit(1))
    assert run(functions(1, 2, 3))[1].count("arith.constant 4") == 3


@pytest.mark.parametrize("flag", ["--mlir-print-op-generic", "--mlir-print-debuginfo", "--mlir-print-ir-after-all"])
def test_flags_that_need_one_process(run, flag):
    assert run(functions(1, 2, 3), flag, workers=0)[0] == 0
