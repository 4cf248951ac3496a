"""A session's register of documents: which names it holds, and the latest version of each.

Filings are only appended, so each is one row that is written once. The cards themselves are not part of the state.
"""

import json
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import replace
from hashlib import blake2b

from obsmem_processors.erasure.blanks import holds
from obsmem_processors.session.state import Session
from obsmem_schemas.documents import About, Filing
from obsmem_schemas.entries import Entry
from obsmem_schemas.events import Tags


def file(session: Session, entry: Entry) -> tuple[Session, Entry | None]:
    """The entry with its version, or None if the session holds just this file already."""
    assert entry.document and entry.source
    filing = filing_of(entry.source, session.usage.last_seq + 1, entry.document, entry.tags)
    last = session.documents.get(filing.name)
    if last and last.content == filing.content and filing.tags in ("", last.tags):
        return session, None
    version = last.version + 1 if last else 1
    filing = filing.model_copy(update={"version": version})
    document = entry.document.model_copy(update={"version": version, "replaces": last and last.entry})
    return with_filings(session, [filing]), entry.model_copy(update={"document": document})


def filing_of(name: str, entry: int, about: About, tags: Tags | None) -> Filing:
    hashed_tags = _hash(json.dumps(tags, sort_keys=True)) if tags else ""
    return Filing(name=_hash(name), entry=entry, version=about.version, content=_hash(about.sha256), tags=hashed_tags)


def filings_from(versions: Iterable[Filing], standing: Container[int]) -> tuple[Filing, ...]:
    """The register of an imported session. A document whose last version is not `standing` was erased."""
    filings = sorted(versions, key=lambda each: each.entry)
    erased = (each for each in latest(filings).values() if each.entry not in standing)
    return (*filings, *(Filing(name=each.name, entry=each.entry) for each in erased))


def versions(session: Session, name: str) -> list[int]:
    """The entries that have ever been filed under this name, oldest first."""
    hashed = _hash(name)
    return [each.entry for each in session.filings if each.name == hashed and each.version]


def unfile(session: Session, entry: int) -> Session:
    """Drops the document whose latest version this entry is, so that the same file can be added again."""
    found = next((each for each in session.documents.values() if each.entry == entry), None)
    return with_filings(session, [Filing(name=found.name, entry=entry)]) if found else session


def latest(filings: Iterable[Filing], known: Mapping[str, Filing] | None = None) -> dict[str, Filing]:
    documents = dict(known or {})
    for each in filings:
        if each.version:
            documents[each.name] = each
        else:
            documents.pop(each.name, None)
    return documents


def carded(session: Session) -> set[int]:
    """The entries that have a current card: of each document, the latest version that has been observed."""
    observed = session.log.observed_through
    settled = (each for each in session.filings if each.entry <= observed or not each.version)
    return {each.entry for each in latest(settled).values() if not holds(session.log.erased, each.entry)}


def with_filings(session: Session, filings: Sequence[Filing]) -> Session:
    documents = latest(filings, session.documents)
    session = replace(session, filings=(*session.filings, *filings), documents=documents)
    return session.with_head(filings=session.head.filings + len(filings)).with_usage(documents=len(documents))


def _hash(text: str) -> str:
    return blake2b(text.encode(), digest_size=12).hexdigest()
