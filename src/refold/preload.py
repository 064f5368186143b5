"""Imports the compiled core from compiled code, which saves finding and opening a file for each of its modules."""

# ruff: noqa: I001, F401 (a module comes before the interpreted ones that import it)
import refold.ir.interning
import refold.ir.locations
import refold.ir.floats
import refold.ir.core
import refold.ir.builder
import refold.ir.cloning
import refold.ir.declaration
import refold.ir.edges
import refold.ir.effects
import refold.ir.symbols
import refold.ir.use_search
import refold.ir.verifier
import refold.rewriting.rule
import refold.rewriting.greedy
import refold.rewriting.cse
import refold.rewriting.region_branch
