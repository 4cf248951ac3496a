"""Judges a run from what was sent and what the topics hold. It imports nothing of the product.

Each check yields its findings as `kind: detail`. `history` is every record that the context topic was ever
given, in order, as a reader that kept ahead of compaction saw it. An event's `source` is unique, and names it.
"""

import json
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple


class Record(NamedTuple):
    partition: int
    offset: int
    key: bytes
    value: bytes | None

    @property
    def name(self):
        session, kind, number = self.key.decode().rsplit("/", 2)
        return session, kind, int(number)


class Reading(NamedTuple):
    """One context, as a reader under test gave it."""

    session: str
    version: int
    observed_through: int
    last_seq: int
    tail: tuple[tuple[int, str], ...]
    """The `seq` and `source` of each entry."""


@dataclass
class Expected:
    """What one session must come to."""

    events: list[dict] = field(default_factory=list)
    """Without repeats, so that an entry's `seq` is its place here, from 1."""
    erasures: list[int] = field(default_factory=lambda: [0])
    """How many events there had been at the start, and at each `forget`."""
    erased: set[int] = field(default_factory=set)
    """The entries that `erase` has named."""


def expect(sent):
    sessions, ids = defaultdict(Expected), defaultdict(set)
    for record in sent:
        name = record["session"]
        if record.get("action") == "forget":
            sessions[name].erasures.append(len(sessions[name].events))
            ids[name].clear()
        elif record.get("action") == "erase":
            named = (n for n, event in enumerate(sessions[name].events, 1) if event["source"] == record.get("document"))
            sessions[name].erased.update([record["entry"]] if "entry" in record else named)
        elif "role" in record and record.get("id") not in ids[name]:
            sessions[name].events.append(record)
            ids[name] |= {record.get("id")} - {None}
    return dict(sessions)


def live(records):
    """What compaction would leave, by session, kind and number."""
    sessions = defaultdict(lambda: defaultdict(dict))
    for (session, kind, number), value in {record.name: record.value for record in records}.items():
        if value is not None:
            sessions[session][kind][number] = json.loads(value)
    return sessions


def readings(records):
    """What a new reader of these records must give, by session."""
    found = {}
    for session, rows in live(records).items():
        log, usage = _newest(rows, "memory"), _newest(rows, "usage")
        entries = {entry["seq"]: entry.get("source") for run in rows["entries"].values() for entry in run["entries"]}
        tail = tuple((seq, entries.get(seq)) for seq in _tail(log, usage))
        found[session] = Reading(session, log["version"], log["observed_through"], usage["last_seq"], tail)
    return found


def check_entries(expected, history):
    """Every event became exactly one entry, in the order sent."""
    found = defaultdict(dict)
    for record in history:
        session, kind, _ = record.name
        if kind == "entries" and record.value and not _is_blank(record.value):
            found[session] |= {entry["seq"]: entry.get("source") for entry in json.loads(record.value)["entries"]}
    for session in sorted(expected.keys() | found.keys()):
        wanted = [event["source"] for event in expected.get(session, Expected()).events]
        got = [found[session].get(seq) for seq in range(1, max(found[session], default=0) + 1)]
        lost, extra = Counter(wanted) - Counter(got), Counter(got) - Counter(wanted)
        if lost:
            yield f"lost: {lost.total()} events of {session}, first {next(iter(lost))}"
        if extra:
            yield f"doubled: {extra.total()} events of {session}, first {next(iter(extra))}"
        if got != wanted and not lost and not extra:
            yield f"out of order: the events of {session}"


def check_history(history):
    """A key holds the same bytes or a blank, and no reader of the history ever lacks an entry or goes backwards."""
    values, there = {}, defaultdict(set)
    newest = defaultdict(lambda: defaultdict(dict))
    for record in history:
        session, kind, number = record.name
        if record.value is None:
            there[session].discard((kind, number))
            continue
        if values.setdefault((record.key, kind == "entries" and _is_blank(record.value)), record.value) != record.value:
            yield f"rewritten: {record.key.decode()} has had two values"
        there[session].add((kind, number))
        rows = newest[session]
        if kind == "entries" or number <= max(rows[kind], default=-1):
            continue
        old, new = _newest(rows, kind), json.loads(record.value)
        rows[kind] = {number: new}
        if any(new.get(count, 0) < old.get(count, 0) for count in ("generation", "observed_through", "last_seq")):
            yield f"backwards: {record.key.decode()} is behind the one before it"
        tail = _tail(_newest(rows, "memory"), new) if kind == "usage" else []
        if missing := [seq for seq in tail if ("entries", seq) not in there[session]]:
            yield f"lost: {record.key.decode()} counts entry {missing[0]}, which is not there"


def check_logs(expected, history):
    """Blocks cover each observed entry once, never change, and within a generation are only appended."""
    for session, versions in _logs(history).items():
        blocks = {}
        for log in versions:
            spans = [(block["first"], block["last"]) for block in log["blocks"]]
            starts, ends = [*(first - 1 for first, _ in spans), log["observed_through"]], [last for _, last in spans]
            if starts[1:] != ends or starts[0] not in expected.get(session, Expected()).erasures:
                yield f"uncovered: version {log['version']} of {session} has blocks {spans}"
            for block in log["blocks"]:
                if blocks.setdefault(block["id"], block) != block:
                    yield f"two blocks: {block['id']} of {session}"
        for block in blocks.values():
            if any(
                not block["first"] <= seq <= block["last"] for each in block["observations"] for seq in each["sources"]
            ):
                yield f"untraceable: {block['id']} of {session} names an entry that it does not cover"
        for old, new in pairwise(versions):
            if old["generation"] == new["generation"] and new["blocks"][: len(old["blocks"])] != old["blocks"]:
                yield f"unstable: version {new['version']} of {session} does not extend the one before"


