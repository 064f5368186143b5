"""Under --allow-unregistered-dialect, mlir-opt passes the dialects that it lacks through in the generic form."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from refold.catalog import NOT_IN_MLIR_OPT
from refold.ir.support import registry


@contextmanager
def as_mlir_opt_does(text: bytes, pipeline: str) -> Iterator[None]:
    """Leave those dialects unregistered, unless the text has the custom form of one, or a pass is named after one."""
    names = [name for name in NOT_IN_MLIR_OPT if name in registry.dialects.promised]
    is_needed = any(
        name in registry.dialects or name.replace("_", "-") in pipeline or _has_custom_form(text, name.encode())
        for name in names
    )
    withheld = {} if is_needed else {name: registry.dialects.promised.pop(name) for name in names}
    try:
        yield
    finally:
        registry.dialects.promised |= withheld


def _has_custom_form(text: bytes, dialect: bytes) -> bool:
    return dialect in text and re.search(rb"(?m)(?:^|[={:])[ \t]*%s\.\w+(?![\w.]|\s*=)" % dialect, text) is not None
