"""One-shot bufferization: an analysis of the whole program, and then one rewrite of tensors into buffers."""
