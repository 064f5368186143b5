"""The attributes in bytecode, as jaxlib writes them."""

import enum
from typing import Any

import refold.extend as ir
from refold.dialects import stablehlo as hlo
from refold.extend import BOOL, DialectEncoding, EntryInput, EntryOutput, Part, Record


def _read_list(source: EntryInput) -> tuple[int, ...]:
    return tuple(source.signed() for _ in range(source.count()))


def _write_list(out: EntryOutput, numbers: tuple[int, ...]) -> None:
    out.number(len(numbers))
    for number in numbers:
        out.signed(number)


def _write_layout(out: EntryOutput, layout: tuple[int, ...]) -> None:
    out.signed(layout[0])
    out.signed(layout[1])
    _write_list(out, layout[2:])


_SIGNED = Part(lambda source: source.signed(), lambda out, number: out.signed(number))
_LIST = Part(_read_list, _write_list)
_LAYOUT = Part(lambda source: (source.signed(), source.signed(), *_read_list(source)), _write_layout)
_TYPE = Part(lambda source: source.type(), lambda out, type_: out.type(type_))
_ATTRIBUTE = Part(lambda source: source.attribute(), lambda out, value: out.attribute(value))
_REAL = Part(
    lambda source: ir.FloatAttr(source.signed() % (1 << 64), ir.f64).value,
    lambda out, number: out.signed(ir.signed(ir.FloatAttr.of(number).bits, 64)),
)


def _record(cls: Any, *parts: Part) -> Record:
    return Record(cls, dict(zip(cls.parameter_names, parts, strict=True)))


def _enumeration(cls: type[enum.Enum]) -> Record:
    member = Part(lambda source: cls(source.number()), lambda out, value: out.number(value.value))
    return _record(ir.enum_syntax(cls).attribute, member)


ENCODING = DialectEncoding(
    records={
        1: _record(hlo.ChannelHandle, _SIGNED, _SIGNED),
        2: _enumeration(hlo.ComparisonDirection),
        3: _enumeration(hlo.ComparisonType),
        4: _record(hlo.ConvDimensions, *[_LAYOUT] * 3),
        5: _record(hlo.DotDimensions, *[_LIST] * 4),
        6: _enumeration(hlo.FftType),
        7: _record(hlo.GatherDimensions, *[_LIST] * 5, _SIGNED),
        8: _enumeration(hlo.Precision),
        9: _enumeration(hlo.RngAlgorithm),
        10: _enumeration(hlo.RngDistribution),
        11: _record(hlo.ScatterDimensions, *[_LIST] * 5, _SIGNED),
        12: _enumeration(hlo.Transposition),
        13: _record(hlo.Bounds, _LIST),
        14: _record(hlo.OutputOperandAlias, _LIST, _SIGNED, _LIST),
        15: _record(hlo.DotAlgorithm, *[_TYPE] * 3, *[_SIGNED] * 3, BOOL),
        16: _enumeration(hlo.ResultAccuracyMode),
        17: _record(hlo.ResultAccuracy, _REAL, _REAL, _SIGNED, _ATTRIBUTE),
    }
)
