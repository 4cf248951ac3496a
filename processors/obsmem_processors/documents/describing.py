"""What intake notes of a file, once its text is redacted."""

from collections.abc import Callable, Iterable, Iterator
from hashlib import sha256

from obsmem_processors.digest import findings, shape_of
from obsmem_processors.documents.findings import MOST_FINDINGS, TITLE_CHARS, card_tokens, main_findings, title_of
from obsmem_processors.documents.outline import assembled, outline
from obsmem_processors.documents.reading import FileText
from obsmem_processors.prose.words import shorten
from obsmem_processors.tokens import count_tokens
from obsmem_schemas.documents import Document, Place
from obsmem_schemas.findings import Finding

_MOST_UNREAD = 10
_UNREAD_CHARS = 300
_SHORT_CHARS = 1_000


def described(data: bytes, read: FileText, redact: Callable[[str], str]) -> tuple[str, Document]:
    text, places = assembled(read.sections)
    text, places = redact(text), tuple(Place(line=each.line, name=redact(each.name)) for each in places)
    title = shorten(redact(read.title), TITLE_CHARS) if read.title else None
    room = card_tokens(len(text.encode()) // 4)
    if is_output := read.format == "text" and _is_output(text):
        found = tuple(_within(findings(text, most=MOST_FINDINGS), room))
    else:
        parts = list(outline(text, places))
        title = title or title_of(parts)
        found = main_findings(parts, places, title, room)
    unread = [shorten(redact(each), _UNREAD_CHARS) for each in read.unread[:_MOST_UNREAD]]
    unread += [f"and {len(read.unread) - _MOST_UNREAD} more parts"] * (len(read.unread) > _MOST_UNREAD)
    # So that nobody who reads the text takes it for the whole file.
    text += "".join(f"\n\n[not read: {each}]" for each in unread)
    return text, Document(
        format=read.format,
        bytes=len(data),
        sha256=sha256(data).hexdigest(),
        extent=read.extent,
        title=title,
        findings=found,
        unread=tuple(unread),
        places=places,
        is_output=is_output,
    )


def _is_output(text: str) -> bool:
    return len(text) > _SHORT_CHARS and shape_of(text) != "prose" and not text.startswith("#")


def _within(best_first: Iterable[Finding], tokens: int) -> Iterator[Finding]:
    for each in best_first:
        if (cost := count_tokens(each.statement)) <= tokens:
            tokens -= cost
            yield each.model_copy(update={"fields": None})
