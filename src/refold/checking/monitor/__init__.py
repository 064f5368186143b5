"""Checks around each rewrite."""
