"""The constants of the format, and the numbers and sections that everything else is made of."""

from __future__ import annotations

from typing import Any, Final, final

from mypy_extensions import i64, mypyc_attr

MAGIC: Final = b"ML\xefR"
PRODUCER: Final = "refold"
# Starts a last set of properties, which no op refers to and so other readers skip. It lists the unregistered ops whose
# properties are among their attributes: the number of each in the file, and then the dictionary of those properties.
MOVED_PROPERTIES: Final = b"refold: moved properties\0"

# The version of the format in which each feature appeared.
DIALECT_VERSIONS: Final = 1
REGION_SECTIONS: Final = 2
USE_ORDERS: Final = 3
OPTIONAL_ARGUMENT_LOCATIONS: Final = 4
OP_NAME_COUNT: Final = 4
PROPERTIES: Final = 5
NATIVE_SEGMENT_SIZES: Final = 6
LATEST_VERSION: Final = 6

STRING_SECTION: Final = 0
DIALECT_SECTION: Final = 1
ENTRY_SECTION: Final = 2
ENTRY_SIZE_SECTION: Final = 3
IR_SECTION: Final = 4
RESOURCE_SECTION: Final = 5
RESOURCE_SIZE_SECTION: Final = 6
DIALECT_VERSION_SECTION: Final = 7
PROPERTY_SECTION: Final = 8
SECTION_NAMES: Final = [
    "string",
    "dialect",
    "attribute and type",
    "attribute and type offset",
    "IR",
    "resource",
    "resource offset",
    "dialect version",
    "properties",
]

# The parts that an op may have.
HAS_ATTRIBUTES: Final = 1
HAS_RESULTS: Final = 2
HAS_OPERANDS: Final = 4
HAS_SUCCESSORS: Final = 8
HAS_REGIONS: Final = 16
HAS_USE_ORDERS: Final = 32
HAS_PROPERTIES: Final = 64

_IS_ALIGNED: Final = 0x80
_PADDING: Final = b"\xcb"


class Input:
    """The bytes of a file from `position` to `end`. Whatever is amiss in them raises ValueError."""

    def __init__(self, data: bytes, position: int, end: int) -> None:
        self.data = data
        self.position = position
        self.end = end

    @final
    def remaining(self) -> int:
        return self.end - self.position

    @final
    def skip(self, size: int) -> int:
        """Returns where the skipped bytes start."""
        start = self.position
        if size > self.end - start:
            whole = "the file is truncated" if self.end == len(self.data) else "the data ends early"
            raise ValueError(f"{whole}: needed {size} bytes at offset {start}, but {self.end - start} remain")
        self.position = start + size
        return start

    @final
    def take(self, size: int) -> bytes:
        start = self.skip(size)
        return self.data[start : self.position]

    @final
    def part(self, size: int) -> Input:
        start = self.skip(size)
        return Input(self.data, start, self.position)

    @final
    def byte(self) -> int:
        return self.data[self.skip(1)]

    @final
    def number(self) -> int:
        """The trailing zeros of the first byte count the bytes that follow."""
        data = self.data
        start: i64 = self.position
        if start + 3 <= self.end:  # nearly all are short
            head: i64 = data[start]
            if head & 1:
                self.position = start + 1
                return head >> 1
            if head & 2:
                self.position = start + 2
                return (head | data[start + 1] << 8) >> 2
            if head & 4:
                self.position = start + 3
                return (head | data[start + 1] << 8 | data[start + 2] << 16) >> 3
        first = self.byte()
        if first & 1:
            return first >> 1
        if first == 0:
            return int.from_bytes(self.take(8), "little")
        size = (first & -first).bit_length()
        return (int.from_bytes(self.take(size - 1), "little") << 8 | first) >> size

    @final
    def signed(self) -> int:
        zigzag = self.number()
        return ~(zigzag >> 1) if zigzag & 1 else zigzag >> 1

    @final
    def flagged(self) -> tuple[int, bool]:
        both = self.number()
        return both >> 1, bool(both & 1)

    @final
    def count(self) -> int:
        """The length of a list whose items follow."""
        count = self.number()
        if count > self.remaining():
            raise ValueError(f"a list of {count} items cannot fit in the {self.remaining()} bytes that remain")
        return count

    @final
    def blob(self) -> bytes:
        return self.take(self.number())

    @final
    def terminated(self) -> bytes:
        end = self.data.find(b"\0", self.position, self.end)
        return self.take((self.end if end < 0 else end) - self.position + 1)[:-1]

    @final
    def align(self, alignment: int) -> None:
        if alignment.bit_count() != 1 or alignment >> 32:
            raise ValueError(f"the alignment {alignment} is not a power of two that fits 32 bits")
        if self.take(-self.position % alignment).strip(_PADDING):
            raise ValueError(f"the padding before offset {self.position} is not 0xCB")

    @final
    def section(self) -> tuple[int, Input]:
        head, size = self.byte(), self.number()
        kind = head & ~_IS_ALIGNED
        if kind >= len(SECTION_NAMES):
            raise ValueError(f"there is no section of kind {kind}")
        if head & _IS_ALIGNED:
            self.align(self.number())
        return kind, self.part(size)

    @final
    def section_of(self, expected: int) -> Input:
        kind, section = self.section()
        if kind != expected:
            raise ValueError(f"expected the {SECTION_NAMES[expected]} section, not the {SECTION_NAMES[kind]} section")
        return section

    @final
    def finish(self, what: str) -> None:
        if self.position != self.end:
            raise ValueError(f"{self.remaining()} bytes are left over after {what}")


