"""Dense, sparse and array attributes. The expected texts are those of mlir-opt 22."""

import random

import pytest

from refold.ir.builtin.attributes import ArrayAttr, FloatAttr, IntegerAttr, StringAttr
from refold.ir.builtin.dense import DenseArrayAttr, DenseElementsAttr, DenseResourceAttr, Resource
from refold.ir.builtin.shaped import DYNAMIC, RankedTensorType
from refold.ir.builtin.types import ComplexType, FloatType, IntegerType, Signedness, bf16, f32, f64, i1, i8, i32, index
from refold.ir.core.diagnostics import DiagnosticError
from refold.text import parse_attribute
from refold.text.write.dense_printer import dense_text, sparse_text


def tensor(*shape_and_element):
    return RankedTensorType(shape_and_element[:-1], shape_and_element[-1])


@pytest.mark.parametrize(
    ("literal", "type_", "printed"),
    [
        ("[[1,2,3],[4,5,-6]]", "tensor<2x3xi32>", "[[1, 2, 3], [4, 5, -6]]"),
        ("[[7], [7]]", "tensor<2x1xindex>", "7"),
        ("[255, 0x80]", "tensor<2xi8>", "[-1, -128]"),
        ("[255, 0x80]", "tensor<2xui8>", "[255, 128]"),
        ("[1, -1, 0]", "vector<3xi1>", "[true, true, false]"),
        ("[1, 2]", "vector<[2]xi32>", "[1, 2]"),
        ("3", "vector<i32>", "3"),
        ("[[], []]", "tensor<2x0xi32>", ""),
        ("", "tensor<0x4xf32>", ""),
        ("1", "tensor<0xi32>", "1"),
        ("0", "tensor<2xi0>", "[0, 0]"),
        ("0", "tensor<200xi0>", '"0x"'),
        ("1", "tensor<4294967296x4294967296xi32>", "1"),
        ("[0.0, -0.0, 0x7FC00000]", "tensor<3xf32>", "[0.000000e+00, -0.000000e+00, 0x7FC00000]"),
        ("[(1, 2), (3, -4)]", "tensor<2xcomplex<i4>>", "[(1,2), (3,-4)]"),
        ("(1.0, 2.0)", "tensor<5xcomplex<f32>>", "(1.000000e+00,2.000000e+00)"),
        ('"0x0100feff"', "tensor<2xi16>", "[1, -2]"),
        (' "0x0100" ', "tensor<9xi16>", "1"),
        ('"0x00FC01"', "tensor<2xtf32>", "1.000000e+00"),
        ('"0x05"', "tensor<3xi1>", "[true, false, true]"),
        ('"0xFF"', "tensor<20xi1>", "true"),
        ('["a", "b\\n"]', "tensor<2xvector<2xi8>>", '["a", "b\\0A"]'),
        ('["a", "a"]', "tensor<2xvector<2xi8>>", '"a"'),
        ('"0x01"', "tensor<2xvector<2xi8>>", '"0x01"'),
        ("[1, // one > zero\n 2]", "tensor<2xi8>", "[1, 2]"),
    ],
)
def test_dense_text(literal, type_, printed):
    assert str(parse_attribute(f"dense<{literal}> : {type_}")) == f"dense<{printed}> : {type_}"


@pytest.mark.parametrize(
    ("text", "printed"),
    [
        ("sparse<[], []> : tensor<2xi32>", "sparse<> : tensor<2xi32>"),
        ("sparse<> : tensor<2x2xf32>", "sparse<> : tensor<2x2xf32>"),
        ("sparse<[[1,1]], [5]> : tensor<2x2xi32>", "sparse<1, 5> : tensor<2x2xi32>"),
        ("sparse<[[0,1],[1,1]], 5> : tensor<2x2xi32>", "sparse<[[0, 1], [1, 1]], 5> : tensor<2x2xi32>"),
        ('sparse<[0,1], "0x0102"> : tensor<2xi8>', "sparse<[0, 1], [1, 2]> : tensor<2xi8>"),
        ("array<i64>", "array<i64>"),
        ("array<i32: 4294967295,2>", "array<i32: -1, 2>"),
        ("array<ui8: -1>", "array<ui8: 255>"),
        ("array<i1: true,false>", "array<i1: true, false>"),
        ("array<f32: 1.5, 0x7FC00000>", "array<f32: 1.500000e+00, 0x7FC00000>"),
    ],
)
def test_sparse_and_array_text(text, printed):
    assert str(parse_attribute(text)) == printed


