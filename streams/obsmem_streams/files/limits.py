"""How much of a file is read. Past any of these it is refused."""

from dataclasses import dataclass

from obsmem_schemas.errors import UnreadableFile
from obsmem_schemas.limits import MIB

PAGES = 5_000
"""Or slides, or sheets."""
CELLS = 2_000_000
UNPACKED_BYTES = 512 * MIB
TEXT_CHARS = 32_000_000
ATTACHMENTS = 200
MAIL_DEPTH = 10
IMAGES = 50
MEMORY_BYTES = 4096 * MIB

READ, REFUSED = b"+", b"-"
"""What the answer of a parser's process starts with."""


@dataclass(frozen=True)
class Options:
    encoding: str | None = None
    """Of plain text. By default UTF-8, or what its byte order mark says."""
    with_images: bool = False
    depth: int = 0
    """How many mails it is inside."""


def check(count: int, most: int, what: str) -> None:
    if count > most:
        raise UnreadableFile(f"it has {count:,} {what}, and the limit is {most:,}")
