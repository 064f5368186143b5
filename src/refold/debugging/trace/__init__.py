"""Logs and pages that show each rewrite."""
