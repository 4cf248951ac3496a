"""Looks up what became of a hit: what superseded it, and how its episode ended."""

from obsmem_processors.episodes import ending
from obsmem_processors.search.terms import terms_of
from obsmem_processors.search.units import Unit, latest_key, successor_key
from obsmem_schemas.observations import Observation
from obsmem_schemas.search import Excerpt, Hit
from obsmem_streams.search.index import Index

_NEAR_ENTRIES = 200
"""An episode's ending is looked for at least this far from the hit."""
_SAME_WORDS = 0.7
_SUCCESSORS = 20


class Aftermath:
    """Make a new one for each search."""

    def __init__(self, index: Index, *, with_endings: bool) -> None:
        self._index = index
        self._with_endings = with_endings
        self._nearby: dict[tuple[str, int], dict[str, tuple[Unit, Observation]]] = {}

    def describe(self, unit: Unit) -> Hit:
        nearby, entry = self._observations_near(unit), unit.span.entry
        own = [unit.observation] if unit.observation else [each for _, each in nearby.values() if _tells(each, unit)]
        last: list[Excerpt] = []
        if self._with_endings:
            closing = ending([each for _, each in nearby.values()], entry)
            last = [nearby[each.id][0].excerpt() for each in closing if each.id not in {told.id for told in own}]
        return Hit(
            **dict(unit.excerpt()),
            superseded_by=self._latest(unit, own),
            valid_until=next((each.valid_until for each in own if each.valid_until), None),
            ending=tuple(last),
        )

    def _observations_near(self, unit: Unit) -> dict[str, tuple[Unit, Observation]]:
        """The observations of every generation that lie near a unit, by id, in the order of their entries."""
        start = unit.span.entry // _NEAR_ENTRIES * _NEAR_ENTRIES
        if (unit.session, start) not in self._nearby:
            found = self._index.observations(unit.session, range(start - _NEAR_ENTRIES, start + 2 * _NEAR_ENTRIES))
            self._nearby[unit.session, start] = {
                each.observation.id: (each, each.observation.model_copy(update={"text": each.text}))
                for each in sorted(found, key=_log_order)
                if each.observation
            }
        return self._nearby[unit.session, start]

    def _latest(self, unit: Unit, observations: list[Observation]) -> Excerpt | None:
        latest = None
        keys = [successor_key(unit.session, each.id) for each in observations]
        for _ in range(_SUCCESSORS):
            if not (keys and (successors := self._index.units(keys))):
                break
            latest = max(successors, key=_log_order)
            successor = latest.observation
            assert successor
            if successor.subject:
                latest = next(iter(self._index.units([latest_key(unit.session, successor.subject)])), latest)
                break
            keys = [successor_key(unit.session, successor.id)]
        return latest.excerpt() if latest else None


def _tells(observation: Observation, unit: Unit) -> bool:
    """Whether it was made of this part of an original."""
    if not any(first <= unit.span.entry <= last for first, last in observation.ranges):
        return False
    if observation.subject and unit.role == "tool":
        return True
    told, original = set(terms_of(observation.text).parts), set(terms_of(unit.text).parts)
    return len(told & original) >= _SAME_WORDS * min(len(told), len(original))


def _log_order(unit: Unit) -> tuple[int, int, str]:
    """Ids end in a number that counts within their block."""
    name = unit.observation.id if unit.observation else ""
    return unit.span.entry, len(name), name
