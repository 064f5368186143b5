"""Declarative rules and imperative patterns."""
