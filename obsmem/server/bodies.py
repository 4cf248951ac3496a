"""Makes events of request bodies. Whatever is refused, is refused before anything is sent on."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any

from obsmem_processors.alerts import alert_events
from obsmem_processors.intake.parse import load_json, parse_event
from obsmem_processors.json_data import compact_bytes
from obsmem_processors.providers import to_events
from obsmem_schemas.errors import EventTooLarge, InvalidEvent
from obsmem_schemas.events import Event
from obsmem_schemas.limits import NAME_CHARS

MOST_EVENTS = 100_000
MOST_PARSED_VALUES = 250_000
ALERT_SESSION = "alerts"
_FILLED_LINE = re.compile(rb"\S[^\n]*")


def message_events(body: bytes, format: str | None, given: dict[str, str], max_event_bytes: int) -> list[Event]:
    """`given` overrides each event's own fields."""
    events: list[Event] = []
    for place, value in _messages(body):
        try:
            message = load_json(value) if isinstance(value, bytes) else value
            if not isinstance(message, dict):
                raise InvalidEvent("an event must be a JSON object")
            for fields in [message] if format == "event" else to_events(message, format):
                events.append(as_event(fields | given, max_event_bytes))
        except ValueError as error:
            kind = EventTooLarge if isinstance(error, EventTooLarge) else InvalidEvent
            raise kind(f"{place}{error}") from None
        _check_count(events)
    return events


def alert_feed_events(body: bytes, session: str | None, labels: Sequence[str], max_event_bytes: int) -> list[Event]:
    payload = load_json(body)
    if isinstance(payload, dict) and isinstance(alerts := payload.get("alerts"), list):
        _check_count(alerts)
    try:
        made = alert_events(payload)
    except ValueError as error:
        raise InvalidEvent(f"{error}; /v1/webhooks/NAME takes any JSON") from None
    events, size = [], 0
    for each in made:
        raw = compact_bytes(each | {"session": session or _alert_session(each["content"]["labels"], labels)})
        # Each alert may get a copy of the group's labels, so a small body could make a vast batch.
        if (size := size + len(raw)) > max(4 * len(body), max_event_bytes, 1_000 * len(made)):
            raise EventTooLarge("the alerts are too large once each has the group's labels and annotations")
        events.append(parse_event(raw, max_event_bytes))
    return events


def webhook_content(body: bytes) -> Any:
    """A webhook's body as JSON. One with very many values stays text, since decoding may take thirty times its size."""
    if sum(map(body.count, (b",", b"{", b"["))) > MOST_PARSED_VALUES:
        return body.decode("utf-8-sig", errors="replace")
    return load_json(body)


def as_event(fields: dict[str, Any], max_event_bytes: int) -> Event:
    return parse_event(compact_bytes(fields), max_event_bytes)


def _messages(body: bytes) -> Iterator[tuple[str, Any]]:
    """Each message, with its place for an error's text. A line of JSON Lines comes unparsed."""
    lines = _lines(body)
    head = list(islice(lines, 2))
    if not head:
        raise InvalidEvent("the body is empty: send an event, a JSON array of them, or JSON Lines")
    if len(head) == 2 and head[0][1].rstrip().endswith(b"}") and not head[1][1].startswith((b",", b"]", b"}")):
        return chain(head, lines)
    value = load_json(body)
    if isinstance(value, list):
        return ((f"message {number}: ", each) for number, each in enumerate(value, 1))
    return iter([("", value)])


def _lines(body: bytes) -> Iterator[tuple[str, bytes]]:
    number, end = 1, 3 * body.startswith(b"\xef\xbb\xbf")
    for line in _FILLED_LINE.finditer(body, end):
        number += body.count(b"\n", end, line.start())
        end = line.end()
        yield f"line {number}: ", line.group()


def _alert_session(labels: dict[str, Any], naming: Sequence[str]) -> str:
    # Cut and not refused, since Alertmanager would drop the whole group.
    return "/".join(str(labels[name]) for name in naming if labels.get(name))[:NAME_CHARS] or ALERT_SESSION


def _check_count(events: Sequence[object]) -> None:
    if len(events) > MOST_EVENTS:
        raise EventTooLarge(f"a request may hold at most {MOST_EVENTS:,} events")
