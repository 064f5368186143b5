"""What the affine ops have in common."""

from collections.abc import Mapping
from typing import NamedTuple

import refold.extend as ir
from refold.extend import RestrictsInlining


class KnownRange(NamedTuple):
    """A value is a multiple of `divisor`, at least `low`, at most `high`, and below `limit`. None is unknown."""

    low: int | None = None
    high: int | None = None
    limit: int | None = None
    divisor: int = 1


class AffineLoop(ir.Loop):
    """A loop whose induction variables are valid dimensions."""

    def induction_range(self) -> KnownRange:
        """What holds for every induction variable."""
        return KnownRange()


class NeedsScope(RestrictsInlining):
    """An op whose operands must be valid dimensions or symbols, as those of a function's own body are."""

    def can_inline_into(self, region: ir.Region, arguments: Mapping[ir.Value, ir.Value]) -> bool:
        return region.parent is not None and region.parent.has_trait(ir.AffineScope)
