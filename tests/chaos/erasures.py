"""Sessions in which entries and documents are erased while the faults go on, and the check that they are gone."""

import base64
import json
import random
import warnings
from collections import defaultdict

from obsmem import Memory
from tests.chaos import checker, traffic

WORD = "wombat"
"""Stands in everything that is erased, and in nothing else."""

_DELAYS = (0, 1, 3, 10, 40, 150)
"""In events. The entry is then in the tail, in a job, in the log, or only in the archive."""


def mixed_into(records, seed):
    """They come in the first nine tenths, since the run compacts the topics before it sends the last."""
    rng = random.Random(f"{seed}/erasures")
    own = list(_records(rng, seed, len(records) // 8))
    places = sorted(rng.randrange(len(records) * 9 // 10) for _ in own)
    placed = [*zip(places, own, strict=True), *enumerate(records)]
    return [record for _, record in sorted(placed, key=lambda pair: pair[0])]


def check(expected, deployment, places):
    """`places` has a name and the bytes of each archived file and each record that compaction has left."""
    feed = {each.key(): each.value() for each in deployment.records("feed")}  # The last of each key would stay.
    places = [*places, *((f"{key.decode()} in feed", value or b"") for key, value in feed.items())]
    yield from checker.check_erased(WORD, [(name, stored.lower()) for name, stored in places])
    # A reader is told when the model has failed, as it does in this run.
    with warnings.catch_warnings(action="ignore"), Memory(**deployment.settings) as memory:
        for session, wanted in ((name, each) for name, each in expected.items() if each.erased):
            kept = (event for seq, event in enumerate(wanted.events, 1) if seq not in wanted.erased)
            cards = memory.documents(session)
            if [card.name for card in cards] != sorted(event["source"] for event in kept if "file" in event):
                yield f"misread: the cards of {session}"
            context, found = memory.context(session), memory.search(WORD, session)
            if WORD in repr([context.render("json"), context.state, cards, found.hits, *memory.feed(session)]).lower():
                yield f"not erased: an answer about {session}"


def _records(rng, seed, count):
    events = [each for each in traffic.records(f"{seed}/erasures", 3, count) if "role" in each]
    made, due, entries = {}, defaultdict(list), defaultdict(int)
    for index, event in enumerate(events):
        session = f"erasing-{event['session']}"
        if event["source"] not in made:  # Otherwise it is sent again, perhaps after its erasure.
            entries[session] += 1
            content = event["content"].removeprefix(f"{traffic.ERASED_WORD} ")
            event = event | {"session": session, "content": content}
            is_file = event["role"] == "user" and rng.random() < 0.5
            if rng.random() < (0.4 if is_file or len(content) > 5_000 else 0.05):
                named = rng.choice([{"entry": entries[session]}, {"document": event["source"]}])
                due[min(index + rng.choice(_DELAYS), len(events) - 1)].append(
                    {"session": session, "action": "erase"} | named
                )
                event = _marked(event)
            made[event["source"]] = _as_file(event) if is_file else event
        yield made[event["source"]]
        yield from due.pop(index, ())


def _marked(event):
    calls = [call | {"arguments": json.dumps({"service": WORD})} for call in event.get("tool_calls", ())]
    return event | {"content": f"ERROR {WORD} {event['content']}"} | ({"tool_calls": calls} if calls else {})


def _as_file(event):
    text = event["content"] + "".join(f"\n\nClause {n} gives the supplier {n} days to deliver." for n in range(30))
    return event | {"role": "tool", "content": "", "file": {"data": base64.b64encode(text.encode()).decode()}}
