"""Alertmanager's and Grafana's webhooks as events."""

import hashlib
import json
from typing import Any

TOOL = "alertmanager"

_KEPT_FIELDS = ("startsAt", "endsAt", "fingerprint", "generatorURL", "values")


def alert_events(payload: Any) -> list[dict[str, Any]]:
    """One tool event for each alert in a webhook's body. The caller adds `session`.

    Raises ValueError if the body has no list of alerts.
    """
    alerts = payload.get("alerts") if isinstance(payload, dict) else None
    if not isinstance(alerts, list):
        raise ValueError('an Alertmanager webhook is a JSON object with a list under "alerts"')
    for number, alert in enumerate(alerts, 1):
        if not isinstance(alert, dict):
            raise ValueError(f"alert {number} is not a JSON object")
    return [_event(alert, payload) for alert in alerts]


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
        identity = [content.get("fingerprint") or content["labels"], content["startsAt"], content["status"]]
        event["id"] = "alert-" + hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()[:24]
    return event


def _mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