@pytest.mark.parametrize(
    ("marked", "message"),
    [
        ("dense<[1, ^256]> : tensor<2xi8>", "out of range"),
        ("dense<-^129> : tensor<2xi8>", "out of range"),
        ("dense<^128> : tensor<2xsi8>", "out of range"),
        ("dense<^9223372036854775808> : tensor<2xindex>", "out of range"),
        ("dense<-^1> : tensor<2xui8>", "expected unsigned"),
        ("dense<^true> : tensor<2xi8>", "expected i1 type"),
        ("dense<^1.0> : tensor<2xi8>", "expected integer"),
        ("dense<^1> : tensor<2xf32>", "decimal integer literal"),
        ("dense<-^0x1> : tensor<2xf32>", "leading minus"),
        ("dense<^0x10000> : tensor<2xf16>", "out of range"),
        ("dense<[[1], ^2]> : tensor<2x1xi8>", "not consistent"),
        ("dense<[[1], [2, 3^]]> : tensor<2x1xi8>", "not consistent"),
        ("dense<[1,^]> : tensor<1xi8>", "expected element"),
        ("dense^<[1]> : tensor<2xi8>", "does not match"),
        ("dense^<> : tensor<2xi8>", "zero elements"),
        ("dense^<2.5> : tensor<3xcomplex<f64>>", "must be a pair"),
        ("dense^<(1, 2)> : tensor<3xi8>", "not complex"),
        ('dense<^"0x1"> : tensor<1xi8>', "hex digits"),
        ('dense^<"0x010203"> : tensor<2xi8>', "size is invalid"),
        ('dense^<"0x01"> : tensor<20xi1>', "size is invalid"),
        ("dense<1> : ^tensor<?xi8>", "static shape"),
        ("dense<1> : ^i8", "shaped type"),
        ("sparse^<[0, 2], [5, 6]> : tensor<2xi8>", "lies outside"),
        ("sparse^<[0, 1], [5]> : tensor<2xi8>", "do not fit"),
        ("array<^index: 1>", "integer or float"),
        ("array<^i4: 1>", "multiple of 8"),
        ("array<f8E8M0FNU: -^1.0>", "no negative values"),
        ("array<i1: ^1>", "'true' or 'false'"),
    ],
)
def test_errors_point_at_the_fault(marked, message):
    with pytest.raises(DiagnosticError, match=message) as caught:
        parse_attribute(marked.replace("^", ""))
    assert caught.value.diagnostics[0].location.file_position().column == marked.index("^") + 1


def test_errors_in_values_have_their_own_line():
    with pytest.raises(DiagnosticError) as caught:
        parse_attribute("dense<[1,\n  300,\n  2]>\n: tensor<3xi8>")
    place = caught.value.diagnostics[0].location.file_position()
    assert (place.line, place.column) == (2, 3)


def test_deep_lists_need_no_recursion():
    rank = 20_000
    text = f"dense<{'[' * rank}1, 2{']' * rank}> : tensor<{'1x' * (rank - 1)}2xi8>"
    assert str(parse_attribute(text)) == text


def test_integers_of_thousands_of_digits():
    text = f"dense<[-{'9' * 5000}, 1]> : tensor<2xi20000>"
    assert str(parse_attribute(text)) == text


def test_hex_starts_above_the_limit():
    flags = DenseElementsAttr.from_bits(tensor(10, i1), [1, 0, 1, 1, 0, 0, 0, 1, 0, 1])
    assert dense_text(flags, 9) == 'dense<"0x8D02">'
    assert dense_text(flags, 10) == dense_text(flags, -1)
    assert dense_text(flags, 10).startswith("dense<[true, false, ")
    assert dense_text(DenseElementsAttr.from_bits(tensor(500, i8), [3]), 0) == "dense<3>"
    assert sparse_text(parse_attribute("sparse<[0, 1], [5, 6]> : tensor<2xi8>"), 0) == 'sparse<[0, 1], "0x0506">'


