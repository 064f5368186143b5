"""The range of a memref's size."""

import refold.extend as ir
from refold.dialects.common.range_arithmetic import size_ranges

ir.implements(ir.HasRanges, "memref.dim")(size_ranges)
