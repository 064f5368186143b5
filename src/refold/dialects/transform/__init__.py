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

__all__ = [
    "AffineMapParamType",
    "AnyOpType",
    "AnyParamType",
    "AnyValueType",
    "NamedSequence",
    "OperationType",
    "ParamType",
    "Step",
    "TypeParamType",
    "Yield",
    "dialect",
]
