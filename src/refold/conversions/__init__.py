"""Lowerings from one dialect to another."""
