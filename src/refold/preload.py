"""Imports the compiled core from compiled code, which saves finding and opening a file for each of its modules."""

# ruff: noqa: I001, F401 (a module comes before the interpreted ones that import it)
import refold.ir.support.instance_tables
import refold.ir.core.locations
import refold.ir.builtin.floats
import refold.ir.core.operation
import refold.ir.definitions.assembly
import refold.ir.declare.declaration
import refold.ir.declare.models
import refold.ir.queries.edges
import refold.ir.queries.effects
import refold.ir.queries.symbols
import refold.ir.queries.use_search
import refold.ir.queries.verifier
import refold.ir.editing.builder
import refold.ir.editing.cloning
import refold.rewriting.rules.rule
import refold.rewriting.greedy.driver
import refold.rewriting.cse
import refold.rewriting.region_branch
