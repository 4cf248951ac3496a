"""A history with questions about it, whatever file it came from."""

from dataclasses import dataclass
from datetime import datetime
from itertools import groupby
from typing import Any

from obsmem_schemas.events import Role


@dataclass(frozen=True)
class Turn:
    """A message or a document. It holds nothing of the questions or their labels."""

    role: Role
    text: str
    source: str | None = None
    """The speaker's or the document's name."""
    time: datetime | None = None
    thread: str | None = None

    def event(self) -> dict[str, Any]:
        fields = {"source": self.source, "time": self.time, "thread": self.thread}
        return {"role": self.role, "content": self.text} | {name: value for name, value in fields.items() if value}


@dataclass(frozen=True)
class Question:
    id: str
    text: str
    answers: tuple[str, ...]
    """Any one is right. There are none if the history does not tell."""
    category: str
    asked_at: datetime | None = None


@dataclass(frozen=True)
class Case:
    """One session."""

    turns: tuple[Turn, ...]
    questions: tuple[Question, ...]

    def transcript(self) -> str:
        """The whole history as a prompt would hold it without any memory: what compression is measured against."""
        lines = []
        for time, turns in groupby(self.turns, key=lambda turn: turn.time):
            lines += [f"{time:%Y-%m-%d %H:%M}"] if time else []
            lines += [f"{turn.source or turn.role}: {turn.text}" for turn in turns]
        return "\n".join(lines)
