"""Sparse dataflow solvers, across blocks, regions and calls."""
