"""How hits read: under a heading for each session and day, each entry with its number, time and speaker.

    == prod/ledger, 2026-03-02 UTC ==
    #3 09:15 logs({"of": "ledger-2"}):
      L3101 ERROR replay blocked by a lock of job nightly-export
      How it ended: #9 2026-03-02 09:40 assistant: Pausing the export cleared the lag.

What is quoted stays on one line or is indented further, so it cannot pass for a heading or for another speaker.
"""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import NamedTuple

from obsmem_processors.phrases import counted
from obsmem_schemas.findings import Span
from obsmem_schemas.search import Excerpt, Hit

_BLANKS = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")
_NAMED_SESSIONS = 3
_NEXT_ROW = "\n    "


class EntryLabel(NamedTuple):
    entry: int
    clock: str
    speaker: str


HitLayout = dict[str, dict[EntryLabel, list[str]]]
"""Lines by day's heading and entry's head, each in the order of its best hit."""


def heading(hit: Hit) -> str:
    return f"== {_flat(hit.session)}, {hit.time.date()} UTC =="


def head(hit: Hit) -> EntryLabel:
    return EntryLabel(hit.span.entry, f"{hit.time:%H:%M}", _speaker(hit))


def lines(hit: Hit, now: datetime, *, with_ending: bool) -> Iterator[str]:
    yield _quote(hit)
    if hit.superseded_by:
        yield f"Superseded by {_cited(hit.superseded_by)}"
    if hit.valid_until:
        yield f"{'Ended' if hit.valid_until <= now else 'Holds until'} {hit.valid_until:%Y-%m-%d %H:%M}."
    if with_ending:
        yield from (f"How it ended: {_cited(each)}" for each in hit.ending if each != hit.superseded_by)
    if hit.also_in:
        others = " and other sessions" * (len(hit.also_in) > _NAMED_SESSIONS)
        yield f"Also in {_flat(', '.join(hit.also_in[:_NAMED_SESSIONS]))}{others}."


def render(layout: HitLayout, notes: Iterable[str]) -> str:
    rows = []
    for day, entries in layout.items():
        rows.append(day)
        rows += (
            entry_rows(entry, own, before)
            for (entry, own), before in zip(entries.items(), [None, *entries], strict=False)
        )
    return "\n".join([*rows, *(f"[{_flat(note)}]" for note in notes)])


def entry_rows(head: EntryLabel, own: list[str], before: EntryLabel | None) -> str:
    """The time is given where it differs from the one before."""
    clock = "" if before and before.clock == head.clock else f" {head.clock}"
    start = f"#{head.entry}{clock} {head.speaker}:"
    return f"{start} {own[0]}" if len(own) == 1 else "\n  ".join([start, *own])


def more_note(more: int, is_exact: bool, *, lacks_room: bool) -> str:
    count = ("" if is_exact else "At least ") + counted(more, "more hit")
    return f"{count}. Narrow the search, or allow more tokens." if lacks_room else f"{count}, too weak to show."


def place(span: Span) -> str:
    lines = f"L{span.line}" if span.line else ""
    if span.line and span.last_line and span.last_line > span.line:
        lines += f":{span.last_line}"
    return " ".join(filter(None, (span.place and f"[{span.place}]", span.path, lines)))


def _speaker(excerpt: Excerpt) -> str:
    speaker: str = excerpt.role
    if excerpt.kind == "call":
        speaker += f" called {excerpt.tool}"
    elif excerpt.tool:
        speaker = excerpt.tool if excerpt.role == "tool" else f"{speaker} {excerpt.tool}"
        speaker += f"({excerpt.arguments})" if excerpt.arguments else ""
    details = (excerpt.source and f"from {excerpt.source}", excerpt.thread and f"in thread {excerpt.thread}")
    return _flat(", ".join(filter(None, (speaker, *details))))


def _quote(excerpt: Excerpt, *, is_cited: bool = False) -> str:
    observed = "(observed)" if excerpt.kind == "observation" and not is_cited else ""
    count = f"×{excerpt.count}" if excerpt.count > 1 else ""
    marks = _flat(f"{observed} {'' if is_cited else place(excerpt.span)} {count}")
    rows = map(_flat, excerpt.text.splitlines() if excerpt.kind in ("line", "passage") else [excerpt.text])
    return f"{marks} {_NEXT_ROW.join(filter(None, rows))}".lstrip()


def _cited(excerpt: Excerpt) -> str:
    return f"#{excerpt.span.entry} {excerpt.time:%Y-%m-%d %H:%M} {_speaker(excerpt)}: {_quote(excerpt, is_cited=True)}"


def _flat(text: str) -> str:
    return _BLANKS.sub(" ", text).strip()
