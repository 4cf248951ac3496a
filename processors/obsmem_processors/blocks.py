"""Renders observations as a block: a heading for each day, then one line for each observation.

    ## 2026-03-02
    ! 09:15 #4 user: Never restart the primary in business hours.
    - #5,6 tool kubectl_logs(pod=api-2): ERROR pool exhausted

A line starts with its priority, sources and speaker, so no text can pass for another line or another speaker.
"""

import re
from calendar import monthrange
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import count

from obsmem_processors.tokens import count_tokens
from obsmem_schemas.observations import Author, Block, Observation, Period

LEGEND = (
    "Each line gives a priority (! high, - medium, ~ low), the UTC time if it changed, "
    "# and the entries it came from, and who said it. ×N counts repeats, <> holds what differs among them, "
    "and … marks words left out."
)

_MARKS = {"high": "!", "medium": "-", "low": "~"}
_LISTED_SOURCES = 2
_CONTROLS = re.compile(r"[\x00-\x08\n-\x1f\x7f-\x9f\u2028\u2029]+")
_DELIMITER = re.compile(r"<(?=[\s/\\\u200b-\u200f\u2060\ufeff]*+observations)", re.IGNORECASE)


def make_block(id: str, first: int, last: int, observations: Iterable[Observation], author: Author) -> Block:
    """Observations that have no id get one from the block's, which is unique in its session."""
    named = with_ids(id, observations)
    text = render(named)
    return Block(id=id, first=first, last=last, text=text, tokens=count_tokens(text), author=author, observations=named)


def with_ids(block: str, observations: Iterable[Observation], taken: Iterable[str] = ()) -> tuple[Observation, ...]:
    observations = tuple(observations)
    used = {*taken, *(observation.id for observation in observations)}
    free = (name for number in count(1) if (name := f"{block}.{number}") not in used)
    return tuple(each if each.id else each.model_copy(update={"id": next(free)}) for each in observations)


def stands_at(observation: Observation) -> datetime:
    """The time that orders it in the log. A repeated line counts from when it was last said."""
    return observation.until or observation.time


def in_order(observations: Iterable[Observation]) -> list[Observation]:
    """Sorts observations by day, and within a day by arrival."""
    return sorted(observations, key=lambda each: (stands_at(each).date(), _place(each)))


def references_block(id: str, first: int, last: int, time: datetime) -> Block:
    """A block that only says that its entries exist. It is the result of a job that has failed."""
    span = f"Entry {first}" if first == last else f"Entries {first} to {last}"
    note = Observation(
        text=f"{span}: not observed; use recall.",
        kind="output",
        actor="tool",
        priority="low",
        time=time,
        sources=tuple(sorted({first, last})),
    )
    return make_block(id, first, last, [note], "references")


def render(observations: Sequence[Observation]) -> str:
    return "\n".join(lines(observations))


def lines(observations: Iterable[Observation]) -> Iterator[str]:
    """One string for each observation. The first of each day starts with that day's heading."""
    previous: Observation | None = None
    for observation in observations:
        yield _line(observation, previous)
        previous = observation


def statement(observation: Observation) -> str:
    """What a line says, with its call but without its priority, time, sources and speaker."""
    call = "" if observation.arguments is None else f"({observation.arguments}) "
    return call + observation.text + _remarks(observation)


def moment(time: datetime, today: datetime) -> str:
    """The time of day, with its date unless that is today's."""
    return _clock(time) if time.date() == today.date() else f"{time.date()} {_clock(time)}"


def period_text(period: Period) -> str:
    """`2022`, `2022-07`, or its first and last day."""
    first, last = period.first, period.last
    if first.day == 1 and last.day == monthrange(last.year, last.month)[1] and first.year == last.year:
        if first.month == last.month:
            return first.isoformat()[:7]
        if (first.month, last.month) == (1, 12):
            return str(first.year)
    return f"{first} to {last}"


def _place(observation: Observation) -> int:
    if observation.state:
        return observation.state.entry
    sources = observation.sources or (0,)
    return sources[-1] if observation.until or observation.actor == "tool" else sources[0]


def _line(observation: Observation, previous: Observation | None) -> str:
    time, before = stands_at(observation), stands_at(previous) if previous else None
    head = _MARKS[observation.priority]
    if before is None or before.date() != time.date():
        head = f"## {time.date()}\n{head} {_clock(time)}"
    elif (before.hour, before.minute) != (time.hour, time.minute):
        head += f" {_clock(time)}"
    origin = f"{_sources(observation.sources)} {_speaker(observation, previous)}{_repeats(observation)}"
    return f"{head} {inert(f'{origin}: {observation.text}{_remarks(observation)}')}"


def _remarks(observation: Observation) -> str:
    remarks = ""
    if observation.refers_to:
        remarks += f" (refers to {observation.refers_to})"
    elif observation.period:
        remarks += f" (refers to {period_text(observation.period)})"
    if observation.valid_until:
        remarks += f" [only until {observation.valid_until.date()} {_clock(observation.valid_until)}]"
    return remarks + (f" [{observation.remark}]" if observation.remark else "")


def _sources(sources: Sequence[int]) -> str:
    if len(sources) > _LISTED_SOURCES:
        return f"#{min(sources)}..{max(sources)}"
    return "#" + ",".join(map(str, sources))


def _speaker(observation: Observation, previous: Observation | None) -> str:
    """A run of lines from the same entries names their tool and source once."""
    if previous and _names(previous) == _names(observation) and set(observation.sources) & set(previous.sources):
        return observation.actor
    tool = f" {observation.tool}" if observation.tool else ""
    tool += "" if observation.arguments is None else f"({observation.arguments})"
    if not (source := observation.source):
        return observation.actor + tool
    is_speaker = observation.actor != "tool" and source.isalpha()
    return f"{observation.actor}{tool} {source if is_speaker else f'({source})'}"


def _names(observation: Observation) -> tuple[str | None, ...]:
    return observation.tool, observation.arguments, observation.source


def _repeats(observation: Observation) -> str:
    first, last = observation.time, observation.until
    times = f" ×{observation.count}" if observation.count > 1 else ""
    return times if not last or moment(first, last) == _clock(last) else f"{times} since {moment(first, last)}"


def _clock(time: datetime) -> str:
    return f"{time.hour:02}:{time.minute:02}"


def inert(line: str) -> str:
    """Removes line breaks, terminal controls and the tag that readers wrap the log in."""
    if not line.isprintable():
        line = _CONTROLS.sub(" ", line)
    return _DELIMITER.sub("&lt;", line) if "<" in line else line
