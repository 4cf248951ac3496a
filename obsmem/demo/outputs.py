"""The outputs of the incident's tools. Each is generated from a seed, so every run has the same."""

from collections.abc import Callable
from datetime import datetime, timedelta
from random import Random
from typing import Any

LOCK_ERROR = "ERROR: backend 48211 (refund-backfill) has held an ACCESS EXCLUSIVE lock on orders since 08:58:04"

_ROUTES = ("POST /v2/checkout", "GET /v2/cart", "POST /v2/cart/items", "GET /v2/shipping-rates")
_STATEMENTS = (
    "SELECT * FROM carts WHERE id = $1",
    "UPDATE stock SET reserved = reserved + $1 WHERE sku = $2",
    "SELECT rate FROM shipping_rates WHERE zone = $1",
)


def pods() -> dict[str, Any]:
    random = Random(1)

    def pod(app: str, version: str) -> dict[str, Any]:
        container = {"name": app, "image": f"shop/{app}:{version}", "ready": True, "restartCount": 0}
        return {
            "metadata": {"name": f"{app}-{random.getrandbits(36):09x}", "namespace": "shop", "labels": {"app": app}},
            "spec": {"nodeName": f"node-{random.randint(1, 12)}"},
            "status": {"phase": "Running", "podIP": _address(random), "containerStatuses": [container]},
        }

    apps = {"checkout": "v2.41.0", "cart": "v1.19.3", "gateway": "v5.2.1", "payments": "v3.8.0"}
    return {"kind": "PodList", "items": [pod(app, version) for app, version in apps.items() for _ in range(30)]}


def checkout_log(end: datetime, lines: int, failing: float) -> str:
    def line(random: Random) -> str:
        request = f"trace={random.getrandbits(48):012x}"
        if random.random() < failing:
            return f"ERROR POST /v2/checkout 503 {request} timed out after 5000ms waiting for an orders-db connection"
        if random.random() < 0.03:
            return f"WARN coupon SPRING{random.randint(10, 99)} has expired {request}"
        return f"INFO {random.choice(_ROUTES)} 200 {random.randint(8, 140)}ms {request}"

    return "\n".join(_log(end, lines, line))


def payments_log(end: datetime, lines: int) -> str:
    def line(random: Random) -> str:
        charge = f"charge=ch_{random.getrandbits(40):010x}"
        if random.random() < 0.02:
            return f"WARN card declined by issuer {charge} code=insufficient_funds"
        return f"INFO authorised {charge} amount={random.randint(500, 24_000)} EUR in {random.randint(180, 420)}ms"

    return "\n".join(_log(end, lines, line))


def database_log(end: datetime, lines: int) -> str:
    """One line of it names the cause."""

    def line(random: Random) -> str:
        backend = f"[{random.randint(40_000, 47_999)}]"
        if random.random() < 0.2:
            return f"{backend} LOG: connection received: host={_address(random)} port={random.randint(32_768, 60_999)}"
        return f"{backend} LOG: duration: {random.uniform(0.1, 9):.3f} ms execute: {random.choice(_STATEMENTS)}"

    log = _log(end, lines, line)
    buried = lines * 4 // 7
    log[buried] = f"{log[buried].partition(' ')[0]} [512] {LOCK_ERROR}"
    return "\n".join(log)


def error_rate(end: datetime, percentages: list[float]) -> str:
    """A row for each of the last minutes and each zone."""
    random = Random(len(percentages))
    rows = [
        f"{end - timedelta(minutes=len(percentages) - minute):%H:%M},{zone},{random.randint(900, 1_100)},"
        f"{percentage * random.uniform(0.9, 1.1):.2f}"
        for minute, percentage in enumerate(percentages)
        for zone in ("eu-1a", "eu-1b", "eu-1c")
    ]
    return "\n".join(["minute,zone,requests,error_percent", *rows])


def _log(end: datetime, lines: int, line: Callable[[Random], str]) -> list[str]:
    random = Random(lines)
    times = (end - timedelta(milliseconds=53 * (lines - number)) for number in range(lines))
    return [f"{time:%Y-%m-%dT%H:%M:%S}.{time.microsecond // 1000:03}Z {line(random)}" for time in times]


def _address(random: Random) -> str:
    return f"10.4.{random.randint(0, 15)}.{random.randint(2, 250)}"
