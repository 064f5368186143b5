"""Loop fusion: a slice of one nest runs inside each iteration of another, if every read still sees the same write."""

from refold.dialects.affine.transforms.fusion.greedy import fuse, fuse_greedily
from refold.dialects.affine.transforms.fusion.planning import FusionOptions

__all__ = ["FusionOptions", "fuse", "fuse_greedily"]
