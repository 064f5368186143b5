"""What the ops that call other code stand for."""

import refold.extend as ir
from refold.dialects import stablehlo as hlo

_ANNOTATIONS = "Sharding", "LayoutConstraint", "annotate_device_placement"


def is_annotation(op: hlo.CustomCall) -> bool:
    """Whether it only says where its operands live, and gives them back."""
    return op.call_target_name in _ANNOTATIONS and op.operand_types == op.result_types


def assertion_message(op: hlo.CustomCall) -> str | None:
    """The message of a check that `jax.export` makes of the sizes of arguments. Its first operand must be true."""
    is_check = op.call_target_name == "shape_assertion" and not op.results
    if not is_check or op.operand_types[:1] != (ir.RankedTensorType((), ir.i1),):
        return None
    message = op.attribute("error_message")
    return message.value if isinstance(message, ir.StringAttr) else "a shape assertion failed"


def callee_of(op: hlo.CustomCall | hlo.Composite, symbols: ir.SymbolTables) -> ir.Function:
    """Raises `UnsupportedError` unless the module has a function of the right name and type."""
    name = op.decomposition if isinstance(op, hlo.Composite) else op.call_target_name
    function, signature = symbols.lookup(op, name), ir.FunctionType(op.operand_types, op.result_types)
    if not isinstance(function, ir.Function) or function.signature is not signature:
        raise ir.UnsupportedError(f"it calls @{name}; add a function of that name and the type '{signature}'")
    return function
