"""What the IR's classes offer but the text layer above does. `refold.text` fills these in."""

from collections.abc import Callable
from typing import Any

to_text: Callable[[Any], str]
to_html: Callable[[Any], str]
parse_parameters: Callable[[Any, Any], Any]
print_parameters: Callable[[Any, Any], None]
