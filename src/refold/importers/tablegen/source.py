"""The Python module that is being written. Text from the file enters it only as `identifier` or as a literal."""

from __future__ import annotations

import builtins
import keyword
import re
import textwrap
from collections.abc import Collection, Iterable, Mapping, Sequence

_WIDTH = 120
_TAKEN = {"ir", "ods", "enum", "dialect", "Annotated", "Sequence", "Any", "UNCHECKED", "t", "a", "op"}
IN_ANNOTATIONS = {"ir", "ods", "str", "int", "bool", "float", "tuple"}
"""A field of such a name would hide what the annotations after it refer to."""


def identifier(text: str, taken: Collection[str] = ()) -> str:
    name = re.sub(r"\W", "_", text, flags=re.ASCII)
    name = name if name[:1].isalpha() else f"x{name}"
    while keyword.iskeyword(name) or name in taken or name in ("l", "I", "O"):
        name += "_"
    return name


def camel_case(text: str) -> str:
    return "".join(word[:1].upper() + word[1:] for word in re.findall("[A-Za-z0-9]+", text)[:6])


def literal(text: str) -> str:
    written = repr(text)
    return written if '"' in text or "'" in text else f'"{written[1:-1]}"'


def docstring(text: str) -> str:
    escaped = "".join(f"\\{c}" if c in '\\"' else c if c.isprintable() else repr(c)[1:-1] for c in text)
    return f'"""{escaped}"""'


def bracketed(opening: str, items: Sequence[str], closing: str, indent: int = 0) -> str:
    """On one line if that fits, and else with a line for each item."""
    line = opening + ", ".join(items) + closing
    if indent + len(line) <= _WIDTH and "\n" not in line:
        return line
    return "\n".join([opening, *(textwrap.indent(f"{item},", "    ") for item in items), closing])


def renamed_variables(syntax: str, names: Mapping[str, str]) -> str:
    return re.sub(r"`[^`]*`|\$(\w+)", lambda m: f"${names[m[1]]}" if m[1] in names else m[0], syntax)


class Source:
    """Declarations in an order in which each follows what it needs, and what they leave `unchecked`."""

    def __init__(self) -> None:
        self.blocks: list[str] = []
        self.names = _TAKEN | set(dir(builtins))
        self.unchecked: dict[str, list[str]] = {}
        self._aliases: dict[tuple[str, ...], str] = {}

    def new_name(self, wanted: str) -> str:
        name = identifier(wanted, self.names)
        self.names.add(name)
        return name

    def annotated(self, wanted: str, base: str, call: str, arguments: Sequence[str]) -> str:
        """The name of an alias for `Annotated[base, call(*arguments)]`."""
        key = (base, call, *arguments)
        if key not in self._aliases:
            name = self._aliases[key] = self.new_name(wanted)
            self.blocks.append(bracketed(f"{name} = Annotated[", [base, bracketed(f"{call}(", arguments, ")", 5)], "]"))
        return self._aliases[key]

    def add_class(self, name: str, header: Sequence[str], summary: str, body: Iterable[str], above: str = "") -> None:
        parts = [docstring(summary) if summary else "", "\n".join(body)]
        inside = textwrap.indent("\n\n".join(filter(None, parts)) or "pass", "    ")
        self.blocks.append(f"{above}{bracketed(f'class {name}(', header, '):')}\n{inside}")

    def note(self, subject: str, what: str) -> None:
        if what not in self.unchecked.setdefault(subject, []):
            self.unchecked[subject].append(what)

    def text(self, summary: str) -> str:
        notes = [
            bracketed(f"{literal(subject)}: [", list(map(literal, notes)), "]", 5)
            for subject, notes in sorted(self.unchecked.items())
        ]
        table = bracketed("UNCHECKED: dict[str, list[str]] = {", notes, "}")
        body = "\n\n\n".join([*self.blocks, f'{table}\n"""What exists only as C++, and so is not here."""'])
        code = re.sub(r"""(?s)(["'])(?:\\.|(?!\1).)*\1""", "", body)
        standard = {
            r"\(enum\.": "import enum",
            r"\bSequence\[": "from collections.abc import Sequence",
            r"\bAnnotated\[": "from typing import Annotated",
        }
        own = "import refold.extend as ir" + "\nfrom refold.importers import ods" * bool(re.search(r"\bods\.", code))
        imports = "\n".join(line for pattern, line in standard.items() if re.search(pattern, code))
        is_long = any(len(line) > _WIDTH for line in body.splitlines())
        parts = [docstring(summary), "# ruff: noqa: E501, RUF100" * is_long, imports, own, body]
        return "\n\n".join(filter(None, parts)) + "\n"
