import json
import random
from datetime import UTC, datetime, timedelta

from obsmem_processors.alerts import alert_events
from obsmem_processors.blocks import make_block
from obsmem_processors.observer import observe
from obsmem_processors.tokens import count_tokens
from obsmem_schemas.entries import Entry
from obsmem_schemas.jobs import ObserverJob
from obsmem_schemas.observations import Observation

MONDAY = datetime(2026, 3, 2, 9, 0, tzinfo=UTC)


def user(content, **fields):
    return {"role": "user", "content": content, **fields}


def assistant(content, **fields):
    return {"role": "assistant", "content": content, **fields}


def tool(content, **fields):
    return {"role": "tool", "content": content, **fields}


def called(name, arguments, result, id="c1"):
    call = {"id": id, "name": name, "arguments": json.dumps(arguments)}
    return [assistant("", tool_calls=[call]), tool(result, tool=name, call_id=id)]


def alert(status, name="DiskFull", starts="2026-03-02T09:00:00Z", **labels):
    body = {"status": status, "labels": {"alertname": name, **labels}, "startsAt": starts}
    [event] = alert_events({"alerts": [body | {"annotations": {"summary": f"{name} is over its threshold"}}]})
    return event | {"content": json.dumps(event["content"])}


def job_of(events, max_tokens=20_000, first=1):
    entries = []
    for seq, event in enumerate(events, first):
        tokens = 4 + count_tokens(event["content"] + "".join(c["arguments"] for c in event.get("tool_calls", ())))
        fields = {"seq": seq, "time": MONDAY + timedelta(seconds=seq), "tokens": tokens, "raw_tokens": tokens}
        entries.append(Entry(**fields | event))
    return ObserverJob(session="s", time=MONDAY, entries=entries, max_tokens=max_tokens)


def block_of(events, **options):
    job = job_of(events, **options)
    return make_block(job.id, job.first, job.last, observe(job), "extractive")


def shrinkage(events):
    return sum(entry.raw_tokens for entry in job_of(events).entries) / block_of(events).tokens


def holding(block, words):
    [found] = [observation for observation in block.observations if words in observation.text]
    return found


def noted(text, seq=1, **fields):
    usual = {"kind": "output", "actor": "tool", "priority": "low", "time": MONDAY + timedelta(minutes=seq)}
    return Observation(**usual | {"text": text, "sources": (seq,)} | fields)


def made_up_words(rng, number):
    return " ".join(
        "".join(rng.choices("bdfgklmnprstvz", k=2)) + rng.choice(["ara", "ino", "ute"]) for _ in range(number)
    )


def chatter(number, seed=0):
    rng = random.Random(seed)
    return [(user, assistant)[n % 2](f"The {made_up_words(rng, 6)} sat near the old gate.") for n in range(number)]


def log(lines, seed=0, planted=()):
    rng = random.Random(seed)
    text = [
        f"2026-03-02T09:{n // 60 % 60:02}:{n % 60:02}Z INFO GET /item/{rng.randrange(10**6)} 200 {rng.randrange(90)}ms"
        for n in range(lines)
    ]
    for number, line in enumerate(planted):
        text.insert(lines * (number + 1) // (len(planted) + 1), f"2026-03-02T09:30:00Z {line}")
    return "\n".join(text)
