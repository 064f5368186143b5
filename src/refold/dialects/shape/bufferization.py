"""How `shape.assuming` passes buffers in the place of tensors."""

import refold.extend as ir
from refold.dialects import shape
from refold.dialects.bufferization.models import Exit, Structure

ir.implements(ir.Bufferizable, shape.Assuming)(Structure)
ir.implements(ir.Bufferizable, shape.AssumingYield)(Exit)
