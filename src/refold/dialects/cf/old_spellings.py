"""The names and syntax that the ops had in 2020 and 2021."""

from itertools import pairwise

import refold.extend as ir
from refold.dialects.cf import dialect
from refold.extend import OldSpellings, sizes_attribute, stored_integers


@ir.implements(OldSpellings, dialect)
class _Spellings(OldSpellings):
    standard = "assert br cond_br switch"

    def upgrade_attributes(self, name: str, op: ir.Operation, attributes: dict[str, ir.Attribute]) -> None:
        if name == "cf.switch" and (sizes := stored_integers(attributes.get("operandSegmentSizes"))):
            starts = stored_integers(attributes.pop("case_operand_offsets", None)) or [0] * (len(op.successors) - 1)
            attributes["case_operand_segments"] = sizes_attribute([b - a for a, b in pairwise([*starts, sizes[-1]])])
