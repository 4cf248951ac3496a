"""Keeps memory current: when lines are dropped from a log, no older state of a thing stays without the newer one."""

import re
from collections.abc import Sequence

from obsmem_schemas.observations import Observation

_NAME = re.compile(r"(?<![\w-])[A-Za-z][A-Za-z0-9]*+(?>-[A-Za-z0-9]++)++")
_OF_TOOLS = ("error", "output", "action", "alert")
_NAMES_FOLLOWED = 2
_A_LITTLE = 1e-6


def successors(log: Sequence[Observation]) -> list[list[int]]:
    """For each line, the later ones without which it would mislead."""
    found: list[list[int]] = [[] for _ in log]
    latest: dict[object, int] = {}
    by_tool: dict[object, int] = {}
    superseding: dict[str, int] = {}
    well: dict[str, int] = {}
    outcomes: dict[str | None, int] = {}
    alerts: list[int] = []
    for place in reversed(range(len(log))):
        line, later = log[place], found[place]
        if line.id in superseding:
            later.append(superseding[line.id])
        if line.supersedes:
            superseding |= dict.fromkeys(line.supersedes, place)
        if "change" in line.marks and line.thread in outcomes and not {"helped", "no_help"} & set(line.marks):
            later.append(outcomes[line.thread])
        if "helped" in line.marks or "no_help" in line.marks:
            outcomes[line.thread] = place
        if not line.subject and (line.actor != "tool" or line.marks or line.kind not in _OF_TOOLS):
            continue
        newest = latest.setdefault(line.subject or place, place)
        if _entry(line) < _entry(log[newest]):
            later.append(newest)
        elif _weight(line) >= _weight(log[newest]):
            latest[line.subject or place] = place  # Of one reading's lines, the best stands for it.
        if line.kind == "alert":
            # The first release's lines hold no state, so they are known only by the alert's name.
            later += () if line.state else (n for n in alerts if _alert_name(log[n]) in line.text)
            alerts += [place] * (newest == place)
            continue
        # The first release's lines, and some of a model's, have no subject but their tool.
        newest_of_tool = by_tool.setdefault((line.tool, line.source), place)
        later += () if line.subject else [newest_of_tool]
        if line.kind == "error":
            # A pod may be seen failing by one look, and running by another.
            later += (well[name] for name in _names(line.text)[:_NAMES_FOLLOWED] if name in well)
        elif line.state:
            for name in _names(line.text):
                well.setdefault(name, place)
    return [[n for n in later if _entry(log[n]) != _entry(log[place])] for place, later in enumerate(found)]


def favour_newer(worth: Sequence[float], needed: Sequence[Sequence[int]]) -> list[float]:
    """Raises the worth of each newer state above that of its older ones, even if they were worse news."""
    raised = list(worth)
    for place, later in enumerate(needed):
        for each in later:
            raised[each] = max(raised[each], raised[place] + _A_LITTLE)
    return raised


def _entry(line: Observation) -> int:
    return line.state.entry if line.state else max(line.sources, default=0)


def _weight(line: Observation) -> tuple[bool, float]:
    return bool(line.supersedes), line.rank


def _alert_name(line: Observation) -> str:
    return (line.state and line.state.name) or "\0"


def _names(text: str) -> list[str]:
    """The hyphenated names in a text, such as `web-1`. Those with a digit come first, as `back-off` names nothing."""
    return sorted(_NAME.findall(text), key=lambda name: name.replace("-", "").isalpha()) if "-" in text else []
