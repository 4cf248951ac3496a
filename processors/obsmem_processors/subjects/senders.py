"""Reads alerts in the JSON of Alertmanager, Grafana, PagerDuty, CloudWatch, Datadog and Sentry."""

import hashlib
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from pydantic import TypeAdapter

from obsmem_schemas.entries import Entry
from obsmem_schemas.events import Time
from obsmem_schemas.subjects import Alert

_SIGNS = re.compile(r'labels"|"alerts"|AlarmName|"incident|"dedup_key"|"monitor_id"|"alert_id"|"culprit"|"issue"')
_URGENT = frozenset({"critical", "page", "fatal", "emergency", "p1", "sev1", "high"})
_MINOR = frozenset({"info", "informational", "none", "debug", "p5"})
_DESCRIPTIONS = ("summary", "description", "message", "title")
_DATADOG_STATUS = re.compile(r"(?:\[P\d\] )?\[((?:Re-)?Triggered|Recovered|Warn|No data)[^\]]*\] ", re.IGNORECASE)
_MOST_LABELS = 16
_LABEL_CHARS = 80
_TEXT_CHARS = 240
_TIME: TypeAdapter[datetime] = TypeAdapter(Time, config={"defer_build": True})

Json = dict[str, Any]


@dataclass(frozen=True, slots=True)
class _Report:
    name: Any
    firing: bool
    labels: Json
    summary: Any = None
    starts: Any = None
    ends: Any = None
    identity: Any = None
    """The sender's id. Without one, the name and labels tell alerts apart."""


def is_alert(text: str) -> bool:
    return bool(_reports(_load(text)))


def read_alerts(entry: Entry) -> list[Alert]:
    """The alert that a tool entry holds, or those of a whole webhook body. None in any other entry."""
    return [_alert(report, entry) for report in _reports(_body(entry))] if "{" in entry.content[:20] else []


def truncated_alerts(entry: Entry) -> tuple[int, str]:
    """How many alerts a webhook says that it left out, and their name if they share one."""
    if "truncatedAlerts" not in entry.content:
        return 0, ""
    body = _body(entry)
    labels = _object(body, "commonLabels") or _object(body, "labels")
    count = body.get("truncatedAlerts")
    return max(count, 0) if isinstance(count, int) else 0, _text(labels.get("alertname"), _TEXT_CHARS)


def is_ignored(alert: Alert, ignored: Sequence[str]) -> bool:
    """Each of `ignored` is `label=value`, in any letter case."""
    labels = alert.labels | {"alertname": alert.name}
    return not {f"{name}={value}".lower() for name, value in labels.items()}.isdisjoint(map(str.lower, ignored))


def _body(entry: Entry) -> Json:
    return _load(entry.content) if entry.role == "tool" and not entry.digested else {}


def _load(text: str) -> Json:
    if text[:20].lstrip("\ufeff \t\r\n").startswith("{") and _SIGNS.search(text):
        with suppress(ValueError, RecursionError):
            body: Json = json.loads(text.lstrip("\ufeff"))
            return body
    return {}


def _reports(body: Json) -> list[_Report]:
    senders = (_alertmanager, _pagerduty, _cloudwatch, _datadog, _sentry)
    return next(filter(None, (list(sender(body)) for sender in senders)), []) if body else []


def _alertmanager(body: Json) -> Iterator[_Report]:
    for alert in _objects(body, "alerts") if "alerts" in body else [body]:
        status = str(alert.get("status") or body.get("status") or ("firing" if "startsAt" in alert else "")).lower()
        if status in ("firing", "resolved") and (isinstance(alert.get("labels"), dict) or "commonLabels" in body):
            labels = dict(_object(alert, "labels") or _object(body, "commonLabels"))
            notes = _object(alert, "annotations") or _object(body, "commonAnnotations")
            # Whichever annotation holds the current value is the one that a resend changes.
            said = [str(notes[name]) for name in _DESCRIPTIONS if notes.get(name)]
            summary = "; ".join(dict.fromkeys([*said[:1], *(each for each in said[1:2] if re.search(r"\d", each))]))
            name = labels.pop("alertname", "alert")
            yield _Report(name, status == "firing", labels, summary, alert.get("startsAt"), alert.get("endsAt"))


def _pagerduty(body: Json) -> Iterator[_Report]:
    """Webhooks of versions 3 and 2, and what is sent to its Events API."""
    event = _object(body, "event")
    reported = [(event.get("event_type"), _object(event, "data"), event.get("occurred_at"))]
    reported += ((m.get("event"), _object(m, "incident"), m.get("created_on")) for m in _objects(body, "messages"))
    for kind, incident, time in reported:
        if str(kind).startswith("incident.") and incident.get("id") and incident.get("title"):
            firing = not str(kind).startswith("incident.resolve") and incident.get("status") != "resolved"
            labels = {
                "incident": incident["id"],
                "service": _object(incident, "service").get("summary"),
                "urgency": incident.get("urgency"),
            }
            summary = "acknowledged" if incident.get("status") == "acknowledged" else None
            yield _Report(incident["title"], firing, labels, summary, incident.get("created_at"), time, incident["id"])
    if body.get("dedup_key") and body.get("event_action") in ("trigger", "acknowledge", "resolve"):
        details, key = _object(body, "payload"), body["dedup_key"]
        labels = {name: details.get(name) for name in ("source", "severity")}
        firing = body["event_action"] != "resolve"
        yield _Report(details.get("summary"), firing, labels, None, details.get("timestamp"), None, key)


