"""The lists and dictionaries that the IR hands out. Changing one would corrupt the IR, or would not reach it."""

from collections.abc import Iterable
from typing import Any, NoReturn, TypeVar

from refold.ir.support.misuse import warn_of_misuse

T = TypeVar("T")


def _refusing(advice: str) -> Any:
    def refuse(*_: object, **__: object) -> NoReturn:
        raise TypeError(f"this cannot be changed in place; {advice}")

    return refuse


def _warning(change: Any) -> Any:
    def warn_and_change(*args: Any, **kwargs: Any) -> Any:
        warn_of_misuse("this changes a copy of the op's list, not the op; assign to the field, or take list(...) first")
        return change(*args, **kwargs)

    return warn_and_change


class AttributeDict(dict[str, T]):
    __slots__ = ()
    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refusing(
        "use the op's set_attribute, or take dict(...) first"
    )

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


class _GuardedList(list[T]):
    __slots__ = ()

    def __iadd__(self, more: Iterable[T]) -> list[T]:  # type: ignore[override, misc]
        """A new list, so that `op.inputs += [value]` assigns to the field."""
        return [*self, *more]

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)


class ArgumentList(_GuardedList[T]):
    """A block's own list."""

    __slots__ = ()
    __setitem__ = __delitem__ = __imul__ = append = clear = extend = insert = pop = remove = reverse = sort = _refusing(
        "use the block's add_argument, insert_argument or erase_arguments, or take list(...) first"
    )


class FieldList(_GuardedList[T]):
    """A copy of an op's operands, or of what one field holds."""

    __slots__ = ()
    __setitem__ = __delitem__ = _refusing("assign to the op's field, use set_operands, or take list(...) first")
    append, clear, extend, insert = map(_warning, (list.append, list.clear, list.extend, list.insert))
    pop, remove, reverse, sort = map(_warning, (list.pop, list.remove, list.reverse, list.sort))
