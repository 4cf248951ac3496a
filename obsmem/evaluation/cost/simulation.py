"""Replays events, and bills each of the agent's calls under every strategy."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime

from obsmem.evaluation.cost.baselines import Compaction, FullHistory, Retrieval
from obsmem.evaluation.cost.billing import Bill, Cache, Input, Prompt, tokens_of
from obsmem.evaluation.cost.pipeline import Pipeline
from obsmem.evaluation.cost.terms import Assumptions
from obsmem_processors.intake.admit import Admitted, Intake
from obsmem_schemas.events import Event, Role
from obsmem_schemas.jobs import Observed, Reflected
from obsmem_streams.settings import Settings

FULL_UNCACHED, FULL = "full history, no cache", "full history"
COMPACTION_UNCACHED, COMPACTION = "compaction, no cache", "compaction"
RETRIEVAL, OBSMEM = "retrieval", "obsmem"
STRATEGIES = (FULL_UNCACHED, FULL, COMPACTION_UNCACHED, COMPACTION, RETRIEVAL, OBSMEM)

_UNDATED = datetime(1970, 1, 1, tzinfo=UTC)
_LATEST = datetime(9000, 1, 1, tzinfo=UTC)  # Sessions add their timeouts to the time, and dates end with 9999.


@dataclass
class Report:
    terms: Assumptions
    bills: dict[str, Bill]
    sessions: int = 0
    events: int = 0
    raw_tokens: int = 0
    observations: int = 0
    reflections: int = 0
    compactions: int = 0

    @property
    def calls(self) -> int:
        return len(self.bills[OBSMEM].call_dollars)


def simulate(events: Iterable[Event], terms: Assumptions, settings: Settings) -> Report:
    report = Report(terms, {name: Bill(terms) for name in STRATEGIES})
    intake = Intake(settings)
    replays: dict[str, _Replay] = {}
    for event in events:
        if event.session not in replays:
            replays[event.session] = _Replay(event.session, settings, report)
        replay = replays[event.session]
        # Without the provider's envelope, since only the provider knows what an image or hidden reasoning costs.
        replay.add(intake.admit(event.model_copy(update={"native": None}), replay.time))
    for replay in replays.values():
        replay.finish()
    report.sessions = len(replays)
    return report


class _Replay:
    """One session. The agent is called before each of its turns, and once more for what is left unanswered."""

    def __init__(self, session: str, settings: Settings, report: Report) -> None:
        terms = report.terms
        self.time = _UNDATED
        self._report = report
        self._full, self._compaction, self._retrieval = FullHistory(terms), Compaction(terms), Retrieval(terms)
        self._pipeline = Pipeline(session, settings, self._bill_job)
        self._caches = {name: Cache(terms.cache_seconds) for name in (FULL, COMPACTION, RETRIEVAL, OBSMEM)}
        self._last_role: Role | None = None

    def add(self, admitted: Admitted) -> None:
        entry = admitted.entry
        if self._pipeline.has_seen(entry.id):
            return
        self.time = min(max(self.time, entry.time), _LATEST)
        self._pipeline.wait_until(self.time)
        if entry.role == "assistant":
            if self._last_role != "assistant":
                self._call()
            for bill in self._report.bills.values():
                bill.add_reply(entry.raw_tokens)
        if entry.role != "system":
            self._last_role = entry.role
        self._pipeline.add(admitted, self.time)
        numbered = entry.model_copy(update={"seq": self._pipeline.last_seq})
        for baseline in (self._full, self._compaction, self._retrieval):
            baseline.add(numbered)
        self._report.events += 1
        self._report.raw_tokens += entry.raw_tokens

    def finish(self) -> None:
        if self._last_role in ("user", "tool"):
            self._call()

    def _call(self) -> None:
        bills = self._report.bills
        if compaction := self._compaction.compact():
            request, summary_tokens = compaction
            self._report.compactions += 1
            for name in (COMPACTION_UNCACHED, COMPACTION):
                bills[name].add_upkeep(self._split(name, request), summary_tokens)
        prompts = {
            **dict.fromkeys((FULL_UNCACHED, FULL), self._full.prompt()),
            **dict.fromkeys((COMPACTION_UNCACHED, COMPACTION), self._compaction.prompt()),
            RETRIEVAL: self._retrieval.prompt(),
            OBSMEM: self._pipeline.prompt(self._report.terms.prompt_tokens, self.time),
        }
        for name, prompt in prompts.items():
            bills[name].add_call(self._split(name, prompt))

    def _split(self, strategy: str, prompt: Prompt) -> Input:
        cache = self._caches.get(strategy)
        return cache.split(prompt, self.time) if cache else Input(plain=tokens_of(prompt.pieces))

    def _bill_job(self, result: Observed | Reflected) -> None:
        report = self._report
        report.observations += isinstance(result, Observed)
        report.reflections += isinstance(result, Reflected)
        if use := result.model:
            report.bills[OBSMEM].add_upkeep(
                Input(plain=use.input_tokens), use.output_tokens, report.terms.observer_price
            )
