"""Renders observations as a block: a heading for each day, then one line for each observation.

    ## 2026-03-02
    ! 09:15 #4 user: Never restart the primary in business hours.
    - #6,9 tool kubectl_logs until 09:40: ERROR pool exhausted

Everything before a line's colon is written here, so no text can pass for another line or another speaker.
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
    "# and the entries it came from, and who said it. ×N counts repeats, and … marks words left out."
)

_MARKS = {"high": "!", "medium": "-", "low": "~"}
_LISTED_SOURCES = 2
_CONTROLS = re.compile(r"[\x00-\x08\n-\x1f\x7f-\x9f\u2028\u2029]+")
_DELIMITER = re.compile(r"<(?=[\s/\\\u200b-\u200f\u2060\ufeff]*+observations)", re.IGNORECASE)


def make_block(id: str, first: int, last: int, observations: Iterable[Observation], author: Author) -> Block:
    """Observations that have no id get one from the block's, which is unique in its session."""
    observations = tuple(observations)
    taken = {observation.id for observation in observations}
    free = (name for number in count(1) if (name := f"{id}.{number}") not in taken)
    named = tuple(each if each.id else each.model_copy(update={"id": next(free)}) for each in observations)
    text = render(named)
    return Block(id=id, first=first, last=last, text=text, tokens=count_tokens(text), author=author, observations=named)


def references_block(id: str, first: int, last: int, time: datetime) -> Block:
    """The last resort, which only says that the entries exist."""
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
    """One string for each observation, led by the heading if it opens a day."""
    previous: Observation | None = None
    for observation in observations:
        yield _line(observation, previous)
        previous = observation


def period_text(period: Period) -> str:
    """`2022`, `2022-07`, or its first and last day."""
    first, last = period.first, period.last
    if first.day == 1 and last.day == monthrange(last.year, last.month)[1] and first.year == last.year:
        if first.month == last.month:
            return first.isoformat()[:7]
        if (first.month, last.month) == (1, 12):
            return str(first.year)
    return f"{first} to {last}"


def _line(observation: Observation, previous: Observation | None) -> str:
    time = observation.time
    head = _MARKS[observation.priority]
    if previous is None or previous.time.date() != time.date():
        head = f"## {time.date()}\n{head} {_clock(time)}"
    elif (previous.time.hour, previous.time.minute) != (time.hour, time.minute):
        head += f" {_clock(time)}"
    line = (
        f"{_sources(observation.sources)} {_speaker(observation, previous)}{_repeats(observation)}: {observation.text}"
    )
    if observation.refers_to:
        line += f" (refers to {observation.refers_to})"
    elif observation.period:
        line += f" (refers to {period_text(observation.period)})"
    return f"{head} {_inert(line)}"


def _sources(sources: Sequence[int]) -> str:
    if len(sources) > _LISTED_SOURCES:
        return f"#{min(sources)}..{max(sources)}"
    return "#" + ",".join(map(str, sources))


def _speaker(observation: Observation, previous: Observation | None) -> str:
    """A run of lines from the same entries names their tool and source once."""
    same_names = previous and (previous.tool, previous.source) == (observation.tool, observation.source)
    if previous and same_names and not set(observation.sources).isdisjoint(previous.sources):
        return observation.actor
    tool = f" {observation.tool}" if observation.tool else ""
    if not (source := observation.source):
        return observation.actor + tool
    is_speaker = observation.actor != "tool" and source.isalpha()
    return f"{observation.actor}{tool} {source if is_speaker else f'({source})'}"


def _repeats(observation: Observation) -> str:
    time, until = observation.time, observation.until
    times = f" ×{observation.count}" if observation.count > 1 else ""
    if until is None:
        return times
    if until.date() != time.date():
        return f"{times} until {until.date()} {_clock(until)}"
    return times if (until.hour, until.minute) == (time.hour, time.minute) else f"{times} until {_clock(until)}"


def _clock(time: datetime) -> str:
    return f"{time.hour:02}:{time.minute:02}"


def _inert(line: str) -> str:
    """Without line breaks or terminal controls, and without the tag that readers wrap the log in."""
    if not line.isprintable():
        line = _CONTROLS.sub(" ", line)
    return _DELIMITER.sub("&lt;", line) if "<" in line else line
