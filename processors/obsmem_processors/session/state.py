"""A session in memory. Nothing here changes in place, so a batch that fails leaves no trace."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from obsmem_schemas.context import Log, Usage
from obsmem_schemas.documents import Card, Filing
from obsmem_schemas.entries import Entry
from obsmem_schemas.jobs import Job, Observed
from obsmem_schemas.state import Head

Effect = Entry | Card | Job
"""An entry or a finished card to show to readers, or a job to hand out."""


@dataclass(frozen=True, slots=True)
class Session:
    head: Head
    log: Log
    unsent: tuple[Entry, ...] = ()
    """The part of the tail that no job carries yet."""
    waiting: tuple[Observed, ...] = ()
    """Results that came early, in order."""
    seen: tuple[str, ...] = ()
    """Full pages of hashed ids, oldest first."""
    seen_index: Mapping[str, str] = field(default_factory=dict)
    """The same hashes by their first character."""
    filings: tuple[Filing, ...] = ()
    documents: Mapping[str, Filing] = field(default_factory=dict)
    """The latest filing of each document, by its hashed name."""

    @classmethod
    def empty(cls, name: str) -> Self:
        return cls(Head(usage=Usage(session=name)), Log(session=name))

    @property
    def name(self) -> str:
        return self.log.session

    @property
    def usage(self) -> Usage:
        return self.head.usage

    def with_head(self, **changes: Any) -> "Session":
        head = self.head.model_copy(update=changes)
        return Session(
            head, self.log, self.unsent, self.waiting, self.seen, self.seen_index, self.filings, self.documents
        )

    def with_usage(self, **changes: Any) -> "Session":
        return self.with_head(usage=self.usage.model_copy(update=changes))

    def with_log(self, **changes: Any) -> "Session":
        """The next version of the log, with the counts that follow from it."""
        log = self.log.model_copy(update=changes | {"version": self.log.version + 1})
        renumbered = len(self.log.blocks) if log.generation != self.log.generation else 0
        return (
            replace(self, log=log)
            .with_head(
                log_version=log.version, first_block=self.head.first_block + renumbered, block_count=len(log.blocks)
            )
            .with_usage(
                generation=log.generation,
                observed_through=log.observed_through,
                observation_tokens=sum(block.tokens for block in log.blocks),
                system_tokens=log.system.tokens if log.system else 0,
            )
        )

    def with_waiting(self, results: tuple[Observed, ...]) -> "Session":
        return replace(self, waiting=results).with_head(waiting=tuple(result.block.first for result in results))


Stepped = tuple[Session, list[Effect]]
