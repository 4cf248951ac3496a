"""Prices prompts as a provider with cache markers does."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from obsmem.evaluation.cost.terms import Assumptions

LEAST_CACHED_TOKENS = 1_024


class Piece(NamedTuple):
    """A part of a prompt. Equal pieces stand for equal text."""

    key: Hashable
    tokens: int


@dataclass(frozen=True)
class Prompt:
    pieces: Sequence[Piece]
    marks: Sequence[int]
    """The prefixes that it asks to have cached, each as a number of pieces."""


class Input(NamedTuple):
    """A prompt's tokens, by what they cost."""

    read: int = 0
    written: int = 0
    plain: int = 0


def tokens_of(pieces: Iterable[Piece]) -> int:
    return sum(tokens for _, tokens in pieces)


class Cache:
    """One session's prompt cache. A prompt reads the longest of its prefixes that an earlier prompt marked."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._pieces: Sequence[Piece] = ()
        self._marks: list[int] = []
        self._used_at: datetime | None = None

    def split(self, prompt: Prompt, time: datetime) -> Input:
        pieces = prompt.pieces
        is_warm = self._used_at and (time - self._used_at).total_seconds() <= self._seconds
        pairs = enumerate(zip(self._pieces, pieces, strict=False))
        shared = next((index for index, (old, new) in pairs if old != new), min(len(self._pieces), len(pieces)))
        found = [mark for mark in self._marks if mark <= shared] if is_warm else []
        hit = max(found, default=0)
        new = [mark for mark in prompt.marks if mark > hit and tokens_of(pieces[:mark]) >= LEAST_CACHED_TOKENS]
        end = max(new, default=hit)
        self._pieces, self._marks, self._used_at = pieces, found + new, time
        return Input(tokens_of(pieces[:hit]), tokens_of(pieces[hit:end]), tokens_of(pieces[end:]))


@dataclass
class Bill:
    """What one strategy has cost, over all sessions."""

    terms: Assumptions
    call_dollars: list[float] = field(default_factory=list)
    """For each of the agent's calls."""
    prompt_tokens: list[int] = field(default_factory=list)
    running_dollars: list[float] = field(default_factory=list)
    """The total after each call, with the upkeep until then."""
    read_tokens: int = 0
    written_tokens: int = 0
    upkeep_tokens: int = 0
    """In and out, for summaries, observations and reflections."""
    upkeep_dollars: float = 0
    dollars: float = 0

    @property
    def cached_share(self) -> float:
        return self.read_tokens / max(sum(self.prompt_tokens), 1)

    def add_call(self, tokens: Input) -> None:
        self.call_dollars.append(0)
        self.running_dollars.append(0)
        self.prompt_tokens.append(sum(tokens))
        self.read_tokens += tokens.read
        self.written_tokens += tokens.written
        self._charge_call(self._price(tokens, 0))

    def add_reply(self, tokens: int) -> None:
        self._charge_call(self._price(Input(), tokens))

    def add_upkeep(self, tokens: Input, output_tokens: int, price: float = 1) -> None:
        dollars = price * self._price(tokens, output_tokens)
        self.upkeep_tokens += sum(tokens) + output_tokens
        self.upkeep_dollars += dollars
        self.dollars += dollars

    def _charge_call(self, dollars: float) -> None:
        self.call_dollars[-1] += dollars
        self.dollars += dollars
        self.running_dollars[-1] = self.dollars

    def _price(self, tokens: Input, output_tokens: int) -> float:
        terms = self.terms
        plain = tokens.read * terms.read_price + tokens.written * terms.write_price + tokens.plain
        return (plain + output_tokens * terms.output_price) * terms.input_price / 1e6
