"""Reduces one tool output to what an engineer would want from it, without a model.

    output -> readers -> records -> contrast -> candidates -> fitting -> findings, and their text

Readers know formats and only cut. Contrast knows no format and only ranks. Fitting spends the budget.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from obsmem_processors.digest import readers
from obsmem_processors.digest.choices import Ranking
from obsmem_processors.digest.contrast.numbers import quantity
from obsmem_processors.digest.custom import custom_findings, register_digester, run_digester
from obsmem_processors.digest.drafts import DraftFinding, Found
from obsmem_processors.digest.fitting import fit_digest
from obsmem_processors.digest.text import clean, line_count, windows, zeroed
from obsmem_processors.digest.times import without_times
from obsmem_processors.tokens import clip, count_tokens
from obsmem_schemas.findings import Finding

__all__ = [
    "Digest",
    "Found",
    "digest",
    "draft_findings",
    "findings",
    "is_document",
    "quantity",
    "register_digester",
    "shape_of",
    "without_times",
    "zeroed",
]

_MOST_TOKENS = 8_000
_SMALL_TOKENS = 500
_AMPLE_CHARS_PER_TOKEN = 100  # The characters of some forty tokens of output.
_LEAST_AMPLE = 450
_READ_WHOLE = ("prose", "code", "html")
"""Shapes that hardly repeat themselves, so that more room always says more."""
_COUNT_CHARS = 50_000


@dataclass(frozen=True)
class Digest:
    text: str
    tokens: int
    raw_tokens: int
    shape: str
    findings: tuple[Finding, ...]
    """The best hundred of what the digest kept, best first."""


def digest(text: str, budget: int | None = None, *, tool: str | None = None, raw_tokens: int | None = None) -> Digest:
    """Reduces a text to at most `budget` tokens: by default a fifth of the input, up to 8,000.

    A caller that has counted the input passes `raw_tokens`, so that it is not counted again.
    """
    if budget is not None and budget < 0:
        raise ValueError(f"the budget must not be negative, but is {budget}")
    raw_tokens = count_tokens(text) if raw_tokens is None else raw_tokens
    plain = clean(text)
    whole_up_to = _SMALL_TOKENS if budget is None else budget
    size = _plain_tokens(plain, len(text) - len(plain), raw_tokens, enough=max(whole_up_to, 5 * _MOST_TOKENS) + 10)
    if size <= whole_up_to:
        whole = text if raw_tokens <= whole_up_to else plain
        shape, runs = readers.read(plain)
        found = tuple(each.finding() for each in _in_full(Ranking(runs), None))
        return Digest(whole, count_tokens(whole), raw_tokens, shape, found)

    limit = min(size // 5 - 1, _MOST_TOKENS) if budget is None else budget  # One token is left for a final newline.
    if (custom := run_digester(tool, plain, limit)) is not None:
        result = clip(custom, limit)
        return Digest(result, count_tokens(result), raw_tokens, "custom", tuple(custom_findings(result, plain)))
    shape, runs = readers.read(plain)
    stops_early = budget is None and shape not in _READ_WHOLE
    ample = max(len(plain) // _AMPLE_CHARS_PER_TOKEN, _LEAST_AMPLE) if stops_early else None
    title = f"{shape}, {(lines := line_count(plain)):,} {'line' if lines == 1 else 'lines'}"
    legend = "" if shape in _READ_WHOLE else "; ×N: records counted, <…>: what varies among them"
    title = f"blank: {len(plain):,} characters of white space" if plain.isspace() else title + legend
    result, tokens, kept = fit_digest(title, Ranking(runs), limit, ample)
    return Digest(result, tokens, raw_tokens, shape, tuple(kept))


def findings(text: str, *, tool: str | None = None, most: int | None = None) -> list[Finding]:
    """What is worth keeping of a text of any size, best first and in full. Counts no tokens."""
    found = draft_findings(text, tool=tool, most=most)
    return [each if isinstance(each, Finding) else each.finding() for each in found]


def draft_findings(text: str, *, tool: str | None = None, most: int | None = None) -> Sequence[Found]:
    """The same as `findings`, for a caller that will keep only a few."""
    plain = clean(text)
    if (custom := run_digester(tool, plain, _MOST_TOKENS)) is not None:
        return custom_findings(custom, plain)[:most]
    return _in_full(Ranking(readers.read(plain).runs), most)


def shape_of(text: str) -> str:
    """The name of the reader that a text seems to be for, judged from samples of it."""
    return readers.detect(clean(readers.sample(text)))


def is_document(text: str) -> bool:
    """Whether a text is prose or source code, which an agent needs whole, and not machine output."""
    return shape_of(text) in ("prose", "code")


def _in_full(ranking: Ranking, most: int | None) -> list[DraftFinding]:
    for choice in (best := ranking.best[:most]):
        choice.is_full = True
    return list(map(DraftFinding, best))


def _plain_tokens(text: str, removed_chars: int, raw_tokens: int, enough: int) -> int:
    """The size without colour codes and the like, so that they change nothing. Exact only below `enough`."""
    if not removed_chars or raw_tokens - 2 * removed_chars >= enough:
        return raw_tokens
    total = 0
    for window in windows(text, _COUNT_CHARS):
        if (total := total + count_tokens(window)) >= enough:
            break
    return total
