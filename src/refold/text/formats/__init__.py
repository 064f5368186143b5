"""Syntax that reading and writing share, and the formats that declarations state."""
