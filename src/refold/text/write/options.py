"""How IR is printed."""

from collections.abc import Mapping
from typing import NamedTuple

ExternalResources = Mapping[str, Mapping[str, str | bool]]
"""What a file holds for tools rather than for its IR, by tool and key."""

DIALECT_VERSIONS = "<dialect versions>"
"""Not a tool: under it is the version that bytecode states for each dialect, in hexadecimal. Text leaves it out."""


class PrintOptions(NamedTuple):
    generic: bool = False
    """Print every op in the generic form."""
    debug_info: bool = False
    """Print locations."""
    local_scope: bool = False
    """Use no aliases."""
    hex_above: int = 100
    """Print dense data of more elements than this in hexadecimal; -1 for never."""
    elide_above: int = -1
    """Leave out dense data of more elements than this, unless it is a splat."""
    elide_resources_above: int = -1
    """Leave out resources whose text is longer than this."""
    names_from_locations: bool = False
    """Name a value after its location, if that is a name."""
    pretty_locations: bool = False
    """Print locations in a form for people, which does not read back."""
    unique_names: bool = False
    """Do not reuse the numbers of values in sibling regions."""
    value_users: bool = False
    """Say in comments what uses each value."""
    skip_regions: bool = False
    """Print `{...}` for each region."""
