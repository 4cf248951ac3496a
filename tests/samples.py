"""Generated tool outputs and conversations."""

import random
from datetime import UTC, datetime, timedelta

START = datetime(2026, 3, 2, 9, tzinfo=UTC)


def service_log(lines, planted=None, seed=0):
    """`planted` stands in the middle."""
    numbers = random.Random(seed)
    log = [
        f"{START + timedelta(seconds=line):%Y-%m-%dT%H:%M:%SZ} INFO GET /orders/{numbers.randrange(10**6)} "
        f"status=200 took={numbers.randrange(5, 90)}ms"
        for line in range(lines)
    ]
    if planted:
        log.insert(lines // 2, planted)
    return "\n".join(log) + "\n"


def contract(sentences, seed=0):
    words = random.Random(seed)
    parts = [
        ["The Supplier", "The Buyer", "Each party", "The Agent", "Any successor", "The Guarantor"],
        ["shall deliver", "may inspect", "must insure", "shall not resell", "will return", "shall pay for"],
        ["the goods", "all samples", "the licensed software", "its records", "any spare parts", "the tooling"],
        ["within thirty days", "on written notice", "before the term ends", "at its own cost", "when asked to"],
        ["unless this agreement says otherwise.", "and bears the risk until then.", "as far as the law allows."],
    ]
    text = [" ".join(map(words.choice, parts)) for _ in range(sentences)]
    return "\n\n".join(" ".join(text[start : start + 4]) for start in range(0, sentences, 4))


def incident(turns):
    """Events with explicit times and ids: a request, a call, its output and a conclusion for each turn."""
    events = []
    for turn in range(turns):
        service = f"billing-{chr(97 + turn % 26)}{turn}"
        call = {"id": f"c{turn}", "name": "logs", "arguments": {"service": service}}
        output = service_log(40, f"2026-03-02T09:00:20Z ERROR {service} lost its lease on shard {turn}", turn)
        events += [
            {"role": "user", "content": f"Find out why {service} is failing."},
            {"role": "assistant", "content": "", "tool_calls": [call]},
            {"role": "tool", "tool": "logs", "call_id": call["id"], "content": output},
            {"role": "assistant", "content": f"{service} lost its lease, so I restarted shard {turn}."},
        ]
    return [
        event | {"id": f"e{number}", "time": (START + timedelta(minutes=number)).isoformat()}
        for number, event in enumerate(events)
    ]
