"""Observes messages and documents: of their passages, those that tell the most that is new for their tokens."""

import heapq
from collections.abc import Iterable, Sequence
from datetime import timedelta
from itertools import groupby, pairwise

from obsmem_processors.observer import cues
from obsmem_processors.observer.budget import LINE_TOKENS
from obsmem_processors.observer.dates import referred_date
from obsmem_processors.observer.passages import Passage, Setting, read_passages
from obsmem_processors.observer.repeats import bounded
from obsmem_processors.observer.salience import word_values
from obsmem_processors.observer.words import words
from obsmem_processors.tokens import count_tokens
from obsmem_schemas.entries import Entry
from obsmem_schemas.observations import LASTING, Kind, Observation

_LINE_CHARS = 600
_LASTING_LINE_CHARS = 1_500
_LINE_SPAN = timedelta(minutes=10)
_DAY_TOKENS = 12
_LEAST_GAIN = 0.001
_MISSES = 50
"""So many passages in a row that don't fit end the search for one that does."""
_STRONGEST_FIRST: tuple[Kind, ...] = (*LASTING, "request", "statement", "plan")


def observe_prose(entries: Sequence[Entry], setting: Setting, tokens: int, lasting_tokens: int) -> list[Observation]:
    """Takes about `tokens`, or up to `lasting_tokens` if instructions and decisions need them."""
    passages = read_passages(entries, setting)
    values = word_values((passage.words for passage in passages), "\n".join(entry.content for entry in entries))
    choice = _Choice(values, setting)
    choice.take([passage for passage in passages if passage.kind in LASTING], lasting_tokens)
    room = tokens if setting == "work" else tokens - choice.tokens
    choice.take([passage for passage in passages if passage.kind not in LASTING], room)
    return [_observation(line, setting) for line in _lines((passage for passage in passages if passage.gain), setting)]


