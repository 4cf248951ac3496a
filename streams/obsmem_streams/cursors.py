"""A reader's place in the feed: a mark of the feed's identity, then a position for each partition."""

import re
from collections.abc import Mapping
from hashlib import blake2b

from obsmem_schemas.errors import InvalidRequest
from obsmem_schemas.limits import MIB

PAGE_BYTES = 4 * MIB
SCANNED_ITEMS = 20_000
"""One page looks at no more, however few of them its reader wants."""

_CURSOR = re.compile(r"[0-9a-f]{8}(\.[0-9]{0,20})+")


class Cursors:
    def __init__(self, identity: str, partitions: int) -> None:
        self._mark = blake2b(identity.encode(), digest_size=4).hexdigest()
        self._partitions = partitions

    def write(self, positions: Mapping[int, int]) -> str:
        return ".".join([self._mark, *(str(positions.get(number, "")) for number in range(self._partitions))])

    def read(self, cursor: str | None, ends: Mapping[int, int]) -> dict[int, int]:
        """A partition that it does not name has not been read yet."""
        if not cursor:
            return {}
        if not _CURSOR.fullmatch(cursor := cursor.strip()):
            raise InvalidRequest("after: this is not a cursor; give an item's `cursor`, not its `id`")
        mark, *parts = cursor.split(".")
        positions = {number: int(part) for number, part in enumerate(parts) if part}
        is_ahead = any(positions.get(number, 0) > end for number, end in ends.items())
        if mark != self._mark or len(parts) != self._partitions or is_ahead:
            raise InvalidRequest("after: this cursor is from another feed; read this one from its start")
        return positions
