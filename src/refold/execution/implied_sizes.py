"""The argument that a function takes for its symbolic size, which a caller may leave out."""

from collections.abc import Sequence

from refold.interfaces.symbols import Function
from refold.ir.builtin.attributes import ArrayAttr, DictionaryAttr, StringAttr
from refold.ir.builtin.shaped import DYNAMIC, element_type
from refold.ir.core.diagnostics import DiagnosticError

_MARK = "jax.global_constant"


def implied_size(function: Function) -> str | None:
    """The name of the size that its first argument gives, if it has just one.

    With several, the IR does not say which dimension has which.
    """
    attributes = function.attribute("arg_attrs")
    entries = attributes.elements if isinstance(attributes, ArrayAttr) else ()
    name, *rest = [entry.get(_MARK) if isinstance(entry, DictionaryAttr) else None for entry in entries] or [None]
    return name.value if isinstance(name, StringAttr) and not name.value.startswith("_") and not any(rest) else None


def with_implied_size(function: Function, arguments: Sequence[object]) -> Sequence[object]:
    """Puts the size of the dynamic dimensions first, if only that is missing. Else the arguments stay."""
    types = function.signature.inputs
    if len(arguments) != len(types) - 1 or (name := implied_size(function)) is None:
        return arguments
    import numpy

    from refold.ir.builtin.arrays import as_array, dtype_of

    sizes = {
        size
        for argument, type_ in zip(arguments, types[1:], strict=True)
        for size, stated in zip(numpy.shape(as_array(argument)), getattr(type_, "shape", ()), strict=False)
        if stated == DYNAMIC
    }
    if len(sizes) != 1:
        fault = f"the dynamic dimensions have the sizes {sorted(sizes)}, so pass '{name}' as the first argument"
        raise DiagnosticError(function.location, fault)
    return [numpy.array(sizes.pop(), dtype_of(element_type(types[0]))), *arguments]
