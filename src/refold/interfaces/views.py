"""Ops whose results look into the memory of an operand."""

from refold.ir.core.values import Value
from refold.ir.declare.interface import Interface
from refold.ir.declare.op import Op


class ViewLike(Op, Interface):
    """An op whose first result is another view of an operand's buffer, so that the two alias."""

    @property
    def view_source(self) -> Value:
        """That operand; by default the first."""
        return self.operand(0)


def viewed_buffer(value: Value) -> Value:
    """The memref from which `value` comes by views alone, which may be itself."""
    seen = {value}
    while isinstance(view := value.defining_op, ViewLike) and value.index == 0 and view.view_source not in seen:
        seen.add(value := view.view_source)
    return value
