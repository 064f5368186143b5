"""The range of a tensor's size."""

import refold.extend as ir
from refold.dialects.common.range_arithmetic import size_ranges

ir.implements(ir.HasRanges, "tensor.dim")(size_ranges)