@mypyc_attr(allow_interpreted_subclasses=True)
class Output:
    """The counterpart of `Input`. `alignment` is what the start of `data` needs in the file."""

    def __init__(self) -> None:
        self._data = bytearray()
        self._latest: list[int] = []  # compiled code appends to a list many times faster
        self.alignment = 1

    @property
    def data(self) -> bytearray:
        if self._latest:
            self._data.extend(self._latest)
            self._latest = []
        return self._data

    @data.setter
    def data(self, data: bytearray) -> None:
        self._data, self._latest = data, []

    @final
    def size(self) -> int:
        return len(self._data) + len(self._latest)

    @final
    def byte(self, value: int) -> None:
        self._latest.append(value)

    @final
    def raw(self, data: bytes | bytearray) -> None:
        self.data.extend(data)

    @final
    def number(self, value: int) -> None:
        if value < 0x80:
            self._latest.append(value << 1 | 1)
        elif value < 1 << 28:
            size: i64 = 2 if value < 1 << 14 else 3 if value < 1 << 21 else 4
            bits: i64 = value
            bits = (bits << 1 | 1) << (size - 1)
            for _ in range(size):
                self._latest.append(bits & 0xFF)
                bits >>= 8
        elif value >> 56:
            self.raw((value << 8).to_bytes(9, "little"))
        else:
            length = (value.bit_length() + 6) // 7
            self.raw(((value << 1 | 1) << (length - 1)).to_bytes(length, "little"))

    @final
    def signed(self, value: int) -> None:
        self.number(~value << 1 | 1 if value < 0 else value << 1)

    @final
    def flagged(self, value: int, flag: bool) -> None:
        self.number(value << 1 | int(flag))

    @final
    def blob(self, data: bytes | bytearray) -> None:
        self.number(len(data))
        self.raw(data)

    @final
    def align(self, alignment: int) -> None:
        self.raw(_PADDING * (-len(self.data) % alignment))
        self.alignment = max(self.alignment, alignment)

    @final
    def section(self, kind: int, content: Output) -> None:
        self.byte(kind | _IS_ALIGNED if content.alignment > 1 else kind)
        self.number(len(content.data))
        if content.alignment > 1:
            self.number(content.alignment)
            self.align(content.alignment)
        self.data.extend(content.data)


def in_range(index: int, count: int, noun: str) -> int:
    if index >= count:
        raise ValueError(f"there is no {noun} #{index}, as there are only {count}")
    return index


def to_string(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def to_bytes(string: str) -> bytes:
    return string.encode("utf-8", "surrogateescape")


def of_class(value: object, cls: Any) -> Any:
    """`value`, which was read from a file. Raises ValueError unless it is of this class."""
    if not isinstance(value, cls):
        raise ValueError(f"expected {getattr(cls, '__name__', cls)}, but found {type(value).__name__}")
    return value
