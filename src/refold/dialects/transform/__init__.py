"""Schedules: programs that find ops in a payload and transform them."""

from refold.dialects.transform.base import (
    AffineMapParamType,
    AnyOpType,
    AnyParamType,
    AnyValueType,
    OperationType,
    ParamType,
    TypeParamType,
    dialect,
)
from refold.dialects.transform.declaration import Step
from refold.dialects.transform.ops.control import NamedSequence, Yield
from refold.dialects.transform.passes import apply_schedule
from refold.dialects.transform.running import Schedule, Transformation

__all__ = [
    "AffineMapParamType",
    "AnyOpType",
    "AnyParamType",
    "AnyValueType",
    "NamedSequence",
    "OperationType",
    "ParamType",
    "Schedule",
    "Step",
    "Transformation",
    "TypeParamType",
    "Yield",
    "apply_schedule",
    "dialect",
]
