"""Numbers among the parameters of types and attributes. To Python, 1, 1.0 and True are equal, as are 0.0 and -0.0."""

from __future__ import annotations

from enum import Enum
from struct import pack
from typing import Any, Final

_NUMBERS: Final[dict[str, Any]] = {"int": int, "bool": bool, "float": float, "complex": complex, "object": object}
_PUNCTUATION: Final = str.maketrans("[]|,.", "     ")


def number_class(annotation: Any) -> Any:
    """The one class of numbers that an annotation names; `object` if it allows several, and None if it names none."""
    names: list[str] = []
    pending = [annotation]
    while pending:
        part = pending.pop()
        if isinstance(part, str):
            names.extend(part.translate(_PUNCTUATION).split())
        elif hasattr(part, "__args__"):
            pending.extend(part.__args__)
        else:
            names.append(getattr(part, "__name__", ""))
    classes = {_NUMBERS.get(name, object) for name in names if name in _NUMBERS or name == "Any"}
    return object if len(classes) > 1 else classes.pop() if classes else None


def converted(item: Any, cls: Any) -> Any:
    """`item` with its numbers as `cls`, where that keeps their value."""
    if type(item) is cls:
        return item
    if type(item) is tuple:
        return tuple([converted(part, cls) for part in item])
    if item is None or isinstance(item, Enum) or not hasattr(item, "__float__"):
        return item
    try:
        number = cls(item)
    except (ValueError, OverflowError):
        return item
    return number if number == item or item != item else item


def holds_float(items: tuple[Any, ...]) -> bool:
    for item in items:
        if item is None or isinstance(item, str):
            continue
        if holds_float(item) if isinstance(item, tuple) else isinstance(item, float) or isinstance(item, complex):  # noqa: SIM101 (a tuple of classes is slow)
            return True
    return False


def exact_key(item: Any, tells_bools: bool) -> Any:
    """A stand-in for `item` that compares floats by their bits."""
    if isinstance(item, tuple):
        return tuple([exact_key(part, tells_bools) for part in item])
    if isinstance(item, float):
        return float, pack("<d", item)
    if isinstance(item, complex):
        return complex, pack("<dd", item.real, item.imag)
    return (bool, item) if tells_bools and isinstance(item, bool) else item
