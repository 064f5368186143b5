"""Removing locations."""

from refold.ir.core.locations import UNKNOWN_LOCATION
from refold.ir.core.operation import Operation
from refold.passes.base import Pass


class StripDebugInfo(Pass, name="strip-debuginfo"):
    """Make the location of every op and block argument unknown."""

    def run(self, op: Operation) -> None:
        for inner in op.walk():
            inner.location = UNKNOWN_LOCATION
            for region in inner.regions:
                for block in region.blocks:
                    for argument in block.arguments:
                        argument.own_location = UNKNOWN_LOCATION
