"""Remembers the ids of a session's last events, so that a repeat is dropped. They are stored as pages of hashes."""

from base64 import b64encode
from collections.abc import Iterable, Mapping
from dataclasses import replace
from hashlib import blake2b

from obsmem_processors.alerts import ALERT_ID
from obsmem_processors.session.state import Session

SEEN_IDS = 10_000
_HASH_CHARS = 12
_ALERT_CHARS = 7
_PAGE_IDS = 50


def is_repeat(session: Session, event_id: str) -> bool:
    hashed = _hash(event_id)
    if not ALERT_ID.fullmatch(event_id):
        return hashed in session.head.seen_lately or hashed in session.seen_index.get(hashed[0], "")
    # An alert that fires again may be sent exactly as it was the first time.
    seen = session.seen_index.get(hashed[0], "") + session.head.seen_lately
    return seen.startswith(hashed, max(seen.rfind(hashed[:_ALERT_CHARS]), 0))


def with_seen(session: Session, event_id: str) -> Session:
    lately = session.head.seen_lately + _hash(event_id)
    if len(lately) < _PAGE_IDS * _HASH_CHARS:
        return session.with_head(seen_lately=lately)
    pages = (*session.seen, lately)
    index = indexed([lately], session.seen_index)
    if len(pages) > SEEN_IDS // _PAGE_IDS:
        for first in pages[0][::_HASH_CHARS]:
            index[first] = index[first][_HASH_CHARS:]
        pages = pages[1:]
    written = session.head.seen_pages + 1
    return replace(session, seen=pages, seen_index=index).with_head(
        seen_lately="", seen_pages=written, first_seen_page=written - len(pages)
    )


def indexed(pages: Iterable[str], index: Mapping[str, str]) -> dict[str, str]:
    """`index` with these pages' hashes added. A set would be as quick, but ten times the size."""
    grown = dict(index)
    for page in pages:
        for start in range(0, len(page), _HASH_CHARS):
            grown[page[start]] = grown.get(page[start], "") + page[start : start + _HASH_CHARS]
    return grown


def _hash(event_id: str) -> str:
    """The hashes of one alert's events start alike."""
    if alert := ALERT_ID.fullmatch(event_id):
        return _digest(alert[1])[:_ALERT_CHARS] + _digest(event_id)[_ALERT_CHARS:]
    return _digest(event_id)


def _digest(text: str) -> str:
    return b64encode(blake2b(text.encode(), digest_size=_HASH_CHARS * 3 // 4).digest()).decode()
