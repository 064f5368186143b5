"""The bytes of one attribute, type or list of properties, which refer to others by their numbers in the file."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, final

from refold.bytecode.wire import Input, Output, of_class
from refold.ir.builtin.attributes import LocationAttr, StringAttr
from refold.ir.builtin.dense import DenseResourceAttr, Resource
from refold.ir.core.base import Attribute, Type
from refold.ir.core.locations import Location


class TablesRead:
    """What the numbers stand for in a file that is being read."""

    resources: list[Resource]

    def string(self, index: int) -> str:
        raise NotImplementedError

    def attribute(self, index: int) -> Attribute:
        raise NotImplementedError

    def attribute_or_location(self, index: int) -> object:
        raise NotImplementedError

    def type(self, index: int) -> Type:
        raise NotImplementedError


@final
class EntryInput(Input):
    """Bytes that refer to the file's strings, attributes and types."""

    def __init__(self, decoder: TablesRead, data: bytes, position: int, end: int) -> None:
        super().__init__(data, position, end)
        self.decoder = decoder

    def string(self) -> str:
        return self.decoder.string(self.number())

    def attribute(self) -> Attribute:
        return self.decoder.attribute(self.number())

    def optional_attribute(self) -> Attribute | None:
        index, is_present = self.flagged()
        return self.decoder.attribute(index) if is_present else None

    def name(self) -> str:
        """The value of a string attribute."""
        attribute: StringAttr = of_class(self.attribute(), StringAttr)
        return attribute.value

    def optional_of(self, cls: Any) -> Any:
        """An optional attribute of this class."""
        attribute = self.optional_attribute()
        return None if attribute is None else of_class(attribute, cls)

    def optional_name(self) -> str | None:
        attribute: StringAttr | None = self.optional_of(StringAttr)
        return None if attribute is None else attribute.value

    def location(self) -> Location:
        found = self.decoder.attribute_or_location(self.number())
        location: Location = found if isinstance(found, Location) else of_class(found, Location)
        return location

    def types(self) -> list[Type]:
        return [self.type() for _ in range(self.count())]

    def type(self) -> Type:
        return self.decoder.type(self.number())


@final
class Table:
    def __init__(self) -> None:
        self.items: list[Any] = []
        self._indices: dict[object, int] = {}

    def index(self, item: object) -> int:
        index = self._indices.get(item)
        if index is None:
            index = self._indices[item] = len(self.items)
            self.items.append(item)
        return index


class TablesWritten:
    """The numbers given so far in a file that is being written."""

    def __init__(self) -> None:
        self.strings = Table()
        self.attributes = Table()  # and locations
        self.types = Table()

    def resource_index(self, attribute: DenseResourceAttr) -> int:
        raise NotImplementedError


@final
class EntryOutput(Output):
    """Bytes that refer to the file's strings, attributes and types."""

    def __init__(self, encoder: TablesWritten) -> None:
        super().__init__()
        self.encoder = encoder

    def string(self, value: str) -> None:
        self.number(self.encoder.strings.index(value))

    def _index(self, attribute: Attribute) -> int:
        return self.encoder.attributes.index(attribute.location if isinstance(attribute, LocationAttr) else attribute)

    def attribute(self, attribute: Attribute) -> None:
        self.number(self._index(attribute))

    def optional_attribute(self, attribute: Attribute | None) -> None:
        self.flagged(0 if attribute is None else self._index(attribute), attribute is not None)

    def name(self, value: str) -> None:
        """A string attribute."""
        self.attribute(StringAttr(value, None))

    def optional_name(self, value: str | None) -> None:
        self.optional_attribute(None if value is None else StringAttr(value, None))

    def location(self, location: Location) -> None:
        self.number(self.encoder.attributes.index(location))

    def types(self, types: Sequence[Type]) -> None:
        self.number(len(types))
        for type_ in types:
            self.type(type_)

    def type(self, type_: Type) -> None:
        self.number(self.encoder.types.index(type_))
