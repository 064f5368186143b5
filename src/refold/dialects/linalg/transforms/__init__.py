"""Transformations of linalg ops, as functions and as passes."""
