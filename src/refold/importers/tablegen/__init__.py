"""Translating the records of a TableGen file into the Python source of its dialect."""
