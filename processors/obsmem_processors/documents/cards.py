"""Makes cards from entries, and lists a session's."""

from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

from obsmem_processors.fields import updated_fields
from obsmem_processors.subjects.bounds import last_within
from obsmem_schemas.documents import About, Card, CardQuery
from obsmem_schemas.entries import Entry
from obsmem_schemas.events import Tags
from obsmem_schemas.fields import Extracted

_FIELDS_BYTES = 48 * 1024


def card_of(session: str, entry: Entry, *, finished: bool = True) -> Card:
    assert entry.document and entry.source
    findings = tuple(each.model_copy(update={"span": each.span_in(entry.seq)}) for each in entry.document.findings)
    about = {name: getattr(entry.document, name) for name in About.model_fields} | {"findings": findings}
    return Card(
        session=session,
        name=entry.source,
        entry=entry.seq,
        time=entry.time,
        tokens=entry.raw_tokens,
        tags=entry.tags or {},
        finished=finished,
        **about,
    )


def with_fields(cards: Iterable[Card], values: Sequence[Extracted]) -> tuple[Card, ...]:
    """Each card with the values that were found in its own document."""

    def fields(card: Card) -> tuple[Extracted, ...]:
        own = updated_fields((), (each for each in values if each.span and each.span.entry == card.entry))
        return tuple(last_within(own, _FIELDS_BYTES))

    return tuple(card.model_copy(update={"fields": fields(card)}) for card in cards)


def current_cards(session: str, stored: Iterable[Card], unobserved: Iterable[Entry]) -> list[Card]:
    """The latest version of each document, by name."""
    waiting = (card_of(session, entry, finished=False) for entry in unobserved if entry.document)
    latest = {card.name: card for card in sorted([*stored, *waiting], key=lambda card: card.entry)}
    return [latest[name] for name in sorted(latest)]


def matching(cards: Sequence[Card], query: CardQuery) -> list[Card]:
    """The cards that the query asks for. A name matches exactly or as a glob, since it may hold `[` or `*`."""
    named = (card for card in cards if card.name == query.name or fnmatchcase(card.name, query.name))
    return [card for card in named if has_tags(card.tags, query.tags)]


def has_tags(tags: Tags | None, wanted: Tags | None) -> bool:
    """Whether it has every wanted tag. A wanted tag without a value matches any value."""
    return all(key in (tags or ()) and value in ("", (tags or {})[key]) for key, value in (wanted or {}).items())
