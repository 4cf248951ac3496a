"""The requests are built from each sender's published format. No real sender takes part."""

import gzip
import hmac
import json
import time
import tracemalloc

from structlog.testing import capture_logs

from obsmem.server import app
from obsmem_schemas.tenants import Tenant

ADMIN = {"Authorization": "Bearer admin"}
ALERTS = json.dumps({"alerts": [{"status": "firing", "labels": {"alertname": "DiskFull"}}]}).encode()
TOPIC = {"MessageId": "m-1", "TopicArn": "arn:aws:sns:eu-west-1:123456789012:alarms", "Signature": "c2lnbmVk"}
ALARM = json.dumps({"AlarmName": "cart-5xx", "NewStateValue": "ALARM", "NewStateReason": "Threshold crossed"})


def sign(secret, body):
    return hmac.new(secret.encode(), body, "sha256").hexdigest()


def counts(http):
    return {each["session"]: each["events"] for each in http.get("/v1/sessions", headers=ADMIN).json()}


def test_sns_is_challenged_logs_in_by_basic_and_is_taken_once(serve):
    http = serve(api_token="admin")
    login = ("sns", http.server.app.state.tokens.add(Tenant(name="acme", sessions="acme/*")))
    hook, note = "/v1/webhooks/cloudwatch?session=acme/ops", TOPIC | {"Type": "Notification", "Message": ALARM}
    assert http.post(hook, json=note).headers["www-authenticate"].startswith("Basic realm=")
    assert http.post(hook, json=note, auth=("sns", "wrong")).status_code == 401
    assert http.get("/v1/sessions", auth=login).status_code == 401

    address = f"{http.url}/v1/confirm?Token=2336412f37"
    with capture_logs() as logged:
        asking = TOPIC | {"Type": "SubscriptionConfirmation", "SubscribeURL": address}
        assert http.post(hook, json=asking, auth=login).json() == {"accepted": 0}
    assert [each["subscribe_url"] for each in logged] == [address]

    raw = {"x-amz-sns-message-id": "m-2", "x-amz-sns-rawdelivery": "true"}
    for _ in range(2):
        http.post(hook, json=note, auth=login).raise_for_status()
        http.post(hook, content="The backup is late.", headers=raw, auth=login).raise_for_status()
    assert counts(http) == {"acme/ops": 2}
    seen = http.get("/v1/sessions/acme/ops/context?format=text&note=1", headers=ADMIN).text
    assert ("cart-5xx" in seen, "backup is late" in seen, "c2lnbmVk" in seen) == (True, True, False)


def test_a_signature_opens_the_sessions_of_its_secret_and_nothing_else(serve):
    http = serve(api_token="admin", webhook_secrets={"acme/*": ["old", "new"], "ops": ["other"]})
    now, signature = int(time.time()), sign("new", ALERTS)

    def stamped(seconds):
        signed = sign("new", f"{seconds}:".encode() + ALERTS)
        return {"X-Grafana-Alerting-Signature": signed, "X-Grafana-Alerting-Timestamp": str(seconds)}

    for path, headers, status in [
        ("webhooks/grafana?session=acme/grafana", {"X-Grafana-Alerting-Signature": signature}, 200),
        ("webhooks/grafana?session=acme/grafana", stamped(now), 200),
        ("webhooks/sentry?session=acme/sentry", {"Sentry-Hook-Signature": sign("old", ALERTS)}, 200),
        *[("webhooks/pagerduty?session=acme/pd", {"X-PagerDuty-Signature": f"v1={'0' * 64},v1={signature}"}, 200)] * 2,
        ("webhooks/grafana?session=acme/grafana", stamped(now - 3_600), 401),
        ("webhooks/sentry?session=acme/sentry", {"Sentry-Hook-Signature": sign("new", ALERTS + b" ")}, 401),
        ("webhooks/sentry?session=acme/sentry", {"Sentry-Hook-Signature": ""}, 401),
        ("webhooks/sentry?session=ops", {"Sentry-Hook-Signature": signature}, 403),
        ("events?session=acme/sentry", {"Sentry-Hook-Signature": signature}, 401),
    ]:
        assert http.post(f"/v1/{path}", content=ALERTS, headers=headers).status_code == status, (path, headers)
    assert counts(http) == {"acme/grafana": 2, "acme/sentry": 1, "acme/pd": 1}


def test_gzip_is_unpacked_within_the_limit(serve, monkeypatch):
    monkeypatch.setattr(app, "BODY_BYTES", 20_000)
    http = serve(max_event_bytes=1_000)
    line = gzip.compress(b'{"session": "s", "role": "user", "content": "one"}\n')
    for path, body, status in [
        ("events", line + line, 200),
        ("webhooks/grafana", gzip.compress(ALERTS), 200),
        ("events", line[:-9], 422),
        ("events", gzip.compress(b" " * 5_000_000), 413),
    ]:
        assert http.post(f"/v1/{path}", content=body, headers={"Content-Encoding": "GZIP"}).status_code == status
    assert http.post("/v1/events", content=line, headers={"Content-Encoding": "br"}).status_code == 422
    assert counts(http) == {"s": 2, "alerts": 1}


def test_a_body_of_millions_of_tiny_values_takes_ten_times_its_size_at_most(http):
    item = b"{},"
    body = b"[" + item * 1_000_000 + b"0]"
    http.post("/v1/webhooks/warm", content=b"[" + item * 5_000 + b"0]")
    tracemalloc.start()
    try:
        assert http.post("/v1/webhooks/dump?session=s", content=body).status_code == 200
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 10 * len(body)
    assert http.get("/v1/sessions/s/recall?entry=1").json()["text"] == body.decode()
    event = b'{"session": "s", "role": "tool", "content": %s}' % body
    assert "send it as text" in http.post("/v1/events", content=event).json()["message"]
