"""How IR is printed."""

from typing import NamedTuple


class PrintOptions(NamedTuple):
    generic: bool = False
    """Print every op in the generic form."""
    debug_info: bool = False
    """Print locations."""
    local_scope: bool = False
    """Use no aliases."""
    hex_above: int = 100
    """Print dense data of more elements than this in hexadecimal; -1 for never."""
