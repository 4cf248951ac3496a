"""Replaces an event's file by its text."""

from base64 import b64decode
from collections.abc import Callable

from obsmem_processors.documents.describing import described
from obsmem_processors.documents.reading import ReadFile
from obsmem_processors.providers.files import UNREAD_ATTACHMENT
from obsmem_schemas.documents import Document
from obsmem_schemas.errors import UnreadableFile
from obsmem_schemas.events import Event, File


def with_text(event: Event, read: ReadFile | None, redact: Callable[[str], str]) -> tuple[Event, Document | None]:
    """Raises `UnreadableFile`, unless the file is part of a message, which must not be lost with it."""
    if (file := event.file) is None:
        return event, None
    assert event.source
    document: Document | None = None
    try:
        if read is None:
            raise UnreadableFile("files are not read here")
        data = _bytes_of(file)
        text, document = described(data, read(event.source, data, file.encoding), redact)
        document = document.model_copy(update={"attached": file.attached})
    except UnreadableFile as cause:
        text = f"{event.source} cannot be read: {redact(str(cause))}"
        if not file.attached:
            raise UnreadableFile(text) from None
        event = event.model_copy(update={"tool": UNREAD_ATTACHMENT})
    return event.model_copy(update={"content": text, "file": None}), document


def _bytes_of(file: File) -> bytes:
    try:
        return b64decode("".join(file.data.split()), validate=True)
    except ValueError:
        raise UnreadableFile("its data is not base64") from None
