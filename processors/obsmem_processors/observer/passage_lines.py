"""Joins the chosen passages into observations."""

from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from itertools import groupby, pairwise

from obsmem_processors.observer import cues
from obsmem_processors.observer.dates import referred_date
from obsmem_processors.observer.passages import Passage, Setting
from obsmem_processors.prose.words import words
from obsmem_processors.sources import sourced
from obsmem_schemas.findings import Span
from obsmem_schemas.observations import LASTING, Kind, Observation, Period

LINE_CHARS = 900
LINE_SPAN = timedelta(minutes=10)
_LASTING_LINE_CHARS = 1_500
_GUESS_RANK = 0.7
_STRONGEST_FIRST: tuple[Kind, ...] = (*LASTING, "statement", "request", "plan")


def observations(chosen: Iterable[Passage], setting: Setting) -> list[Observation]:
    return [_observation(line, setting) for line in _lines(chosen, setting)]


def _lines(chosen: Iterable[Passage], setting: Setting) -> list[list[Passage]]:
    """An instruction, decision or guess has its own line. The rest share their entry's or, in chat, their speaker's."""
    lines: list[list[Passage]] = []
    unfinished: dict[object, list[Passage]] = {}
    for (utterance, *_), group in groupby(chosen, key=lambda each: (each.utterance, each.apart, each.valid_until)):
        passages = list(group)
        entry = utterance.entry
        lasting = any(passage.kind in LASTING for passage in passages)
        in_chat = setting == "chat" and not utterance.document
        key = (entry.role, entry.source, entry.thread) if in_chat else (entry.seq, utterance.document)
        alone = lasting or utterance.until is not None or any("guess" in passage.marks for passage in passages)
        line = None if alone else unfinished.get(key)
        if line and not timedelta(0) <= entry.time - line[0].utterance.entry.time <= LINE_SPAN:
            line = None
        for passage in passages:
            chars = len(passage.text) + sum(len(each.text) for each in line or ())
            # A line may be dropped by itself, so what qualifies a passage or leans on it never starts the next.
            bound = line and passage in (line[-1].opens, line[-1].leaned_on_by)
            if line is None or (chars > (_LASTING_LINE_CHARS if lasting else LINE_CHARS) and not bound):
                lines.append(line := [])
            line.append(passage)
        unfinished.pop(key, None)
        if line and not alone:
            unfinished[key] = line
    return lines


def _observation(line: Sequence[Passage], setting: Setting) -> Observation:
    utterance = line[0].utterance
    entry = utterance.entry
    kinds = {passage.kind for passage in line}
    kind = min(kinds, key=_STRONGEST_FIRST.index)
    kind = "request" if entry.role == "user" and kind not in LASTING and "request" in kinds else kind
    text = line[0].text + "".join(_joint(before, passage) + passage.text for before, passage in pairwise(line))
    rank = _rank(line, kind, text, setting)
    meant = _meant(line, text)
    return Observation(
        text=text,
        kind=kind,
        actor="tool" if entry.role == "system" else entry.role,
        priority="high" if kind in LASTING else "medium" if rank >= 0.4 else "low",
        time=entry.time,
        until=utterance.until,
        count=len(utterance.sources),
        refers_to=meant if isinstance(meant, date) else None,
        period=meant if isinstance(meant, Period) else None,
        valid_until=line[0].valid_until if kind in LASTING else None,
        spans=_spans(line),
        source=entry.source,
        tool=entry.tool,
        marks=tuple(dict.fromkeys(mark for passage in line for mark in passage.marks if mark != "small_talk")),
        rank=round(rank, 3),
        **sourced(seq for passage in line for seq in passage.utterance.sources),
    )


def _meant(line: Sequence[Passage], text: str) -> date | Period | None:
    """After a line of several messages, a date would seem to be true of them all. A document's "today" is unknown."""
    utterance = line[0].utterance
    if utterance.document or utterance.until or line[0].valid_until or line[-1].utterance.entry is not utterance.entry:
        return None
    return referred_date(text, utterance.entry.time.date())


def _spans(line: Sequence[Passage]) -> tuple[Span, ...]:
    """Lines that touch are one span."""
    places: list[tuple[int, str | None, int | None, int | None]] = []
    for passage in line:
        first, last = passage.lines or (None, None)
        owner = passage.utterance.entry.seq, passage.path
        if places and places[-1][:2] == owner and (first or 0) <= (places[-1][3] or 0) + 1:
            first = places.pop()[2]
        places.append((*owner, first, last))
    return tuple(Span(entry=seq, path=path, line=first, last_line=last) for seq, path, first, last in places)


def _joint(before: Passage, passage: Passage) -> str:
    entry = passage.utterance.entry
    if passage.number != before.number + 1 or entry is not before.utterance.entry or entry.digested:
        return " … "
    return " " if before.text[-1] in ".!?:;,。！？：" else "; "


def _rank(line: Sequence[Passage], kind: Kind, text: str, setting: Setting) -> float:
    entry, document = line[0].utterance.entry, line[0].utterance.document
    by_user = entry.role == "user" and not document
    if kind == "instruction":
        return 1.0
    if kind == "decision":
        return 0.86 + 0.06 * by_user + 0.04 * cues.REASON.marks(cues.CueText(text, words(text)))
    if any("guess" in passage.marks for passage in line):
        return _GUESS_RANK
    gain = sum(passage.gain for passage in line) / len(line)
    # What the agent made of its tool calls is worth more than they are, most of all in the reply that ends a turn.
    if setting == "work" and entry.role == "assistant" and (kind == "statement" or line[0].cued):
        least = 0.45 if entry.tool_calls else 0.55
    else:
        least = 0.5 if by_user else 0.25
    return least + 0.3 * gain / (gain + 0.4)
