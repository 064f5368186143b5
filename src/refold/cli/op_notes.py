"""--mlir-print-op-on-diagnostic: a note with the op that a diagnostic is about."""

from collections.abc import Iterable

from refold.ir.core.diagnostics import Diagnostic
from refold.ir.core.operation import Operation
from refold.text.io import print_pieces
from refold.text.write.options import PrintOptions

_OPTIONS = PrintOptions(generic=True, local_scope=True, elide_above=16)


def add_op_notes(diagnostics: Iterable[Diagnostic], root: Operation) -> None:
    """A diagnostic about an op has its location, and starts with its name."""
    for diagnostic in diagnostics:
        for op in root.walk():
            if op.location == diagnostic.location and diagnostic.message.startswith(f"'{op.name}' op "):
                text = "".join(print_pieces(op, _OPTIONS))
                start = "\n" if "\n" in text else ""
                diagnostic.notes.insert(0, Diagnostic("note", op.location, f"see current operation: {start}{text}"))
                break
