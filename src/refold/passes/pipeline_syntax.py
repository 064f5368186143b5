"""Reading pipelines such as `builtin.module(func.func(cse),canonicalize{top-down=false})`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from refold.passes.base import Pass, find_pass, option_value, pass_names

_MAX_DEPTH = 100
_CLOSERS = {"(": ")", "{": "}", '"': '"', "'": "'"}


class PipelineError(ValueError):
    """A malformed pipeline, or an unknown pass or option."""


class Nested:
    """Steps to run on the ops named `anchor`, or for "any" on all that are isolated, directly inside the current op."""

    def __init__(self, anchor: str, steps: list[Pass[Any] | Nested]) -> None:
        self.anchor = anchor
        self.steps = steps

    def __str__(self) -> str:
        return f"{self.anchor}({', '.join(map(str, self.steps))})"


def _split(text: str, separators: str) -> Iterator[str]:
    """The non-empty parts between `separators` that are outside brackets and quotes."""
    awaited: list[str] = []
    start = 0
    for position, character in enumerate(text):
        if awaited and character == awaited[-1]:
            awaited.pop()
        elif awaited and awaited[-1] in "\"'":
            continue
        elif character in _CLOSERS:
            awaited.append(_CLOSERS[character])
        elif character in ")}" or len(awaited) > _MAX_DEPTH:
            raise PipelineError(f"unbalanced '{character}' in '{text}'")
        elif character in separators and not awaited:
            yield from filter(None, [text[start:position].strip()])
            start = position + 1
    if awaited or text.count("(") > _MAX_DEPTH**2:
        raise PipelineError(f"missing '{awaited[-1] if awaited else ')'}' in '{text}'")
    yield from filter(None, [text[start:].strip()])


def make_pass(name: str, options: str = "") -> Pass[Any]:
    """The pass `name` with `options`, which are `key=value` with spaces between them."""
    cls = find_pass(name)
    if cls is None:
        from refold.text.read.suggestions import hint_for_pass

        raise PipelineError(f"'{name}' does not refer to a registered pass{hint_for_pass(name, pass_names())}")
    values = {}
    for option in _split(options, " \t\n"):
        key, equals, text = option.partition("=")
        annotation = cls.option_types.get(key.replace("-", "_"))
        if annotation is None:
            from refold.text.read.suggestions import did_you_mean

            hint = did_you_mean(key, [known.replace("_", "-") for known in cls.option_types])
            raise PipelineError(f"the pass '{name}' has no option '{key}'{hint}")
        if len(text) > 1 and text[0] != "(" and _CLOSERS.get(text[0]) == text[-1]:
            text = text[1:-1]
        try:
            values[key.replace("-", "_")] = option_value(annotation, text if equals else None)
        except ValueError as error:
            raise PipelineError(f"in the option '{key}' of the pass '{name}': {error}") from None
    return cls(**values)


def parse_steps(text: str) -> list[Pass[Any] | Nested]:
    steps: list[Pass[Any] | Nested] = []
    for element in _split(text, ","):
        name, brace, options = element.partition("{")
        if "(" in name and element.endswith(")"):
            anchor, _, inner = element.partition("(")
            steps.append(Nested(anchor.strip(), parse_steps(inner[:-1])))
        elif brace and not options.endswith("}"):
            raise PipelineError(f"expected ',' after the options in '{element}'")
        else:
            steps.append(make_pass(name.strip(), options[:-1]))
    return steps
