"""Running the builtin dialect."""

from refold.dialects import builtin
from refold.extend import Frame, RuntimeValue, ShapedType, Type, bit_width, interprets


def _same_bits(source: Type, target: Type) -> bool:
    if isinstance(source, ShapedType) and isinstance(target, ShapedType):
        same_kind = type(source) is type(target) and source.shape == target.shape
        return same_kind and _same_bits(source.element_type, target.element_type)
    if isinstance(source, ShapedType) or isinstance(target, ShapedType):
        return False
    return source is target or bit_width(source) == bit_width(target) >= 0


def _keeps_bits(op: builtin.UnrealizedConversionCast) -> bool:
    return len(op.inputs) == len(op.outputs) and all(map(_same_bits, op.operand_types, op.result_types))


@interprets(builtin.UnrealizedConversionCast, when=_keeps_bits)
def cast(op: builtin.UnrealizedConversionCast, frame: Frame) -> list[RuntimeValue]:
    """Only a cast between types of the same size, as from index to i64, has an evident meaning."""
    return frame.all(op.inputs)
