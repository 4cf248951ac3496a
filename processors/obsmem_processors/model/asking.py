"""Asks a model about material of any size, and takes no reply that fails a check."""

import asyncio
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Generic, Literal, Protocol, Self, TypeVar

from obsmem_processors.model.client import ModelClient, ModelFailed, PromptTooLong, Reply, Request
from obsmem_processors.model.replies import Form, Rejected, parse, schema_of
from obsmem_processors.tokens import count_tokens
from obsmem_schemas.jobs import ModelUse

LEAST_WINDOW_TOKENS = 2_000
_ATTEMPTS = 2
_MOST_ANSWER_TOKENS = 7_000
_MOST_BACKGROUND_TOKENS = 3_500
_LEAST_SPARE_TOKENS = 1_000
_JSON_FACTOR = 3
"""How much longer a reply is than the lines that it adds to the log."""
_FRAME_TOKENS = 150
"""The chat template, the closing sentence of a request and the note on a retry."""


class Material(Protocol):
    @property
    def tokens(self) -> int: ...

    def within(self, max_tokens: int) -> Sequence[Self]:
        """The pieces of this material that can be sent, each within `max_tokens`."""


P = TypeVar("P", bound=Material)
F = TypeVar("F", bound=Form)
T = TypeVar("T")


@dataclass(frozen=True)
class Room:
    """How one request shares out the model's window."""

    window_tokens: int

    @property
    def reply_tokens(self) -> int:
        """The least that a request leaves for the reply."""
        return self.window_tokens // 3

    @property
    def answer_tokens(self) -> int:
        return min(self.reply_tokens // _JSON_FACTOR, _MOST_ANSWER_TOKENS)

    @property
    def background_tokens(self) -> int:
        return min(self.window_tokens // 16, _MOST_BACKGROUND_TOKENS)


@dataclass(frozen=True)
class ModelQuestion(Generic[F, T]):
    input: str
    answer_tokens: int
    form: type[F]
    accept: Callable[[F], T]
    """Raises `Rejected`."""


@dataclass
class Tally:
    """What one job has asked of a model, whether or not it comes to anything."""

    input_tokens: int = 0
    cached_tokens: int = 0
    output_tokens: int = 0
    replies: int = 0
    rejected: Counter[str] = field(default_factory=Counter)
    """Replies, by the reason."""
    dropped: Counter[tuple[Literal["observation", "edit", "field"], str]] = field(default_factory=Counter)
    """Parts of replies, by the reason."""
    evicted: int = 0

    def count(self, reply: Reply) -> None:
        self.replies += 1
        self.input_tokens += reply.input_tokens
        self.cached_tokens += reply.cached_tokens
        self.output_tokens += reply.output_tokens

    def use(self, error: str | None = None) -> ModelUse:
        dropped = Counter(part for part, _ in self.dropped.elements())
        return ModelUse(
            input_tokens=self.input_tokens,
            cached_tokens=self.cached_tokens,
            output_tokens=self.output_tokens,
            rejected_replies=self.rejected.total(),
            dropped_observations=dropped["observation"],
            dropped_edits=dropped["edit"],
            dropped_fields=dropped["field"],
            evicted_observations=self.evicted,
            error=error,
        )


class RepliesRejected(ModelFailed):
    pass


class _NoRoomToThink(Exception):
    """The reply was cut off, and the window has no more to give."""


class Asker:
    def __init__(
        self, client: ModelClient, instructions: str, window_tokens: int, tally: Tally, reasoning_tokens: int = 0
    ) -> None:
        self._reasoning_tokens = reasoning_tokens
        self.instructions = instructions
        self.tally = tally
        self._client = client
        self._room = Room(window_tokens)

    async def ask(self, parts: Sequence[P], question: Callable[[Sequence[P], Room], ModelQuestion[F, T]]) -> list[T]:
        """One answer for each chunk of `parts`, in order."""
        chunks = list(self._chunks(parts, self._room))
        # No TaskGroup: in Python 3.11 a failed one turns a later timeout into a CancelledError.
        tasks = [asyncio.create_task(self._ask_chunk(chunk, question, self._room)) for chunk in chunks]
        try:
            return [answer for answers in await asyncio.gather(*tasks) for answer in answers]
        finally:
            for task in tasks:
                task.cancel()

    def _chunks(self, parts: Sequence[P], room: Room) -> Iterator[list[P]]:
        fixed = _count_once(self.instructions) + room.reply_tokens + room.background_tokens + _FRAME_TOKENS
        if (max_tokens := room.window_tokens - fixed) < _FRAME_TOKENS:
            raise ModelFailed("the instructions leave no room in the model's window")
        chunk: list[P] = []
        tokens = 0
        for piece in (piece for part in parts for piece in part.within(max_tokens)):
            if chunk and tokens + piece.tokens > max_tokens:
                yield chunk
                chunk, tokens = [], 0
            chunk.append(piece)
            tokens += piece.tokens
        if chunk:
            yield chunk

    async def _ask_chunk(
        self, chunk: Sequence[P], question: Callable[[Sequence[P], Room], ModelQuestion[F, T]], room: Room
    ) -> list[T]:
        asked = question(chunk, room)
        tokens = _count_once(self.instructions) + sum(part.tokens for part in chunk)
        free_tokens = max(room.reply_tokens, room.window_tokens - tokens - room.background_tokens - _FRAME_TOKENS)
        try:
            return [await self._answer(asked, tokens, free_tokens, can_split=len(chunk) > 1)]
        except _NoRoomToThink:
            pieces = [chunk[: len(chunk) // 2], chunk[len(chunk) // 2 :]]
        except PromptTooLong:
            if room.window_tokens <= LEAST_WINDOW_TOKENS:
                raise
            room = Room(max(LEAST_WINDOW_TOKENS, (tokens + self._reply_tokens(asked, free_tokens)) // 2))
            pieces = list(self._chunks(chunk, room))
        # One at a time, so that an endpoint which fails at every size is not asked for each piece.
        return [each for piece in pieces for each in await self._ask_chunk(piece, question, room)]

    def _reply_tokens(self, question: ModelQuestion[F, T], free_tokens: int) -> int:
        return min(question.answer_tokens * _JSON_FACTOR + self._reasoning_tokens + _LEAST_SPARE_TOKENS, free_tokens)

    async def _answer(self, question: ModelQuestion[F, T], tokens: int, free_tokens: int, can_split: bool) -> T:
        note = reason = ""
        reply_tokens = self._reply_tokens(question, free_tokens)
        for _ in range(_ATTEMPTS):
            request = Request(self.instructions, question.input + note, schema_of(question.form), tokens, reply_tokens)
            reply = await self._client.complete(request)
            self.tally.count(reply)
            try:
                if _was_cut(request, reply):
                    self.tally.rejected["its request was cut"] += 1
                    raise PromptTooLong("the endpoint read only part of the request")
                return question.accept(parse(reply, question.form))
            except Rejected as rejection:
                reason = str(rejection)
                self.tally.rejected[reason] += 1
                note = f"\nYour last reply was not used: {reason}. Try again.\n{rejection.advice}".rstrip()
            if reply.cut_off:
                if reply_tokens == free_tokens and can_split:
                    raise _NoRoomToThink
                reply_tokens = min(2 * reply_tokens, free_tokens)
        raise RepliesRejected(f"the model's reply was rejected: {reason}")


def _was_cut(request: Request, reply: Reply) -> bool:
    """Ollama cuts a prompt to its window and says nothing. The exact count is made only if the rough one is high."""
    read = 2 * reply.input_tokens
    return 0 < read < request.input_tokens and read < count_tokens(request.instructions + request.input)


_count_once = lru_cache(maxsize=16)(count_tokens)
