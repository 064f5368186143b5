"""Checking rewrites: proofs of rules, checks around each rewrite, traces and reduction."""
