"""Holds each tenant to its limits on requests and on model tokens."""

import math
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field

from obsmem_schemas.errors import Unavailable
from obsmem_schemas.http import RateLimited
from obsmem_schemas.tenants import Tenant
from obsmem_streams.backend import Backend

COUNT_SECONDS = 5.0
_READ_SECONDS = 1.0


class RequestRates:
    """A bucket for each tenant, which holds a minute's requests and refills evenly. It runs on one event loop."""

    def __init__(self) -> None:
        self._buckets: dict[str, tuple[float, float]] = {}

    def take(self, tenant: Tenant) -> None:
        if (most := tenant.requests_per_minute) is None:
            return
        now = time.monotonic()
        left, then = self._buckets.get(tenant.name, (most, now))
        left = min(most, left + (now - then) * most / 60)
        if left < 1:
            seconds = math.ceil((1 - left) * 60 / most)
            raise RateLimited(f"the token {tenant.name} may make {most:,} requests a minute", seconds)
        self._buckets[tenant.name] = left - 1, now


@dataclass
class ModelSpending:
    """Goes by the sessions' own counts, so it includes what every server and worker has caused."""

    backend: Backend
    _minutes: dict[tuple[str, int], int] = field(default_factory=dict)
    """By session and minute. Erasing a session clears its own counts, and not these."""
    _by_glob: dict[str, int] = field(default_factory=dict)
    _read_at: float = -math.inf
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def is_spent(self, tenant: Tenant) -> bool:
        if tenant.hourly_model_tokens is None:
            return False
        with self._lock:
            if time.monotonic() - self._read_at >= COUNT_SECONDS:
                self._read()
            if tenant.sessions not in self._by_glob:
                spent = (tokens for (session, _), tokens in self._minutes.items() if tenant.covers(session))
                self._by_glob[tenant.sessions] = sum(spent)
            return self._by_glob[tenant.sessions] >= tenant.hourly_model_tokens

    def _read(self) -> None:
        with suppress(Unavailable):  # While workers lag, writes go on by the last counts.
            for usage in self.backend.usages(_READ_SECONDS):
                for each in (each for each in usage.minutes if each.model_tokens):
                    self._minutes[usage.session, each.minute] = each.model_tokens
        first = time.time() // 60 - 59
        self._minutes = {key: tokens for key, tokens in self._minutes.items() if key[1] >= first}
        self._by_glob, self._read_at = {}, time.monotonic()
