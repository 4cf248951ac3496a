"""Contrast for a record without peers, such as one described pod: what fails, what bears on that, then the rest."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import takewhile

from obsmem_processors.digest.contrast.candidates import FAILURE, NOTABLE, ORDINARY, Candidate, CandidateText
from obsmem_processors.digest.contrast.differences import Differences
from obsmem_processors.digest.contrast.fields import FieldRole, distinct, is_setting, names_of_parts, role_of
from obsmem_processors.digest.contrast.table import Table
from obsmem_processors.digest.records import FieldName
from obsmem_processors.digest.severity import Severity, judge
from obsmem_schemas.findings import Reason

_FIELDS_PER_LINE = 7
_MOST_FIELDS = 400
_WORD = re.compile(r"[A-Z]?[a-z]{2,}|[A-Z]{3,}(?![a-z])")
_EMPTY_WORDS = frozenset(
    {"the", "not", "for", "and", "are", "was", "has", "container", "pod", "node", "state", "statu", "reason", "name"}
    | {"message", "type", "last", "ready", "start", "started", "time", "code", "default", "data", "source", "from"}
)
_RELATED = {"oom": "memory"}
_AMOUNT = re.compile(r"\d[\d.]* ?(?:[KMGT]i?B?|m|%)")
_HEADLINE = re.compile(r"(?i)image|replicas|(?:start|end)s?_?(?:at|time)")
_SENTENCE = re.compile(r"[A-Z]\S* [^\d\s]")
_ID = re.compile(r"(?i)(?:^|[_ ])(?:id|uid|key)$")
_BANDS: dict[str, tuple[float, Reason]] = {
    "cause": (FAILURE - 0.03, "cause"),
    "sentence": (NOTABLE + 0.08, "rare"),
    "headline": (NOTABLE + 0.02, "rare"),
    "other": (ORDINARY + 0.02, "usual"),
    "filler": (0.1, "usual"),
}


def contrast(table: Table) -> Iterator[Candidate]:
    row = table.rows[0]
    troubles = Differences(table, [], {}).troubles.get(0, {})
    told = [*names_of_parts(row, troubles), *distinct(row, troubles)[:6]]
    if troubles:
        rank = FAILURE + 0.1 + 0.03 * max(troubles.values())
        yield Candidate(
            rank, "failure", [0], partial(_say, table, told), (table.source.under, *troubles), part=_around(row, told)
        )
    lines = (line for text in table.source.texts for line in text.split("\n", 2_000)[:2_000])
    wrong = "\n".join([*(row[name] for name in troubles), *(line for line in lines if judge(line) >= Severity.TROUBLE)])
    words = _words(wrong[:20_000]) - _EMPTY_WORDS
    words |= {_RELATED[word] for word in words & _RELATED.keys()}
    bands: dict[str, list[FieldName]] = defaultdict(list)
    firsts = {value: name for name, value in reversed(row.items())}
    names = [name for name, value in row.items() if name not in told and (len(value) < 24 or firsts[value] == name)]
    for name in names[:_MOST_FIELDS]:
        if name != table.owner or len(row) == 1:
            bands[_band(name, row[name], words, is_small=table.is_narrow)].append(name)
    for band, alike in bands.items():
        (rank, reason), size = _BANDS[band], 1 if band == "sentence" else _FIELDS_PER_LINE
        for number, start in enumerate(range(0, len(alike), size)):
            part = alike[start : start + size]
            step = 0.05 if rank > NOTABLE else 0.004
            yield Candidate(
                max(rank - step * number, 0.07),
                reason,
                [0],
                partial(_say, table, part),
                tuple(part),
                part=_around(row, part),
            )


def _band(name: FieldName, value: str, failure_words: set[str], *, is_small: bool) -> str:
    role = role_of(name)
    if role >= FieldRole.DETAIL or (_ID.search(name[-1]) and not is_small):
        return "filler"
    if not failure_words.isdisjoint(_words(name[-1])) and value.lower() not in ("true", "false"):
        return "cause"
    if value.count(" ") >= 5 and "\n" not in value and _SENTENCE.match(value) and not is_setting(name[:-1]):
        return "sentence" if not name[-1].lower().startswith("type") else "other"
    is_amount = _AMOUNT.fullmatch(value) or (len(name) > 1 and name[-2].lower() == "limits")
    is_state = role in (FieldRole.STATE, FieldRole.NAME) and (
        len(name) == 1 or value.isdigit() or name[-2] in ("status", "labels")
    )
    return "headline" if is_small or is_state or is_amount or _HEADLINE.fullmatch(name[-1]) else "other"


def _around(row: dict[FieldName, str], names: Sequence[FieldName]) -> FieldName:
    """The part that holds all these fields. In a record too large to open whole, at worst the first of them."""
    shared = tuple(part[0] for part in takewhile(lambda part: len(set(part)) == 1, zip(*names, strict=False)))
    return shared or (names[0] if len(row) > _MOST_FIELDS / 2 else ())


def _words(text: str) -> set[str]:
    return {word.lower().removesuffix("s") for word in _WORD.findall(text)}


def _say(table: Table, names: Sequence[FieldName], full: bool) -> CandidateText:
    return table.say([0], names, 100)
