"""IRDL: dialects that are defined in MLIR itself. `refold.load_irdl` and `--irdl-file` declare them."""

from refold.dialects.irdl.base import AttributeType, RegionType, Variadicity, VariadicityArray, dialect
from refold.dialects.irdl.constraints import AllOf, Any, AnyOf, Base, CPred, Is, Parametric, RegionOp, find_referenced
from refold.dialects.irdl.definitions import AttributeOp, DialectOp, OperationOp, TypeOp
from refold.dialects.irdl.members import Attributes, OperandsOp, Parameters, Regions, ResultsOp

__all__ = [
    "AllOf",
    "Any",
    "AnyOf",
    "AttributeOp",
    "AttributeType",
    "Attributes",
    "Base",
    "CPred",
    "DialectOp",
    "Is",
    "OperandsOp",
    "OperationOp",
    "Parameters",
    "Parametric",
    "RegionOp",
    "RegionType",
    "Regions",
    "ResultsOp",
    "TypeOp",
    "Variadicity",
    "VariadicityArray",
    "dialect",
    "find_referenced",
]
