"""The system messages that stand, for the session and for each of its threads.

A new one is added to those before it, unless it repeats one of them or is a revision of it. An empty one clears
them. A thread that has none of its own is given the session's.
"""

from collections.abc import Callable, Sequence
from typing import Any

from obsmem_schemas.context import Log
from obsmem_schemas.entries import Entry
from obsmem_schemas.limits import MIB

_SESSION = ""
_INHERITED = 0  # In a thread's list, it stands for the session's.
_MOST_MESSAGES = 32
_MOST_THREADS = 1_000
_MOST_BYTES = MIB
_REVISED_WORDS = 20
_REVISED_SHARE = 0.7


def systems_in_force(log: Log, thread: str | None) -> list[Entry]:
    """The system messages in force for a thread.

    With `thread=None` they are the session's or, if it has none, those of the thread that sent the latest.
    """
    entries, lists = _table(log)
    if thread is None and _SESSION not in lists:
        thread = next(reversed(lists), None)
    own = lists.get(thread or _SESSION, (_INHERITED,))
    seqs = (seq for each in own for seq in ((each,) if each else lists.get(_SESSION, ())))
    return [entries[seq] for seq in seqs if seq in entries]


def is_passing(entry: Entry) -> bool:
    """Whether a system message is meant for a single turn."""
    return _envelope(entry).get("clear_at") == "next_user_message"


def with_system(log: Log, entry: Entry, unsent: Sequence[Entry]) -> dict[str, Any]:
    """The fields of the log that change when this system message arrives."""
    entries, lists = _table(log)
    thread = entry.thread or _SESSION
    own = list(lists.get(thread, ()))
    if is_passing(entry) or any(_is_same(entries[seq], entry) for seq in own if seq in entries):
        return {}
    if not entry.content.strip() and not _envelope(entry).keys() - {"role"}:
        lists.pop(thread, None)
        return _changes(entries, lists) | {"changed_at": entry.seq} if own else {}
    is_opening = not any(each.thread == entry.thread and each.role != "system" for each in unsent)
    if thread and not own and (not is_opening or _envelope(entry).get("role") == "developer"):
        own = [_INHERITED]  # It adds to the prompt that the thread has been working with.
    if is_opening:  # Threads mostly share one prompt, which is then stored once.
        entry = next((each for each in entries.values() if _is_same(each, entry)), entry)
    run_start = next((each.seq for each in reversed(unsent) if each.role != "system"), None)
    in_same_run = {each.seq for each in unsent if each.seq > (run_start or 0)}
    revised = (n for n, seq in enumerate(own) if seq in entries.keys() - in_same_run and _revises(entry, entries[seq]))
    place = next(revised, len(own))
    own[place : place + 1] = [entry.seq]
    del own[1 : -_MOST_MESSAGES + 1]
    lists.pop(thread, None)
    return _changes(entries | {entry.seq: entry}, lists | {thread: tuple(own)})


def without_systems(log: Log, is_gone: Callable[[int], bool]) -> dict[str, Any]:
    """The fields of the log that change when some system messages are gone."""
    entries, lists = _table(log)
    kept = {thread: tuple(seq for seq in own if not (seq and is_gone(seq))) for thread, own in lists.items()}
    return _changes(entries, {thread: own for thread, own in kept.items() if any(own)})


def _table(log: Log) -> tuple[dict[int, Entry], dict[str, tuple[int, ...]]]:
    entries = {entry.seq: entry for entry in (*log.systems, *filter(None, [log.system]))}
    if log.system and not log.thread_systems:
        return entries, {_SESSION: (log.system.seq,)}
    return entries, dict(log.thread_systems)


def _changes(entries: dict[int, Entry], lists: dict[str, tuple[int, ...]]) -> dict[str, Any]:
    """Past the bounds, the threads that changed longest ago lose theirs, and then the older messages go."""
    while True:
        used = [entries[seq] for seq in sorted({seq for own in lists.values() for seq in own} & entries.keys())]
        if len(lists) <= _MOST_THREADS and (len(used) <= 1 or sum(entry.size for entry in used) <= _MOST_BYTES):
            return {"system": used[-1] if used else None, "systems": tuple(used[:-1]), "thread_systems": lists}
        if oldest := next((thread for thread in list(lists)[:-1] if thread != _SESSION), None):
            del lists[oldest]
        else:
            del entries[used[0].seq]


def _envelope(entry: Entry) -> dict[str, Any]:
    return entry.native.value if entry.native and isinstance(entry.native.value, dict) else {}


def _is_same(one: Entry, other: Entry) -> bool:
    envelopes = [{"role": "system"} | _envelope(each) | {"id": None} for each in (one, other)]
    return one.content == other.content and envelopes[0] == envelopes[1]


def _revises(new: Entry, old: Entry) -> bool:
    """Whether a system message is a new version of an old one, such as the same prompt with today's date.

    Short ones never are: two orders may differ in one word, and both hold.
    """
    if new.source or old.source:
        return new.source == old.source
    words, old_words = set(new.content.split()), set(old.content.split())
    return len(words & old_words) >= max(_REVISED_WORDS, _REVISED_SHARE * len(words | old_words))
