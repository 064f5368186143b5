"""Whether rewrites that mlir-opt gets wrong for rare values keep its text, or are right."""

from contextvars import ContextVar

strict_semantics: ContextVar[bool] = ContextVar("strict semantics", default=False)
"""True under --strict-semantics: a rewrite must then be right for all values, whatever the text."""
