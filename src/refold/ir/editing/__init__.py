"""Changing IR: the builder, the rewriter, and copies."""
