"""Tells a file's format from its bytes, and reads it. Libraries are imported only for the format at hand."""

import io
import re
import zipfile
from importlib import import_module
from pathlib import Path, PurePosixPath

from obsmem_processors.documents.reading import FileText
from obsmem_schemas.errors import UnreadableFile
from obsmem_streams.files import limits
from obsmem_streams.files.limits import Options

INSTALL = "pip install 'obsmem[documents]'"

_OLE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
_PDF = re.compile(rb"(?:\xef\xbb\xbf)?\s*%PDF-")
_IMAGE = re.compile(rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF....WEBP", re.DOTALL)
_HTML = re.compile(rb"(?is)(?:\xef\xbb\xbf)?\s*+(?:<\?xml[^>]*>\s*+)?(?:<!--.*?-->\s*+)?<(?:!doctype html|html)\b")
_MAIL_HEADERS = re.compile(rb"(?:From .*\n)?(?>[\w-]+:.*\n(?>[ \t].*\n)*+){2,}+")
_SENT_MAIL = re.compile(rb"(?im)^(?:MIME-Version|Message-ID|Received|Content-Type):")
_BY_SUFFIX = {".eml": "mail", ".mht": "mail", ".mhtml": "mail", ".html": "html", ".htm": "html", ".xhtml": "html"}
_BY_FOLDER = {"word": "word", "ppt": "slides", "xl": "sheets"}
_NEVER_TEXT = {".pdf": "PDF", ".docx": "Word", ".xlsx": "Excel", ".pptx": "PowerPoint"}
_START_BYTES = 65_536
_CAUSE_CHARS = 200


def read(name: str, data: bytes, options: Options) -> FileText:
    """Raises `UnreadableFile` with the cause."""
    try:
        found: FileText = import_module(f"{__package__}.{reader_of(name, data)}").read(name, data, options)
    except UnreadableFile:
        raise
    except ImportError as error:
        raise UnreadableFile(f"reading it needs {error.name}; run {INSTALL}") from None
    except MemoryError:
        raise UnreadableFile("reading it takes too much memory") from None
    except Exception as error:  # Parsers raise anything at a broken file.
        raise UnreadableFile(f"it is damaged ({type(error).__name__}: {str(error)[:_CAUSE_CHARS]})") from None
    limits.check(sum(len(each.text) for each in found.sections), limits.TEXT_CHARS, "characters of text")
    if not any(each.text.strip() or each.image for each in found.sections):
        raise UnreadableFile("it has no text")
    return found


def is_text(name: str, data: bytes) -> bool:
    """Whether it is read without a parser that could hang or crash."""
    return not data.startswith((b"PK", _OLE)) and reader_of(name, data) == "text"


def is_document_file(path: Path) -> bool:
    """Whether it is a PDF, an Office file or a mail, whose bytes are not its text."""
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            start = file.read(_START_BYTES)
        return start.startswith((b"PK\3\4", _OLE)) or reader_of(path.name, start) in ("pdf", "mail")
    except (OSError, UnreadableFile):
        return False


def reader_of(name: str, data: bytes) -> str:
    """The module that reads it. The name counts only where the bytes leave a doubt."""
    suffix, start = PurePosixPath(name).suffix.lower(), data[:_START_BYTES]
    if not data:
        raise UnreadableFile("it is empty")
    if _PDF.match(start) or (suffix == ".pdf" and b"%PDF-" in start[:1024]):
        return "pdf"
    if start.startswith(b"PK\3\4"):
        return _reader_of_zip(data)
    if start.startswith(_OLE):
        return _reader_of_old_office(data)
    if _IMAGE.match(start):
        return "images"
    if start.startswith((b"{\\rtf", b"\x1f\x8b")) or suffix == ".mbox":
        raise UnreadableFile("RTF, gzip and mbox are not read; convert or unpack it first")
    if _HTML.match(start):
        return "html"
    if (headers := _MAIL_HEADERS.match(start)) and _SENT_MAIL.search(headers[0]) and b"from:" in headers[0].lower():
        return "mail"
    if suffix in _NEVER_TEXT:
        raise UnreadableFile(f"it is damaged, or is no {_NEVER_TEXT[suffix]} file")
    return _BY_SUFFIX.get(suffix, "text")


def _reader_of_zip(data: bytes) -> str:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = archive.infolist()
    limits.check(sum(each.file_size for each in members), limits.UNPACKED_BYTES, "bytes once unpacked")
    if any(each.flag_bits & 1 for each in members):
        raise UnreadableFile("it is encrypted; save it without its password")
    if b"opendocument.spreadsheet" in data[:100]:
        return "sheets"
    folders = {each.filename.partition("/")[0] for each in members}
    for folder in _BY_FOLDER.keys() & folders if "[Content_Types].xml" in folders else ():
        return _BY_FOLDER[folder]
    raise UnreadableFile("it is a zip archive, and no DOCX, XLSX, PPTX or ODS file; unpack or convert it first")


def _reader_of_old_office(data: bytes) -> str:
    def has_stream(name: str) -> bool:
        return f"{name}\0".encode("utf-16-le") in data

    if has_stream("EncryptedPackage"):
        raise UnreadableFile("it is encrypted; save it without its password")
    if has_stream("Workbook") and not any(map(has_stream, ("WordDocument", "PowerPoint Document"))):
        return "sheets"
    raise UnreadableFile("it is in an old Office format, such as DOC, PPT or MSG; save it as DOCX, PPTX or EML")
