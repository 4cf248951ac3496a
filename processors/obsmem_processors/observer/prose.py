"""Observes messages and documents, by choosing the passages that add the most for the tokens that they take."""

import heapq
from collections.abc import Iterable, Sequence

from obsmem_processors.observer.budget import LINE_TOKENS
from obsmem_processors.observer.messages import read_passages
from obsmem_processors.observer.passage_lines import LINE_CHARS, LINE_SPAN, observations
from obsmem_processors.observer.passages import Passage, Setting
from obsmem_processors.observer.salience import word_values
from obsmem_processors.tokens import count_tokens
from obsmem_schemas.entries import Entry
from obsmem_schemas.observations import LASTING, Observation

_DAY_TOKENS = 12
_OVERHEAD_TOKENS = 2
"""Without it the shortest fragments would win."""
_LEAST_GAIN = 0.001
_MISSES = 50
"""So many passages in a row that don't fit end the search for one that does."""


def observe_prose(entries: Sequence[Entry], setting: Setting, tokens: int, lasting_tokens: int) -> list[Observation]:
    """Takes about `tokens`, or up to `lasting_tokens` if instructions and decisions need them."""
    passages = read_passages(entries, setting)
    said = [passage for passage in passages if not passage.utterance.document]
    values = word_values((passage.words for passage in said), "\n".join(passage.text for passage in said))
    choice = _Choice(values, setting)
    choice.take([passage for passage in passages if passage.kind in LASTING], lasting_tokens)
    room = tokens if setting == "work" else tokens - choice.tokens
    choice.take([passage for passage in passages if passage.kind not in LASTING], room)
    return observations((passage for passage in passages if passage.gain), setting)


class _Choice:
    """Greedy coverage: a word counts only until a chosen passage has it, so what is said twice is kept once."""

    def __init__(self, values: dict[str, float], setting: Setting) -> None:
        self.tokens = 0.0
        self._values = values
        self._setting = setting
        self._paid: set[object] = set()

    def take(self, passages: Sequence[Passage], room: float) -> None:
        limit = self.tokens + room
        queue: list[tuple[float, float, Passage]] = [
            (-self._gain(passage), -passage.number, passage) for passage in passages
        ]
        heapq.heapify(queue)
        misses = 0
        while queue and misses < _MISSES:
            _, order, passage = heapq.heappop(queue)
            if passage.gain or (gain := self._gain(passage)) < _LEAST_GAIN:
                continue
            # Gains mostly fall, so one that is still about the best when brought up to date needs no other look.
            if queue and gain < 0.9 * -queue[0][0]:
                heapq.heappush(queue, (-gain, order, passage))
            else:
                self._add(passage, gain, limit)
                if passage.gain and (leaning := passage.leaned_on_by):  # It has just become cheaper.
                    heapq.heappush(queue, (-self._gain(leaning), 0.5 - leaning.number, leaning))
                misses = 0 if passage.gain else misses + 1

    def _gain(self, passage: Passage) -> float:
        if passage.utterance.document:
            return passage.weight
        value = size_bytes = 0.0
        while True:
            value += passage.weight * (passage.base + sum(map(self._values.__getitem__, passage.words)))
            size_bytes += len(passage.text.encode(errors="replace"))
            # A reaction is judged together with the thing that it is about.
            if not (above := passage.under) or above.gain or above.leaned_on_by is not passage:
                return value / (size_bytes / 5 + _OVERHEAD_TOKENS)
            passage = above

    def _add(self, passage: Passage, gain: float, limit: float) -> None:
        needed, above = {passage: None}, passage.under
        while above and not above.gain:
            needed[above], above = None, above.under
        for each in [each for each in needed if each is passage or each.cued or each.qualified]:
            below = each.opens
            while below and not below.gain and below not in needed:
                needed[below], below = None, below.opens
        framing = {part: tokens for each in needed for part, tokens in self._framing(each) if part not in self._paid}
        # Each also pays for its joint, and its share of the further lines that a long run of passages needs.
        tokens = sum(count_tokens(each.text) + 1 + LINE_TOKENS * len(each.text) / LINE_CHARS for each in needed)
        if (total := self.tokens + tokens + sum(framing.values())) <= limit:
            self.tokens = total
            self._paid.update(framing)
            for each in needed:
                each.gain = gain
                self._values.update(dict.fromkeys(each.words, 0.0))

    def _framing(self, passage: Passage) -> Iterable[tuple[object, int]]:
        """The tokens of a passage's date heading and of its line, each with a key so that it is charged once."""
        entry = passage.utterance.entry
        yield entry.time.date(), _DAY_TOKENS
        line_tokens = LINE_TOKENS + len(entry.source or "") // 4
        if passage.kind in LASTING:
            yield passage.utterance, line_tokens
        elif self._setting == "chat":
            line_tokens += 1  # It names a range of entries.
            yield (entry.role, entry.source, entry.time.timestamp() // LINE_SPAN.seconds), line_tokens
        else:
            yield entry.seq, line_tokens
