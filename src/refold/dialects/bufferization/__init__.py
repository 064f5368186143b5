"""The boundary between tensors and buffers, and the passes that turn the one into the other and free the buffers."""

from refold.dialects.bufferization.ops import (
    AllocTensor,
    Clone,
    Dealloc,
    DeallocTensor,
    MaterializeInDestination,
    ToBuffer,
    ToTensor,
    dialect,
)

__all__ = [
    "AllocTensor",
    "Clone",
    "Dealloc",
    "DeallocTensor",
    "MaterializeInDestination",
    "ToBuffer",
    "ToTensor",
    "dialect",
]
