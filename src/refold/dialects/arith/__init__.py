"""Integer and float arithmetic."""

from typing import TYPE_CHECKING

from refold.dialects.arith.casts import Bitcast, ExtSI, ExtUI, IndexCast, IndexCastUI, TruncI
from refold.dialects.arith.comparison import CmpI, CmpIPredicate, Select
from refold.dialects.arith.constant import Constant, dialect, materialize
from refold.dialects.arith.division import CeilDivSI, CeilDivUI, DivSI, DivUI, FloorDivSI, RemSI, RemUI
from refold.dialects.arith.flags import Overflow
from refold.dialects.arith.integer import (
    AddI,
    AddUIExtended,
    AndI,
    MaxSI,
    MaxUI,
    MinSI,
    MinUI,
    MulI,
    MulSIExtended,
    MulUIExtended,
    OrI,
    ShLI,
    ShRSI,
    ShRUI,
    SubI,
    XOrI,
)

if TYPE_CHECKING:
    from refold.dialects.arith.atomic_kinds import AtomicRMWKind
    from refold.dialects.arith.float_casts import (
        ExtF,
        FPToSI,
        FPToUI,
        ScalingExtF,
        ScalingTruncF,
        SIToFP,
        TruncF,
        UIToFP,
    )
    from refold.dialects.arith.float_comparison import CmpF, CmpFPredicate
    from refold.dialects.arith.float_flags import FastMath, RoundingMode
    from refold.dialects.arith.floating import AddF, DivF, MaximumF, MaxNumF, MinimumF, MinNumF, MulF, NegF, RemF, SubF
else:
    __getattr__ = dialect.defer(
        __name__,
        ["atomic_kinds", "float_flags", "floating", "float_casts", "float_comparison"],
        rules=["rules.floats", "rules.float_casts", "rules.float_comparisons"],
    )

__all__ = [
    "AddF",
    "AddI",
    "AddUIExtended",
    "AndI",
    "AtomicRMWKind",
    "Bitcast",
    "CeilDivSI",
    "CeilDivUI",
    "CmpF",
    "CmpFPredicate",
    "CmpI",
    "CmpIPredicate",
    "Constant",
    "DivF",
    "DivSI",
    "DivUI",
    "ExtF",
    "ExtSI",
    "ExtUI",
    "FPToSI",
    "FPToUI",
    "FastMath",
    "FloorDivSI",
    "IndexCast",
    "IndexCastUI",
    "MaxNumF",
    "MaxSI",
    "MaxUI",
    "MaximumF",
    "MinNumF",
    "MinSI",
    "MinUI",
    "MinimumF",
    "MulF",
    "MulI",
    "MulSIExtended",
    "MulUIExtended",
    "NegF",
    "OrI",
    "Overflow",
    "RemF",
    "RemSI",
    "RemUI",
    "RoundingMode",
    "SIToFP",
    "ScalingExtF",
    "ScalingTruncF",
    "Select",
    "ShLI",
    "ShRSI",
    "ShRUI",
    "SubF",
    "SubI",
    "TruncF",
    "TruncI",
    "UIToFP",
    "XOrI",
    "dialect",
    "materialize",
]
