"""The names and syntax that the ops had in 2020 and 2021."""

import refold.extend as ir
from refold.dialects import func
from refold.dialects.arith import dialect
from refold.extend import OldSpellings, OpDefinition, renamed_op


def _constant(p: ir.Parser, block: ir.Block, definition: OpDefinition) -> ir.Operation:
    start = p.start
    p.advance()
    p.attr_dict()
    is_function = p.at_symbol()
    p.resume(start)
    return p.op_of(func.Constant.op_definition if is_function else definition)


@ir.implements(OldSpellings, dialect)
class _Spellings(OldSpellings):
    standard = """addf addi and=andi bitcast ceildivi_signed=ceildivsi cmpf cmpi constant divf divi_signed=divsi
        divi_unsigned=divui divis=divsi diviu=divui floordivi_signed=floordivsi fpext=extf fptosi fptoui fptrunc=truncf
        index_cast maxf=maximumf maxsi maxui minf=minimumf minsi minui mulf muli negf or=ori remf remi_signed=remsi
        remi_unsigned=remui remis=remsi remiu=remui select sexti=extsi shift_left=shli shift_right_signed=shrsi
        shift_right_unsigned=shrui sitofp subf subi trunci uitofp xor=xori zexti=extui"""
    renamed = {"arith.maxf": "arith.maximumf", "arith.minf": "arith.minimumf"}
    ambiguous = ("constant",)
    readers = {"arith.constant": _constant}

    def modernized(self, op: ir.Operation) -> ir.Operation:
        is_function = op.name == "arith.constant" and isinstance(op.attribute("value"), ir.SymbolRefAttr)
        return renamed_op(op, "func.constant") if is_function else op
