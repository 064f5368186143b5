"""Declaring ops, types and attributes from data, such as a table or a file, where a class statement will not do."""

from collections.abc import Mapping, Sequence
from types import new_class
from typing import Any, TypeVar, cast

from refold.ir.core.dialect import QualifiedName
from refold.ir.support import registry

Declared = TypeVar("Declared")


def declare(
    base: type[Declared],
    name: QualifiedName,
    fields: Mapping[str, Any],
    members: Mapping[str, Any] | None = None,
    *,
    interfaces: Sequence[type] = (),
    class_name: str = "",
    **keywords: Any,
) -> type[Declared]:
    """The op, type or attribute that `class ...(base, *interfaces, name=name, **keywords):` would declare.

    `fields` has the annotation of each field, in order. `members` has the rest of the body: defaults, methods and
    `__doc__`. The `keywords` are `traits`, `syntax` and `custom`.
    """
    body = {"__module__": registry.Site.of_caller().module, "__annotations__": dict(fields), **(members or {})}
    words = str(getattr(name, "mnemonic", name)).replace(".", "_").split("_")
    class_name = class_name or "".join(word[:1].upper() + word[1:] for word in words)
    bases = [cls for cls in (base, *interfaces) if not any(cls in other.__mro__[1:] for other in (base, *interfaces))]
    made = new_class(class_name, tuple(bases), {"name": name, **keywords}, lambda namespace: namespace.update(body))
    return cast("type[Declared]", made)
