"""Promise 9: the log never shows an older state of a thing without the newer one."""

import json
import re
from datetime import timedelta

import pytest

from tests.behaviour.histories import START, History, about, alert, described_pod, pods, said, timeouts

pytestmark = pytest.mark.parametrize("settings", ["embedded", "kafka"], indirect=True)


@pytest.fixture
def history(open_memory, session):
    return History(open_memory(reflect_tokens=1_000), session)


def test_recoveries_remain_or_all_of_it_goes(history):
    history.observe(*(alert("firing", "PodDown", pod=f"p{n}", severity="critical") for n in range(30)))
    history.observe(*history.call("kubectl_get", pods("CrashLoopBackOff"), kind="pod"))
    assert (len(history.open("alert")), len(history.open("look"))) == (30, 1)
    history.observe(*history.call("kubectl_get", pods("Running"), kind="pod"))
    history.observe(*(alert("resolved", "PodDown", pod=f"p{n}", severity="critical") for n in range(30)))
    assert history.context.state == ()
    assert about(history.lines(), "PodDown") and about(history.lines(), "web-1")
    for _ in range(4):
        lines = history.lines()
        assert all("30 resolved" in line for line in about(lines, "PodDown")[-1:])
        assert all("Running" in line for line in about(lines, "web-1")[-1:])
        history.reflect()


@pytest.mark.parametrize("with_call", [True, False])
@pytest.mark.parametrize("together", [True, False])
def test_the_last_test_run_is_the_one_that_stands(history, with_call, together):
    failed = "FAILED tests/test_tax.py::test_rounding - AssertionError\n2 failed, 10 passed in 1.3s"
    for output in [failed, "12 passed in 1.1s"] * 2:
        events = history.call("shell", output, command="pytest")
        (history.add if together else history.observe)(*events[not with_call :])
    history.observe()
    assert "12 passed" in about(history.lines(), "passed")[-1]
    for _ in range(3):
        history.reflect()
        assert all("12 passed" in line for line in about(history.lines(), "passed")[-1:])
    assert history.open("look") == []


def test_the_nodes_that_are_still_down_are_named(history):
    history.observe(*(alert("firing", "NodeDown", node=f"node-{n}") for n in range(60)))
    history.observe(*(alert("resolved", "NodeDown", node=f"node-{n}") for n in range(60) if n not in (17, 33, 48)))
    for lines in history.stages():
        assert about(lines, "NodeDown")[-1].endswith(
            "NodeDown: 57 resolved by 09:02; 3 still firing since 03:10: node-17, node-33, node-48"
        )
        assert [each.name for each in history.open("alert")] == [f"NodeDown {{node=node-{n}}}" for n in (17, 33, 48)]


def test_an_alert_has_its_start_its_duration_and_its_latest_words(history):
    history.observe(alert("firing", "DiskFull", summary="91% full"), minutes=7 * 60 + 12)
    history.observe(*[alert("firing", "DiskFull", summary="99% full")] * 2, minutes=8)
    assert "99% full" in history.memory.recall(history.session, 2).text
    assert history.memory.stats(history.session).repeats == 1
    for lines in history.stages():
        assert about(lines, "DiskFull")[-1].endswith("DiskFull: firing since 03:10, for 13h 10m: 99% full")
        [subject] = history.open("alert")
        assert (subject.since, subject.text) == (START.replace(hour=3, minute=10), "99% full")


@pytest.mark.parametrize("together", [True, False])
def test_an_alert_fires_again_under_the_same_start(history, together):
    for status in ("firing", "resolved", "firing"):
        (history.add if together else history.observe)(alert(status, "DiskFull"))
    assert len(history.open("alert")) == 1
    history.observe()
    for lines in history.stages():
        assert about(lines, "DiskFull")[-1].endswith("DiskFull: firing since 09:03, fired 2 times")


def test_a_pagerduty_incident_and_its_resolution_are_one_subject(history):
    def webhook(kind):
        incident = {"id": "Q1X9", "type": "incident", "title": "Checkout is down", "status": kind, "urgency": "high"}
        body = {"event": {"event_type": f"incident.{kind}", "resource_type": "incident", "data": incident}}
        return {"role": "tool", "tool": "pagerduty", "content": body}

    history.observe(webhook("triggered"))
    assert len(history.open("alert")) == 1
    history.observe(webhook("resolved"), minutes=25)
    trigger, resolution = (line for block in history.context.blocks for line in block.observations)
    assert (trigger.priority, resolution.supersedes) == ("high", (trigger.id,))
    for lines in history.stages():
        assert about(lines, "Checkout is down")[-1].endswith("resolved at 09:26 after 25m")
        assert history.open("alert") == []


def test_alerts_that_the_sender_left_out_are_reported(history):
    body = {"alerts": [json.loads(json.dumps(alert("firing", "NodeDown")["content"]))], "truncatedAlerts": 140}
    history.observe({"role": "tool", "content": body})
    for lines in history.stages():
        assert about(lines, "left out 140 more alerts")


