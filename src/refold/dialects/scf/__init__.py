"""Structured control flow: conditionals and loops as ops with regions."""

from refold.dialects.scf.base import Yield, dialect
from refold.dialects.scf.building import branch, loop
from refold.dialects.scf.conditionals import ExecuteRegion, If, IndexSwitch
from refold.dialects.scf.forall import Forall, ForallInParallel
from refold.dialects.scf.loops import Condition, For, While
from refold.dialects.scf.parallel import Parallel, Reduce, ReduceReturn

__all__ = [
    "Condition",
    "ExecuteRegion",
    "For",
    "Forall",
    "ForallInParallel",
    "If",
    "IndexSwitch",
    "Parallel",
    "Reduce",
    "ReduceReturn",
    "While",
    "Yield",
    "branch",
    "dialect",
    "loop",
]
