"""The lines of a block. Ops that share a signature differ only in their operands, so they share a template."""

import refold.extend as ir
from refold.dialects import llvm
from refold.ir.definitions.signatures import Signature, signature_of
from refold.targets.llvm_ir.body import Body
from refold.targets.llvm_ir.instructions import WITHOUT_CODE, instruction
from refold.targets.llvm_ir.metadata import LineTable
from refold.targets.llvm_ir.spelling import blame

_NO_CODE = ""


def _template(body: Body, op: ir.Operation) -> str | None:
    """For `str.format`, with the operands' names. None if the text depends on more than those and the signature."""
    if isinstance(op, WITHOUT_CODE):
        return _NO_CODE
    if op.successors or isinstance(op, llvm.Landingpad) or op.name == "llvm.intr.coro.end":
        return None
    blank = Body(body.constants, body.metadata)
    blank.spellings = {value: f"\0{index}\1" for index, value in enumerate(op.operands)}  # strings have these escaped
    if len(blank.spellings) < len(op.uses):
        return None
    return instruction(blank, op).replace("{", "{{").replace("}", "}}").replace("\0", "{").replace("\1", "}")


class BlockWriter:
    """One serves a whole module."""

    def __init__(self) -> None:
        self._templates: dict[Signature, str | None] = {}

    def lines(self, block: ir.Block, body: Body, table: LineTable | None) -> list[str]:
        lines, templates, known = [], self._templates, body.spellings.get
        for op in block.ops:
            try:
                template = templates.get(signature := signature_of(op))
                if template is None:
                    template = templates[signature] = _template(body, op)
                if template is None:
                    text = instruction(body, op)
                elif template is _NO_CODE:
                    continue
                else:
                    text = template.format(*[known(value) or body.bare(value) for value in op.operands])
            except ValueError as error:
                raise blame(op, error) from None
            name = f"{body.bare(op.results[0])} = " if op.has_uses() else ""
            lines.append(f"  {name}{text}, !dbg {table.node(op.location)}" if table else f"  {name}{text}")
        return lines
