import json
import random

import pytest

from obsmem import Memory
from obsmem_processors.alerts import alert_events
from obsmem_processors.reflector import reflect
from tests.processors.observer.support import alert, block_of, holding, made_up_words, shrinkage, tool, user

FIRING = {"status": "firing", "labels": {"alertname": "Down"}, "startsAt": "2026-03-02T09:00:00Z", "fingerprint": "f1"}


def ids(*alerts):
    return [event.get("id") for event in alert_events({"alerts": list(alerts)})]


def test_an_event_holds_the_alert_without_its_placeholder_end():
    [event] = alert_events({"alerts": [FIRING | {"endsAt": "0001-01-01T00:00:00Z", "new": 1}], "version": "9"})
    assert (event["role"], event["tool"], event["content"]) == ("tool", "alertmanager", FIRING | {"annotations": {}})


def test_only_a_resend_has_the_same_id():
    changes = [{}, {"status": "resolved"}, {"startsAt": "2026-03-02T10:00:00Z"}, {"fingerprint": "f2"}]
    assert len(set(ids(*(FIRING | change for change in changes)))) == 4
    assert ids(FIRING) == ids(FIRING | {"annotations": {"summary": "now 97%"}})


def test_missing_fields_come_from_the_group():
    [event] = alert_events({"status": "resolved", "commonLabels": {"alertname": "Down"}, "alerts": [{"labels": None}]})
    assert event["content"] == {"status": "resolved", "labels": {"alertname": "Down"}, "annotations": {}}
    assert "id" not in event


@pytest.mark.parametrize(
    ("payload", "cause"), [([], "a list under"), ({}, "a list under"), ({"alerts": [1]}, "alert 1")]
)
def test_another_kind_of_body_is_refused(payload, cause):
    with pytest.raises(ValueError, match=cause):
        alert_events(payload)


def test_a_flapping_alert_is_one_line_with_a_count():
    flaps = [alert(status, host="db-2") for _ in range(20) for status in ("resolved", "firing")]
    block = block_of([*flaps, alert("firing", host="db-3", severity="critical")])
    assert block.text.split("\n")[1:] == [
        "- 09:00 #1..40 tool ×40: flapping, now firing: DiskFull {host=db-2} DiskFull is over its threshold",
        "! #41 tool: firing: DiskFull {host=db-3, severity=critical} DiskFull is over its threshold",
    ]


def test_a_whole_webhook_body_is_read_too():
    assert block_of([tool(json.dumps({"alerts": [FIRING]}))]).observations[0].text == "firing: Down {}"


def test_a_storm_shares_a_line_and_hides_no_other_alert():
    events = [alert("firing", "NodeDown", node=f"n{number}") for number in range(300)] + [
        alert("firing", "CertExpired")
    ]
    block = block_of(events)
    assert holding(block, "300 alerts firing: NodeDown {node=n0 | n1 | n2").count == 300
    assert "firing: CertExpired" in block.text
    assert shrinkage(events) >= 5


def test_reflection_merges_firing_with_resolved():
    fired = block_of([alert("firing", host="a", severity="critical"), alert("firing", host="b")])
    ended = block_of([alert("resolved", host="a", severity="critical")], first=600)
    merged, other = reflect(fired.observations + ended.observations, 1_000)
    assert merged.text.startswith("fired, then resolved: DiskFull {host=a")
    assert (merged.sources, merged.priority, merged.until) == ((1, 600), "medium", ended.observations[0].time)
    assert other == fired.observations[1]


def test_a_decision_outlasts_five_thousand_alerts(tmp_path):
    decision = "We decided to ignore DiskFull on db-2, because the nightly backup fills it and frees it by 03:00."
    rng = random.Random(0)
    names = [made_up_words(rng, 2).replace(" ", "") for _ in range(400)]
    with Memory(data_dir=tmp_path, observe_tokens=6_000, reflect_tokens=3_000) as memory:
        memory.append("ops", alert("firing", host="db-2"), user(decision))
        for batch in range(50):
            statuses = rng.choices(["firing", "resolved"], k=100)
            alerts = [alert(s, rng.choice(names), f"{batch}-{n}", severity="critical") for n, s in enumerate(statuses)]
            memory.append("ops", *alerts)
        memory.flush("ops")
        context = memory.context("ops")
    assert context.generation >= 5
    assert decision in context.text()
