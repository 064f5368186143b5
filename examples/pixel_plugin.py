"""What the C++ beside Pixel.td would say. Load it after that file."""

from typing import Any

import refold.extend as ir
from refold.dialects import arith
from refold.importers.ods import extends


@extends("pixel.blend")
class Blend(ir.Op):
    def semantics(self: Any, lhs: ir.Bits, rhs: ir.Bits) -> ir.Bits:
        wide, up = lhs.width + 1, int(self.rounding.value)
        return (lhs.zext(wide) + rhs.zext(wide) + up).lshr(1).trunc(lhs.width)


class Percent:
    @staticmethod
    def parse(p: ir.Parser) -> int:
        percent = p.integer()
        p.expect("percent")
        return percent

    @staticmethod
    def print(p: ir.Printer, percent: int) -> None:
        p.write(f"{percent} percent")


@extends("pixel.dim")
class Dim(ir.Op, custom=[Percent]):
    def semantics(self: Any, channel: ir.Bits) -> ir.Bits:
        return (channel.zext(16) * (100 - int(self.percent))).udiv(100).trunc(8)


dialect = ir.find_dialect("pixel")
assert dialect is not None
dialect.materializer(arith.materialize)
