"""The extractive Observer: turns a job's entries into observations made of their own words, without a model.

Entries are sorted into messages, documents, alerts and machine output. Each sort is observed within its own share of
its tokens, and if the whole is still too large the lowest ranks go.
"""

from collections.abc import Sequence, Set
from dataclasses import dataclass, field
from functools import partial

from obsmem_processors.digest import shape_of
from obsmem_processors.observer.alerts import Alert, observe_alerts, read_alerts
from obsmem_processors.observer.budget import fit
from obsmem_processors.observer.outputs import Call, observe_call, observe_outputs
from obsmem_processors.observer.passages import Setting, is_document
from obsmem_processors.observer.prose import observe_prose
from obsmem_processors.observer.repeats import merge_repeats
from obsmem_schemas.entries import Entry
from obsmem_schemas.jobs import ObserverJob
from obsmem_schemas.observations import LASTING, Observation

__all__ = ["observe"]

_TOOL_SHRINK = 5
_CONVERSATION_SHRINK = 3
_PROSE_SHRINK = 5.4
"""Chat and documents shrink further than they must, so that a context is a fifth of them with its framing."""

_TINY_TOKENS = 200
"""A block may always take this much: shrinking so little saves nothing."""
_INSTRUCTION_TOKENS = 500
"""And this much if it takes that to keep an instruction whole."""
_LEAST_DOCUMENT_TOKENS = 200
_PROSE_MARKS = 0.012


@dataclass
class _Sorted:
    messages: list[Entry] = field(default_factory=list)
    documents: list[Entry] = field(default_factory=list)
    alerts: list[Alert] = field(default_factory=list)
    outputs: list[tuple[Entry, Call | None]] = field(default_factory=list)
    calls: list[Observation] = field(default_factory=list)
    """Of the calls that have no output in `outputs`."""


def observe(job: ObserverJob) -> list[Observation]:
    """Pure and deterministic. The block made of the result fits `job.max_tokens`."""
    entries = [entry for entry in job.entries if entry.role != "system"]
    parts = _sort(entries)
    tool_share = sum(entry.raw_tokens for entry in entries if entry.role == "tool") // _TOOL_SHRINK
    said_share = sum(entry.raw_tokens for entry in entries if entry.role != "tool") // _CONVERSATION_SHRINK
    limit = max(tool_share + said_share, _TINY_TOKENS)

    said = _observe_messages(parts, tool_share // 10, max(limit, _INSTRUCTION_TOKENS))
    read_share = max(int(sum(entry.tokens for entry in parts.documents) / _PROSE_SHRINK), _TINY_TOKENS // 2)
    read = observe_prose(parts.documents, "work", read_share, limit)
    alerts = observe_alerts(parts.alerts, max(tool_share, _TINY_TOKENS))
    position = partial(_position, {entry.seq for entry in entries if entry.role == "tool"})
    done = merge_repeats(sorted(parts.calls + observe_outputs(parts.outputs), key=position))

    if limit < _INSTRUCTION_TOKENS and any(observation.kind == "instruction" for observation in said):
        limit = _INSTRUCTION_TOKENS
    return fit(sorted(said + read + alerts + done, key=position), min(limit, job.max_tokens))


def _sort(entries: Sequence[Entry]) -> _Sorted:
    parts = _Sorted()
    waiting: dict[str, Call] = {}
    for entry in entries:
        for made in entry.tool_calls or ():
            if unanswered := waiting.pop(made.id, None):
                parts.calls.append(observe_call(unanswered, None))
            waiting[made.id] = Call(entry, made)
        if entry.role != "tool" and not entry.digested:
            (parts.documents if is_document(entry) else parts.messages).append(entry)
            continue
        call = waiting.pop(entry.call_id, None) if entry.call_id else None
        if entry.role == "tool" and (alerts := read_alerts(entry)):
            parts.alerts += alerts
        elif _is_prose(entry):
            parts.documents.append(entry)
        else:
            parts.outputs.append((entry, call))
            continue
        if call:
            parts.calls.append(observe_call(call, entry))
    parts.calls += [observe_call(call, None) for call in waiting.values()]
    return parts


def _is_prose(entry: Entry) -> bool:
    """Fields and paths can be all words too, but prose has few of their marks."""
    if entry.digested or entry.tokens < _LEAST_DOCUMENT_TOKENS:
        return False
    marks = sum(map(entry.content.count, ":={}/|"))
    return marks < _PROSE_MARKS * len(entry.content) and shape_of(entry.content) == "prose"


def _observe_messages(parts: _Sorted, spare_tokens: int, lasting_tokens: int) -> list[Observation]:
    tokens = sum(entry.tokens for entry in parts.messages if entry.content)
    setting: Setting = "work" if parts.outputs or parts.calls or parts.alerts else "chat"
    # Next to tool output, what was said is the scarcer and takes some of its share.
    share = tokens / _CONVERSATION_SHRINK + spare_tokens if setting == "work" else tokens / _PROSE_SHRINK
    if setting == "chat" and tokens <= _TINY_TOKENS:
        setting = "tiny"
    return observe_prose(parts.messages, setting, max(int(share), _TINY_TOKENS), lasting_tokens)


def _position(results: Set[int], observation: Observation) -> int:
    """A call stands with its result, and a repeated instruction where it was last given, after any it overrules."""
    if observation.kind in LASTING:
        return observation.sources[-1]
    return next((seq for seq in observation.sources if seq in results), observation.sources[0])
