"""Aggressive region simplification: merging blocks that do the same."""

from refold.ir.core import Region
from refold.rewriting.rewriter import Rewriter


def merge_blocks(root: Region, rewriter: Rewriter) -> None:
    raise NotImplementedError
