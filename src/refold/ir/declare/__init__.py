"""Declaring ops, traits and interfaces."""
