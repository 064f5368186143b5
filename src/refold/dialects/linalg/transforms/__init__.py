"""Transformations of linalg ops: functions of an op and a rewriter, and the passes that call them."""

from refold.dialects.linalg.transforms.fusion import fuse_elementwise
from refold.dialects.linalg.transforms.generalization import generalize
from refold.dialects.linalg.transforms.specialization import specialize
from refold.dialects.linalg.transforms.unit_dims import drop_unit_dims

__all__ = ["drop_unit_dims", "fuse_elementwise", "generalize", "specialize"]
