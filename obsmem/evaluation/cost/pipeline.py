"""obsmem's own prompts, from the real intake, `step`, jobs and renderer. Nothing is stored."""

import json
from collections.abc import Callable, Iterator, Mapping
from datetime import datetime
from functools import lru_cache
from typing import Any

from obsmem.context import Context, ContextTooLarge
from obsmem.evaluation.cost.billing import Piece, Prompt
from obsmem.evaluation.cost.upkeep import run_observer, run_reflector
from obsmem.integrations import recall
from obsmem.integrations.common import takes_note
from obsmem_processors.digest import is_document
from obsmem_processors.intake.admit import Admitted
from obsmem_processors.session import seen
from obsmem_processors.session.fold import fold
from obsmem_processors.session.state import Session
from obsmem_processors.session.step import next_tick
from obsmem_processors.session.view import SessionReplica
from obsmem_processors.tokens import FRAME_TOKENS, count_tokens
from obsmem_schemas.errors import InvalidRequest
from obsmem_schemas.jobs import Observed, ObserverJob, Reflected, ReflectorJob
from obsmem_schemas.journal import Arrival, JournalRecord, Tick
from obsmem_streams.model.work import WHOLE_DOCUMENT_TOKENS
from obsmem_streams.settings import Settings

_RECALL_TOOL = json.dumps(
    {"name": recall.RecallTool.name, "description": recall.DESCRIPTION, "parameters": recall.parameters()}
)

_count = lru_cache(maxsize=4_096)(count_tokens)  # Each prompt repeats most of the one before.


class Pipeline:
    """One session. Every job is done before the next event arrives."""

    def __init__(self, name: str, settings: Settings, on_result: Callable[[Observed | Reflected], None]) -> None:
        self._settings = settings
        self._thresholds = settings.thresholds
        self._on_result = on_result
        self._session = Session.empty(name)
        self._view = SessionReplica(name)
        self._documents: dict[int, str] = {}
        """By `seq`, those that a model would fetch from the archive."""

    @property
    def last_seq(self) -> int:
        return self._session.usage.last_seq

    def has_seen(self, event_id: str | None) -> bool:
        return event_id is not None and seen.is_repeat(self._session, event_id)

    def wait_until(self, time: datetime) -> None:
        if (due := next_tick(self._session.head)) and due <= time:
            self._apply(Tick(session=self._session.name, time=time))

    def add(self, admitted: Admitted, time: datetime) -> None:
        entry, original = admitted.entry, admitted.original
        if original and entry.digested and entry.raw_tokens <= WHOLE_DOCUMENT_TOKENS and is_document(original.content):
            self._documents[self.last_seq + 1] = original.content
        place: dict[str, Any] = {"origin": "simulation:0", "offset": self.last_seq}
        self._apply(Arrival(session=self._session.name, time=time, thresholds=self._thresholds, entry=entry, **place))

    def prompt(self, max_tokens: int, time: datetime) -> Prompt:
        """As an adapter sends it: the recall tool, the context with its cache markers, and the note after a request."""
        snapshot = self._view.snapshot()
        assert snapshot, "a fold writes a whole context"
        pieces, marks = [Piece(_RECALL_TOOL, _count(_RECALL_TOOL))], []
        try:
            context = Context(snapshot, max_tokens=max_tokens - pieces[0].tokens, now=time)
        except ContextTooLarge as error:
            raise InvalidRequest(f"the window is too small: {error}") from None
        for message in context.openai(note=takes_note(context, None), cache=True):
            for piece, is_marked in _pieces(message):
                pieces.append(piece)
                if is_marked:
                    marks.append(len(pieces))
        return Prompt(pieces, marks)

    def _apply(self, record: JournalRecord) -> None:
        journal = [record]
        for each in journal:
            folded = fold(self._session, [(self._session.usage.version + 1, each)])
            self._session = folded.session
            for row in folded.context:
                self._view.apply(row)
            for job in folded.jobs:
                if isinstance(job, ObserverJob | ReflectorJob):
                    self._on_result(result := self._run(job))
                    journal.append(result)

    def _run(self, job: ObserverJob | ReflectorJob) -> Observed | Reflected:
        if isinstance(job, ReflectorJob):
            return run_reflector(job, self._settings)
        originals = {each.seq: self._documents.pop(each.seq) for each in job.entries if each.seq in self._documents}
        return run_observer(job, originals, self._settings)


def _pieces(message: Mapping[str, Any]) -> Iterator[tuple[Piece, bool]]:
    """A message's pieces, each with whether it has a cache marker. Tokens are counted as intake counts them."""
    yield Piece(message["role"], FRAME_TOKENS), False
    for call in message.get("tool_calls", ()):
        text = f"{call['id']} {call['function']['name']} {call['function']['arguments']}"
        yield Piece(text, FRAME_TOKENS + _count(text)), False
    content = message["content"] or []
    for part in [{"text": content}] if isinstance(content, str) else content:
        yield Piece(part["text"], _count(part["text"])), "prompt_cache_breakpoint" in part