def _cloudwatch(body: Json) -> Iterator[_Report]:
    """An alarm by itself, in an SNS message, or in Lambda's records of those."""
    for envelope in [_object(record, "Sns") for record in _objects(body, "Records")] or [body]:
        message = envelope.get("Message", envelope)
        alarm = _load(message) if isinstance(message, str) else message
        if isinstance(alarm, dict) and alarm.get("AlarmName"):
            state, time = alarm.get("NewStateValue", "ALARM"), alarm.get("StateChangeTime")
            dimensions = _objects(_object(alarm, "Trigger"), "Dimensions")
            labels = {str(each.get("name")): each.get("value") for each in dimensions}
            labels |= {"application": alarm.get("Application"), "priority": alarm.get("Priority")}
            labels |= {"state": state} if state not in ("ALARM", "OK") else {}
            summary = alarm.get("NewStateReason") or alarm.get("AlarmDescription")
            identity = [alarm["AlarmName"], alarm.get("AWSAccountId"), alarm.get("Region"), alarm.get("Application")]
            firing = state != "OK"
            yield _Report(alarm["AlarmName"], firing, labels, summary, time if firing else None, time, identity)


def _datadog(body: Json) -> Iterator[_Report]:
    """Users write this body themselves, from Datadog's variables. These are the usual names."""
    if (monitor := body.get("monitor_id") or body.get("alert_id")) and isinstance(title := body.get("title"), str):
        lead = _DATADOG_STATUS.match(title)
        status = body.get("alert_transition") or body.get("transition") or body.get("status") or (lead and lead[1])
        firing = str(status).lower() not in ("recovered", "resolved", "ok")
        scope = body.get("scopes") or body.get("alert_scope") or body.get("hostname")
        tags = body.get("tags") or ""
        pairs = (str(tag).partition(":") for tag in (tags if isinstance(tags, list) else str(tags).split(",")))
        labels = {name.strip(): value for name, _, value in pairs} | {"scope": scope, "priority": body.get("priority")}
        summary = body.get("message") or body.get("body")
        name = title[lead.end() if lead else 0 :]
        # A title may quote the current value.
        yield _Report(name, firing, labels, summary, identity=[str(monitor), scope, re.sub(r"[\d.]+", "", name)])


def _sentry(body: Json) -> Iterator[_Report]:
    """The issue webhook, and the older one that only tells of new events."""
    issue, event = _object(_object(body, "data"), "issue") or body, _object(body, "event")
    if issue.get("id") and "project" in issue and ("culprit" in issue or (issue is not body and "action" in body)):
        labels = {name: issue.get(name) for name in ("culprit", "level")}
        labels["project"] = _object(issue, "project").get("slug") or issue.get("project")
        name = issue.get("title") or event.get("title") or issue.get("message")
        firing = {body.get("action") == "resolved", issue.get("status") == "resolved"} == {False}
        if name:
            yield _Report(name, firing, labels, issue.get("message"), identity=str(issue["id"]))


def _alert(report: _Report, entry: Entry) -> Alert:
    name = _text(report.name, _TEXT_CHARS)
    given = {key: str(value) for key, value in sorted(report.labels.items()) if value and not key.startswith("__")}
    identity = [name, given] if report.identity is None else report.identity
    levels = {given.get(label, "").lower() for label in ("severity", "priority", "urgency", "level")}
    starts_at = _time(report.starts)
    return Alert(
        key=hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()[:16],
        name=name,
        labels={_text(key, _LABEL_CHARS): _text(given[key], _LABEL_CHARS) for key in list(given)[:_MOST_LABELS]},
        summary=_text(report.summary, _TEXT_CHARS),
        level="urgent" if levels & _URGENT else "minor" if levels & _MINOR else "usual",
        firing=report.firing,
        starts_at=starts_at,
        since=starts_at or entry.time,
        ended=None if report.firing else _time(report.ends) or entry.time,
        time=entry.time,
        entry=entry.seq,
    )


def _time(value: Any) -> datetime | None:
    with suppress(ValueError):
        time = _TIME.validate_python(value)
        return time if time > datetime(1970, 1, 2, tzinfo=UTC) else None
    return None


def _text(value: Any, most_chars: int) -> str:
    # JSON may spell half a surrogate pair, which no record can hold.
    text = " ".join(str(value or "")[: 4 * most_chars].encode(errors="replace").decode().split())
    return text if len(text) <= most_chars else text[:most_chars] + "…"


def _object(body: Json, name: str) -> Json:
    return value if isinstance(value := body.get(name), dict) else {}


def _objects(body: Json, name: str) -> list[Json]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value := body.get(name), list) else []
