"""Transformations of views and allocations."""
