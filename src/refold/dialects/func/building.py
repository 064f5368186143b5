"""Building functions from Python."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import refold.extend as ir
from refold.dialects.func.ops import Func


@contextmanager
def define(
    builder: ir.Builder, name: str, inputs: Sequence[ir.Type], results: Sequence[ir.Type] = ()
) -> Iterator[Sequence[ir.Value]]:
    """Insert a function, and give its arguments. Inside the `with`, the builder is in its body."""
    function = builder.insert(Func(name, ir.FunctionType(tuple(inputs), tuple(results))))
    with builder.keep_position():
        yield builder.create_block(function.body, inputs).arguments
