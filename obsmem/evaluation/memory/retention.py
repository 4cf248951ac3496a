"""Whether an answer still stands in a context, and in three baselines given as many tokens.

An answer stands in a text if its words follow each other there, whatever their case and punctuation.
"""

import math
import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import groupby

from obsmem.context import Context
from obsmem.evaluation.memory.cases import Case, Question
from obsmem_processors.observer.outline import outline, sections
from obsmem_processors.tokens import count_tokens

METHODS = ("obsmem", "newest tokens", "random sentences", "BM25 retrieval")

_WORD = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]|[^\W\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]+")
_BM25_K1, _BM25_B = 1.5, 0.75


class Retention:
    """The baselines keep bare sentences: unlike the context, they spend nothing on dates, speakers or sources."""

    def __init__(self, case: Case, context: Context, budget_tokens: int) -> None:
        self._budget_tokens = budget_tokens
        self._source = _searchable(_spaced(turn.text) for turn in case.turns)
        found = [
            (number, sentence.text)
            for number, turn in enumerate(case.turns)
            for section in sections(turn.text)
            for sentence in outline(section)
        ]
        self._turns = [number for number, _ in found]
        self._sentences = [_spaced(text) for _, text in found]
        self._costs = [count_tokens(text) for _, text in found]
        # Only what was said counts, so that "2" is not found in an entry's number, nor a phrase across a gap.
        observed = [observation.text for block in context.blocks for observation in block.observations]
        said = [part for text in observed for part in text.split("…")] + [entry.content for entry in context.tail]
        self._context = _searchable(map(_spaced, said))
        self._newest = self._filled(range(len(found))[::-1])
        self._random = self._filled(random.Random(0).sample(range(len(found)), len(found)))

    def kept(self, question: Question) -> dict[str, bool] | None:
        """By method. None if no answer stands in the source, as when it has to be worked out."""
        answers = [spaced for answer in map(_spaced, question.answers) if (spaced := f" {answer} ").strip()]
        if not any(answer in self._source for answer in answers):
            return None
        texts = (self._context, self._newest, self._random, self._filled(self._ranked(question.text)))
        return {method: any(answer in text for answer in answers) for method, text in zip(METHODS, texts, strict=True)}

    def _filled(self, order: Iterable[int]) -> str:
        """The first sentences that fit, with neighbours joined as they were."""
        chosen, room = [], self._budget_tokens
        for number in order:
            if (room := room - self._costs[number]) < 0:
                break
            chosen.append(number)
        runs = groupby(enumerate(sorted(chosen)), key=lambda pair: (pair[1] - pair[0], self._turns[pair[1]]))
        return _searchable(" ".join(filter(None, (self._sentences[n] for _, n in run))) for _, run in runs)

    def _ranked(self, question: str) -> Sequence[int]:
        scores = [0.0] * len(self._sentences)
        for word in dict.fromkeys(_spaced(question).split()):
            holders = self._index.get(word, [])
            rarity = math.log(1 + (len(scores) - len(holders) + 0.5) / (len(holders) + 0.5))
            for number, weight in holders:
                scores[number] += rarity * weight
        return sorted(range(len(scores)), key=lambda number: (scores[number], number), reverse=True)

    @cached_property
    def _index(self) -> dict[str, list[tuple[int, float]]]:
        """For each word, the sentences that hold it, with BM25's weight for its frequency there."""
        counts = [Counter(sentence.split()) for sentence in self._sentences]
        mean_words = sum(count.total() for count in counts) / len(counts) if counts else 0
        index = defaultdict(list)
        for number, count in enumerate(counts):
            for word, times in count.items():
                damping = _BM25_K1 * (1 - _BM25_B + _BM25_B * count.total() / mean_words)
                index[word].append((number, times * (_BM25_K1 + 1) / (times + damping)))
        return index


def _spaced(text: str) -> str:
    return " ".join(_WORD.findall(text.casefold()))


def _searchable(parts: Iterable[str]) -> str:
    return f" {' | '.join(parts)} "
