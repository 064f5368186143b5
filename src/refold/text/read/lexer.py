"""Tokens, and the cursor over them that every parser shares."""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module
from sys import intern
from typing import Any, Final, TypeVar, final

from mypy_extensions import i64

from refold.ir.core.diagnostics import DiagnosticError
from refold.ir.core.locations import FileLineColLoc, Location
from refold.ir.support.stack import MAX_NESTING
from refold.text.formats.literals import parse_integer, unescape

T = TypeVar("T")

END: Final = 0
PUNCTUATION: Final = 1
WORD: Final = 2  # foo.bar
INTEGER: Final = 3  # 12 or 0x1F
FLOAT: Final = 4
STRING: Final = 5
VALUE_NAME: Final = 6  # %foo
BLOCK_NAME: Final = 7  # ^foo
SYMBOL_NAME: Final = 8  # @foo or @"foo"
HASH_NAME: Final = 9  # #foo
BANG_NAME: Final = 10  # !foo

_CHARACTERS: Final = tuple([intern(chr(code)) for code in range(256)])
_LONGEST_LINE: Final = 4000
_CLOSERS: Final = {"(": ")", "[": "]", "{": "}", "<": ">"}


def old_spellings() -> Any:
    """The module that reads the syntax of 2020 and 2021, imported only for input that needs it."""
    return import_module("refold.text.read.old_spellings")


def is_digit(c: i64) -> bool:
    return 48 <= c <= 57


def _is_letter(c: i64) -> bool:
    return 97 <= (c | 32) <= 122 or c == 95


def _is_hex_digit(c: i64) -> bool:
    return is_digit(c) or 97 <= (c | 32) <= 102


