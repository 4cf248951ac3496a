"""Reduces one tool output to what an engineer would want from it, without a model.

`shapes` tells what the output is, that shape's module cuts it into ranked pieces, and `fitting` prints the best.
"""

from dataclasses import dataclass

from obsmem_processors.digest import code, diffs, html, json_documents, logs, prose, shapes, tables
from obsmem_processors.digest.custom import register_digester, run_digester
from obsmem_processors.digest.fitting import fit, rank
from obsmem_processors.digest.lines import clean
from obsmem_processors.digest.pieces import Extract
from obsmem_processors.tokens import clip, count_tokens
from obsmem_schemas.findings import Finding

__all__ = ["Digest", "digest", "findings", "is_document", "register_digester", "shape_of"]

_MAX_BUDGET = 8_000
_SMALL_TOKENS = 500
_AMPLE_CHARS_PER_TOKEN = {"log": 80, "json": 200}  # Some thirty tokens each. The other shapes repeat themselves less.
_MIN_AMPLE = 500
_COUNT_CHARS = 50_000


@dataclass(frozen=True)
class Digest:
    text: str
    tokens: int
    raw_tokens: int
    shape: str
    findings: tuple[Finding, ...]
    """What the digest kept, best first."""


def digest(text: str, budget: int | None = None, *, tool: str | None = None, raw_tokens: int | None = None) -> Digest:
    """At most `budget` tokens: by default a fifth of the input, up to 8,000. `raw_tokens` saves counting it again."""
    if budget is not None and budget < 0:
        raise ValueError(f"the budget must not be negative, but is {budget}")
    raw_tokens = count_tokens(text) if raw_tokens is None else raw_tokens
    plain = clean(text)
    shape, extract = _extract(plain)
    whole_up_to = _SMALL_TOKENS if budget is None else budget
    size = _plain_tokens(plain, len(text) - len(plain), raw_tokens, enough=max(whole_up_to, 5 * _MAX_BUDGET) + 10)
    if size <= whole_up_to:
        whole = text if raw_tokens <= whole_up_to else plain
        return Digest(whole, count_tokens(whole), raw_tokens, shape, tuple(_findings(extract)))

    ample = None
    if budget is None:
        budget = min(size // 5 - 1, _MAX_BUDGET)  # One token is left for a final newline.
        if shape in _AMPLE_CHARS_PER_TOKEN:
            ample = max(len(plain) // _AMPLE_CHARS_PER_TOKEN[shape], _MIN_AMPLE)
    if (custom := run_digester(tool, plain, budget)) is not None:
        result = clip(custom, budget)
        return Digest(result, count_tokens(result), raw_tokens, "custom", _custom_findings(result, plain))
    result, kept = fit(extract, budget, ample)
    if (tokens := count_tokens(result)) > budget:
        result = clip(result, budget)
        tokens = count_tokens(result)
    return Digest(result, tokens, raw_tokens, shape, tuple(piece.finding() for piece in kept))


def findings(text: str, *, tool: str | None = None) -> list[Finding]:
    """What is worth keeping of a text of any size, best first. Counts no tokens."""
    plain = clean(text)
    if (custom := run_digester(tool, plain, _MAX_BUDGET)) is not None:
        return list(_custom_findings(custom, plain))
    return _findings(_extract(plain)[1])


def shape_of(text: str) -> str:
    """One of "log", "json", "table", "diff", "html", "prose" and "code", judged from samples of the text."""
    return shapes.detect(clean(shapes.sample(text)))


def is_document(text: str) -> bool:
    """Prose or source code, which an agent needs whole, as opposed to machine output."""
    return shape_of(text) in ("prose", "code")


def _extract(text: str) -> tuple[str, Extract]:
    shape = shapes.detect(shapes.sample(text))
    match shape:
        case "json":
            extract = json_documents.extract(text, lambda inner: _extract(inner)[1])
        case "table":
            extract = tables.extract(text)
        case "diff":
            extract = diffs.extract(text)
        case "html":
            extract = html.extract(text)
        case "prose":
            extract = prose.extract(text)
        case "code":
            extract = code.extract(text)
        case _:
            extract = None
    return (shape, extract) if extract else ("log", logs.extract(text))


def _findings(extract: Extract) -> list[Finding]:
    return [piece.finding() for _, piece in rank(extract.pieces).best]


def _custom_findings(result: str, text: str) -> tuple[Finding, ...]:
    """A custom digest's own lines, each placed where the original has it, or else at line 1."""
    found = _findings(logs.extract(result))[:100]
    places = [text.count("\n", 0, max(text.find(finding.text), 0)) + 1 for finding in found]
    return tuple(finding.model_copy(update={"line": line}) for finding, line in zip(found, places, strict=True))


def _plain_tokens(text: str, removed_chars: int, raw_tokens: int, enough: int) -> int:
    """The size without colour codes and the like, so that they change nothing. Exact only below `enough`."""
    if not removed_chars or raw_tokens - 2 * removed_chars >= enough:
        return raw_tokens
    total = start = 0
    while start < len(text) and total < enough:
        end = text.find("\n", start + _COUNT_CHARS) + 1 or len(text)
        total += count_tokens(text[start:end])
        start = end
    return total