@pytest.mark.parametrize("seed", range(60))
def test_round_trips(seed):
    rng = random.Random(seed)
    integer = IntegerType(rng.choice([1, 3, 8, 17, 32, 64, 65, 200]), rng.choice(list(Signedness)))
    scalar = rng.choice([integer, integer, index, bf16, f32, f64, FloatType("f8E5M2")])
    is_complex = scalar is not index and rng.random() < 0.3
    shape = [rng.randint(1, 5) for _ in range(rng.randint(0, 3))]
    type_ = tensor(*shape, ComplexType(scalar) if is_complex else scalar)
    bits = [rng.getrandbits(scalar.width) for _ in range(type_.element_count * (1 + is_complex))]
    attribute = DenseElementsAttr.from_bits(type_, bits)
    assert attribute.stored_bits() == (bits[: 1 + is_complex] if attribute.is_splat else bits)
    assert DenseElementsAttr.of(type_, attribute.elements()) is attribute
    assert [attribute.element(i) for i in range(type_.element_count)] == attribute.elements()
    for hex_above in (-1, 0):
        assert parse_attribute(f"{dense_text(attribute, hex_above)} : {type_}") is attribute


def test_equal_elements_become_a_splat():
    seven = IntegerAttr(7, i32)
    splat = DenseElementsAttr.of(tensor(3, i32), [seven] * 3)
    assert splat is DenseElementsAttr.splat(tensor(3, i32), seven)
    assert (splat.splat_value, splat.stored_bits(), splat.integers()) == (seven, [7], [7, 7, 7])
    assert DenseElementsAttr.from_bits(tensor(3, i32), [7, 7, 8]).splat_value is None
    assert splat.reshape(tensor(1 << 40, i32)).element(1 << 39) is seven


def test_elements_and_reshape():
    numbers = DenseElementsAttr.from_bits(tensor(4, i8), [1, 255, -2, 128])
    assert numbers.reshape(tensor(2, 2, i8)).integers() == [1, -1, -2, -128]
    pair = ArrayAttr((FloatAttr.of(1.0, f32), FloatAttr.of(-2.0, f32)))
    assert parse_attribute("dense<(1.0, -2.0)> : tensor<2xcomplex<f32>>").element(1) is pair
    with pytest.raises(IndexError):
        numbers.element(4)
    with pytest.raises(ValueError, match="number of elements"):
        numbers.reshape(tensor(5, i8))


def test_constructors_refuse_what_does_not_fit():
    with pytest.raises(ValueError, match="neither one element nor all"):
        DenseElementsAttr.from_bits(tensor(3, i8), [1, 2])
    with pytest.raises(ValueError, match="static shape"):
        DenseElementsAttr.from_bits(tensor(DYNAMIC, i8), [1])
    with pytest.raises(ValueError, match="expected an element of type"):
        DenseElementsAttr.splat(tensor(3, i8), IntegerAttr(1, i32))


def test_sparse_elements_default_to_zero():
    numbers = parse_attribute("sparse<[[0, 1], [1, 0]], [5, 6]> : tensor<2x2xi32>")
    assert [numbers.element(i).value for i in range(4)] == [0, 5, 6, 0]
    strings = parse_attribute('sparse<[1], ["a"]> : tensor<2xvector<1xi8>>')
    assert [strings.element(i) for i in range(2)] == [StringAttr(s, strings.type.element_type) for s in ("", "a")]


def test_arrays_wrap_their_values():
    assert DenseArrayAttr(i8, [255, 1]) is DenseArrayAttr(i8, (-1, 1))
    assert DenseArrayAttr(i1, (True, False)).values == (1, 0)
    assert DenseArrayAttr(i8, (-1,)).elements() == [IntegerAttr(-1, i8)]


def test_resources_are_told_apart_by_identity():
    first, second = Resource("blob"), Resource("blob")
    attribute = DenseResourceAttr(tensor(1, i8), first)
    first.data = b"\1"
    assert DenseResourceAttr(tensor(1, i8), first) is attribute
    assert DenseResourceAttr(tensor(1, i8), second) is not attribute