def check_settled(expected, context):
    """Every session has come to rest with all of its events."""
    sessions = live(context)
    for session, wanted in expected.items():
        usage, count = _newest(sessions[session], "usage"), len(wanted.events)
        if (usage["last_seq"], usage.get("events", 0)) != (count, count - wanted.erasures[-1]):
            yield f"miscounted: {session} has {usage.get('events', 0)} events, through entry {usage['last_seq']}"
        if usage.get("pending_jobs"):
            yield f"stalled: {session} has {usage['pending_jobs']} jobs out"


def check_strays(context, changelog):
    """The compacted topics hold what the newest versions name, and nothing else."""
    for topic, records, named in (("context", context, _in_context), ("sessions-changelog", changelog, _in_table)):
        for session, rows in live(records).items():
            wanted = {(kind, number) for kind, numbers in named(rows).items() for number in numbers}
            held = {(kind, number) for kind, numbers in rows.items() for number in numbers}
            yield from (f"stray: {session}/{kind}/{number} in {topic}" for kind, number in sorted(held - wanted))
            yield from (f"lost: {session}/{kind}/{number} from {topic}" for kind, number in sorted(wanted - held))


def check_dead_letters(poisoned, letters):
    """`poisoned` has the position of each bad record."""
    found = {letter["position"] for letter in map(json.loads, letters) if letter["reason"]}
    yield from (f"lost: the bad record at {position} is no dead letter" for position in sorted(poisoned - found))
    yield from (f"refused: the good record at {position}" for position in sorted(found - poisoned))


def check_readings(expected, seen):
    """`seen` is all that one reader gave, in order."""
    before = {}
    for reading in seen:
        session, _, observed_through, last_seq, tail = reading
        old, before[session] = before.get(session, reading), reading
        if any(new < earlier for new, earlier in zip(reading[1:4], old[1:4], strict=True)):
            yield f"backwards: a reader of {session} went from {old[1:4]} to {reading[1:4]}"
        events = expected[session].events
        is_whole = [seq for seq, _ in tail if seq > observed_through] == [*range(observed_through + 1, last_seq + 1)]
        shown = [(seq, source) for seq, source in tail if source or seq not in expected[session].erased]
        if not is_whole or any(seq > len(events) or events[seq - 1]["source"] != source for seq, source in shown):
            yield f"misread: the tail of {session} through entry {last_seq}"


def check_recall(expected, recall):
    """`recall(session, seq)` gives an entry's original text, or None."""
    for session, wanted in expected.items():
        for seq, event in enumerate(wanted.events, 1):
            text = recall(session, seq)
            if seq <= wanted.erasures[-1] or seq in wanted.erased:
                if text is not None:
                    yield f"not erased: entry {seq} of {session} can be recalled"
            elif text is None or not text.startswith(event["content"]):
                yield f"untraceable: entry {seq} of {session} cannot be recalled whole"


def check_erased(word, places):
    """`word` stands only in what was forgotten or erased. `places` has a name and the bytes of each thing stored."""
    yield from (f"not erased: {name}" for name, stored in places if word.encode() in stored)


def _is_blank(entries):
    return b'"erased"' in entries and json.loads(entries)["entries"][0].get("erased", False)


def _logs(history):
    versions = defaultdict(dict)
    for record in history:
        session, kind, number = record.name
        if kind == "memory" and record.value:
            versions[session][number] = record.value
    return {session: [json.loads(logs[number]) for number in sorted(logs)] for session, logs in versions.items()}


def _newest(rows, kind):
    empty = {"version": 0, "observed_through": 0, "last_seq": 0, "held": []}
    return rows[kind][max(rows[kind])] if rows[kind] else empty


def _tail(log, usage):
    return [*log["held"], *range(log["observed_through"] + 1, usage["last_seq"] + 1)]


def _in_context(rows):
    log, usage = _newest(rows, "memory"), _newest(rows, "usage")
    logs = [log["version"]] if log["version"] else []
    return {"memory": logs, "usage": [usage["version"]], "entries": _tail(log, usage), "card": rows["card"]}


def _in_table(rows):
    if not rows["head"]:
        return {}
    head = rows["head"][max(rows["head"])]
    unsent = range(head["sent_through"] + 1, head["usage"]["last_seq"] + 1)
    return {
        "head": [head["usage"]["version"]],
        "log": [head["log_version"]] if head["log_version"] else [],
        "block": range(head["first_block"], head["first_block"] + head["block_count"]),
        "entry": set(unsent).difference(head.get("blanked", ())),
        "filing": range(head.get("first_filing", 0), head.get("filings", 0)),
        "result": head["waiting"],
        "seen": range(head["first_seen_page"], head["seen_pages"]),
    }
