"""Tells what kind of output a text is, from samples of it. Whatever is in doubt is a log, which loses no error."""

import re

from obsmem_processors.digest import tables
from obsmem_processors.digest.failures import is_build
from obsmem_processors.digest.headers import TIME
from obsmem_processors.digest.json_documents import FRAMED_JSON

_HEAD_CHARS = 6_000
_PART_CHARS = 1_500
_PARTS = 4
_JUDGED_LINES = 60
_JSON = re.compile(r"\s*(?:\{\s*[\"}]|\[\s*(?:[\[{\"\]]|(?:-?[\d.]+|true|false|null)\s*(?:,|\]\s*$)))")
_JSON_LINES = re.compile(r"\s*\{.*\}[ \t]*\n\s*\{")
_HTML = re.compile(
    r"(?is)\s*+(?:<\?xml[^>]*>\s*+)?(?:<!--.*?-->\s*+)?"
    r"<(?:!doctype html|html|head|body|div|article|main|section|table|p|h1|meta|script)\b"
)
_DIFF_START = re.compile(r"\s*(?:diff |--- |Index: |commit [0-9a-f]{7}|From [0-9a-f]{40})")
_HUNK = re.compile(r"^(?:@@ -\d|diff --git )", re.MULTILINE)
_LOG_LINE = re.compile(
    r"(?:\S+ ){0,4}?\W?(?:INFO|DEBUG|TRACE|WARN|WARNING|ERROR|FATAL)\b(?! = )|\W?(?:info|debug|warn(?:ing)?|error)[]:]"
    r"|.{0,60}\blevel=|\s+at \S+ ?\(|\s+File \".*\", line \d|\S+:\d+:(?:\d+:)? |Traceback "
)
_STATEMENT = re.compile(
    r"\s*(?:(?:async |pub |export |public |private |protected |static )*"
    r"(?:def|class|fn|func|function|interface|struct|enum|impl|type|const|let|var|void|int|package|module|use) [\w(*{]"
    r".*(?:[({:;=]|^\S+ \S+$)|import [\w{(\"*]|from [\w.]+ import |#!/"
    r"|#\s*(?:include|define|if|ifn?def|else|endif|undef)\b|(?:extern|typedef|sub|my) |@\w[\w.]*(?:\(|$)"
    r"|(?:if|elif|for|while|with|try|else|except|switch|case)\b.*(?:[:{]|then|do)$|(?:return|raise|throw|yield)\b"
    r"|[\w.\[\]$]+ (?:[-+|:]?=|<-) \S|[\w.:]+\(.*[(),;]$|[})\]]+[;,]?$|(?:end|fi|done|esac)$|.*(?:\);|\) ?\{)$"
    r"|(?:SELECT|FROM|WHERE|CREATE|INSERT|ALTER) |[\w-]+: [^;]+;$|[\w.#:, >-]+ \{$)"
)
_COMMENT = re.compile(r"\s*(?:#(?![a-z!])|//|/?\*|--|\"\"\")")
_SOURCE_START = re.compile(
    r"#!/|(?:\s|#(?: .*+|\n))*+(?:/\*|//|<\?php|r?\"\"\"|package [\w.:]+;?\n|from [\w.]+ import |import \w+\n"
    r"|#(?:include|ifndef|pragma) )"
)
_CLEAR_STATEMENT = re.compile(
    r"^ *(?:def \w+\(|class \w+[(:]|#(?:include|define) |import \w|\w+ = [\[{(])", re.MULTILINE
)
_SENTENCE_END = re.compile(r"[^\W\d][\"'”’)]?[.!?](?:\s|$)|[。！？।؟]")
_WORD = re.compile(r"[\"'“‘(*_¿]*[^\W\d_][^\d\s/\\=_.:<>{}\[\]]*[.:]?[\"'”’),*_]*")
_LEADER = re.compile(r"\.{4,}\s*\d*")
_DIGITS = dict.fromkeys(range(ord("0"), ord("9") + 1))


def sample(text: str) -> str:
    """The start, and whole lines from several places after it."""
    if len(text) <= _HEAD_CHARS + _PARTS * _PART_CHARS:
        return text
    stride = (len(text) - _HEAD_CHARS) // _PARTS
    ends = range(len(text), _HEAD_CHARS + _PART_CHARS - 1, -stride)
    parts = [text[end - _PART_CHARS : end] for end in reversed(ends)]
    return "\n".join([text[:_HEAD_CHARS], *(part.partition("\n")[2] or part for part in parts)])


def detect(text: str) -> str:
    if _JSON.match(text):
        return "log" if _JSON_LINES.match(text) else "json"
    if FRAMED_JSON.match(text):
        return "json"
    if _HTML.match(text):
        return "html"
    if _DIFF_START.match(text) and _HUNK.search(text):
        return "diff"
    starts_as_source = _SOURCE_START.match(text)
    if not starts_as_source and tables.layout(text):
        return "table"
    lines = [line for line in text.split("\n") if line.strip()]
    if _is_timed(lines):
        return "log"
    starts = [line[:200].rstrip() for line in lines[:: len(lines) // _JUDGED_LINES + 1]]
    logged = sum(bool(_LOG_LINE.match(line) or TIME.search(line, 0, 40)) for line in starts)
    if starts_as_source and logged <= 0.2 * len(starts) and not is_build(text):
        return "code"
    uncommented = [line for line in starts if not _COMMENT.match(line)]
    statements = sum(bool(_STATEMENT.match(line)) for line in uncommented)
    if statements >= max(2, 0.25 * len(uncommented), 4 * logged) and "\n```" not in text:
        return "log" if is_build(text) and statements < 0.5 * len(uncommented) else "code"
    if logged > 0.2 * len(starts) or (logged and is_build(text)):
        return "log"
    if _is_prose(text, lines):
        return "prose"
    return "code" if statements >= max(3, 0.12 * len(starts)) or _CLEAR_STATEMENT.search(text, 0, 500) else "log"


def _is_timed(lines: list[str]) -> bool:
    """The quick answer for most logs."""
    few = lines[:: len(lines) // 7 + 1]
    return sum(bool(TIME.search(line, 0, 80)) for line in few) >= 0.7 * len(few)


def _is_prose(text: str, lines: list[str]) -> bool:
    """Mostly words, in sentences, on lines that do not keep starting alike."""
    openings = {line if len(line) > 400 else line.strip()[:40].translate(_DIGITS)[:24]: len(line) for line in lines}
    if sum(openings.values()) < 0.5 * sum(map(len, lines)):
        return False
    tokens = _LEADER.sub(" ", text).split()
    tokens = [token for token in tokens[:: len(tokens) // 300 + 1] if token.strip("-=_*|.")]
    unspaced = sum(len(token) for token in tokens if not token.isascii() and len(token) > 20)
    worded = sum(len(token) for token in tokens if len(token) <= 20 and _WORD.fullmatch(token))
    if worded + unspaced < 0.6 * sum(map(len, tokens)):
        return False
    return unspaced > worded or len(_SENTENCE_END.findall(text)) >= len(text) / 900
