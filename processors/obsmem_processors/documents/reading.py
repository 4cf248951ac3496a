"""What intake needs of a file reader. The implementation is handed to it."""

from collections.abc import Callable

from obsmem_schemas.base import Value
from obsmem_schemas.documents import FileFormat


class Section(Value):
    """A page, a sheet, a slide, or all of a file that has no such parts."""

    text: str
    """With Markdown's headings and tables."""
    place: str | None = None
    image: str | None = None
    """A JPEG in base64, of a page that has no text, if images were asked for."""


class FileText(Value):
    format: FileFormat
    sections: tuple[Section, ...]
    extent: str | None = None
    title: str | None = None
    unread: tuple[str, ...] = ()


ReadFile = Callable[[str, bytes, str | None], FileText]
"""Takes a file's name, its bytes and, for plain text, its encoding. Raises `UnreadableFile` with the cause."""
