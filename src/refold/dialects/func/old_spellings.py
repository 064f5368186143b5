"""The names and syntax that the ops had in 2020 and 2021."""

import refold.extend as ir
from refold.dialects.func import dialect
from refold.extend import OldSpellings


@ir.implements(OldSpellings, dialect)
class _Spellings(OldSpellings):
    standard = "call call_indirect func return"
    renamed = {"builtin.func": "func.func"}
    bare_in_generic_form = ("func",)

    def upgrade_attributes(self, name: str, op: ir.Operation, attributes: dict[str, ir.Attribute]) -> None:
        if name == "func.func" and "type" in attributes:
            attributes["function_type"] = attributes.pop("type")

    def modernized(self, op: ir.Operation) -> ir.Operation:
        """Declarations have since become private."""
        if isinstance(op, ir.Function) and op.regions and op.is_declaration and op.attribute("sym_visibility") is None:
            op.set_attribute("sym_visibility", ir.StringAttr("private"))
        return op
