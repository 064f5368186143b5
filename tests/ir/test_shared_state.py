"""What the API hands out cannot be changed behind the IR's back, and builders lose no bits in silence."""

import math
import warnings
from typing import Annotated, Any

import numpy as np
import pytest

import refold as ir
from refold.dialects import arith, llvm, vector

TEXT = """func.func @f(%x: i32, %y: i32) -> i32 {
  %r = arith.addi %x, %y {app.tag} : i32
  return %r : i32
}"""

numbers = ir.Dialect("numbers")
Real = float


class Scale(ir.Attribute, name=numbers / "scale", syntax="(`<` $factor^ `>`)?"):
    factor: Annotated[float, ir.ParameterSyntax(lambda p: float(p.string()), lambda p, x: p.string(repr(x)))] = 0.0


class Weights(ir.Type):
    values: tuple[tuple[float, ...], ...]


class Aliased(ir.Attribute):
    value: "Real"


class Anything(ir.Attribute):
    value: Any


class Counted(ir.Attribute):
    count: int
    flags: tuple[bool, ...]


@pytest.mark.parametrize("which", [2, 3], ids=["with attributes", "without"])
def test_attributes_cannot_be_changed_in_place(which):
    module = ir.parse(TEXT)
    attributes = module.walk()[which].attributes
    with pytest.raises(TypeError, match="set_attribute"):
        attributes["app.new"] = ir.unit
    with pytest.raises(TypeError):
        attributes.update(new=ir.unit)
    assert "new" not in str(module) + str(ir.parse(TEXT))
    assert attributes | {"a": ir.unit} == {**attributes, "a": ir.unit}


def test_interned_objects_cannot_be_changed():
    with pytest.raises(TypeError):
        ir.DictionaryAttr.of({"a": ir.unit}).mapping["b"] = ir.unit
    with pytest.raises(AttributeError):
        del ir.i32.width
    buffer = bytearray([1, 2])
    dense = ir.DenseElementsAttr(ir.RankedTensorType((2,), ir.i8), buffer)
    buffer[0] = 9
    assert dense.integers() == [1, 2]
    assert not ir.to_numpy(dense).flags.writeable


def test_lists_refuse_changes_that_would_not_reach_the_ir():
    _, function, add, end = ir.parse(TEXT).walk()
    block = function.regions[0].entry
    x, y = block.arguments
    for values in add.operands, block.arguments, function.regions[0].arguments:
        with pytest.raises(TypeError):
            values[0] = y
        assert values == [x, y]
    with pytest.raises(TypeError, match="add_argument"):
        block.arguments.pop()
    values = end.operands
    with pytest.warns(UserWarning, match="changes a copy"):
        values.append(x)
    end.set_operands(values)
    assert end.operands == [add.results[0], x]


def test_a_variadic_field_is_changed_by_assignment():
    x, y = ir.Block([ir.i32, ir.i32]).arguments
    op = vector.FromElements([x], ir.VectorType((2,), ir.i32))
    with pytest.raises(TypeError):
        op.elements[0] = y
    op.elements += [y]
    assert op.operands == [x, y]


def test_a_misspelt_field_warns_and_is_kept():
    add = ir.parse(TEXT).walk()[2]
    with pytest.warns(UserWarning, match="arith.addi has no field 'lsh'.*lhs") as caught:
        add.lsh = add.rhs
    assert caught[0].filename == __file__
    assert add.lsh is add.rhs
    with warnings.catch_warnings(action="error"):
        add.lhs, add.location, add._mine = add.rhs, ir.NameLoc("here"), 1
    assert add.lhs is add.rhs


@pytest.mark.parametrize("make", [Scale, Aliased, Anything, lambda number: Weights([[1.0, number]])])
def test_float_parameters_are_told_apart_by_their_bits(make):
    assert make(0.0) is not make(-0.0)
    assert make(float("nan")) is make(float("nan"))
    assert make(math.nan) is not make(-math.nan)


def test_negative_zero_is_not_left_out_as_the_default():
    assert ir.parse_attribute(str(Scale(-0.0))) is Scale(-0.0)


def test_numbers_take_the_declared_class_whoever_comes_first():
    assert repr(Scale(7)) == "Scale(7.0)"
    assert Scale(7) is Scale(7.0) is Scale(np.float32(7))
    assert repr(Counted(True, [1, 0])) == "Counted(1, (True, False))"
    assert repr([Anything(1), Anything(1.0), Anything(True)]) == "[Anything(1), Anything(1.0), Anything(True)]"


SI8, UI8 = ir.parse_type("si8"), ir.parse_type("ui8")


@pytest.mark.parametrize(
    "build",
    [
        lambda: arith.Constant.of(256, ir.i8),
        lambda: arith.Constant.of(-129, ir.VectorType((2,), ir.i8)),
        lambda: arith.Constant.of(2, ir.i1),
        lambda: arith.Constant.of(1 << 64),
        lambda: arith.Constant.of(math.inf, ir.i32),
        lambda: arith.Constant.of(1e6, ir.f16),
        lambda: llvm.Constant.of(300, ir.i8),
        lambda: ir.IntegerAttr.of(128, SI8),
        lambda: ir.IntegerAttr.of(-1, UI8),
        lambda: ir.FloatAttr(1 << 16, ir.f16),
    ],
)
def test_builders_refuse_what_does_not_fit(build):
    with pytest.raises(ValueError, match="is not a"):
        build()


def test_a_signless_type_takes_signed_and_unsigned_numbers():
    with warnings.catch_warnings(action="error"):
        assert [arith.Constant.of(number, ir.i8).value.value for number in (255, -128)] == [-1, -128]
        assert ir.IntegerAttr.wrapping(300, ir.i8).value == 44


@pytest.mark.parametrize(
    "build",
    [
        lambda number: ir.IntegerAttr(number, ir.i8),
        lambda number: ir.DenseArrayAttr(ir.i8, (1, number)),
        lambda number: ir.DenseElementsAttr.from_bits(ir.VectorType((2,), ir.i8), [1, number]),
    ],
)
def test_constructors_warn_when_they_wrap(build):
    with pytest.warns(UserWarning, match="wraps to fit 'i8'"):
        assert build(300) is build(44)