class Lexer:
    """`kind` and `token` describe the current token, which spans `text[start:end]`.

    `text` has one character for each byte of `data`, so that columns count bytes. `data` is far quicker to index.
    """

    def __init__(self, source: str | bytes, file: str = "-", first_line: int = 1) -> None:
        self.data = source if isinstance(source, bytes) else source.encode("utf-8", "surrogateescape")
        self.text = source if isinstance(source, str) and source.isascii() else self.data.decode("latin-1")
        self.size: i64 = len(self.text)
        self.file = file
        self.kind: i64 = END
        self.token = ""
        self.start: i64 = 0
        self.end: i64 = 0
        self.previous_end: i64 = 0
        self.line: i64 = first_line
        self.line_start: i64 = 0
        self.depth: i64 = 0
        self.advance()

    # Scanning

    @final
    def char(self, position: i64) -> i64:
        """The byte at `position`, or -1 past the end."""
        return self.data[position] if position < self.size else -1

    @final
    def advance(self) -> str:
        """Move to the next token, and return the one left behind."""
        passed = self.token
        self.previous_end = self.end
        start = self._skip_blanks(self.end)
        c: i64 = self.data[start] if start < self.size else -1
        self.start = start
        end = start + 1
        if _is_letter(c):
            self.kind = WORD
            end = self._word_end(end, 95)
        elif c == 37:
            self.kind = VALUE_NAME
            end = self._required_name_end(end, "invalid SSA name")
        elif is_digit(c):
            end = self._number_end(start)
        elif c == 34:
            self.kind = STRING
            end = self.string_end(start)
        elif c < 0:
            self.kind = END
            end = start
        else:
            end = self._other_end(c, start)
        self.end = end
        self.token = _CHARACTERS[c] if end == start + 1 else self.text[start:end]
        return passed

    @final
    def _skip_blanks(self, position: i64) -> i64:
        data, size = self.data, self.size
        while position < size:
            c: i64 = data[position]
            if c == 32 or c == 9 or c == 13 or c == 0:
                position += 1
            elif c == 10:
                position += 1
                self.line += 1
                self.line_start = position
            elif c == 47 and self.char(position + 1) == 47:
                while c != 10 and c != 13 and c >= 0:
                    position += 1
                    c = self.char(position)
            else:
                break
        return position

    @final
    def name_end(self, position: i64) -> i64:
        """The end of the name that starts at `position`, just after a sigil such as `%`."""
        data, size = self.data, self.size
        if position >= size or not is_digit(data[position]):
            return self._word_end(position, 45)
        return self._digits_end(position)

    @final
    def _required_name_end(self, position: i64, problem: str) -> i64:
        end = self.name_end(position)
        if end == position:
            raise self.error(problem)
        return end

    @final
    def _word_end(self, position: i64, also: i64) -> i64:
        """The end of a run of letters, digits, `_`, `.`, `$` and the character `also`."""
        data, size = self.data, self.size
        while position < size:
            c: i64 = data[position]
            if not (97 <= (c | 32) <= 122 or 48 <= c <= 57 or c == 46 or c == 95 or c == 36 or c == also):
                break
            position += 1
        return position

    @final
    def _digits_end(self, position: i64) -> i64:
        data, size = self.data, self.size
        while position < size and is_digit(data[position]):
            position += 1
        return position

    @final
    def _number_end(self, start: i64) -> i64:
        self.kind = INTEGER
        if self.char(start) == 48 and self.char(start + 1) == 120 and _is_hex_digit(self.char(start + 2)):
            end = start + 3
            while _is_hex_digit(self.char(end)):
                end += 1
            return end
        end = self._digits_end(start)
        if self.char(end) != 46:
            return end
        self.kind = FLOAT
        end = self._digits_end(end + 1)
        if self.char(end) | 32 == 101:
            digits = end + 2 if self.char(end + 1) == 43 or self.char(end + 1) == 45 else end + 1
            if is_digit(self.char(digits)):
                return self._digits_end(digits)
        return end

    @final
    def string_end(self, start: i64) -> i64:
        """The position after the string literal whose opening quote is at `start`."""
        position = start + 1
        data, size = self.data, self.size
        while True:
            c: i64 = data[position] if position < size else -1
            position += 1
            if c == 34:
                return position
            if c == 92:
                escaped = self.char(position)
                if escaped == 34 or escaped == 92 or escaped == 110 or escaped == 116:
                    position += 1
                elif not (_is_hex_digit(escaped) and _is_hex_digit(self.char(position + 1))):
                    raise self.error("unknown escape in string literal", position - 1)
            elif c < 0 or 10 <= c <= 12:
                raise self.error("expected '\"' in string literal", position - 1)

    @final
    def _other_end(self, c: i64, start: i64) -> i64:
        end = start + 1
        self.kind = PUNCTUATION
        if c == 44 or c == 58 or 60 <= c <= 63 or 40 <= c <= 43 or c == 91 or c == 93 or c == 124 or c == 125:
            return end
        if c == 45:
            return end + 1 if self.char(end) == 62 else end
        if c == 123:
            return end + 2 if self.char(end) == 45 and self.char(end + 1) == 35 else end
        if c == 94:
            self.kind = BLOCK_NAME
            return self._required_name_end(end, "invalid block name")
        if c == 33:
            self.kind = BANG_NAME
            return self._required_name_end(end, "invalid type identifier")
        if c == 35:
            if self.char(end) == 45 and self.char(end + 1) == 125:
                return end + 2
            self.kind = HASH_NAME
            return self._required_name_end(end, "invalid attribute name")
        if c == 64:
            self.kind = SYMBOL_NAME
            if self.char(end) == 34:
                return self.string_end(end)
            if not _is_letter(self.char(end)):
                raise self.error("@ identifier expected to start with letter or '_'")
            return self._word_end(end, 95)
        if c == 46 and self.char(end) == 46 and self.char(end + 1) == 46:
            return end + 2
        if c == 47:
            return end
        raise self.error("unexpected character")

    @final
    def resume(self, position: int) -> None:
        """Go on scanning from `position`, which may lie before, inside or after the current token."""
        if position < self.line_start or position > self.end:
            line, line_start = self._line_at(position)
            self.line = line
            self.line_start = line_start
        self.end = position
        self.advance()

    @final
    def skip_to(self, position: i64) -> None:
        """Go on scanning from `position`, which lies further on in the current line."""
        self.end = position
        self.advance()

    @final
    def line_end(self, start: i64) -> i64:
        """Where the line ends, or its trailing location starts; -1 if that is far from `start`."""
        data = self.data
        end: i64 = self.text.find("\n", start, start + _LONGEST_LINE)
        if end > start and data[end - 1] == 13:
            end -= 1
        if end > start and data[end - 1] == 41:
            for position in range(end - 5, start - 1, -1):
                if data[position + 4] == 40 and data[position + 3] == 99 and self.text.startswith(" loc(", position):
                    return position
        return end

    # Locations and errors

    @final
    def _line_at(self, position: int) -> tuple[int, int]:
        if position < self.line_start:
            return self.line - self.text.count("\n", position, self.line_start), self.text.rfind("\n", 0, position) + 1
        if position <= self.start:
            return self.line, self.line_start
        breaks = self.text.count("\n", self.start, position)
        return self.line + breaks, self.text.rfind("\n", 0, position) + 1 if breaks else self.line_start

    @final
    def location(self, position: int = -1) -> Location:
        """The location of `position`, by default that of the current token."""
        if position < 0:
            return FileLineColLoc(self.file, self.line, self.start - self.line_start + 1)
        line, line_start = self._line_at(position)
        return FileLineColLoc(self.file, line, position - line_start + 1)

    @final
    def error(self, message: str, position: int = -1) -> DiagnosticError:
        """An error to raise, at `position` or else at the current token."""
        return DiagnosticError(self.location(position), message)

    @final
    def expected(self, what: str) -> DiagnosticError:
        """An error to raise for something missing. At the end of a line it points there, not at the next line."""
        ends_line = 0 < self.previous_end < self.line_start or self.kind == END
        return self.error(f"expected {what}", self.previous_end if ends_line else -1)

    @final
    def descend(self) -> None:
        """Enter a nested construct; `ascend` leaves it. Compiled recursion is unchecked, so every cycle counts."""
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise self.error(f"nesting is limited to {MAX_NESTING} levels")

    @final
    def ascend(self) -> None:
        self.depth -= 1

    # Reading tokens

    @final
    def at(self, token: str) -> bool:
        return self.token == token

    @final
    def accept(self, token: str) -> bool:
        """Consume the keyword or punctuation `token` if it comes next."""
        if self.token != token:
            return False
        self.advance()
        return True

    @final
    def expect(self, token: str) -> None:
        if self.token != token:
            raise self.expected(f"'{token}'")
        self.advance()

    @final
    def keyword(self) -> str:
        if self.kind != WORD:
            raise self.expected("a keyword")
        return self.advance()

    @final
    def at_keyword(self) -> bool:
        return self.kind == WORD

    @final
    def at_integer(self) -> bool:
        return self.kind == INTEGER or self.token == "-"

    @final
    def at_string(self) -> bool:
        return self.kind == STRING

    @final
    def at_symbol(self) -> bool:
        return self.kind == SYMBOL_NAME

    @final
    def short_number(self) -> int:
        """The value of the current token if it is at most 18 decimal digits, or else -1."""
        if self.kind != INTEGER or self.end - self.start > 18:
            return -1
        value: i64 = 0
        for position in range(self.start, self.end):
            digit: i64 = self.data[position] - 48
            if digit > 9:
                return -1
            value = value * 10 + digit
        return value

    @final
    def integer(self) -> int:
        """An integer of any size, with an optional minus sign."""
        negative = self.accept("-")
        if self.kind != INTEGER:
            raise self.expected("integer value")
        value = self.short_number()
        digits = self.advance()
        if value < 0:
            value = parse_integer(digits)
        return -value if negative else value

    @final
    def int64(self) -> int:
        start = self.start
        value = self.integer()
        if not -(1 << 63) <= value < 1 << 63:
            raise self.error("integer value too large", start)
        return value

    @final
    def string(self) -> str:
        if self.kind != STRING:
            raise self.expected("a string")
        return unescape(self.advance()[1:-1])

    @final
    def keyword_or_string(self) -> str:
        return self.string() if self.kind == STRING else self.keyword()

    @final
    def symbol_name(self) -> str:
        """`@name`, without the `@`."""
        if self.kind != SYMBOL_NAME:
            raise self.expected("valid '@'-identifier for symbol name")
        token = self.advance()
        return unescape(token[2:-1]) if token[1] == '"' else token[1:]

    @final
    def separated(self, item: Callable[[], T]) -> list[T]:
        """One or more items with commas between them."""
        items = [item()]
        while self.accept(","):
            items.append(item())
        return items

    @final
    def delimited(self, opener: str, item: Callable[[], T]) -> list[T]:
        """Any number of items with commas between them, inside `opener` and its closing bracket."""
        closer = _CLOSERS[opener]
        self.expect(opener)
        items = [] if self.token == closer else self.separated(item)
        self.expect(closer)
        return items
