"""Parts an output's findings into those that get a line of their own and the routine rest."""

import re
from collections.abc import Sequence
from itertools import pairwise

from obsmem_schemas.entries import Entry
from obsmem_schemas.findings import Finding

_CODE = re.compile(r"\s*\d+[:\s]\s*(?:#|//|\)|(?:except|raise|catch|throw|def|class|if|return)\b)|\s*\d.* = ")
_LINE_NUMBER = re.compile(r"\n {0,6}(\d{1,6})[:\t ]")
_LISTING_CHARS = 3_000
_LISTING_LINES = 5
ODD_RANK = 0.61
_MOST_FIELDS = 8
LOG_TOKENS = 500
"""In an output larger than this, lines that differ only in numbers say the same."""
_FIELD_CHARS = 30


def triage(entry: Entry, found: Sequence[Finding]) -> tuple[list[Finding], list[Finding]]:
    """Both lists are best first."""
    errors: list[Finding] = []
    fields: list[Finding] = []
    routine: list[Finding] = []
    listing = _is_listing(entry.content)
    for finding in found:
        if listing and _CODE.match(finding.text):
            routine.append(finding.model_copy(update={"error": False, "rank": 0.0}))
            continue
        is_field = len(finding.text) < _FIELD_CHARS and finding.count == 1
        (routine if not finding.error else fields if is_field else errors).append(finding)
    if fields:  # Such as "Exit Code: 137", which mean little apart.
        text = " … ".join(field.text for field in sorted(fields[:_MOST_FIELDS], key=lambda field: field.line))
        errors.append(fields[0].model_copy(update={"text": text}))
    routine.sort(key=lambda finding: -finding.rank)
    # A line may be as odd as an error, such as a request a hundred times slower. A small output has room for one.
    most = len(routine) if entry.digested else int(entry.raw_tokens > LOG_TOKENS)
    odd = sum(finding.rank >= ODD_RANK for finding in routine[:most])
    return sorted(errors + routine[:odd], key=lambda finding: -finding.rank), routine[odd:]


def _is_listing(text: str) -> bool:
    """A file shown with its line numbers, in which `except ValueError` is no error."""
    numbers = [int(number) for number in _LINE_NUMBER.findall(text, 0, _LISTING_CHARS)]
    return sum(after == before + 1 for before, after in pairwise(numbers)) >= _LISTING_LINES
