"""What all records share."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from obsmem_schemas import describes_fields


class Value(BaseModel):
    """An immutable part of a record."""

    model_config = ConfigDict(frozen=True, use_attribute_docstrings=describes_fields, defer_build=True)

    def to_json(self) -> bytes:
        return self.__pydantic_serializer__.to_json(self, exclude_none=True)

    def _to_json_with(self, name: str, encoded: bytes) -> bytes:
        """The same, given the JSON of one field. There must be others."""
        rest = self.__pydantic_serializer__.to_json(self, exclude={name}, exclude_none=True)
        return b'%b,"%b":%b}' % (rest[:-1], name.encode(), encoded)


class Record(Value):
    """Something stored or sent by itself."""

    v: Literal[1] = 1
    """The format version."""
