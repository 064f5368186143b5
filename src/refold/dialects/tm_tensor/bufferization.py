"""Scans and sorts take buffers as they take tensors."""

import refold.extend as ir
from refold.dialects import tm_tensor
from refold.dialects.bufferization.models import SameOpOnBuffers

ir.implements(ir.Bufferizable, tm_tensor.Scan, tm_tensor.Sort)(SameOpOnBuffers)
