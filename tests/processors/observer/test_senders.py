import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from obsmem import Memory
from obsmem_processors.alerts import is_alert
from tests.processors.observer.support import block_of, tool


def pagerduty_2(firing):
    incident = {"id": "P7", "title": "Queue is stuck", "status": "triggered" if firing else "resolved"}
    return {"messages": [{"event": "incident.trigger" if firing else "incident.resolve", "incident": incident}]}


def pagerduty_events(firing):
    trigger = {"event_action": "trigger", "payload": {"summary": "Queue is stuck", "severity": "critical"}}
    return {"dedup_key": "q-1"} | (trigger if firing else {"event_action": "resolve"})


def cloudwatch(firing):
    return {"AlarmName": "Queue is stuck", "NewStateValue": "ALARM" if firing else "OK", "NewStateReason": "depth 90"}


def sns(firing):
    return {"Type": "Notification", "Message": json.dumps(cloudwatch(firing))}


def lambda_records(firing):
    return {"Records": [{"Sns": sns(firing)}]}


def datadog(firing):
    lead = "[Triggered on {host:a}]" if firing else "[Recovered on {host:a}]"
    return {"monitor_id": 4, "title": f"{lead} Queue is stuck", "tags": "team:pay,monitor", "scopes": ["a"]}


def datadog_transition(firing):
    return {"alert_id": "4", "title": "Queue is stuck", "alert_transition": "Triggered" if firing else "Recovered"}


def sentry(firing):
    if firing:
        return {"id": "31", "project": "shop", "culprit": "drain", "event": {"title": "Queue is stuck"}}
    return {"action": "resolved", "data": {"issue": {"id": 31, "title": "Queue is stuck", "project": {"slug": "shop"}}}}


SENDERS = [pagerduty_2, pagerduty_events, cloudwatch, sns, lambda_records, datadog, datadog_transition, sentry]


@pytest.mark.parametrize("sender", SENDERS)
def test_a_trigger_and_its_resolution_are_one_subject(sender):
    trigger, resolution = (tool("\ufeff\r\n" + json.dumps(sender(firing), indent=1)) for firing in (True, False))
    [fired], [ended] = block_of([trigger]).observations, block_of([trigger, resolution]).observations
    assert (fired.state.open, ended.state.open, ended.sources) == (True, False, (1, 2))
    assert fired.text.startswith("Queue is stuck") and ended.text.startswith("Queue is stuck")


@pytest.mark.parametrize(
    "body",
    [
        {"kind": "Pod", "metadata": {"labels": {"app": "web"}}, "status": "Running"},
        {"data": {"issue": {"id": 7, "title": "Add dark mode", "url": "https://tracker.example/7"}}},
        {"alerts": ["Low battery"], "labels": {}},
    ],
)
def test_other_json_is_no_alert(body):
    assert not is_alert(json.dumps(body))


_ODD = st.sampled_from([None, 0, 1e400, "", "\ud800", [], [1], {}, {"a": None}, "0001-01-01T00:00:00+14:00"])


@given(st.sampled_from(SENDERS), st.data())
def test_any_value_in_any_place_is_observed(sender, data):
    body = place = sender(data.draw(st.booleans()))
    while isinstance(place[key := data.draw(st.sampled_from(sorted(place)))], dict) and data.draw(st.booleans()):
        place = place[key]
    place[key] = data.draw(_ODD)
    assert json.loads(block_of([tool(json.dumps(body))]).to_json())["observations"]


@pytest.mark.parametrize("sender", SENDERS)
def test_a_resolution_in_a_later_block_closes_the_alert(sender):
    with Memory() as memory:
        for firing in (True, False):
            memory.append("s", tool(sender(firing)))
            memory.flush("s")
        context = memory.context("s")
    fired, ended = (line for block in context.blocks for line in block.observations)
    assert (ended.supersedes, context.state) == ((fired.id,), ())
    assert ended.text.startswith("Queue is stuck")
