import json
import random

import pytest

from obsmem import Memory
from obsmem_processors.alerts import alert_events
from obsmem_schemas.limits import MIB
from tests.processors.observer.support import alert, block_of, holding, made_up_words, shrinkage, tool, user

FIRING = {"status": "firing", "labels": {"alertname": "Down"}, "startsAt": "2026-03-02T09:00:00Z", "fingerprint": "f1"}


def ids(*alerts):
    return [event.get("id") for event in alert_events({"alerts": list(alerts)})]


def test_an_event_holds_the_alert_without_its_placeholder_end():
    [event] = alert_events({"alerts": [FIRING | {"endsAt": "0001-01-01T00:00:00Z", "new": 1}], "version": "9"})
    assert (event["role"], event["tool"], event["content"]) == ("tool", "alertmanager", FIRING | {"annotations": {}})


def test_only_a_resend_has_the_same_id():
    changes = [{}, {"status": "resolved"}, {"startsAt": "2026-03-02T10:00:00Z"}, {"fingerprint": "f2"}]
    changes.append({"annotations": {"summary": "now 97%"}})
    assert len(set(ids(*(FIRING | change for change in changes)))) == 5
    assert ids(FIRING) == ids(FIRING | {"endsAt": "2026-03-02T09:04:00Z"})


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


def test_what_a_webhook_left_out_is_an_event():
    _, left_out = alert_events({"alerts": [FIRING], "truncatedAlerts": 7, "commonLabels": {"alertname": "Down"}})
    [line] = block_of([left_out | {"content": json.dumps(left_out["content"])}]).observations
    assert line.text == "The sender left out 7 more Down alerts (truncatedAlerts)"


def test_a_flapping_alert_is_one_line_with_a_count():
    flaps = [alert(status, host="db-2") for _ in range(20) for status in ("resolved", "firing")]
    [line] = block_of(flaps).observations
    assert (
        line.text
        == "DiskFull {host=db-2}: firing since 09:00, flapping, fired 21 times: DiskFull is over its threshold"
    )
    assert line.ranges == ((1, 40),)


def test_a_whole_webhook_body_is_read_too():
    assert block_of([tool(json.dumps({"alerts": [FIRING]}))]).observations[0].text == "Down: firing since 09:00"


def test_the_end_of_an_earlier_firing_resolves_nothing():
    [line] = block_of([alert("firing"), alert("resolved", starts="2026-03-02T08:00:00Z")]).observations
    assert line.state.open


def test_a_storm_shares_a_line_and_hides_no_other_alert():
    storm = [alert("firing", "NodeDown", node=f"n{number}") for number in range(300)]
    block = block_of([*storm, alert("firing", "CertExpired")])
    assert "n11 and 288 more" in holding(block, "NodeDown: 300 firing since 09:00: n0, n1").text
    assert "CertExpired: firing" in block.text
    assert shrinkage(storm) >= 5


def test_a_storm_beyond_the_table_is_counted_as_at_least(tmp_path):
    with Memory(data_dir=tmp_path) as memory:
        memory.append("s", *(alert("firing", "NodeDown", node=f"n{number}") for number in range(1_100)))
        memory.flush("s")
        memory.append("s", alert("resolved", "NodeDown", node="n1099"))
        memory.flush("s")
        context = memory.context("s")
    assert "at least 999 still firing" in context.blocks[-1].text
    assert len(context.state) == 200


def test_alerts_with_vast_labels_leave_the_log_record_small(tmp_path):
    labels = {f"{'é' * 70}{number}": "é" * 90 for number in range(16)}
    with Memory(data_dir=tmp_path) as memory:
        memory.append("s", *(alert("firing", f"Down{number}", **labels) for number in range(250)))
        memory.flush("s")
        log = memory._backend.snapshot("s", 5).log
    assert len(log.subjects.to_json()) < MIB
    assert len(log.subjects.alerts) + log.subjects.untracked_alerts == 250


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
