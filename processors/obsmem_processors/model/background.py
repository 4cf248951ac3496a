"""What the Observer's model reads of the log so far: the open subjects, and the lines that bear on the job."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from operator import attrgetter

from obsmem_processors.blocks import period_text, statement
from obsmem_processors.model.checks.evidence import Evidence
from obsmem_processors.model.prompts import defuse_tags
from obsmem_processors.tokens import count_tokens
from obsmem_schemas.jobs import ObserverJob
from obsmem_schemas.observations import Actor, Observation

_LABEL_TOKENS = 5
_time = attrgetter("time")


@dataclass(frozen=True)
class LogLine:
    time: datetime
    actor: Actor
    head: str
    text: str
    id: str | None
    """Of the observation, if a model's line may replace it. The session itself follows alerts and looks."""

    def render(self) -> str:
        return defuse_tags(" ".join(f"{self.time.date()} {self.head}: {self.text}".split()))

    @cached_property
    def evidence(self) -> Evidence:
        return Evidence(self.text, f"{self.time.date()} {self.time:%H:%M} {self.head}")


def background_of(job: ObserverJob, max_tokens: int) -> list[LogLine]:
    """Open subjects may take half of the room. Of those the newest stay, and of the log the most relevant."""
    related = {each.id for each in job.related}
    subjects = [
        LogLine(each.since, "user", "user, in force", each.text, each.observation)
        if each.kind == "order"
        else LogLine(each.since, "tool", f"{each.kind}, still open", each.text, None)
        for each in job.state
        if each.kind != "order" or each.observation not in related
    ]
    shown = list(_within(sorted(subjects, key=_time, reverse=True), max_tokens // 2))
    room = max_tokens - sum(map(_tokens, shown))
    return [*sorted(_within(map(_line, job.related), room), key=_time), *shown[::-1]]


def render_background(lines: list[LogLine]) -> str:
    return "\n".join(["<log>", *(f"[L{number}] {line.render()}" for number, line in enumerate(lines, 1)), "</log>"])


def date_of(observation: Observation) -> str | None:
    if observation.period:
        return period_text(observation.period)
    return observation.refers_to.isoformat() if observation.refers_to else None


def _line(each: Observation) -> LogLine:
    head = " ".join(filter(None, (each.actor, each.tool, each.source)))
    return LogLine(each.time, each.actor, head, statement(each), None if each.subject else each.id)


def _within(lines: Iterable[LogLine], room: int) -> Iterator[LogLine]:
    for line in lines:
        if (tokens := _tokens(line)) <= room:
            room -= tokens
            yield line


def _tokens(line: LogLine) -> int:
    return count_tokens(line.render()) + _LABEL_TOKENS
