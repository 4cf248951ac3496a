import json
import random
import re
import subprocess
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import httpx2
import pytest
from prometheus_client import REGISTRY

from tests.server.serving import program, until

HOOK = "/v1/webhooks/alertmanager"


def alert(name, status="firing", start="2026-03-02T09:15:00Z", **labels):
    return {"status": status, "labels": {"alertname": name, **labels}, "startsAt": start}


def seen(http, session):
    tail = http.get("/v1/sessions/-/context", params={"session": session}).json()["tail"]
    alerts = (json.loads(entry["content"]) for entry in tail)
    return sorted((each["labels"]["alertname"], each["status"]) for each in alerts)


def test_labels_choose_the_session_unless_the_url_does(serve):
    http = serve(alert_session_labels=["team", "service"])
    alerts = [alert("A", team="pay", service="cart"), alert("B", service=7), alert("C"), alert("D", team="x" * 600)]
    for path in (HOOK, "/v1/webhooks/grafana"):
        assert http.post(path, json={"alerts": alerts, "unknown": 1}).json() == {"accepted": 4}
    http.post(f"{HOOK}?session=given", json={"alerts": alerts})
    counts = {each["session"]: each["events"] for each in http.get("/v1/sessions").json()}
    assert counts == {"pay/cart": 1, "7": 1, "alerts": 1, "x" * 512: 1, "given": 4}


def test_a_body_that_is_no_alert_group_is_refused(serve):
    http = serve(max_event_bytes=20_000)
    assert "takes any JSON" in http.post(HOOK, json={"title": "CPU"}).json()["message"]
    assert http.post(HOOK, json={"alerts": [alert("A"), 7]}).status_code == 422
    assert http.post(HOOK, json={"alerts": [{}] * 1_000, "commonLabels": {"a": "x" * 10_000}}).status_code == 413
    assert http.post(HOOK, json={"alerts": []}).json() == {"accepted": 0}
    assert http.get("/v1/sessions").json() == []


def test_the_generic_webhook_takes_any_json(http):
    for body in ['{"role": "system", "session": "other"}', "[1, 2]", '"text"', "0", "null"]:
        assert http.post("/v1/webhooks/sentry?session=s", content=body).status_code == 200
    for _ in range(2):
        http.post("/v1/webhooks/sentry?session=s", json="once", headers={"Idempotency-Key": "k"})
    assert http.post("/v1/webhooks/sentry?session=s", content="a=b").status_code == 422
    tail = http.get("/v1/sessions/s/context").json()["tail"]
    assert {(entry["role"], entry["tool"]) for entry in tail} == {("tool", "sentry")}
    assert [entry["content"] for entry in tail][1:] == ["[1,2]", "text", "0", "", "once"]


@contextmanager
def alertmanager(folder, webhook):
    receiver = {"url": webhook, "http_config": {"authorization": {"credentials": "token"}}}
    route = {"receiver": "obsmem", "group_wait": "0s", "group_interval": "200ms", "repeat_interval": "200ms"}
    config = {"route": route, "receivers": [{"name": "obsmem", "webhook_configs": [receiver]}]}
    (folder / "config.yml").write_text(json.dumps(config))
    command = [
        program("prometheus-alertmanager", "alertmanager"),
        *("--config.file=config.yml", "--storage.path=.", "--log.level=info"),
        *("--web.listen-address=127.0.0.1:0", "--cluster.listen-address="),
    ]
    log = folder / "log"
    with log.open("w") as output, subprocess.Popen(command, cwd=folder, stderr=output) as process:
        try:
            address = until(lambda: re.search(r"Listening on.*address=(127\.0\.0\.1:[1-9]\d*)\s", log.read_text()))
            with httpx2.Client(base_url=f"http://{address[1]}", trust_env=False) as client:
                yield client
        finally:
            process.terminate()


def test_a_real_alertmanager_delivers_each_alert_once(serve, tmp_path):
    http = serve(api_token="token", alert_session_labels=["service"])
    http.headers["Authorization"] = "Bearer token"
    start = datetime.now(UTC) - timedelta(minutes=1)
    firing = [alert(name, start=start.isoformat(), service="cart") for name in ("DiskFull", "SlowCheckout")]

    def deliveries():
        return REGISTRY.get_sample_value("obsmem_http_requests_total", {"route": "alertmanager", "status": "200"}) or 0

    def await_resends():
        before = deliveries()
        until(lambda: deliveries() >= before + 3)

    with alertmanager(tmp_path, http.url + HOOK) as manager:
        manager.post("/api/v2/alerts", json=firing).raise_for_status()
        await_resends()
        assert seen(http, "cart") == [("DiskFull", "firing"), ("SlowCheckout", "firing")]
        resolved = firing[0] | {"endsAt": (start + timedelta(seconds=30)).isoformat()}
        manager.post("/api/v2/alerts", json=[resolved]).raise_for_status()
        await_resends()
    assert seen(http, "cart") == [("DiskFull", "firing"), ("DiskFull", "resolved"), ("SlowCheckout", "firing")]
    assert http.get("/v1/sessions/cart/stats").json()["repeats"] >= 6


def storm(count):
    """Alerts of many kinds, of which most fire once and resolve."""
    chance = random.Random(0)
    things = ["Disk", "Queue", "Replica", "Cache", "Ingress", "Pod", "Node", "Certificate", "Backup", "Scheduler"]
    troubles = ["Full", "Lagging", "Down", "Slow", "Evicted", "Expiring", "Saturated", "Restarting"]
    for number in range(count // 2):
        thing, trouble, host = chance.choice(things), chance.choice(troubles), f"node-{chance.randrange(400)}"
        start = datetime(2026, 3, 2, tzinfo=UTC) + timedelta(minutes=number)
        labels = {"instance": host, "severity": chance.choice(["warning", "critical"])}
        fired = alert(thing + trouble, start=start.isoformat(), **labels)
        fired["annotations"] = {"summary": f"{thing} on {host} is {trouble.lower()} at {chance.randrange(100)}%"}
        yield fired
        yield fired | {"status": "resolved", "endsAt": (start + timedelta(seconds=40)).isoformat()}


@pytest.mark.slow
def test_a_decision_outlives_five_thousand_alerts(serve):
    http = serve(observe_tokens=8_000, reflect_tokens=4_000)
    http.post(HOOK, json={"alerts": [alert("ReplicaLagging", instance="ledger-2")]})
    decision = "We decided not to fail over ledger-2 for ReplicaLagging, because the nightly export causes the lag."
    http.post("/v1/events", json={"session": "alerts", "role": "assistant", "content": decision})
    alerts = list(storm(5_000))
    for start in range(0, len(alerts), 50):
        http.post(HOOK, json={"alerts": alerts[start : start + 50]}).raise_for_status()

    stats = http.get("/v1/sessions/alerts/stats").json()
    assert stats["events"] == 5_002
    assert stats["generation"] >= 5
    log = "".join(block["text"] for block in http.get("/v1/sessions/alerts/context").json()["blocks"])
    assert "not to fail over ledger-2" in log
    assert "nightly export" in log
