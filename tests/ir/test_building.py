import inspect

import numpy as np
import pytest

import refold as ir
from refold.dialects import arith, func, scf


def test_locations_are_the_callers_lines():
    module = ir.Module()
    b = ir.Builder(module)
    first = inspect.currentframe().f_lineno + 1
    with func.define(b, "f", [ir.index]) as (n,):
        with scf.loop(b, 0, n):
            b.insert(arith.AddI(n, n))
        b.insert(func.Return())
    ir.verify(module)
    lines = {op.name: (op.location.file, op.location.line - first) for op in module.walk()[1:]}
    assert [lines[name] for name in ("func.func", "scf.for", "arith.addi", "func.return")] == [
        (__file__, offset) for offset in range(4)
    ]


def test_misuse_raises_where_it_happens():
    b = ir.Builder(ir.Module())
    with func.define(b, "f", [ir.i32]) as (x,):
        gone = b.insert(arith.AddI(x, x))
        result = gone.result
        gone.erase()
        with pytest.raises(ValueError, match="may have been erased"):
            b.insert(arith.AddI(result, x))
        with pytest.raises(ValueError, match="has been erased"):
            b.insert(gone)
        with pytest.raises(ir.DiagnosticError, match="must be floating-point-like"):
            b.insert(arith.AddF(x, x))
        with pytest.raises(TypeError, match="expected a value"):
            arith.AddI(x, 3)
        with pytest.raises(ValueError, match="must end by yielding 1"), scf.loop(b, 0, 4, carrying=[x]):
            pass
    with func.define(b, "g", []), pytest.raises(ValueError, match="belongs to another function"):
        b.insert(arith.AddI(x, x))


def test_match_looks_through_operands():
    x, y = ir.Block([ir.i32, ir.i32]).arguments
    match arith.AddI(arith.MulI(x, y), x):
        case arith.AddI(ir.Def(arith.SubI()), _):
            found = None
        case arith.AddI(ir.Def(arith.MulI(a, b)), c):
            found = a, b, c
    assert found == (x, y, x)


def test_assigning_to_a_field_changes_the_op():
    x, y = ir.Block([ir.i32, ir.i32]).arguments
    op = arith.AddI(x, x)
    op.rhs, op.overflow = y, arith.Overflow.nsw
    assert op.operands == [x, y]
    assert str(op.attribute("overflowFlags")) == "#arith.overflow<nsw>"


@pytest.mark.parametrize("dtype", ["?", "i1", "u2", ">i4", "i8", "f2", "f4", "f8", "c8"])
def test_arrays_round_trip_through_text(dtype):
    array = np.arange(6).reshape(3, 2).T.astype(dtype)
    assert (ir.to_numpy(ir.parse_attribute(str(ir.from_numpy(array)))) == array).all()


def test_a_huge_splat_is_not_expanded():
    array = ir.to_numpy(ir.parse_attribute("dense<7> : tensor<1000000x1000000xi32>"))
    assert (array.shape, array.strides, array[5, 5]) == ((1000000, 1000000), (0, 0), 7)


def test_notebook_html_keeps_text_as_text():
    html = ir.parse('module attributes {a.b = "<script>"} {}')._repr_html_()
    assert "&lt;script&gt;" in html
    assert "<script>" not in html
    assert "<span" in html
