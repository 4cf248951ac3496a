"""What came of each question, kept on disk while a run lasts so that it can be resumed."""

import json
from contextlib import suppress
from pathlib import Path

from obsmem_schemas.base import Record


class Outcome(Record):
    case: int
    number: int
    """The question's position in its case."""
    question_id: str
    category: str
    source_tokens: int
    context_tokens: int
    authors: tuple[str, ...]
    """Who wrote the context's blocks."""
    kept: dict[str, bool] | None = None
    """For each method, whether it kept the answer. None if the answer does not stand in the source."""
    hypothesis: str | None = None
    correct: bool | None = None
    """None without a judge, or if the judge gave no verdict."""


class SavedOutcomes:
    def __init__(self, path: Path) -> None:
        self._path = path
        self.outcomes: dict[tuple[int, int], Outcome] = {}
        for line in path.read_bytes().split(b"\n") if path.exists() else ():
            with suppress(ValueError):  # A kill can leave half a line.
                outcome = Outcome.model_validate(json.loads(line))
                self.outcomes[outcome.case, outcome.number] = outcome

    def add(self, outcome: Outcome) -> None:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with self._path.open("a", encoding="ascii") as file:
            file.write("\n" + json.dumps(outcome.model_dump()))
        self.outcomes[outcome.case, outcome.number] = outcome

    def remove(self) -> None:
        self._path.unlink(missing_ok=True)
