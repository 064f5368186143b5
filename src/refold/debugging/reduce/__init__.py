"""Shrinking a module that shows a fault."""
