"""The passes that run a schedule, and that erase it."""

import refold.extend as ir
from refold.dialects.transform.base import dialect
from refold.dialects.transform.ops.control import NamedSequence
from refold.dialects.transform.running import Schedule


def apply_schedule(sequence: NamedSequence, payload: ir.Operation) -> None:
    """Run a sequence whose one argument stands for `payload`."""
    if sequence.is_declaration:
        raise sequence.error("has no body to run")
    Schedule(payload).run(sequence.body.entry, [[payload]])


class TransformInterpreter(ir.Pass, name="transform-interpreter"):
    """Run the named sequence `entry-point` on the op, or on the one whose `transform.target_tag` is given."""

    entry_point: str = "__transform_main"
    debug_payload_root_tag: str = ""
    disable_expensive_checks: bool = False

    def run(self, op: ir.Operation) -> None:
        ops = op.walk()
        entries = [each for each in ops if isinstance(each, NamedSequence) and each.sym_name == self.entry_point]
        if not entries:
            raise op.error(f"has no named sequence @{self.entry_point} to run")
        tag = ir.StringAttr(self.debug_payload_root_tag)
        roots = [each for each in ops if each.attribute("transform.target_tag") is tag] if tag.value else [op]
        if len(roots) != 1:
            raise op.error(f"has {len(roots)} ops whose transform.target_tag is {tag}, and not one")
        apply_schedule(entries[0], roots[0])


def _erase_schedule(root: ir.Operation) -> None:
    rw, origin = ir.Rewriter(), ir.PassStep(_erase_schedule)
    for op in root.walk()[1:]:
        if not op.is_erased and op.definition.dialect is dialect and not op.has_uses() and rw.begin(origin, op):
            rw.erase(op)
            rw.end()


class EraseSchedule(ir.Pass, name="test-transform-dialect-erase-schedule"):
    """Erase the ops of the transform dialect."""

    def run(self, op: ir.Operation) -> None:
        _erase_schedule(op)
