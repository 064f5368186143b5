"""Writes docs/reference from the declarations of the built-in dialects and passes, and from the public API."""

import inspect
from pathlib import Path

import api_reference

from refold.catalog import DIALECTS, PASSES
from refold.ir.core.base import Parametric
from refold.ir.core.dialect import Dialect, find_dialect
from refold.ir.definitions.definition import OpDefinition
from refold.ir.definitions.fields import Field, PropertyField
from refold.passes.base import find_pass

FOLDER = Path(__file__).parent.parent / "docs" / "reference"
NOTICE = "Generated from the declarations by `scripts/reference.py`."
ARITIES = ("", "optional ", "variadic ", "grouped ")


def summary(cls: type) -> str:
    return " ".join(inspect.cleandoc(vars(cls).get("__doc__") or "").split())


def constructor(cls: type[Parametric]) -> str:
    return f"{cls.__name__}({', '.join(cls.parameter_names)})"


def field_text(field: Field) -> str:
    kind = type(field).__name__.removesuffix("Field").lower()
    allowed = field.codec if isinstance(field, PropertyField) else field.constraint
    return f"`{field.name}` ({ARITIES[field.arity]}{kind}{f': {allowed.description}' if allowed else ''})"


def op_section(definition: OpDefinition) -> list[str]:
    fields = [field_text(field) for field in definition.fields if not getattr(field, "is_hidden", False)]
    facts = {
        "Class": f"`{definition.cls.__name__}`",
        "Fields": ", ".join(fields),
        "Traits": ", ".join(sorted(map(repr, definition.traits))),
        "Syntax": f"``` {' '.join(definition.syntax.split())} ```" if definition.syntax else "",
    }
    described = [summary(definition.cls), ""] if summary(definition.cls) else []
    return [f"## {definition.name}", "", *described, *(f"- {key}: {text}" for key, text in facts.items() if text), ""]


def dialect_page(dialect: Dialect) -> str:
    lines = [f"# The {dialect.name} dialect", "", NOTICE, ""]
    for title, sigil, classes in ("Types", "!", dialect.types), ("Attributes", "#", dialect.attributes):
        entries = [
            f"- `{sigil}{dialect.name}.{name}`, `{constructor(cls)}`. {summary(cls)}".strip()
            for name, cls in sorted(classes.items())
        ]
        lines += [f"## {title}", "", *entries, ""] if entries else []
    return "\n".join(lines + [line for name in sorted(dialect.ops) for line in op_section(dialect.ops[name])])


def index_page() -> str:
    lines = ["# Dialects and passes", "", NOTICE, "", ", ".join(f"[{name}]({name}.md)" for name in DIALECTS), ""]
    lines += ["The classes and functions are in the [Python API](python.md).", ""]
    lines += ["| Pass | Does | Options, with their defaults |", "|---|---|---|"]
    for name in sorted(PASSES):
        cls = find_pass(name)
        assert cls is not None
        does = (cls.__doc__ or "").partition("\n")[0] if name == cls.pass_name else f"The same as `--{cls.pass_name}`."
        options = cls().spelled_options() if name == cls.pass_name else []
        lines.append(f"| `--{name}` | {does} | {', '.join(f'`{option}`' for option in options)} |")
    return "\n".join([*lines, ""])


def pages() -> dict[str, str]:
    dialects = filter(None, map(find_dialect, DIALECTS))
    general = {"README.md": index_page(), "python.md": api_reference.page(NOTICE)}
    return general | {f"{dialect.name}.md": dialect_page(dialect) for dialect in dialects}


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for file_name, text in pages().items():
        (FOLDER / file_name).write_text(text)
