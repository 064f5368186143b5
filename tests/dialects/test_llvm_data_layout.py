"""Sizes, alignments and offsets, and the structs that have none."""

import pytest

import refold as ir
from refold.dialects import llvm

X86_64 = "i32 = dense<32> : vector<2xi64>, i64 = dense<64> : vector<2xi64>, f80 = dense<128> : vector<2xi64>"
SMALL_POINTERS = "!llvm.ptr = dense<32> : vector<4xi64>, !llvm.ptr<1> = dense<16> : vector<3xi64>"


def layout(entries: str) -> llvm.DataLayout:
    return llvm.DataLayout(ir.parse_attribute(f"#dlti.dl_spec<{entries}>"))


@pytest.mark.parametrize(
    ("entries", "type_", "size", "alignment"),
    [
        ("", "i1", 1, 1),
        ("", "i24", 3, 4),
        ("", "i64", 8, 4),
        ("", "f64", 8, 8),
        ("", "!llvm.ptr<3>", 8, 8),
        ("", "vector<3xf32>", 16, 16),
        ("", "!llvm.array<3 x i24>", 12, 4),
        ("", "!llvm.struct<()>", 0, 1),
        ("", "!llvm.struct<(i8, i64)>", 12, 4),
        ("", "!llvm.struct<packed (i8, i64)>", 9, 1),
        (X86_64, "!llvm.struct<(i8, i64)>", 16, 8),
        (X86_64, "i48", 6, 8),
        (X86_64, "i256", 32, 8),
        (X86_64, "!llvm.array<2 x f80>", 32, 16),
        (SMALL_POINTERS, "!llvm.ptr<1>", 2, 2),
        (SMALL_POINTERS, "!llvm.ptr<2>", 4, 4),
        ("index = 16", "index", 2, 2),
    ],
)
def test_size_and_alignment(entries: str, type_: str, size: int, alignment: int) -> None:
    parsed = ir.parse_type(type_)
    assert (layout(entries).size(parsed), layout(entries).alignment(parsed)) == (size, alignment)


def test_a_field_takes_as_much_room_as_an_array_element() -> None:
    assert layout(X86_64).field_offsets(ir.parse_type("!llvm.struct<(f80, i32)>")) == (0, 16)


def test_an_inner_module_adds_to_the_outer_layout() -> None:
    outer = ir.parse(f"""
        module attributes {{dlti.dl_spec = #dlti.dl_spec<{X86_64}>}} {{
          module attributes {{dlti.dl_spec = #dlti.dl_spec<"dlti.endianness" = "big">}} {{ llvm.func @f() }}
        }}""")
    inner = llvm.DataLayout.of(outer.walk()[-1])
    assert inner.is_big_endian
    assert inner.alignment(ir.i64) == 8
    assert not llvm.DataLayout.of(outer).is_big_endian


@pytest.mark.parametrize(
    "type_", ['!llvm.struct<"a", opaque>', '!llvm.struct<"a", (i8, struct<"a">)>', "vector<[4]xi8>", "!llvm.void"]
)
def test_types_without_a_size(type_: str) -> None:
    assert not llvm.DataLayout().is_sized(ir.parse_type(type_))


def test_the_field_of_a_recursive_struct_is_a_whole_type() -> None:
    even = ir.parse_type('!llvm.struct<"even", (struct<"odd", (i8, struct<"even">)>)>')
    odd = ir.parse_type('!llvm.struct<"odd", (i8, struct<"even", (struct<"odd">)>)>')
    assert even.fields == (odd,)
    assert odd.fields == (ir.i8, even)


def test_a_name_may_have_another_body_in_another_file() -> None:
    narrow, wide = (ir.parse_type(f'!llvm.struct<"cell", ({field})>') for field in ("i8", "i64"))
    assert (narrow.fields, wide.fields) == ((ir.i8,), (ir.i64,))
