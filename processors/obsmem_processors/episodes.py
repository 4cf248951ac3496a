"""An episode is a stretch of one thread's work, such as an incident. Reflection keeps how each one ended."""

from collections.abc import Collection, Sequence
from datetime import timedelta

from obsmem_schemas.observations import Observation

EPISODE_GAP = timedelta(hours=6)
"""A thread that was quiet for this long starts another."""

_MOST_CHANGES = 6
_OUTCOMES = frozenset({"helped", "no_help"})
_FINDINGS = frozenset({"conclusion", "correction"})


def episodes(log: Sequence[Observation]) -> list[list[Observation]]:
    """Divides a log into episodes.

    One ends after a long pause, or at the first new request or guess after something helped.
    """
    found: list[list[Observation]] = []
    current: dict[str | None, list[Observation]] = {}
    solved: set[str | None] = set()
    for line in log:
        episode = current.get(line.thread)
        starts_anew = line.thread in solved and (line.kind == "request" or "guess" in line.marks)
        if episode is None or starts_anew or abs(line.time - episode[-1].time) > EPISODE_GAP:
            found.append(episode := [])
            current[line.thread] = episode
            solved.discard(line.thread)
        episode.append(line)
        if "helped" in line.marks:
            solved.add(line.thread)
    return found


def ending_of(episode: Sequence[Observation], outdated: Collection[str] = ()) -> list[Observation]:
    """Its conclusions that stand, what was changed, and whether that helped.

    Nothing if it has no conclusion and no outcome. `outdated` names lines that are known to be superseded.
    """
    outdated = {*outdated, *(name for line in episode for name in line.supersedes)}
    marked = [line for line in episode if line.marks and line.id not in outdated and not _amends_an_order(line)]
    findings = [n for n, line in enumerate(marked) if _FINDINGS.intersection(line.marks)]
    outcomes = [n for n, line in enumerate(marked) if _OUTCOMES.intersection(line.marks)]
    if not findings and not outcomes:
        return []
    changes = [n for n, line in enumerate(marked) if "change" in line.marks]
    tried = [n for n in changes if outcomes and n <= outcomes[-1]] or changes
    chosen = {*findings[-2:], *outcomes[-_MOST_CHANGES:], *tried[-_MOST_CHANGES:], *changes[-1:]}
    return [marked[n] for n in sorted(chosen)]


def episode_around(log: Sequence[Observation], seq: int) -> list[Observation]:
    """The episode in which entry `seq` lies, if any."""
    around = [
        (not any(seq in line.sources for line in episode), last - first, number, episode)
        for number, episode in enumerate(episodes(log))
        if (first := min(line.sources[-1] for line in episode) - 1) <= seq
        and seq <= (last := max(line.sources[-1] for line in episode))
    ]
    return min(around)[-1] if around else []


def _amends_an_order(line: Observation) -> bool:
    return line.kind == "instruction" and line.marks == ("correction",)
