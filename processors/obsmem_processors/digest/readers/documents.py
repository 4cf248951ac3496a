"""Tells prose and source code, which people write, from the output of programs."""

import re

from obsmem_processors.digest.times import TIME

_JUDGED_LINES = 60
_LEVEL = re.compile(r"\b(?:INFO|DEBUG|WARN|WARNING|ERROR)\b|\blevel=")
_LOG_LINE = re.compile(
    r"(?:\S+ ){0,4}?\W?(?:INFO|DEBUG|TRACE|WARN|WARNING|ERROR|FATAL)\b(?! = )|\W?(?:info|debug|warn(?:ing)?|error)[]:]"
    r"|.{0,60}\blevel=|\s+at \S+ ?\(|\s+File \".*\", line \d|\S+:\d+:(?:\d+:)? |Traceback "
    r"|(?:\[pid +\d+\] |\d+ +)?[a-z]\w{2,}\(.*\) += (?:-?\d|\?)[^;]*$"  # A traced call, with its result.
    r"|[{}] \[\d+ bytes data\]|\* +(?:TLSv|ALPN|Trying |Connected to )|[<>] (?:HTTP/|[A-Z][\w-]+: )"  # `curl -v`
    r"|(?:INSERT \d+|UPDATE|DELETE|COPY) \d+$|(?:CREATE|ALTER|DROP) [A-Z ]+$"  # A database's replies to a script.
    r"|npm (?:error|warn|ERR!)|Collecting \S+(?:$| \(from )| +(?:Downloading|Using cached) \S+ \("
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
_FUNCTION = re.compile(r"\s*(?:\w+ ){0,2}(?:def|fn|func|function) .*\(.*[:{]$")
_SETTING = re.compile(r"\s*[\w.-]+ = [^(]*")
_FIELD = re.compile(r"\s*[\w ./-]{1,30}:\s{2,}\S|\s+[\w./-]{1,40}:(?: \S*)?$|\S+(?: {2,}\S+){3}")
_DIGITS_AND_HEX = re.compile(r"\d[\da-fx]*")
_COMMENT = re.compile(r"\s*(?:#(?![a-z!])|//|/?\*|--|\"\"\")")
_SOURCE_START = re.compile(
    r"#!/|(?>\s|#(?: .*+|\n))*+(?:/\*|//|<\?php|r?\"\"\"|package [\w.:]+;?\n|from [\w.]+ import |import \w+\n"
    r"|#(?:include|ifndef|pragma) )"
)
_CLEAR_STATEMENT = re.compile(
    r"^ *(?:def \w+\(|class \w+[(:]|#(?:include|define) |import \w|\w+ = [\[{(])", re.MULTILINE
)
_SENTENCE_END = re.compile(r"[^\W\d][\"'”’)]?[.!?](?:\s|$)|[。！？।؟]")
_WORD = re.compile(r"[\"'“‘(*_¿]*[^\W\d_][^\d\s/\\=_.:<>{}\[\]]*[.:]?[\"'”’),*_]*")
_LEADER = re.compile(r"\.{4,}\s*\d*")
_DIGITS = dict.fromkeys(range(ord("0"), ord("9") + 1))


def starts_as_source(sample: str) -> bool:
    return bool(_SOURCE_START.match(sample))


def is_logged(lines: list[str]) -> bool:
    """Many lines have a time or a level. The frames of a trace do not count, since a thread dump is all frames."""
    starts = _starts([line for line in lines if not line[:1].isspace()])
    return _logged(starts) > 0.4 * len(starts)


def is_levelled(lines: list[str]) -> bool:
    starts = _starts(lines)
    return 2 * sum(bool(_LEVEL.search(line)) for line in starts) > len(starts)


def is_mostly_code(lines: list[str]) -> bool:
    return _statement_share(_starts(lines)) >= 0.5


def is_code(sample: str, lines: list[str]) -> bool:
    starts = _starts(lines)
    logged, share = _logged(starts) / (len(starts) or 1), _statement_share(starts)
    # What programs print repeats itself far more than source code does, unless that is a row of like functions.
    forms = {_DIGITS_AND_HEX.sub("", line) for line in lines if len(line) > 20}
    repeats = 3 * len(forms) < sum(len(line) > 20 for line in lines) - 20
    if logged > 0.2 or (repeats and not any(map(_FUNCTION.match, lines))):
        return False
    if starts_as_source(sample) or (share >= max(0.25, 4 * logged) and "\n```" not in sample):
        return True
    return (share >= 0.12 or bool(_CLEAR_STATEMENT.search(sample, 0, 500))) and not is_prose(sample)


def _starts(lines: list[str]) -> list[str]:
    written = [line for line in lines if line.strip()]
    return [line[:200].rstrip() for line in written[:: len(written) // _JUDGED_LINES + 1]]


def _logged(starts: list[str]) -> int:
    return sum(bool(_LOG_LINE.match(line) or TIME.search(line, 0, 40)) for line in starts)


def _statement_share(starts: list[str]) -> float:
    uncommented = [line for line in starts if not _COMMENT.match(line)]
    statements = [line for line in uncommented if _STATEMENT.match(line)]
    # Settings are assignments too, but nothing else.
    is_settings = all(_SETTING.fullmatch(line) for line in statements)
    return 0.0 if len(statements) < 2 or is_settings else len(statements) / len(uncommented)


def is_prose(text: str) -> bool:
    """Mostly words, in sentences, on lines that do not keep starting alike."""
    lines = [line for line in text.split("\n") if line.strip()]
    starts = _starts(lines)
    if _logged(starts) > 0.2 * len(starts) or sum(bool(_FIELD.match(line)) for line in starts) > 0.25 * len(starts):
        return False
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
