"""The dialect, and the types of its values: handles to ops or values of the payload, and parameters."""

import refold.extend as ir

dialect = ir.Dialect("transform", models="refold.dialects.transform", allows_unknown=True)


class ScheduleType(ir.Type):
    """The type of a value that stands for a list of ops, of values or of attributes."""

    def holds(self, item: object) -> bool:
        """Whether `item` may be in the list."""
        raise NotImplementedError


class OpHandleType(ScheduleType):
    """Stands for ops."""

    def holds(self, item: object) -> bool:
        return isinstance(item, ir.Operation)


class ParameterType(ScheduleType):
    """Stands for attributes."""

    def holds(self, item: object) -> bool:
        return isinstance(item, ir.Attribute)


class AnyOpType(OpHandleType, name=dialect / "any_op"):
    """A handle to ops of any kind."""


class OperationType(OpHandleType, name=dialect / "op", syntax="`<` $operation_name `>`"):
    """A handle to ops of one name."""

    operation_name: str

    def holds(self, item: object) -> bool:
        return isinstance(item, ir.Operation) and item.name == self.operation_name


class AnyValueType(ScheduleType, name=dialect / "any_value"):
    """A handle to values."""

    def holds(self, item: object) -> bool:
        return isinstance(item, ir.Value)


class AnyParamType(ParameterType, name=dialect / "any_param"):
    """Attributes of any kind."""


class ParamType(ParameterType, name=dialect / "param", syntax="`<` $integer_type `>`"):
    """Integers of one type."""

    integer_type: ir.Type

    def holds(self, item: object) -> bool:
        return isinstance(item, ir.IntegerAttr) and item.type is self.integer_type


class TypeParamType(ParameterType, name=dialect / "type"):
    """Types."""

    def holds(self, item: object) -> bool:
        return isinstance(item, ir.TypeAttr)


class AffineMapParamType(ParameterType, name=dialect / "affine_map"):
    """Affine maps."""

    def holds(self, item: object) -> bool:
        return isinstance(item, ir.AffineMap)
