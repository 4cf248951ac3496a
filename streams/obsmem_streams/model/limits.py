"""Holds calls back: to the rates that the endpoint allows, and from a model that has stopped answering."""

import asyncio
import time
from collections import deque
from dataclasses import dataclass

MINUTE_SECONDS = 60.0
OPEN_SECONDS = 60.0
_HANGS = 2


@dataclass
class Spend:
    time: float
    tokens: int


class RateLimit:
    """Keeps every span of a minute within both limits. Callers go in order of arrival."""

    def __init__(self, requests_per_minute: int | None, tokens_per_minute: int | None) -> None:
        self._most_requests = requests_per_minute
        self._most_tokens = tokens_per_minute
        self._spent: deque[Spend] = deque()
        self._turn = asyncio.Lock()
        self._paused_until = 0.0

    @property
    def paused_seconds(self) -> float:
        return self._paused_until - time.monotonic()

    def pause(self, seconds: float) -> None:
        """For all callers, since a Retry-After speaks of the account and not of one call."""
        self._paused_until = max(self._paused_until, time.monotonic() + seconds)

    async def take(self, tokens: int) -> Spend:
        """The caller corrects the result's `tokens` once it knows them."""
        async with self._turn:
            while (seconds := max(self.paused_seconds, self._seconds_until_room(tokens))) > 0:
                await asyncio.sleep(min(seconds, 1))  # A correction may make room sooner.
            self._spent.append(spend := Spend(time.monotonic(), tokens))
            return spend

    def _seconds_until_room(self, tokens: int) -> float:
        start = time.monotonic() - MINUTE_SECONDS
        while self._spent and self._spent[0].time <= start:
            self._spent.popleft()
        is_full = (self._most_requests and len(self._spent) >= self._most_requests) or (
            self._most_tokens and sum(spend.tokens for spend in self._spent) + tokens > self._most_tokens
        )
        return self._spent[0].time - start if self._spent and is_full else 0


class Circuit:
    """Opens when calls time out with no answer between them. Then one call at a time tests the model."""

    def __init__(self) -> None:
        self._hangs = 0
        self._open_until = 0.0

    def admits(self, timeout_seconds: float) -> bool:
        if self._hangs < _HANGS:
            return True
        if time.monotonic() < self._open_until:
            return False
        self._open_until = time.monotonic() + timeout_seconds
        return True

    def note_answer(self) -> None:
        self._hangs = 0

    def note_hang(self) -> None:
        self._hangs += 1
        self._open_until = time.monotonic() + OPEN_SECONDS
