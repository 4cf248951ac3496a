"""Looks up what became of a hit: what superseded it, and how its episode ended."""

from obsmem_processors.episodes import ending_of, episode_around
from obsmem_processors.search.terms import terms_of
from obsmem_processors.search.units import Unit, latest_key, successor_key
from obsmem_processors.subjects.statements import topic_of
from obsmem_schemas.observations import Observation
from obsmem_schemas.search import Excerpt, Hit
from obsmem_streams.search.index import Index

_NEAR_ENTRIES = 200
"""An episode's ending is looked for at least this far from the hit."""
_SAME_WORDS = 0.7
_SUCCESSORS = 20
_TROUBLE = ("error", "alert", "request")


class Aftermath:
    """Make a new one for each search."""

    def __init__(self, index: Index, *, with_endings: bool) -> None:
        self._index = index
        self._with_endings = with_endings
        self._nearby: dict[tuple[str, int], dict[str, tuple[Unit, Observation]]] = {}
        self._endings: dict[tuple[str, tuple[str, ...]], list[Observation]] = {}

    def describe(self, unit: Unit) -> Hit:
        nearby, entry = self._observations_near(unit), unit.span.entry
        own = [unit.observation] if unit.observation else [each for _, each in nearby.values() if _tells(each, unit)]
        last: list[Excerpt] = []
        if self._with_endings:
            episode = episode_around([each for _, each in nearby.values()], entry)
            closing = [each for each in self._ending(unit.session, episode) if each.id not in {e.id for e in own}]
            if closing and max(closing[-1].sources) > entry and _is_part_of_the_trouble(unit, own, episode):
                last = [nearby[each.id][0].excerpt() for each in closing]
        latest = self._latest(unit, own)
        return Hit(
            **dict(unit.excerpt()),
            superseded_by=latest,
            valid_until=None if latest else next((each.valid_until for each in own if each.valid_until), None),
            ending=tuple(last),
        )

    def _ending(self, session: str, episode: list[Observation]) -> list[Observation]:
        """The index keeps what supersedes a line as a link, and not in the lines themselves."""
        marked = tuple(each.id for each in episode if each.marks)
        if marked and (session, marked) not in self._endings:
            ids = {successor_key(session, name): name for name in marked}
            outdated = [ids[link.key] for link in self._index.units(list(ids))]
            self._endings[session, marked] = ending_of(episode, outdated)
        return self._endings.get((session, marked), [])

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


def _is_part_of_the_trouble(unit: Unit, own: list[Observation], episode: list[Observation]) -> bool:
    """Whether it is a failure, a request or a step of the work, or speaks of the same things. An order never is."""
    if any(each.kind == "instruction" for each in own):
        return False
    steps = [each for each in episode if each.kind != "instruction" and (each.kind in _TROUBLE or each.marks)]
    if any(first <= unit.span.entry <= last for each in (episode[0], *steps) for first, last in each.ranges):
        return True
    topic = topic_of(unit.text)
    return any(not topic.isdisjoint(topic_of(each.text)) for each in steps)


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
