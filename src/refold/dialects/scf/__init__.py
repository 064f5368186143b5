"""Structured control flow: conditionals and loops as ops with regions."""

from typing import TYPE_CHECKING

from refold.dialects.scf.base import Yield, dialect
from refold.dialects.scf.building import branch, loop
from refold.dialects.scf.conditionals import ExecuteRegion, If, IndexSwitch
from refold.dialects.scf.loops import Condition, For, While

if TYPE_CHECKING:
    from refold.dialects.scf.forall import Forall, ForallInParallel
    from refold.dialects.scf.parallel import Parallel, Reduce, ReduceReturn
else:
    __getattr__ = dialect.defer(__name__, ["forall", "parallel"], rules=["rules.parallel_loops"])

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
