"""The array language of examples/arrays.py: casts at calls, shape inference and remarks."""

import runpy
from pathlib import Path

import numpy as np
import pytest

import refold as ir
from refold.extend import handle_diagnostics


@pytest.fixture(scope="module")
def example():
    with ir.registry_scope():
        yield runpy.run_path(str(Path(__file__).parent.parent / "examples" / "arrays.py"))


@pytest.mark.parametrize(("rows", "columns"), [(3, 2), (1, 4)])
def test_it_computes_what_numpy_does(example, rows, columns):
    rng, python = np.random.default_rng(0), {}
    exec(example["PROGRAM"], python)
    a, b = rng.random((rows, columns)), rng.random((columns, 5))
    np.testing.assert_allclose(example["run"](example["PROGRAM"], "main", a, b), python["main"](a, b))


def test_shapes_that_do_not_fit_are_an_error_at_their_line(example):
    with pytest.raises(ir.DiagnosticError, match=r"<arrays>:2:12: error: .*cannot compute \(2, 3\) @ \(2, 3\)"):
        example["run"]("def f(a):\n    return a @ a", "f", np.ones((2, 3)))


def test_recursion_gets_a_remark_and_leaves_shapes_unknown(example):
    remarks = []
    with handle_diagnostics(remarks.append), pytest.raises(ir.DiagnosticError, match="rank of an operand is not known"):
        example["run"]("def g(a):\n    return g(a)\ndef f(a):\n    return g(a).T", "f", np.ones((2, 3)))
    assert "<arrays>:4:12: remark: not inlined: the callee is recursive" in [remark.render() for remark in remarks]


def test_each_return_of_a_callee_gets_its_cast(example):
    text = """func.func private @pick(%a: tensor<*xf64>) -> tensor<*xf64> {
      cf.br ^next
    ^next:
      return %a : tensor<*xf64>
    }
    func.func @f(%a: tensor<2x2xf64>) -> tensor<2x2xf64> {
      %r = "arrays.call"(%a) <{callee = @pick}> : (tensor<2x2xf64>) -> tensor<2x2xf64>
      return %r : tensor<2x2xf64>
    }"""
    output = ir.opt(text, "inline{default-pipeline=cse}")
    assert (output.count("arrays.cast"), output.count("cf.br"), "arrays.call" in output) == (2, 2, False)
