"""An observation to judge, with the request that it was made from."""

from dataclasses import dataclass
from datetime import UTC, datetime

from obsmem_processors.model.background import LogLine, date_of
from obsmem_processors.model.checks.evidence import Dropped
from obsmem_processors.model.checks.observations import Checker
from obsmem_processors.model.excerpts import excerpts_of
from obsmem_processors.model.prompts import OBSERVER
from obsmem_processors.model.replies import Proposal
from obsmem_schemas.entries import Entry

SAID = datetime(2022, 6, 15, 10, 0, tzinfo=UTC)
"""A Wednesday."""


@dataclass
class Case:
    said: str
    """Entries with ` | ` between. Each may start with `tool> `, `assistant> ` or a user's name and `> `."""
    text: str
    date: tuple[str, str] | None = None
    """The source's words, and the date made of them."""
    cites: tuple[int, ...] | None = None
    """By default the last entry."""
    actor: str | None = None
    kind: str = "statement"
    log: str | None = None

    def objection(self):
        """Why it does not enter the log as it was proposed, if it does not."""
        entries = [_entry(seq, part) for seq, part in enumerate(self.said.split(" | "), 1)]
        cites = self.cites or (len(entries),)
        actor = self.actor or entries[cites[-1] - 1].role
        words, day = self.date or (None, None)
        proposal = Proposal(sources=cites, actor=actor, kind=self.kind, text=self.text, date_words=words, date=day)
        background = [LogLine(SAID, "user", "user", self.log, "b.1")] if self.log else []
        try:
            made = Checker(excerpts_of(entries, {}), background, OBSERVER).observation(proposal)
        except Dropped as reason:
            return str(reason)
        if day and not date_of(made):
            return "its date is left off"
        return None if made.actor == actor else f"it is credited to the {made.actor}"


def _entry(seq, part):
    name, _, content = part.partition("> ") if part.partition("> ")[0].isalpha() and "> " in part else ("", "", part)
    role, source = (name, None) if name in ("tool", "assistant") else ("user", name or None)
    return Entry(seq=seq, time=SAID, role=role, source=source, content=content, tokens=1, raw_tokens=1)
