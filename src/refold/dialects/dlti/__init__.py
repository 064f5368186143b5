"""Data layout and target information, as attributes."""

from refold.dialects.dlti.attributes import (
    DataLayoutEntry,
    DataLayoutSpec,
    FunctionPointerAlignment,
    Map,
    TargetDeviceSpec,
    TargetSystemSpec,
    dialect,
)

__all__ = [
    "DataLayoutEntry",
    "DataLayoutSpec",
    "FunctionPointerAlignment",
    "Map",
    "TargetDeviceSpec",
    "TargetSystemSpec",
    "dialect",
]
