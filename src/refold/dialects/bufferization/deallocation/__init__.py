"""Freeing buffers: tracking who owns each, simplifying that, and lowering it to `memref.dealloc`."""
