"""The unit of the index: one thing that can be a hit."""

import re
from enum import IntEnum
from hashlib import blake2b

from obsmem_processors.search.terms import terms_of
from obsmem_schemas.events import Tags
from obsmem_schemas.observations import Observation
from obsmem_schemas.search import Excerpt

_WITH_DIGITS = re.compile(r"\b[^\W\d]*+\d\w*+")
_FENCE = "0fence0"  # No phrase runs across it.


class IndexPart(IntEnum):
    """The parts of an index, which are searched, listed and removed apart."""

    ORIGINAL = 0
    LISTED = 1
    OBSERVATION = 2
    LINK = 3


class Unit(Excerpt):
    key: int
    """A unit replaces an earlier one with the same key, which is how repeats stay out of the index."""
    rank: float = 0.5
    """From 0 to 1: how much it matters, whatever the query."""
    heading: str | None = None
    tag_terms: tuple[str, ...] = ()
    place: int | None = None
    """Its number among the session's messages and passages, by which its neighbours are found."""
    is_listed: bool = False
    """It stands for its entry when a time window is listed."""
    is_quote: bool = False
    """It is an observation that only repeats the words of originals."""
    is_link: bool = False
    """It is never a hit, and only found by its key: a copy of an observation that superseded another."""
    observation: Observation | None = None
    """Its own text is left empty, since the unit has that."""

    @property
    def part(self) -> IndexPart:
        return (
            IndexPart.LINK if self.is_link else IndexPart.OBSERVATION if self.observation else IndexPart(self.is_listed)
        )

    @property
    def setting(self) -> str:
        """The words around it, by which it is found too."""
        return " ".join(filter(None, (self.heading, self.tool, self.arguments, self.source)))

    def indexed_terms(self) -> str:
        if self.is_link:
            return ""
        own, around = terms_of(self.text), terms_of(self.setting)
        return " ".join(
            [*own.parts, _FENCE, *dict.fromkeys(own.wholes + around.parts + around.wholes), *self.tag_terms]
        )

    def likeness(self) -> int:
        """Equal for near-duplicates. Machine output is alike whatever its numbers and ids; what people say is not."""
        is_machines = self.role == "tool" and self.kind != "passage"
        text = _WITH_DIGITS.sub("", self.text) if is_machines else self.text
        return key_of(self.kind == "call" and (self.tool, self.arguments), terms_of(text).parts)

    def excerpt(self) -> Excerpt:
        return Excerpt(**{name: getattr(self, name) for name in Excerpt.model_fields})


def key_of(*parts: object) -> int:
    return int.from_bytes(blake2b(repr(parts).encode(), digest_size=8).digest(), signed=True)


def tag_terms(tags: Tags | None, *, with_keys: bool = False) -> tuple[str, ...]:
    """The terms for tags. A unit is indexed `with_keys`, so that a filter which gives only a key finds it."""
    pairs = {*(tags or {}).items(), *((key, "") for key in tags or () if with_keys)}
    return tuple(sorted(f"0tag{key_of(*pair) % 2**64:x}" for pair in pairs))


def place_key(session: str, place: int) -> int:
    return key_of(session, "place", place)


def successor_key(session: str, observation_id: str) -> int:
    return key_of(session, "successor", observation_id)


def latest_key(session: str, subject: str) -> int:
    return key_of(session, "latest", subject)
