"""Shortcuts for repeated lines. They change nothing that is read or written."""
