"""Hints to LLVM's optimizer: which accesses cannot alias, and what to do with loops."""

from __future__ import annotations

from typing import Annotated

import refold.extend as ir
from refold.dialects.llvm.attributes import KEYED, Aliased, Record
from refold.dialects.llvm.base import dialect


class Hint(Record, Aliased):
    """A hint that is written as keys and values, under an alias."""


# Aliasing


class AccessGroup(Hint, name=dialect / "access_group"):
    """A set of memory accesses that a loop can declare independent."""

    id: ir.DistinctAttr


class AliasScopeDomain(Hint, name=dialect / "alias_scope_domain"):
    """A family of alias scopes."""

    id: ir.Attribute
    description: str | None = None


class AliasScope(Hint, name=dialect / "alias_scope"):
    """A set of memory accesses that others can declare themselves apart from."""

    id: ir.Attribute
    domain: AliasScopeDomain
    description: str | None = None

    def verify(self) -> None:
        if not isinstance(self.id, ir.StringAttr | ir.DistinctAttr):
            raise ValueError("id of an alias scope must be a StringAttr or a DistinctAttr")


class MMRATag(Aliased, name=dialect / "mmra_tag", syntax="`<` $prefix `` `:` `` $suffix `>`"):
    """Relaxes the memory model between accesses whose tags differ."""

    prefix: str
    suffix: str


class TBAANode(Aliased):
    """A node of the tree of types for type-based alias analysis."""


class TBAARoot(TBAANode, name=dialect / "tbaa_root", syntax="(`<` struct(params)^ `>`)?"):
    """The root of one language's types."""

    id: str | None = None


class TBAAMember(ir.Attribute, name=dialect / "tbaa_member"):
    """A field of a type, or the parent of a scalar type."""

    type_desc: TBAANode
    offset: int


def _print_members(p: ir.AttributePrinter, members: tuple[TBAAMember, ...]) -> None:
    p.write("{")
    for index, member in enumerate(members):
        p.write(", " if index else "")
        p.stripped(member)
    p.write("}")


_MEMBERS = ir.ParameterSyntax(lambda p: tuple(p.delimited("{", lambda: p.stripped(TBAAMember))), _print_members)


class TBAATypeDescriptor(TBAANode, name=dialect / "tbaa_type_desc", syntax=KEYED):
    """A type of the source program."""

    id: str
    members: Annotated[tuple[TBAAMember, ...], _MEMBERS]


class TBAATag(Aliased, name=dialect / "tbaa_tag", syntax=KEYED):
    """An access to an `access_type` at `offset` in a `base_type`."""

    base_type: TBAATypeDescriptor
    access_type: TBAATypeDescriptor
    offset: int
    constant: bool = False


# Loops. A `followup` is the annotation of a loop that the transformation makes.


class LoopVectorize(Hint, name=dialect / "loop_vectorize"):
    """How to vectorize a loop."""

    disable: bool | None = None
    predicate_enable: bool | None = None
    scalable_enable: bool | None = None
    width: ir.IntegerAttr | None = None
    followup_vectorized: LoopAnnotation | None = None
    followup_epilogue: LoopAnnotation | None = None
    followup_all: LoopAnnotation | None = None


class LoopInterleave(Hint, name=dialect / "loop_interleave"):
    """How many iterations to interleave."""

    count: ir.IntegerAttr


class LoopUnroll(Hint, name=dialect / "loop_unroll"):
    """How to unroll a loop."""

    disable: bool | None = None
    count: ir.IntegerAttr | None = None
    runtime_disable: bool | None = None
    full: bool | None = None
    followup_unrolled: LoopAnnotation | None = None
    followup_remainder: LoopAnnotation | None = None
    followup_all: LoopAnnotation | None = None


class LoopUnrollAndJam(Hint, name=dialect / "loop_unroll_and_jam"):
    """How to unroll an outer loop and fuse the copies of the inner one."""

    disable: bool | None = None
    count: ir.IntegerAttr | None = None
    followup_outer: LoopAnnotation | None = None
    followup_inner: LoopAnnotation | None = None
    followup_remainder_outer: LoopAnnotation | None = None
    followup_remainder_inner: LoopAnnotation | None = None
    followup_all: LoopAnnotation | None = None


class LoopLICM(Hint, name=dialect / "loop_licm"):
    """Whether to move invariant code out of a loop."""

    disable: bool | None = None
    versioning_disable: bool | None = None


class LoopDistribute(Hint, name=dialect / "loop_distribute"):
    """How to split a loop into several."""

    disable: bool | None = None
    followup_coincident: LoopAnnotation | None = None
    followup_sequential: LoopAnnotation | None = None
    followup_fallback: LoopAnnotation | None = None
    followup_all: LoopAnnotation | None = None


class LoopPipeline(Hint, name=dialect / "loop_pipeline"):
    """How to overlap iterations."""

    disable: bool | None = None
    initiationinterval: ir.IntegerAttr | None = None


class LoopPeeled(Hint, name=dialect / "loop_peeled"):
    """How many iterations were peeled off already."""

    count: ir.IntegerAttr | None = None


class LoopUnswitch(Hint, name=dialect / "loop_unswitch"):
    """Whether to move invariant branches out of a loop."""

    partial_disable: bool | None = None


class LoopAnnotation(Hint, name=dialect / "loop_annotation"):
    """All the hints for a loop, which its back edge carries."""

    disable_nonforced: bool | None = None
    vectorize: LoopVectorize | None = None
    interleave: LoopInterleave | None = None
    unroll: LoopUnroll | None = None
    unroll_and_jam: LoopUnrollAndJam | None = None
    licm: LoopLICM | None = None
    distribute: LoopDistribute | None = None
    pipeline: LoopPipeline | None = None
    peeled: LoopPeeled | None = None
    unswitch: LoopUnswitch | None = None
    must_progress: bool | None = None
    is_vectorized: bool | None = None
    start_loc: ir.LocationAttr | None = None
    end_loc: ir.LocationAttr | None = None
    parallel_accesses: tuple[AccessGroup, ...] = ()
