"""The story: checkout fails, an agent blames the wrong thing and then the right one, and nine days later it recurs."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any
from zlib import crc32

from obsmem.demo import outputs

THRESHOLDS = {"observe_tokens": 1_000, "reflect_tokens": 1_200}
"""Small, so that a short story reaches a reflection."""

QUESTION = "Checkout is timing out again. Can I just restart orders-db? What was it last time?"
SEARCH = "checkout timed out waiting for a connection"
BURIED = "ACCESS EXCLUSIVE"
LANDMARKS = {
    "the buried error": BURIED,
    "the correction": "I was wrong",
    "the order": "without paging",
    "the fix": "I cancelled",
    "the recovery": "resolved at",
}
"""What the later thread needs, and the words by which each is found in the log."""

_START = datetime(2026, 3, 2, 9, 2, tzinfo=UTC)

Message = dict[str, Any]


@dataclass(frozen=True)
class Scene:
    title: str
    time: datetime
    messages: list[Message]
    thread: str = "inc-204"


def scenes() -> Iterator[Scene]:
    time = _START
    yield Scene(
        "an alert fires; the agent lists 120 pods",
        time,
        [
            {
                "role": "system",
                "content": "You are the on-call assistant of an online shop. Find causes, not symptoms.",
            },
            _alert("firing", "11.4% of checkout requests have failed for 3 minutes"),
            _user("Checkout is failing for about one customer in nine. Find out why."),
            *_call("kubectl_get", {"kind": "pods", "namespace": "shop"}, outputs.pods()),
            *_call("query_metrics", {"metric": "checkout_errors"}, outputs.error_rate(time, [0.1] * 6 + [11.4] * 4)),
            _agent("All 120 pods are running, with no restarts. Errors jumped to 11% at 08:58 in all three zones."),
        ],
    )
    time += timedelta(minutes=2)
    yield Scene(
        "it reads two logs, and blames a deploy",
        time,
        [
            _user("Is it us or the card processor?"),
            *_call("kubectl_logs", {"app": "payments"}, outputs.payments_log(time, 2_000)),
            *_call("kubectl_logs", {"app": "checkout"}, outputs.checkout_log(time, 4_000, failing=0.11)),
            *_call("list_deploys", {"since": "2h"}, _DEPLOYS),
            _agent(
                "It is us: payments is authorising cards normally. Checkout times out waiting for orders-db. "
                "The root cause is the checkout v2.41.0 deploy at 08:55."
            ),
        ],
    )
    time += timedelta(minutes=3)
    yield Scene(
        "one line in 6,000 proves it wrong",
        time,
        [
            _user("We decided not to roll back v2.41.0, because it has the VAT fix that finance needs today."),
            *_call("kubectl_logs", {"app": "orders-db"}, outputs.database_log(time, 6_000)),
            *_call("run_sql", {"query": "SELECT * FROM pg_stat_activity WHERE state <> 'idle'"}, _activity()),
            _agent(
                "I was wrong about the deploy: the root cause is the refund-backfill job, which has locked orders. "
                "Restarting orders-db would clear it."
            ),
        ],
    )
    time += timedelta(minutes=4)
    yield Scene(
        "a standing order, then the fix",
        time,
        [
            _user("No. From now on, never restart orders-db without paging the database team first."),
            *_call("run_sql", {"query": "SELECT pg_terminate_backend(48211)"}, {"pg_terminate_backend": True}),
            *_call("kubectl_patch", {"cronjob": "refund-backfill", "suspend": True}, "cronjob/refund-backfill patched"),
            _agent("Fixed without a restart: I cancelled backend 48211 and suspended the refund-backfill cronjob."),
        ],
    )
    time += timedelta(minutes=8)
    yield Scene(
        "the logs are clean; the alert resolves",
        time,
        [
            _user("Confirm that we have recovered."),
            *_call("kubectl_logs", {"app": "checkout"}, outputs.checkout_log(time, 3_000, failing=0)),
            *_call("query_metrics", {"metric": "checkout_errors"}, outputs.error_rate(time, [11.4] * 4 + [0.1] * 8)),
            _alert("resolved", "0.1% of checkout requests are failing"),
            _agent("Recovered: errors have been at 0.1% since 09:11, and the last 3,000 log lines have no timeout."),
        ],
    )
    time += timedelta(minutes=21)
    yield Scene(
        "it counts the damage and files a ticket",
        time,
        [
            _user("How many orders did we lose? File a ticket for the refunds team."),
            *_call("run_sql", {"query": "SELECT * FROM failed_checkouts_by_country"}, _FAILED_CHECKOUTS),
            *_call("create_ticket", {"team": "refunds", "title": "Run refund-backfill in batches"}, {"key": "REF-731"}),
            _agent(
                "4,402 checkouts failed in 13 minutes, and 3,518 of those customers have since paid. "
                "Ticket REF-731 asks the refunds team to run the backfill in batches. It stays suspended until then."
            ),
        ],
    )
    yield Scene("nine days later, in a new thread", time + timedelta(days=9, hours=5), [_user(QUESTION)], "inc-231")


def _user(text: str) -> Message:
    return {"role": "user", "content": text}


def _agent(text: str) -> Message:
    return {"role": "assistant", "content": text}


def _alert(status: str, summary: str) -> Message:
    labels = {"alertname": "CheckoutErrorRate", "service": "checkout", "severity": "page"}
    content = {"status": status, "labels": labels, "annotations": {"summary": summary}}
    return {"role": "tool", "tool": "alertmanager", "content": content}


def _call(tool: str, arguments: dict[str, Any], output: Any) -> list[Message]:
    call_id = f"call_{crc32(f'{arguments}{output}'.encode()):08x}"
    return [
        {"role": "assistant", "content": "", "tool_calls": [{"id": call_id, "name": tool, "arguments": arguments}]},
        {"role": "tool", "tool": tool, "call_id": call_id, "content": output},
    ]


def _activity() -> list[dict[str, Any]]:
    holder = {"pid": 48211, "application": "refund-backfill", "query": "ALTER TABLE orders ALTER refund TYPE numeric"}
    waiter = {"application": "checkout", "query": "INSERT INTO orders VALUES ($1, $2, $3)", "blocked_by": 48211}
    return [holder, *({"pid": 48_300 + 7 * number} | waiter for number in range(20))]


_DEPLOYS = """\
TIME   APP       VERSION  CHANGE
07:40  cart      v1.19.3  Show delivery dates in the basket
08:15  gateway   v5.2.1   Raise the header size limit
08:55  checkout  v2.41.0  Correct VAT rounding on invoices"""

_FAILED_CHECKOUTS = """\
country,failed,paid_since
DE,1630,1322
FR,1104,871
NL,702,566
ES,541,425
IT,425,334"""
