"""Text in, text out."""

from refold.ir.core.diagnostics import DiagnosticError
from refold.ir.support.stack import on_deep_stack
from refold.passes.pipeline import ConstantLocations, Pipeline
from refold.text.io import parse_source, print_pieces
from refold.text.write.options import PrintOptions


def opt(
    text: str,
    pipeline: Pipeline | str = "",
    *,
    file: str = "-",
    allow_unregistered: bool = False,
    generic: bool = False,
    debug_info: bool = False,
    local_scope: bool = False,
    constant_locations: ConstantLocations = "fuse",
    strict_semantics: bool = False,
) -> str:
    """What `refold-opt` prints for `text` after `pipeline`. Raises `DiagnosticError` for bad input."""
    steps = Pipeline(pipeline) if isinstance(pipeline, str) else pipeline

    def work() -> str:
        module, external = parse_source(text, file, allow_unregistered=allow_unregistered)
        steps.run(module, constant_locations=constant_locations, strict_semantics=strict_semantics)
        return "".join(print_pieces(module, PrintOptions(generic, debug_info, local_scope), external))

    try:
        return on_deep_stack(work)
    except DiagnosticError as error:
        error.sources.setdefault(file, text)
        raise
