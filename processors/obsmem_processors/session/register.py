"""A session's register of documents: which names it holds, and the latest version of each.

Filings are only appended, so each is one row that is written once. The cards themselves are not part of the state.
"""

import json
from collections.abc import Iterable, Mapping
from dataclasses import replace
from hashlib import blake2b

from obsmem_processors.erasure.blanks import holds
from obsmem_processors.session.state import Session
from obsmem_schemas.documents import Filing
from obsmem_schemas.entries import Entry


def file(session: Session, entry: Entry) -> tuple[Session, Entry | None]:
    """The entry with its version, or None if the session holds just this file already."""
    assert entry.document and entry.source
    name, content = _hash(entry.source), _hash(entry.document.sha256)
    tags = _hash(json.dumps(entry.tags, sort_keys=True)) if entry.tags else ""
    last = session.documents.get(name)
    if last and last.content == content and tags in ("", last.tags):
        return session, None
    version = last.version + 1 if last else 1
    filing = Filing(name=name, entry=session.usage.last_seq + 1, version=version, content=content, tags=tags)
    document = entry.document.model_copy(update={"version": version, "replaces": last and last.entry})
    return _with_filing(session, filing), entry.model_copy(update={"document": document})


def versions(session: Session, name: str) -> list[int]:
    """The entries that have ever been filed under this name, oldest first."""
    hashed = _hash(name)
    return [each.entry for each in session.filings if each.name == hashed and each.version]


def unfile(session: Session, entry: int) -> Session:
    """Drops the document whose latest version this entry is, so that the same file can be added again."""
    found = next((each for each in session.documents.values() if each.entry == entry), None)
    return _with_filing(session, Filing(name=found.name, entry=entry)) if found else session


def latest(filings: Iterable[Filing], known: Mapping[str, Filing] | None = None) -> dict[str, Filing]:
    documents = dict(known or {})
    for each in filings:
        if each.version:
            documents[each.name] = each
        else:
            documents.pop(each.name, None)
    return documents


def carded(session: Session) -> set[int]:
    """The entries whose cards stand: of each document, the latest version that has been observed."""
    observed = session.log.observed_through
    settled = (each for each in session.filings if each.entry <= observed or not each.version)
    return {each.entry for each in latest(settled).values() if not holds(session.log.erased, each.entry)}


def _with_filing(session: Session, filing: Filing) -> Session:
    documents = latest([filing], session.documents)
    session = replace(session, filings=(*session.filings, filing), documents=documents)
    return session.with_head(filings=session.head.filings + 1).with_usage(documents=len(documents))


def _hash(text: str) -> str:
    return blake2b(text.encode(), digest_size=12).hexdigest()
