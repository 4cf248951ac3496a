"""What a run sends, made from its seed."""

import json
import random
from collections import defaultdict
from itertools import count, islice

ERASED_WORD = "quokka"
"""Stands in every event that is later forgotten, and in no other."""

_SERVICES = ("checkout", "ledger", "search", "gateway", "mailer", "catalog")
_TROUBLES = ("timed out", "refused the connection", "ran out of memory", "lost its lease", "returned 503")
_RUBBISH = (None, b"", b"\xff\xfe\x00", b"{not json", b"[]", b"[" * 5_000, b'{"type": "observed", "session": "s0"}')
_WHEN = {"session": "s0", "time": "2026-03-02T09:15:00Z"}
_POISON = {
    "events": [{"session": "s0", "role": "wizard", "content": "x"}, {"session": "s0", "role": "user"}],
    # Well formed, but each on the wrong topic.
    "journal": [_WHEN | {"type": "sweep", "erasure": {"through": 1, "generation": 1, "marks": {}}}],
    "observer-jobs": [_WHEN | {"type": "observe", "entries": [], "max_tokens": 100}],
    "reflector-jobs": [_WHEN | {"type": "reflect", "id": "0.1", "generation": 0, "blocks": [], "max_tokens": 100}],
}


def poison():
    """Each kind of bad record for each topic that workers read, as (topic, value)."""
    return [
        (topic, value)
        for topic, shaped in _POISON.items()
        for value in (*_RUBBISH, *(json.dumps(each).encode() for each in shaped))
    ]


def records(seed, sessions, events):
    """Events, a twentieth of them sent again under their id, with some flushes and two forgets."""
    rng = random.Random(seed)
    names = [f"s{number}" for number in range(sessions)]
    forget_at = {events // 3: names[1], 2 * events // 3: names[2]}
    turns = {name: _conversation(rng) for name in names}
    with_ids = defaultdict(list)
    made = []
    # Some sessions are far busier than others.
    for index, name in enumerate(rng.choices(names, [1 / (5 + rank) for rank in range(sessions)], k=events)):
        if index in forget_at:
            made.append({"session": forget_at[index], "action": "forget"})
            with_ids.pop(forget_at[index], None)
        event = next(turns[name]) | {"session": name, "source": f"event-{index}"}
        if any(name == doomed and index < at for at, doomed in forget_at.items()):
            event["content"] = f"{ERASED_WORD} {event['content']}"
        if rng.random() < 0.5:  # Only the pipeline's own guard keeps the other half from doubling.
            with_ids[name].append(event := event | {"id": f"id-{index}"})
        made.append(event)
        if with_ids[name] and rng.random() < 0.05:
            made.append(rng.choice(with_ids[name]))
        if rng.random() < 0.002:
            made.append({"session": name, "action": "flush"})
    return made


def large(rng, session, megabytes):
    """A large output between two small events, which must neither overtake it nor be overtaken."""
    page = _log(rng, rng.choice(_SERVICES), 200) + "\n"
    contents = ("Fetching the whole log.", page * int(megabytes * 2**20 / len(page) + 1), "That was all of it.")
    return [_output(rng, session, content) for content in contents]


def doomed(rng, session):
    return [_output(rng, session, f"{ERASED_WORD} {_log(rng, 'ledger', 2)}") for _ in range(300)]


def _output(rng, session, content):
    return {"session": session, "role": "tool", "tool": "logs", "content": content, "source": f"{rng.random()}"}


def _conversation(rng):
    call_ids = (f"call-{number}" for number in count())
    while True:
        service = rng.choice(_SERVICES)
        yield {"role": "user", "content": f"Why is {service} slow since release {rng.randrange(900)}? Check its logs."}
        for _ in range(rng.randrange(3)):
            ids = list(islice(call_ids, rng.randint(1, 3)))
            calls = [{"id": each, "name": "logs", "arguments": json.dumps({"service": service})} for each in ids]
            yield {"role": "assistant", "content": "Reading the logs.", "tool_calls": calls}
            for each in ids:
                lines = rng.randint(100, 300) if rng.random() < 0.04 else rng.randint(1, 8)
                yield {"role": "tool", "tool": "logs", "call_id": each, "content": _log(rng, service, lines)}
        cause = f"{rng.choice(_SERVICES)} {rng.choice(_TROUBLES)}"
        yield {"role": "assistant", "content": f"{service} is slow because {cause} on node-{rng.randrange(90)}."}


def _log(rng, service, lines):
    def line(second):
        is_trouble = rng.random() < 0.1
        said = f"ERROR {service} {rng.choice(_TROUBLES)}" if is_trouble else f"INFO GET /{service}/items 200"
        return f"2026-03-02T09:{second // 60:02}:{second % 60:02}Z {said} after {rng.randrange(5_000)}ms"

    return "\n".join(map(line, range(lines)))
