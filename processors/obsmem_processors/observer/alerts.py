"""Observes alerts: one line for each, however often it fires and resolves."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from obsmem_processors.alerts import alert_events
from obsmem_processors.observer.budget import LINE_TOKENS
from obsmem_processors.observer.repeats import merged
from obsmem_processors.observer.words import shorten
from obsmem_processors.tokens import count_tokens
from obsmem_schemas.entries import Entry
from obsmem_schemas.observations import Observation

_FIRING, _RESOLVED = "firing", "resolved"
_URGENT = frozenset({"critical", "page", "fatal", "emergency", "p1", "sev1"})
_DESCRIPTIONS = ("summary", "description", "message", "title")
_FLAPPING_EVENTS = 3
_PART_CHARS = 200


@dataclass(frozen=True, slots=True)
class Alert:
    entry: Entry
    status: str
    name: str
    labels: dict[str, str]
    description: str


def read_alerts(entry: Entry) -> list[Alert]:
    """The alert that a tool entry holds, or those of a whole webhook body. None in any other entry."""
    if entry.digested or not entry.content.startswith("{") or '"labels"' not in entry.content:
        return []
    try:
        value = json.loads(entry.content)
        contents = [event["content"] for event in alert_events(value)] if "alerts" in value else [value]
    except (ValueError, RecursionError):
        return []
    if all(each.get("status") in (_FIRING, _RESOLVED) and isinstance(each.get("labels"), dict) for each in contents):
        return [_alert(entry, content) for content in contents]
    return []


def observe_alerts(alerts: Sequence[Alert], tokens: int) -> list[Observation]:
    """If a line for each would pass `tokens`, those with one name and state share a line, unless they flap."""
    histories: dict[str, list[Alert]] = defaultdict(list)
    for alert in alerts:
        histories[json.dumps([alert.name, alert.labels], sort_keys=True)].append(alert)
    lines = [(each[-1], merge_alert([_observation(alert, key) for alert in each])) for key, each in histories.items()]
    if count_tokens("\n".join(line.text for _, line in lines)) + 2 * LINE_TOKENS * len(lines) <= tokens:
        return [line for _, line in lines]
    storms: dict[object, list[tuple[Alert, Observation]]] = defaultdict(list)
    for alert, line in lines:
        key = line.subject if line.count >= _FLAPPING_EVENTS else (alert.name, _state(line))
        storms[key].append((alert, line))
    return [_storm(storm) if len(storm) > 1 else storm[0][1] for storm in storms.values()]


def merge_alert(history: Sequence[Observation]) -> Observation:
    """One alert's observations, oldest first, as one that ends in its latest state."""
    latest = history[-1]
    if len(history) == 1:
        return latest
    states = [_state(observation) for observation in history]
    now = _RESOLVED if states[-1].endswith(_RESOLVED) else _FIRING
    if set(states) == {now}:
        state = now
    elif set(states[:-1]) == {_FIRING} and states[-1] == _RESOLVED:
        state = "fired, then resolved"
    else:
        state = f"flapping, now {now}"
    rank = max(latest.rank, 0.55) if state.startswith("flapping") else latest.rank
    priority = "medium" if latest.priority == "low" and rank > latest.rank else latest.priority
    text = state + latest.text.removeprefix(states[-1])
    return merged(history, latest, id=history[0].id, text=text, rank=rank, priority=priority)


def _alert(entry: Entry, content: dict[str, Any]) -> Alert:
    labels = {name: str(value) for name, value in sorted(content["labels"].items()) if not name.startswith("__")}
    annotations = content["annotations"] if isinstance(content.get("annotations"), dict) else {}
    description = next((str(annotations[name]) for name in _DESCRIPTIONS if annotations.get(name)), "")
    name = shorten(labels.pop("alertname", "alert"), _PART_CHARS)
    return Alert(entry, content["status"], name, labels, shorten(" ".join(description.split()), _PART_CHARS))


def _observation(alert: Alert, identity: str) -> Observation:
    firing, urgent = alert.status == _FIRING, alert.labels.get("severity", "").lower() in _URGENT
    return Observation(
        text=_text(alert.status, alert, [f"{name}={value}" for name, value in alert.labels.items()]),
        kind="alert",
        actor="tool",
        priority="high" if firing and urgent else "medium" if firing or urgent else "low",
        time=alert.entry.time,
        sources=(alert.entry.seq,),
        source=alert.entry.source,
        subject=hashlib.sha256(identity.encode()).hexdigest()[:16],
        rank=(0.6 if firing else 0.3) + 0.15 * urgent,
    )


def _storm(storm: Sequence[tuple[Alert, Observation]]) -> Observation:
    values: dict[str, dict[str, None]] = defaultdict(dict)
    for alert, _ in storm:
        for name, value in alert.labels.items():
            values[name][value] = None
    labels = [f"{name}={shorten(' | '.join(each), _PART_CHARS)}" for name, each in values.items()]
    example, worst = max(storm, key=lambda pair: pair[1].rank)
    text = _text(f"{len(storm)} alerts {_state(worst)}", example, labels, "such as: ")
    return merged([line for _, line in storm], worst, text=text, subject=None, rank=worst.rank + 0.05)


def _text(state: str, alert: Alert, labels: Iterable[str], lead: str = "") -> str:
    text = f"{state}: {alert.name} {{{shorten(', '.join(labels), 3 * _PART_CHARS)}}}"
    return f"{text} {lead}{alert.description}" if alert.description else text


def _state(observation: Observation) -> str:
    return observation.text.partition(":")[0]