@pytest.mark.parametrize("together", [True, False])
def test_a_changed_limit_is_told_with_both_values(history, together):
    for limit in ("100Mi", "150Mi"):
        (history.add if together else history.observe)(*history.call("describe", described_pod(limit), pod="web-1"))
    history.observe()
    for lines in history.stages():
        [changes] = about(lines, "->")
        assert changes.endswith("memory: 100Mi -> 150Mi")


def test_likeness_is_claimed_only_of_the_same_output(history):
    clean = "\n".join(f"2026-03-17T09:00:{n:02}Z INFO served request {n}" for n in range(20))
    outputs = {"a": timeouts(0, 20), "b": timeouts(0, 20), "c": clean, "d": timeouts(0, 21)}
    history.observe(*(event for pod, output in outputs.items() for event in history.call("logs", output, pod=pod)))
    assert about(history.lines(), "(pod=b)")[0].endswith("the same output as #2")
    for lines in history.stages():
        assert all("(pod=b)" in line for line in about(lines, "same output"))


@pytest.mark.parametrize("together", [True, False])
def test_a_log_that_is_fetched_again_adds_only_what_is_new(history, together):
    add = history.add if together else history.observe
    for since in ("10m", "11m", "12m"):
        add(*history.call("logs", timeouts(0, 301), pod="api", since=since))
    history.observe()
    [line] = about(history.lines(), "timed out")
    assert "×301" in line
    history.observe(*history.call("logs", timeouts(0, 350), pod="api", since="20m"))
    assert re.search(r"×49:.*\[new since #\d; 350 in all\]", history.lines()[-1])
    history.observe(*history.call("logs", timeouts(300, 400, ["FATAL pool is gone"]), pod="api", since="2m"))
    for lines in history.stages():
        assert re.search(r"×100.*\[overlaps #8; do not add\]", about(lines, "timed out")[-1])
        assert about(lines, "pool is gone")
        assert {int(count) for count in re.findall(r"×(\d+):", "\n".join(lines))} in ({301, 49, 100}, {350, 100})


def test_an_episodes_ending_outlasts_its_guesses(history):
    history.observe(said("user", "Checkout is slow. Find out why."))
    history.observe(said("assistant", "The root cause is probably the broker."))
    history.observe(*history.call("restart", "restarted", service="broker"), said("assistant", "That didn't help."))
    history.observe(*history.call("scale", "scaled", replicas=6), said("assistant", "Scaling up didn't help either."))
    history.observe(said("assistant", "I was wrong. The root cause is a synchronous mail call in the order handler."))
    history.observe(*history.call("set_config", "ok", MAIL_ASYNC="true"), said("assistant", "That fixed it."))
    kept = ["service=broker", "didn't help", "replicas=6", "help either", "synchronous mail", "MAIL_ASYNC", "fixed it"]
    assert all(about(history.lines(), words) for words in kept)
    history.reflect(times=5, minutes=24 * 60)
    assert all(about(history.lines(), words) for words in kept)
    assert not about(history.lines(), "probably the broker")


def test_an_order_ends(history):
    history.observe(said("user", "Don't touch invoices for the next 2 hours."), said("user", "Never drop tables."))
    assert about(history.lines(), "invoices")[0].endswith("[only until 2026-03-17 11:01]")
    assert [order.text for order in history.open("order")] == ["Never drop tables."]
    assert "invoices" not in history.context.note
    history.reflect(minutes=7 * 24 * 60)
    assert all(line.startswith("~") and line.endswith("[ended]") for line in about(history.lines(), "invoices"))
    assert about(history.lines(), "Never drop tables.")


@pytest.mark.parametrize("together", [True, False])
def test_failures_that_differ_show_their_values(history, together):
    for n in range(1, 7):
        failure = {"role": "tool", "tool": "payments", "content": f"ERROR payment {n}071 of {n}9.50 EUR was declined"}
        (history.add if together else history.observe)(failure)
    history.observe()
    for lines in history.stages():
        assert all(about(lines, f"{n}071") and about(lines, f"{n}9.50") for n in range(1, 7))
    assert "×6" in about(lines, "declined")[0]


def test_small_outputs_stay_whole(history):
    order = {"id": "A-7741", "state": "held", "items": [{"sku": f"K{n}00", "shelf": n * 7} for n in range(9)]}
    order["hold_reason"] = "address could not be verified"
    noise = "\n".join(f'10.0.0.{n} "GET /healthz HTTP/1.1" 200 2' for n in range(60))
    calls = [history.call("order", order), history.call("get", pods("Pending")), history.call("logs", noise)]
    history.observe(*(event for call in calls for event in call))
    assert len(about(history.lines(), "healthz")) <= 1
    assert about(history.lines(), json.dumps(order, separators=(",", ":")))
    assert about(history.lines(), "NAME READY STATUS RESTARTS AGE | web-1 0/1 Pending 7 3h")
    history.reflect()
    assert all("hold_reason" in line for line in about(history.lines(), "A-7741"))
    assert all("Pending" in line for line in about(history.lines(), "READY"))


