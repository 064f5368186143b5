"""Declaring intrinsics that differ in nothing but their names."""

from collections.abc import Sequence
from typing import Any

import refold.extend as ir
from refold.dialects.llvm.base import dialect
from refold.extend import QualifiedName

CALL_SYNTAX = "`(` operands `)` attr-dict `:` functional-type(operands, results)"
LIST_SYNTAX = "operands attr-dict `:` functional-type(operands, results)"


def intrinsic(name: str) -> QualifiedName:
    return dialect / f"intr.{name}"


def family(
    names: str, /, *bases: type[ir.Op], traits: Sequence[ir.Trait] = (), syntax: str | None = None, **fields: Any
) -> None:
    """Declare an op for each of `names`, which spaces separate. `fields` has the annotation of each field."""
    for name in names.split():
        title = "".join(part.capitalize() for part in name.replace("_", ".").split("."))
        body = {"__annotations__": fields, "__module__": __name__, "__doc__": f"LLVM's intrinsic `llvm.{name}`."}
        type(title, bases or (ir.Op,), body, name=intrinsic(name), traits=traits, syntax=syntax)
