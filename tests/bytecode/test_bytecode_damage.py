"""Bytecode that is truncated, corrupt or not meant for refold gets an error that names the cause."""

import random

import pytest
from bytecode_samples import BUILTIN, DEBUG_INFO, PROGRAM, text_of

import refold as ir
from refold.bytecode import kinds, wire
from refold.bytecode.reader import read_source
from refold.bytecode.writer import write_source
from refold.ir.support.stack import MAX_NESTING
from refold.text.io import parse_source

SAMPLES = {"program": PROGRAM, "debug info": DEBUG_INFO, "builtin": BUILTIN}


def written(text, version=6):
    return write_source(parse_source(text, allow_unregistered=True), version)


def fault(data, allow_unregistered=True):
    with pytest.raises(ir.DiagnosticError) as caught:
        read_source(data, "in.mlirbc", allow_unregistered=allow_unregistered)
    assert str(caught.value).startswith("in.mlirbc:0:0: error: cannot read bytecode: ")
    return str(caught.value)


def damaged(data, generator):
    changed = bytearray(data)
    for _ in range(generator.choice([1, 1, 1, 2, 5])):
        position = generator.randrange(4, len(changed))
        old = changed[position]
        flipped, near = old ^ 1 << generator.randrange(8), (old + generator.choice([-2, 2])) % 256
        new = generator.choice([[flipped], [near], [near], [generator.randrange(256)], [0], [], [old, old]])
        changed[position : position + 1] = new
    return bytes(changed)


@pytest.mark.parametrize("version", [1, 6])
@pytest.mark.parametrize("sample", SAMPLES)
def test_damage_gives_an_error_or_valid_ir(sample, version):
    data, generator = written(SAMPLES[sample], version), random.Random(version)
    outcomes = set()
    for _ in range(120):
        try:
            source = read_source(damaged(data, generator), "in.mlirbc", allow_unregistered=True)
        except ir.DiagnosticError as error:
            assert "error: " in str(error)
            outcomes.add("error")
        else:
            again = read_source(write_source(source), "again.mlirbc", allow_unregistered=True)
            assert text_of(again) == text_of(source)
            outcomes.add("valid")
    assert outcomes == {"error", "valid"}


def test_every_truncation_is_named():
    data = written(PROGRAM)
    for size in range(4, len(data), 3):
        assert "truncated" in fault(data[:size])


def test_unknown_versions():
    assert "version 7 is newer" in fault(b"ML\xefR\x0fx\0")
    with pytest.raises(ir.DiagnosticError, match="unsupported version 7"):
        written("", 7)


def test_unregistered_dialects_need_the_flag():
    for text in '"other.op"() : () -> ()', "module attributes {a.b = #other.attribute} {}":
        assert "--allow-unregistered-dialect" in fault(written(text), allow_unregistered=False)


def test_private_encodings_of_foreign_dialects():
    with_properties = written("func.func private @f()").replace(b"func\0", b"junk\0")
    assert "the properties of 'junk.junk' are in the private encoding" in fault(with_properties)
    with_attribute = written('module attributes {a.b = #llvm.di_file<"a" in "b">} {}').replace(b"llvm\0", b"junk\0")
    assert "an attribute is in the private encoding of dialect 'junk'" in fault(with_attribute)


def numbers(*values):
    out = wire.Output()
    for value in values:
        out.number(value)
    return out


def crafted(attributes, body=None, more_strings=()):
    """A file of version 0 with one module. Attribute 0 is the unknown location, and the module's is the last."""
    entries = [[kinds.UNKNOWN], *attributes]
    code = numbers(2, 0)
    code.byte(wire.HAS_REGIONS)
    code.raw(numbers(len(attributes), 3).data + (body or numbers(1, 0, 0).data))
    stored = [f"{string}\0".encode() for string in ("builtin", "module", *more_strings)]
    strings = numbers(len(stored), *map(len, reversed(stored)))
    strings.raw(b"".join(stored))
    sizes = [len(numbers(*entry).data) << 1 | 1 for entry in entries]
    file = wire.Output()
    file.raw(b"ML\xefR\x01test\0")
    file.section(wire.STRING_SECTION, strings)
    file.section(wire.DIALECT_SECTION, numbers(1, 0, 0, 1, 1))
    file.section(wire.ENTRY_SIZE_SECTION, numbers(len(entries), 0, 0, len(entries), *sizes))
    file.section(wire.ENTRY_SECTION, numbers(*(number for entry in entries for number in entry)))
    file.section(wire.IR_SECTION, code)
    return bytes(file.data)


def nested_modules(depth):
    holder = numbers(1, 0, 2, 0).data + bytes([wire.HAS_REGIONS]) + numbers(0, 3).data
    return crafted([], holder * depth + numbers(1, 0, 0).data)


def test_nesting_is_bounded():
    assert len(read_source(nested_modules(2000), "f").op.walk()) == 2001
    assert "nesting is limited" in fault(nested_modules(MAX_NESTING + 1))
    assert "nesting is limited" in fault(crafted([[kinds.CALL_SITE, 0, inner] for inner in range(MAX_NESTING)]))


def test_attribute_that_contains_itself():
    assert "contains itself" in fault(crafted([[kinds.CALL_SITE, 0, 1]]))


def test_attribute_that_doubles_at_each_level():
    arrays = [[kinds.ARRAY, 2, inner, inner] for inner in range(60)]
    assert "expands to more than" in fault(crafted([*arrays, [kinds.FUSED_WITH_METADATA, 0, 60]]))


def test_counts_are_not_trusted():
    assert "cannot fit" in fault(crafted([[kinds.FUSED, 2**60]]))
    assert "cannot fit" in fault(crafted([], numbers(2**40, 0, 0).data))
    assert "cannot fit" in fault(crafted([], numbers(1, 2**40, 0).data))


def test_what_is_stored_once_is_not_copied_without_bound():
    assert "name of a dialect is limited" in fault(written(f'"{"x" * 2000}.op"() : () -> ()'))
    keys = [[kinds.STRING, 2 + number] for number in range(2000)]
    dictionary = [kinds.DICTIONARY, len(keys), *(entry for key in range(len(keys)) for entry in (key + 1, 0))]
    op = numbers(0).data + bytes([wire.HAS_ATTRIBUTES]) + numbers(0, len(keys) + 1).data
    body = numbers(1, 0, 1000 << 1).data + op * 1000
    data = crafted([*keys, dictionary, [kinds.UNKNOWN]], body, [f"a.{number}" for number in range(len(keys))])
    assert "too many operations share" in fault(data)
