"""Reading MLIR's assembly format language into a tree, and its rules for spaces."""

from __future__ import annotations

from typing import Final, final

LITERAL: Final = "literal"
VARIABLE: Final = "variable"
GROUP: Final = "group"

_WORD_CHARACTERS: Final = frozenset("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_")


@final
class Node:
    """A literal, a variable, an optional group, or a directive, whose name is then its `kind`.

    `lists` has a group's two branches, the clauses of an `oilist`, or the arguments of another directive.
    """

    def __init__(self, kind: str, text: str, lists: list[list[Node]]) -> None:
        self.kind = kind
        self.text = text
        self.lists = lists
        self.is_anchor = False

    @property
    def arguments(self) -> list[Node]:
        return [node for nodes in self.lists for node in nodes]

    def has_anchor(self) -> bool:
        return self.is_anchor or (self.kind != GROUP and any(node.has_anchor() for node in self.arguments))


@final
class _Reader:
    def __init__(self, text: str) -> None:
        self.text = text
        self.position = 0

    def peek(self) -> str:
        while self.text[self.position : self.position + 1].isspace():
            self.position += 1
        return self.text[self.position : self.position + 1]

    def accept(self, character: str) -> bool:
        found = self.peek() == character
        self.position += found
        return found

    def expect(self, character: str) -> None:
        if not self.accept(character):
            raise ValueError(f"expected '{character}' before {self.text[self.position :]!r}")

    def word(self, extra: str = "") -> str:
        start = self.position
        while (c := self.text[self.position : self.position + 1]) and (c in _WORD_CHARACTERS or c == extra):
            self.position += 1
        if start == self.position:
            raise ValueError(f"unexpected {self.text[start:]!r}")
        return self.text[start : self.position]

    def sequence(self) -> list[Node]:
        nodes = []
        while self.peek() not in ("", ")", ",", "|"):
            nodes.append(self.node())
            nodes[-1].is_anchor = self.accept("^")
        return nodes

    def node(self) -> Node:
        if self.accept("`"):
            end = self.text.index("`", self.position)
            literal = self.text[self.position : end]
            self.position = end + 1
            return Node(LITERAL, "\n" if literal == "\\n" else literal, [])
        if self.accept("$"):
            return Node(VARIABLE, self.word(), [])
        if self.peek() == "(":
            branches = self.lists() + (self.lists() if self.accept(":") else [[]])
            self.expect("?")
            if not any(node.has_anchor() for branch in branches for node in branch):
                raise ValueError("an optional group needs an anchor, marked ^")
            return Node(GROUP, "", branches)
        name, text = self.word("-"), ""
        if name == "custom":
            self.expect("<")
            text = self.word()
            self.expect(">")
        takes_arguments = name in ("type", "functional-type", "qualified", "ref", "custom", "oilist", "struct")
        return Node(name, text, self.lists() if takes_arguments else [])

    def lists(self) -> list[list[Node]]:
        self.expect("(")
        lists = [self.sequence()]
        while self.accept(",") or self.accept("|"):
            lists.append(self.sequence())
        self.expect(")")
        return lists


def read_format(text: str) -> list[Node]:
    """Raises ValueError for a malformed one."""
    reader = _Reader(text)
    nodes = reader.sequence()
    reader.expect("")
    return nodes


@final
class Spacing:
    """Decides, element by element, where the printer puts a space."""

    def __init__(self, wants_space: bool) -> None:
        self.wants_space = wants_space
        self.after_punctuation = False

    def literal(self, text: str) -> str:
        """The literal with any space before it."""
        if text == "\n":
            return text
        if text in ("", " "):
            self.wants_space = False
            self.after_punctuation = not text
            return text
        hugging = ">)}]," if self.after_punctuation else "<>(){}[],"
        spaced = self.wants_space and not (len(text) == 1 and text in hugging)
        self.wants_space = text not in ("<", "(", "{", "[")
        self.after_punctuation = not (text[0].isalpha() or text[0] == "_")
        return " " + text if spaced else text

    def element(self) -> str:
        """What goes before anything other than a literal."""
        spaced = self.wants_space or not self.after_punctuation
        self.wants_space = True
        self.after_punctuation = False
        return " " if spaced else ""
