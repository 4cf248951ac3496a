"""Where the tail is cut, and what stays raw although it lies before the cut."""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Literal

from obsmem_processors.providers.attachments import ATTACHMENT_TOKENS
from obsmem_schemas.entries import Entry
from obsmem_schemas.limits import JOB_BYTES, NAME_CHARS
from obsmem_schemas.state import Hold
from obsmem_schemas.thresholds import Thresholds

Cause = Literal["size", "idle", "flush"]

JOB_TOKENS = 150_000
_JOB_DOCUMENTS = 50
"""Their cards, with fields, must fit the job's result."""
_MOST_HOLDS = 64
_HOLD_ENTRIES = 10_000
_HOSTED_HOLD_ENTRIES = 500
_ATTACHED_BYTES_PER_TOKEN = 500  # So the usual `observe_tokens` is half of the largest request.


def weight(entry: Entry) -> int:
    """What an entry counts towards the thresholds."""
    attached = max(
        ATTACHMENT_TOKENS * (entry.attachments or 0), (entry.attached_bytes or 0) // _ATTACHED_BYTES_PER_TOKEN
    )
    return 0 if entry.role == "system" else entry.tokens + attached


def cut_point(unsent: Sequence[Entry], thresholds: Thresholds) -> int:
    """How many entries to observe of a tail that has reached `observe_tokens`. Zero if too few can go."""
    observe = thresholds.observe_tokens
    keep = observe // 10 if thresholds.keep_tokens is None else thresholds.keep_tokens
    before = [0, *accumulate(weight(entry) for entry in unsent)]
    total = before[-1]

    target = next(index for index, tokens in enumerate(before) if total - tokens <= keep)
    target = min(target, len(unsent) - 1)
    for start, end in _newest_turn(unsent):
        # The newest request and call stay raw, unless so much has followed that the agent has moved on.
        if total - before[end] < observe / 2:
            target = min(target, start)

    # Each cut invalidates the agent's cached tail, so a very small one is not worth making.
    least = max(1, min(observe // 4, (observe - keep) // 2))
    worthwhile = [index for index in range(target, 0, -1) if before[index] >= least]
    joined = _joined(unsent)
    # Overlapping threads may leave no clean place. Holds then keep the split calls raw.
    return next((index for index in worthwhile if index not in joined), target if worthwhile else 0)


def job_runs(entries: Sequence[Entry]) -> Iterator[tuple[Entry, ...]]:
    """`entries` in runs that each fit one job."""
    start = tokens = size = documents = 0
    for index, entry in enumerate(entries):
        is_full = tokens + entry.tokens > JOB_TOKENS or size + entry.size > JOB_BYTES or documents == _JOB_DOCUMENTS
        if index > start and is_full:
            yield tuple(entries[start:index])
            start, tokens, size, documents = index, 0, 0, 0
        documents += entry.document is not None
        tokens += entry.tokens
        size += entry.size
    if entries:
        yield tuple(entries[start:])


def holds_after(holds: Sequence[Hold], taken: Sequence[Entry], rest: Sequence[Entry], cause: Cause) -> tuple[Hold, ...]:
    """The entries that must stay raw once `taken` is observed, so that each thread's tail is a valid conversation."""
    if cause == "flush" and not rest:
        return ()
    answered_later = {_held_id(entry.call_id) for entry in rest if entry.role == "tool"}
    spoke = {entry.thread for entry in taken if entry.role in ("user", "assistant")}
    # A call from an earlier job is given up once its thread has moved on without the result, or it is very old.
    calls = [
        hold
        for hold in _open_calls(holds, taken)
        if hold.seqs[-1] >= taken[0].seq
        or answered_later.intersection(hold.awaited)
        or (hold.thread not in spoke and taken[0].seq - hold.seqs[-1] < _HOLD_ENTRIES)
        or (hold.hosted and taken[0].seq - hold.seqs[-1] < _HOSTED_HOLD_ENTRIES)
    ]

    requests = {hold.thread: hold for hold in holds if not hold.awaited}
    newest_requests = {entry.thread: entry.seq for entry in taken if entry.role == "user"}
    requests |= {thread: Hold(thread=thread, seqs=(seq,)) for thread, seq in newest_requests.items()}
    going_on = {entry.thread: cause == "size" and not _is_reply(entry) for entry in taken if entry.role != "system"}
    going_on |= {entry.thread: entry.role != "user" for entry in reversed(rest) if entry.role != "system"}
    going_on |= {hold.thread: True for hold in calls}
    kept = [*calls, *(hold for thread, hold in requests.items() if going_on.get(thread))]
    return tuple(sorted(kept, key=lambda hold: hold.seqs)[-_MOST_HOLDS:])


def _is_reply(entry: Entry) -> bool:
    return entry.role == "assistant" and not entry.tool_calls


def _open_calls(holds: Sequence[Hold], taken: Sequence[Entry]) -> list[Hold]:
    calls = {hold.seqs[0]: hold for hold in holds if hold.awaited}
    caller = {call_id: seq for seq, hold in calls.items() for call_id in hold.awaited}
    reasoning: dict[str | None, tuple[int, ...]] = {}  # A call is refused without the reasoning that led to it.
    for entry in taken:
        before = reasoning.pop(entry.thread, ())
        if entry.tool_calls:
            awaited = tuple(_held_id(call.id) for call in entry.tool_calls)
            hosted = any(call.hosted for call in entry.tool_calls) or None
            calls[entry.seq] = Hold(thread=entry.thread, seqs=(*before, entry.seq), awaited=awaited, hosted=hosted)
            caller |= dict.fromkeys(awaited, entry.seq)
        elif _is_reasoning(entry):
            reasoning[entry.thread] = (*before, entry.seq)
        elif entry.role == "tool" and (answered := _held_id(entry.call_id)) in caller:
            seq = caller.pop(answered)
            hold = calls.pop(seq)
            if awaited := tuple(call_id for call_id in hold.awaited if call_id != answered):
                calls[seq] = hold.model_copy(update={"seqs": (*hold.seqs, entry.seq), "awaited": awaited})
    return list(calls.values())


def _held_id(call_id: str | None) -> str:
    """The head must stay small, and the start of an id that carries a signature tells it from others."""
    return (call_id or "")[:NAME_CHARS]


def _is_reasoning(entry: Entry) -> bool:
    return entry.role == "assistant" and entry.native is not None and not (entry.content or entry.tool_calls)


def _newest_turn(unsent: Sequence[Entry]) -> Iterator[tuple[int, int]]:
    """The index ranges of the newest call with its results, if no request came since, and of the newest request."""
    results_end = 0
    call_found = False
    for index in reversed(range(len(unsent))):
        entry = unsent[index]
        if entry.role == "user":
            yield index, index + 1
            return
        if entry.role == "tool":
            results_end = results_end or index + 1
        elif entry.tool_calls and not call_found:
            call_found = True
            yield index, results_end or index + 1


def _joined(unsent: Sequence[Entry]) -> set[int]:
    """The places where a cut would part a call from a result, or one part of an assistant's turn from the next."""
    caller: dict[str | None, int] = {}
    last_result: dict[int, int] = {}
    for index, entry in enumerate(unsent):
        if entry.tool_calls:
            caller |= {call.id: index for call in entry.tool_calls}
        elif entry.role == "tool" and entry.call_id in caller:
            last_result[caller[entry.call_id]] = index
    joined = set()
    reach = 0
    for index in range(1, len(unsent)):
        reach = max(reach, last_result.get(index - 1, 0))
        before, after = unsent[index - 1 : index + 1]
        goes_on = before.role == after.role == "assistant" and (after.tool_calls or _is_reasoning(before))
        if index <= reach or goes_on:
            joined.add(index)
    return joined
