"""A finding before it is stored. Most are never kept, so its words are written only when someone reads them."""

from collections.abc import Hashable
from functools import cached_property, lru_cache
from hashlib import blake2b

from obsmem_processors.digest import times
from obsmem_processors.digest.choices import RankedCandidate
from obsmem_processors.digest.text import storable
from obsmem_schemas.findings import Finding, Span


class DraftFinding:
    """Reads like the `Finding` that it can become."""

    def __init__(self, choice: RankedCandidate) -> None:
        self._choice = choice
        self.rank = round(min(max(choice.rank, 0.0), 1.0), 4)
        self.count, self.error, self.reason = choice.count, choice.is_error, choice.reason

    @property
    def text(self) -> str:
        return self._choice.said.text

    @property
    def owner(self) -> str | None:
        return None if self._choice.is_bare else self._choice.said.owner or None

    @property
    def fields(self) -> dict[str, str] | None:
        return None if self._choice.is_bare else self._choice.said.fields or None

    @cached_property
    def statement(self) -> str:
        return Finding.state(self.text, self.owner, self.count)

    @property
    def line(self) -> int:
        return self._choice.place.line

    @property
    def pattern(self) -> str | None:
        return _hashed(self._choice.pattern) if self._choice.pattern else None

    @property
    def since(self) -> float | None:
        period = self._choice.said.period
        return times.seconds(period.first) if period and period.is_ordered else None

    @property
    def until(self) -> float | None:
        period = self._choice.said.period
        return times.seconds(period.last) if period and period.is_ordered else None

    def span_in(self, entry: int) -> Span:
        place = self._choice.place
        path = storable(place.path) if place.path else None
        if path and not place.within:
            return Span(entry=entry, path=path)
        line, last_line = (place.within or place)[:2]
        return Span(entry=entry, line=line, last_line=last_line if last_line != line else None, path=path)

    def finding(self) -> Finding:
        place = self._choice.place
        is_one_line = not place.path and not place.within and place.last_line in (None, place.line)
        return Finding(
            text=self.text,
            rank=self.rank,
            line=self.line,
            count=self.count,
            error=self.error,
            reason=self.reason,
            owner=self.owner,
            span=None if is_one_line else self.span_in(0),
            pattern=self.pattern,
            since=self.since,
            until=self.until,
            fields=self.fields,
        )


Found = Finding | DraftFinding


@lru_cache(maxsize=1_024)
def _hashed(pattern: Hashable) -> str:
    return blake2b(ascii(pattern).encode(), digest_size=6).hexdigest()
