"""Alert triage: when an alert fires again, the agent knows what was decided the last time, and why.
When it fires for another service, which has a session of its own, one search finds the old incident and its fix.

python examples/sre_triage.py
"""

import json
import re
from datetime import UTC, datetime, timedelta
from tempfile import TemporaryDirectory

from agent import WHO_ANSWERS, Message, answer, observed, recalls, says

from obsmem import Memory

SESSION, OTHER_SESSION = "prod/payments", "prod/billing"
ALERT = "LedgerReplicaLag"
NOW = datetime.now(UTC)
FIRST_TIME = NOW - timedelta(days=21)
DECISION = (
    f"We decided not to fail over for {ALERT}, because the lag comes from the nightly export and clears by itself. "
    "Pause the export job if it passes 600 seconds."
)


def alert(name: str, instance: str, summary: str, time: datetime) -> Message:
    """As `obsmem serve` makes it of Alertmanager's webhook."""
    labels = {"alertname": name, "instance": instance}
    content = {"status": "firing", "labels": labels, "annotations": {"summary": summary}}
    return {"role": "tool", "tool": "alertmanager", "content": content, "time": time}


def first_incident() -> list[Message]:
    log = [f"02:{n // 120:02}:{n % 60:02} INFO replayed segment {81000 + n} in {n % 40} ms" for n in range(6000)]
    log[3100] = "02:25:40 ERROR replay blocked by a lock of job nightly-export on table entries"
    events: list[Message] = [
        alert(ALERT, "ledger-2", "The replica is 310 seconds behind", FIRST_TIME),
        {
            "role": "assistant",
            "content": "",
            "tool_calls": [{"id": "c1", "name": "logs", "arguments": {"of": "ledger-2"}}],
        },
        {"role": "tool", "call_id": "c1", "content": "\n".join(log)},
        {"role": "user", "content": DECISION},
        {"role": "assistant", "content": "The root cause is that nightly-export locks the table entries."},
        {"role": "assistant", "content": "I set EXPORT_FROM_SNAPSHOT=true for the export job, and that fixed the lag."},
    ]
    return [event | {"time": FIRST_TIME} for event in events]


def three_weeks_of_noise() -> list[Message]:
    names = ("DiskFilling", "PodRestarting", "CertificateExpiring", "QueueBacklog")
    return [
        alert(names[n % 4], f"node-{n % 13}", f"At {70 + n % 30}% of its limit", FIRST_TIME + timedelta(hours=n / 2))
        for n in range(1, 1000)
    ]


def stand_in(messages: list[Message]) -> Message:
    """Finds the decision among the observations, then recalls the entry that it came from."""
    if messages[-1]["role"] == "tool":
        return says(f"The last time: {messages[-1]['content']}")
    for line in observed(messages, "decided"):
        if ALERT in line and (source := re.search(r"#(\d+)", line)):
            return recalls(json.dumps({"entry": int(source[1])}))
    return says("I know of no earlier decision.")


def searching_stand_in(messages: list[Message]) -> Message:
    """This session knows nothing of the alert, so it searches the others."""
    if messages[-1]["role"] == "tool":
        return says(f"One search found:\n{messages[-1]['content']}")
    return recalls(json.dumps({"query": ALERT}))


def main() -> None:
    print(WHO_ANSWERS)
    with TemporaryDirectory() as folder, Memory(data_dir=folder, brokers=None, url=None) as memory:
        memory.append(SESSION, {"role": "system", "content": "You triage alerts. Follow earlier decisions."})
        memory.append(SESSION, *first_incident(), *three_weeks_of_noise())
        memory.flush(SESSION)
        memory.append(SESSION, alert(ALERT, "ledger-2", "The replica is 280 seconds behind", NOW))
        print(answer(memory, SESSION, f"{ALERT} is firing. Should we fail over?", stand_in))
        stats, context = memory.stats(SESSION), memory.context(SESSION)
        print(f"{stats.events:,} events of {stats.raw_tokens:,} tokens make a context of {context.tokens:,}.\n")

        memory.append(OTHER_SESSION, alert(ALERT, "invoices-1", "The replica is 450 seconds behind", NOW))
        question = "Has this happened before, and what fixed it?"
        print(answer(memory, OTHER_SESSION, question, searching_stand_in, sessions="prod/*"))


if __name__ == "__main__":
    main()