class _Choice:
    """Greedy coverage: a word counts only until a chosen passage has it, so what is said twice is kept once."""

    def __init__(self, values: dict[str, float], setting: Setting) -> None:
        self.tokens = 0.0
        self._values = values
        self._setting = setting
        self._paid: set[object] = set()

    def take(self, passages: Sequence[Passage], room: float) -> None:
        limit = self.tokens + room
        queue = [(-self._gain(passage), -passage.number, passage) for passage in passages]
        heapq.heapify(queue)
        misses = 0
        while queue and misses < _MISSES:
            _, order, passage = heapq.heappop(queue)
            if passage.gain or (gain := self._gain(passage)) < _LEAST_GAIN:
                continue
            # Gains only fall, so one that is still about the best when brought up to date needs no other look.
            if queue and gain < 0.9 * -queue[0][0]:
                heapq.heappush(queue, (-gain, order, passage))
            else:
                self._add(passage, gain, limit)
                misses = 0 if passage.gain else misses + 1

    def _gain(self, passage: Passage) -> float:
        value = passage.base + sum(map(self._values.__getitem__, passage.words))
        overhead = 10 if passage.paragraph.document else 1  # Or the shortest fragments would win.
        return passage.weight * value / (len(passage.text.encode(errors="replace")) / 5 + overhead)

    def _add(self, passage: Passage, gain: float, limit: float) -> None:
        needed = [passage]
        while (above := needed[-1].under) and not above.gain:
            needed.append(above)
        for below in [passage, *(above for above in needed[1:] if above.cued)]:
            while below.opens and not below.opens.gain and below.opens not in needed:
                needed.append(below := below.opens)
        framing = {part: tokens for part, tokens in self._framing(passage) if part not in self._paid}
        # Each also pays for its joint, and its share of the further lines that a long run of passages needs.
        tokens = sum(count_tokens(each.text) + 1 + LINE_TOKENS * len(each.text) / _LINE_CHARS for each in needed)
        if (total := self.tokens + tokens + sum(framing.values())) <= limit:
            self.tokens = total
            self._paid.update(framing)
            for each in needed:
                each.gain = gain
                self._values.update(dict.fromkeys(each.words, 0.0))

    def _framing(self, passage: Passage) -> Iterable[tuple[object, int]]:
        """What the block spends once on the passage's day and on its line."""
        entry = passage.paragraph.entry
        yield entry.time.date(), _DAY_TOKENS
        line_tokens = LINE_TOKENS + len(entry.source or "") // 4
        if passage.kind in LASTING:
            yield passage.paragraph, line_tokens
        elif self._setting == "chat":
            yield (entry.role, entry.source, entry.time.timestamp() // _LINE_SPAN.seconds), line_tokens
        else:
            yield entry.seq, line_tokens


def _lines(chosen: Iterable[Passage], setting: Setting) -> list[list[Passage]]:
    """An instruction or decision has its own line. The rest share their entry's or, in chat, their speaker's."""
    lines: list[list[Passage]] = []
    unfinished: dict[object, list[Passage]] = {}
    for paragraph, group in groupby(chosen, key=lambda passage: passage.paragraph):
        passages = list(group)
        entry = paragraph.entry
        lasting = any(passage.kind in LASTING for passage in passages)
        key = (entry.role, entry.source, entry.thread) if setting == "chat" and not paragraph.document else entry.seq
        alone = lasting or paragraph.until is not None
        line = None if alone else unfinished.get(key)
        if line and not timedelta(0) <= entry.time - line[0].paragraph.entry.time <= _LINE_SPAN:
            line = None
        for passage in passages:
            chars = len(passage.text) + sum(len(each.text) for each in line or ())
            if line is None or chars > (_LASTING_LINE_CHARS if lasting else _LINE_CHARS):
                lines.append(line := [])
            line.append(passage)
        unfinished.pop(key, None)
        if line and not alone:
            unfinished[key] = line
    return lines


def _observation(line: Sequence[Passage], setting: Setting) -> Observation:
    paragraph = line[0].paragraph
    entry = paragraph.entry
    kind = min((passage.kind for passage in line), key=_STRONGEST_FIRST.index)
    text = line[0].text + "".join(_joint(before, passage) + passage.text for before, passage in pairwise(line))
    rank = _rank(line, kind, text, setting)
    # In a document, "yesterday" is not the day before it was read.
    dated = not paragraph.document and paragraph.until is None and line[-1].paragraph.entry.time.day == entry.time.day
    return Observation(
        text=text,
        kind=kind,
        actor="tool" if entry.role == "system" else entry.role,
        priority="high" if kind in LASTING else "medium" if rank >= 0.4 else "low",
        time=entry.time,
        until=paragraph.until,
        count=len(paragraph.sources),
        refers_to=referred_date(text, entry.time.date()) if dated else None,
        sources=bounded(seq for passage in line for seq in passage.paragraph.sources),
        source=entry.source,
        tool=entry.tool,
        rank=round(rank, 3),
    )


def _joint(before: Passage, passage: Passage) -> str:
    if passage.number != before.number + 1 or passage.paragraph.entry is not before.paragraph.entry:
        return " … "
    return " " if before.text[-1] in ".!?:;,。！？：" else "; "


def _rank(line: Sequence[Passage], kind: Kind, text: str, setting: Setting) -> float:
    entry, document = line[0].paragraph.entry, line[0].paragraph.document
    by_user = entry.role == "user" and not document
    if kind == "instruction":
        return 1.0
    if kind == "decision":
        return 0.86 + 0.06 * by_user + 0.04 * cues.REASON.marks(cues.Said(text, words(text)))
    gain = sum(passage.gain for passage in line) / len(line)
    # What the agent made of its tool calls is worth more than they are, most of all in the reply that ends a turn.
    if setting == "work" and entry.role == "assistant" and kind == "statement":
        least = 0.45 if entry.tool_calls else 0.55
    else:
        least = 0.5 if by_user else 0.25
    return least + 0.3 * gain / (gain + 0.4)