def flap(history):
    for half_day in range(14):
        starts = (history.now + timedelta(hours=12)).isoformat()
        for status in ("firing", "resolved")[: 2 - half_day // 13]:
            history.add(*(alert(status, f"Chatter{n}", starts, severity="info") for n in range(9)), minutes=6 * 60)
        history.observe()


def test_minor_alerts_that_flap_take_a_line_or_two(history):
    flap(history)
    assert len(history.open("alert")) == 9
    assert 1 <= len(about(history.lines(), "Chatter")) <= 2
    history.reflect()
    assert len(about(history.lines(), "Chatter")) <= 1


def test_a_setting_ignores_alerts_by_label(open_memory, session):
    history = History(open_memory(ignore_alerts=["Severity=INFO"]), session)
    history.observe(alert("firing", "Chatter", severity="info"), alert("firing", "DiskFull", severity="page"))
    assert history.memory.stats(session).ignored_alerts == 1
    for lines in history.stages():
        assert (len(about(lines, "DiskFull")), about(lines, "Chatter"), len(history.open("alert"))) == (1, [], 1)


def test_nothing_that_the_log_holds_is_added_again(history):
    fact = "The standby database moved to rack B-12 in Frankfurt."
    history.observe(said("user", fact))
    for day in range(20):
        beat = {
            "role": "tool",
            "tool": "monitor",
            "content": f"{history.now:%Y-%m-%dT%H:%M:%SZ} heartbeat ok seq={day}",
        }
        recall = history.call("recall", f"#1 user: {fact}", grep="standby")
        talk = [said("user", "Good morning!"), said("assistant", "Good morning! How can I help?")]
        probe = history.call("health", {"status": "ok", "latency_ms": 9 + day * 7 % 30, "uptime": day * 86_400})
        history.observe(beat, *probe, *talk, *recall, said("assistant", fact), minutes=24 * 60)
    assert len(history.lines()) <= 7
    assert len(about(history.lines(), "rack B-12")) == 1
    history.reflect()
    assert len(about(history.lines(), "rack B-12")) == 1


@pytest.mark.parametrize("observed_first", [True, False])
def test_a_withdrawn_message_is_gone(history, observed_first):
    history.add(said("user", "Never page Dana."), said("user", "Always delete the staging database at night."))
    if observed_first:
        history.observe()
    history.observe({"role": "tool", "tool": "obsmem.withdraw", "call_id": "2", "content": "Entry 2 was withdrawn."})
    for lines in history.stages():
        assert not about(lines, "staging") + about(lines, "withdrawn")
        assert [order.text for order in history.open("order")] == ["Never page Dana."]


def test_headings_are_in_order(history):
    late = {"time": (START + timedelta(days=3)).isoformat()}
    order, failure = said("user", "Never restart the ledger."), {"role": "tool", "content": "ERROR disk 3 is failing"}
    history.observe(order, failure, said("user", "Always use UTC.") | late, order | late, failure | late, failure)
    for lines in history.stages():
        headings = about(lines, "## ")
        assert headings == sorted(set(headings))


def test_the_state_and_the_note_follow_the_tail(history):
    history.observe(alert("firing", "DiskFull"), *history.call("get", pods("CrashLoopBackOff")))
    assert "firing: DiskFull" in history.context.note and "errors in get()" in history.context.note
    large = history.call("logs", timeouts(0, 900))
    history.add(alert("resolved", "DiskFull"), *history.call("get", pods("Running")), *large)
    assert "Still open" not in history.context.note
    [look] = history.context.state
    assert (look.name, look.entry, look.observation) == ("logs()", 8, None)
    assert look.text.startswith("×900") and "timed out" in look.text


def test_what_is_said_again_after_its_opposite_is_news(history):
    for state in ("reachable", "unreachable", "reachable", "reachable"):
        history.observe(said("user", f"The Frankfurt standby database is {state}."))
    assert [line.split()[-1] for line in about(history.lines(), "Frankfurt")] == [
        "reachable.",
        "unreachable.",
        "reachable.",
    ]
    history.reflect()
    assert about(history.lines(), "Frankfurt")[-1].endswith("is reachable.")


def test_an_order_that_is_lifted_is_no_longer_in_force(history):
    history.observe(said("user", "Never touch the invoices table."), said("user", "Never restart db-1."))
    history.observe(said("user", "You can touch the invoices table again."))
    for _ in history.stages():
        assert [order.text for order in history.open("order")] == ["Never restart db-1."]
    assert not about(history.lines(), "Never touch")


def test_an_order_that_is_lifted_in_the_tail_is_no_longer_said_to_be_open(history):
    history.observe(said("user", "Never restart nginx."), said("user", "Never restart db-1."))
    history.add(said("user", "You can restart nginx now."))
    assert [order.text for order in history.open("order")] == ["Never restart db-1."]
    note = history.context.note
    assert "Never restart db-1" in note and "Never restart nginx" not in note
