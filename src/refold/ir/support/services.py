"""What the IR's classes offer but the text layer above does. `refold.text` fills these in."""

from collections.abc import Callable
from typing import Any

to_text: Callable[[Any], str]
to_html: Callable[[Any], str]
parse_parameters: Callable[[Any, Any], Any]
print_parameters: Callable[[Any, Any], None]
let_go: Callable[[object], object] = id
"""Takes a writer that is done. `refold-opt` keeps the last, as the process ends sooner than its tables are freed."""
