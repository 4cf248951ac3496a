"""Alertmanager's and Grafana's webhooks as events."""

import hashlib
import json
import re
from typing import Any

from obsmem_processors.subjects.senders import is_alert

__all__ = ["ALERT_ID", "TOOL", "alert_events", "is_alert"]

TOOL = "alertmanager"
ALERT_ID = re.compile(r"(alert-[0-9a-f]{24})\.[0-9a-f]{8}")
"""Names the alert, then what it says. It is a repeat only of that alert's latest event."""

_KEPT_FIELDS = ("startsAt", "endsAt", "fingerprint", "generatorURL", "values")


def alert_events(payload: Any) -> list[dict[str, Any]]:
    """One tool event for each alert in a webhook's body, and one if it left some out. The caller adds `session`.

    Raises ValueError if the body has no list of alerts.
    """
    alerts = payload.get("alerts") if isinstance(payload, dict) else None
    if not isinstance(alerts, list):
        raise ValueError('an Alertmanager webhook is a JSON object with a list under "alerts"')
    for number, alert in enumerate(alerts, 1):
        if not isinstance(alert, dict):
            raise ValueError(f"alert {number} is not a JSON object")
    events = [_event(alert, payload) for alert in alerts]
    if isinstance(left_out := payload.get("truncatedAlerts"), int) and left_out > 0:
        content = {"alerts": [], "truncatedAlerts": left_out, "labels": _mapping(payload.get("commonLabels"))}
        events.append({"role": "tool", "tool": TOOL, "content": content, "id": _id([content["labels"]], left_out)})
    return events


def _event(alert: dict[str, Any], group: dict[str, Any]) -> dict[str, Any]:
    content = {
        "status": str(alert.get("status") or group.get("status") or "firing").lower(),
        "labels": _mapping(alert.get("labels")) or _mapping(group.get("commonLabels")),
        "annotations": _mapping(alert.get("annotations")) or _mapping(group.get("commonAnnotations")),
    } | {name: alert[name] for name in _KEPT_FIELDS if alert.get(name)}
    if content["status"] != "resolved":
        content.pop("endsAt", None)  # While an alert fires, this is in the year 1 or a guess.
    event = {"role": "tool", "tool": TOOL, "content": content}
    # Without a start, a resend can't be told from a new firing, and a doubled alert is better than a lost one.
    if "startsAt" in content:
        said = [content["startsAt"], content["status"], content["annotations"]]
        event["id"] = _id(content.get("fingerprint") or content["labels"], said)
    return event


def _id(identity: object, said: object) -> str:
    first, second = (hashlib.sha256(json.dumps(each, sort_keys=True).encode()).hexdigest() for each in (identity, said))
    return f"alert-{first[:24]}.{second[:8]}"


def _mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
