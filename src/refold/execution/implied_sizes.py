"""The argument that a function takes for its symbolic size, which a caller may leave out."""

from collections.abc import Sequence

from refold.interfaces.symbols import Function
from refold.ir.builtin.attributes import ArrayAttr, DictionaryAttr, StringAttr
from refold.ir.builtin.shaped import DYNAMIC, element_type
from refold.ir.core.diagnostics import DiagnosticError

_MARK = "jax.global_constant"


def with_implied_size(function: Function, arguments: Sequence[object]) -> Sequence[object]:
    """Puts the size of the dynamic dimensions first, if only that is missing. Else the arguments stay.

    With several symbolic sizes, the IR does not say which dimension has which.
    """
    types, attributes = function.signature.inputs, function.attribute("arg_attrs")
    if len(arguments) != len(types) - 1 or not isinstance(attributes, ArrayAttr):
        return arguments
    names = [entry.get(_MARK) if isinstance(entry, DictionaryAttr) else None for entry in attributes.elements]
    if not isinstance(name := names[0], StringAttr) or name.value.startswith("_") or any(names[1:]):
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
        fault = f"the dynamic dimensions have the sizes {sorted(sizes)}, so pass '{name.value}' as the first argument"
        raise DiagnosticError(function.location, fault)
    return [numpy.array(sizes.pop(), dtype_of(element_type(types[0]))), *arguments]
