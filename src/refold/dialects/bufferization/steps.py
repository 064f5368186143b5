"""Running a transformation as one step that checks and traces see."""

from collections.abc import Callable
from typing import Concatenate, ParamSpec, TypeVar

import refold.extend as ir

_Options = ParamSpec("_Options")
_Root = TypeVar("_Root", bound=ir.Operation)


def run_step(
    transform: Callable[Concatenate[_Root, ir.Rewriter, _Options], None],
    root: _Root,
    *arguments: _Options.args,
    **options: _Options.kwargs,
) -> None:
    rewriter = ir.Rewriter()
    if rewriter.begin(ir.PassStep(transform), root):
        transform(root, rewriter, *arguments, **options)
        rewriter.end()
