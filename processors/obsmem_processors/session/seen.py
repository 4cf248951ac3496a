"""The ids of a session's last events, as pages of short hashes that are written once each."""

from base64 import b64encode
from dataclasses import replace
from hashlib import blake2b

from obsmem_processors.session.state import Session

SEEN_IDS = 10_000
_HASH_CHARS = 12
_PAGE_IDS = 50


def is_repeat(session: Session, event_id: str) -> bool:
    hashed = _hash(event_id)
    return hashed in session.head.seen_lately or any(hashed in page for page in session.seen)


def remember(session: Session, event_id: str) -> Session:
    lately = session.head.seen_lately + _hash(event_id)
    if len(lately) < _PAGE_IDS * _HASH_CHARS:
        return session.with_head(seen_lately=lately)
    pages = (*session.seen, lately)[-SEEN_IDS // _PAGE_IDS :]
    written = session.head.seen_pages + 1
    return replace(session, seen=pages).with_head(
        seen_lately="", seen_pages=written, first_seen_page=written - len(pages)
    )


def _hash(event_id: str) -> str:
    return b64encode(blake2b(event_id.encode(), digest_size=_HASH_CHARS * 3 // 4).digest()).decode()
