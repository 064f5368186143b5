"""The spelling of integers, strings and names."""

from typing import Final

_DIGIT_LIMIT: Final = 600  # Python refuses to convert longer decimals, under its lowest setting
_BIT_LIMIT: Final = 1900
_WORD_BYTES: Final = 128
_ESCAPES: Final = {"n": "\n", "t": "\t", '"': '"', "\\": "\\"}
_ESCAPED: Final = {
    **{code: f"\\{code:02X}" for code in range(256) if not 32 <= code < 127 or code == 34},
    92: "\\\\",
}


def parse_integer(digits: str) -> int:
    """The value of an unsigned decimal or hexadecimal literal of any length."""
    if digits.startswith("0x"):
        return int(digits, 16)
    if len(digits) <= _DIGIT_LIMIT:
        return int(digits)
    half = len(digits) // 2
    scale: int = 10**half
    return parse_integer(digits[:-half]) * scale + parse_integer(digits[-half:])


def integer_text(value: int) -> str:
    """The decimal digits of an integer of any size."""
    if value.bit_length() <= _BIT_LIMIT:
        return str(value)
    if value < 0:
        return "-" + integer_text(-value)
    import decimal  # its products take far less than quadratic time, unlike the quotients of `int`

    with decimal.localcontext(prec=decimal.MAX_PREC, Emax=decimal.MAX_EMAX):
        parts = [decimal.Decimal(word) for word in _words(value)]
        scale = decimal.Decimal(1 << 8 * _WORD_BYTES)
        while len(parts) > 1:
            parts = [
                low + high * scale for low, high in zip(parts[::2], [*parts[1::2], decimal.Decimal()], strict=False)
            ]
            scale *= scale if len(parts) > 1 else 1
        return str(parts[0])


def _words(value: int) -> list[int]:
    data = value.to_bytes(value.bit_length() // 8 + 1, "little")
    return [int.from_bytes(data[start : start + _WORD_BYTES], "little") for start in range(0, len(data), _WORD_BYTES)]


def unescape(body: str) -> str:
    """The string that a literal's body stands for. The body has one character for each byte."""
    if "\\" in body:
        pieces = []
        position = 0
        while (escape := body.find("\\", position)) >= 0:
            simple = _ESCAPES.get(body[escape + 1])
            pieces.append(body[position:escape])
            pieces.append(simple or chr(int(body[escape + 1 : escape + 3], 16)))
            position = escape + (2 if simple else 3)
        body = "".join(pieces) + body[position:]
    return from_source(body)


def from_source(text: str) -> str:
    """Decode a piece of the lexer's text, which has one character for each byte."""
    return text if text.isascii() else text.encode("latin-1").decode("utf-8", "surrogateescape")


def quoted(value: str) -> str:
    if value.isascii() and value.isprintable() and '"' not in value and "\\" not in value:
        return f'"{value}"'
    return '"' + value.encode("utf-8", "surrogateescape").decode("latin-1").translate(_ESCAPED) + '"'


def keyword_or_quoted(name: str) -> str:
    is_bare = name.isascii() and (name[:1] + name[1:].replace(".", "_").replace("$", "_")).isidentifier()
    return name if is_bare else quoted(name)


def symbol_text(name: str) -> str:
    return "@" + keyword_or_quoted(name)
