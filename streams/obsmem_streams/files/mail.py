"""Mail, by the standard library: its headers, its text, and each attachment as that would be read alone."""

import email.policy
import re
from collections.abc import Iterator
from dataclasses import replace
from email.message import EmailMessage
from mimetypes import guess_extension
from typing import Any

from obsmem_processors.documents.reading import FileText, Section
from obsmem_processors.phrases import counted
from obsmem_schemas.errors import UnreadableFile
from obsmem_streams.files import formats, limits
from obsmem_streams.files.limits import Options
from obsmem_streams.files.markdown import flat, join_blocks

_HEADERS = ("From", "To", "Cc", "Bcc", "Date", "Subject")
_RAW_PART = re.compile(rb"(?im)^Content-Transfer-Encoding:\s*binary")
_ENCRYPTED = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")


def read(name: str, data: bytes, options: Options) -> FileText:
    data = data.removeprefix(b"\xef\xbb\xbf").lstrip()
    if not _RAW_PART.search(data):  # The parser minds the spaces that relays and editors leave at the ends of lines.
        data = b"\n".join(line.rstrip(b" \t") for line in data.splitlines()) + b"\n"
    return _read(email.message_from_bytes(data, policy=email.policy.default), options)


def _read(message: EmailMessage, options: Options) -> FileText:
    limits.check(options.depth, limits.MAIL_DEPTH, "mails around it")
    if message.get_content_type() in _ENCRYPTED:
        raise UnreadableFile("it is encrypted, or sealed with S/MIME; save it decrypted")
    parts = list(_parts(message))
    attached = [part for part in parts if not _is_body(part)]
    limits.check(len(attached), limits.ATTACHMENTS, "attachments")
    headers = "\n".join(f"{name}: {value}" for name in _HEADERS if (value := _header(message, name)))
    sections = [Section(text=join_blocks([headers, *(_text(part) for part in parts if _is_body(part))]))]
    unread: list[str] = []
    for number, part in enumerate(attached, 1):
        unnamed = f"unnamed-{number}{guess_extension(part.get_content_type()) or ''}"
        name = flat(_repaired(part.get_filename() or "")) or unnamed
        try:
            found = _attachment(part, name, replace(options, depth=options.depth + 1))
        except UnreadableFile as cause:
            unread.append(f"attachment {name}: {cause}")
            continue
        for each in found.sections:
            place = ", ".join(filter(None, (f"attachment {name}", each.place)))
            sections.append(each.model_copy(update={"place": place}))
        unread += (f"attachment {name}, {each}" for each in found.unread)
    extent = counted(len(attached), "attachment") if attached else None
    title = _header(message, "Subject") or None
    return FileText(format="mail", sections=tuple(sections), extent=extent, title=title, unread=tuple(unread))


def _parts(part: Any) -> Iterator[Any]:
    """Its texts and attachments. Of alternatives it takes one, and it leaves out logos and signatures."""
    if part.get_content_maintype() != "multipart" or not part.is_multipart():
        is_logo = part.get_content_maintype() == "image" and part["Content-ID"] and not part.is_attachment()
        if not is_logo and not part.get_content_type().endswith("-signature"):
            yield part
    elif part.get_content_subtype() == "alternative":
        forms = [list(_parts(each)) for each in part.iter_parts()]
        # The plain form is often only a note that the mail is in HTML, so the last form that has text is taken.
        texts = [[each for each in form if _is_body(each) and each.get_payload().strip()] for form in forms]
        yield from next(filter(None, reversed(texts)), ())
        yield from (each for form in forms for each in form if not _is_body(each))
    else:
        for each in part.iter_parts():
            yield from _parts(each)


def _is_body(part: Any) -> bool:
    is_text = part.get_content_type() in ("text/plain", "text/html") or part.get_content_maintype() == "multipart"
    return is_text and not part.is_attachment() and not part.get_filename()


def _text(part: Any) -> str:
    payload = part.get_payload(decode=True)
    try:
        text: str = payload.decode(part.get_content_charset() or "utf-8", "replace")
    except LookupError:
        raise UnreadableFile(f"its text is in an unknown encoding, {part.get_content_charset()!r}") from None
    if part.get_content_type() == "text/html":
        from obsmem_streams.files.html import text_of

        return text_of(text)
    return text.replace("\r\n", "\n").strip()


def _attachment(part: Any, name: str, options: Options) -> FileText:
    if part.get_content_type() == "message/rfc822" and part.is_multipart():
        return _read(part.get_payload(0), options)
    data = part.get_payload(decode=True) or b"".join(each.as_bytes() for each in part.get_payload() or ())
    return formats.read(name, data, replace(options, encoding=part.get_content_charset()))


def _header(message: EmailMessage, name: str) -> str:
    return flat(_repaired(", ".join(map(str, message.get_all(name, ())))))


def _repaired(text: str) -> str:
    """The parser keeps a header's raw bytes as surrogates."""
    return text.encode(errors="surrogateescape").decode(errors="replace")
